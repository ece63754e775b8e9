"""From a member's "it's 2 February" to words that stand on their own, and the fact that they correct."""

import re
from collections.abc import Sequence
from dataclasses import replace

from memory.channel import Channel
from memory.language.terms import query_terms
from memory.records import Message
from memory.store.derived import answers, facts
from memory.store.derived.facts import Fact
from memory.store.talk import messages
from memory.teaching.pins import Draft

MAX_QUESTION_CHARS = 200  # of a question that says what a correction is about
_MENTION = re.compile(r"@lore\b[:,，：]?", re.IGNORECASE | re.ASCII)


def draft(channel: Channel, remark: Message, words: str) -> Draft | None:
    """The pin that would correct the answer before a remark, if there was an answer."""
    meant = answers.meant_by(channel.db, remark)
    if not (meant and (question := messages.get(channel.db, meant.question))):
        return None
    made = worded(words, question.text, [fact for one in meant.facts if (fact := facts.get(channel.db, one))])
    sources = (remark,) if made.text in (words, _named(made.corrects, words)) else (remark, question)
    return replace(made, sources=sources, answer=meant.number)


def worded(words: str, question: str, cited: Sequence[Fact]) -> Draft:
    """The words as a pin, in place of the likeliest of the facts that the answer to a question cited."""
    asked = without_mention(question)[:MAX_QUESTION_CHARS]
    current = (fact for fact in cited if fact.current)
    wrong = max(current, key=lambda fact: _likeness(fact, words, asked), default=None)
    if facts.topic_named_in(words):
        return Draft(words, corrects=wrong)
    stands_alone = (
        not asked or _shared(words, asked) > 1
    )  # one shared word may be part of the value: "room 5"
    return Draft(_named(wrong, words) or (words if stands_alone else f"{asked} — {words}"), corrects=wrong)


def without_mention(text: str) -> str:
    return " ".join(_MENTION.sub("", text).split())


def _named(wrong: Fact | None, words: str) -> str | None:
    return f"{wrong.subject} = {words}" if wrong and wrong.subject else None


def _likeness(fact: Fact, words: str, asked: str) -> tuple[int, int]:
    text = f"{fact.subject} {fact.statement}"
    return _shared(text, words), _shared(text, asked)


def _shared(one: str, other: str) -> int:
    return len(set(query_terms(one)) & set(query_terms(other)))
