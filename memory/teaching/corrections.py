"""From a member's "it's 2 February" to words that stand on their own, and the fact that they correct."""

import re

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
    if not (meant and (question := messages.get(channel.db, meant[0]))):
        return None
    asked = " ".join(_MENTION.sub("", question.text).split())[:MAX_QUESTION_CHARS]
    cited = [fact for number in meant[1] if (fact := facts.get(channel.db, number)) and fact.current]
    wrong = max(cited, key=lambda fact: _likeness(fact, words, asked), default=None)
    if facts.topic_named_in(words):
        return Draft(words, (remark,), wrong)
    if wrong and wrong.subject:
        return Draft(f"{wrong.subject} = {words}", (remark,), wrong)
    if not asked or _shared(words, asked) > 1:  # one shared word may be part of the value: "room 5"
        return Draft(words, (remark,), wrong)
    return Draft(f"{asked} — {words}", (remark, question), wrong)


def _likeness(fact: Fact, words: str, asked: str) -> tuple[int, int]:
    text = f"{fact.subject} {fact.statement}"
    return _shared(text, words), _shared(text, asked)


def _shared(one: str, other: str) -> int:
    return len(set(query_terms(one)) & set(query_terms(other)))
