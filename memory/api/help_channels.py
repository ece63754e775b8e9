"""What a help channel asks of memory before and after an answer that nobody asked Lore for."""

from collections import Counter
from dataclasses import replace
from typing import Literal

from memory.channel_set import ChannelSet
from memory.channel_view import ChannelView, on_file
from memory.language.cleaning import safe
from memory.language.quoting import quoted
from memory.notes.model import LenientReply, NoteRequest
from memory.prompting import texts
from memory.prompting.overheard import Overheard, conversations_of
from memory.prompting.query import query_for
from memory.records import Message
from memory.search import hybrid
from memory.search.query import MAX_QUERY_CHARS
from memory.search.question import Question
from memory.store.derived import auto_answers
from memory.store.workspace.spending import AUTO_READING

HITS = 30


class HelpChannel(ChannelView):
    is_on = on_file(auto_answers.is_on)
    set_switch = on_file(auto_answers.set_switch)
    add = on_file(auto_answers.add)
    question = on_file(auto_answers.question)
    has_reply = on_file(auto_answers.has_reply)
    mark_answered = on_file(auto_answers.mark_answered)
    mark_solved = on_file(auto_answers.mark_solved)
    open_gap = on_file(auto_answers.open_gap)
    close_gap = on_file(auto_answers.close_gap)
    gap_of = on_file(auto_answers.gap_of)
    tally = on_file(auto_answers.tally)
    frequent = on_file(auto_answers.frequent)
    repeats_of = on_file(auto_answers.repeats_of)


class ThreadReply(LenientReply):
    kind: Literal["answer", "other"] = "answer"


def reply_reading(question: Message, reply: Message) -> NoteRequest:
    """Asks the small model whether a reply answers the question, unlike "same here"."""
    asked, said = (quoted(safe(one.text[:MAX_QUERY_CHARS])) for one in (question, reply))
    content = f"# Question\n  {asked}\n# Reply\n  {said}" + "\n(It comes with a file.)" * bool(reply.files)
    return NoteRequest(AUTO_READING, texts.load("thread_reply.txt"), content, ThreadReply)


def may_answer(channels: ChannelSet, question: Question) -> bool:
    """Whether anything comes close to the question or to one of its searches. This calls no model."""
    query = query_for(channels, question)
    for text in (query.text, *query.searches):
        found = hybrid.listed(channels, replace(query, text=text, searches=()), HITS)
        if found.facts or any(Overheard().admits(hit) and not hit.asks_lore for hit in found.close):
            return True
    return False


def helpers(channels: ChannelSet, question: Question) -> list[str]:
    """The names of those who replied in the most conversations on its subject, other than its asker."""
    found = hybrid.listed(channels, query_for(channels, question), HITS)
    about = conversations_of([hit for hit in found.passages if hit in found.close])
    replied = channels.read(
        lambda one: auto_answers.repliers(one.db, [root for number, root in about if number == one.number]),
        channels.numbered({number for number, _ in about}),
    )
    people = [(person, name) for each in replied.values() for person, name in each]
    counts, names = Counter(person for person, _ in people if person != question.asker.id), dict(people)
    return [names[person] for person, _ in counts.most_common()]
