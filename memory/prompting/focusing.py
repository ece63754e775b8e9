"""Which kind of focus a question has."""

from memory.channel_set import ChannelSet
from memory.prompting.asked_documents import AskedDocuments
from memory.prompting.focus import Focus
from memory.prompting.found_lines import FoundLines
from memory.prompting.sample import Sample, needs_all_talk
from memory.prompting.strategies import Strategy
from memory.search.question import Question

SHORTEST_LINE = 8  # tokens


def focus_of(
    channels: ChannelSet, question: Question, strategy: Strategy, room: float, pictures: int
) -> Focus:
    """The other strategies are there to be compared with, so they recall only in their own way."""
    if question.findings:
        return FoundLines(channels, question.findings)
    if strategy.full and not question.since and (asked := AskedDocuments(channels, question, pictures)):
        return asked
    if needs_all_talk(channels, question):
        return Sample(channels, question, int(room / SHORTEST_LINE) if strategy.full else 0)
    return Focus()
