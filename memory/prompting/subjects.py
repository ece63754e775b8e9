"""Which kind of subject a question has."""

from memory.channel_set import ChannelSet
from memory.prompting.asked_documents import AskedDocuments
from memory.prompting.catch_up import CatchUp, ScheduledCatchUp
from memory.prompting.found_lines import FoundLines
from memory.prompting.overheard import Overheard
from memory.prompting.sample import Sample
from memory.prompting.strategies import Strategy
from memory.prompting.subject import Subject
from memory.search.question import Question, Wanted


def subject_of(channels: ChannelSet, question: Question, strategy: Strategy) -> Subject:
    """The other strategies are there to be compared with, so they recall only in their own way."""
    if question.overheard:
        return Overheard()
    if question.since:
        kind = ScheduledCatchUp if question.digest else CatchUp
        subject: Subject = kind(channels, question, question.since)
    elif strategy.full and not question.findings and (asked := AskedDocuments(channels, question)):
        subject = asked
    elif question.wanted is Wanted.OVERVIEW:
        subject = Sample(channels, question)
    else:
        subject = Subject()
    return FoundLines(channels, question.findings, subject) if question.findings else subject
