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
    db, meant = channel.db, answers.meant_by(channel.db, remark)
    if not (meant and (question := messages.get(db, meant.question))):
        return None
    turns = [one for one in (messages.get(db, meant.follows or ""), question) if one]
    cited = [fact for number in meant.facts if (fact := facts.get(db, number))]
    made = worded(words, [one.text for one in turns], cited)
    sources = (remark,) if made.text in (words, _named(made.corrects, words)) else (remark, *turns)
    return replace(made, sources=sources, answer=meant.number)


def worded(words: str, turns: Sequence[str], cited: Sequence[Fact]) -> Draft:
    """The words as a pin, in place of the likeliest cited fact. The last of the turns is the question."""
    asked = " → ".join(without_mention(turn)[:MAX_QUESTION_CHARS] for turn in turns)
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
