"""The latest answers, in RAM: for follow-ups, for `/lore why`, and for buttons with no stored question."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from cachetools import LRUCache, TTLCache

from bot.answering.answerer import Answer
from bot.answering.citations import without_citations
from memory.api import ChannelRecord, Clock, Question
from memory.api.scope import Seen
from memory.records import Source

TURNS = 3  # that a follow-up is given
FOLLOW_UP_WINDOW = timedelta(minutes=15)
WORDS_KEPT = timedelta(hours=1)
MAX_RECORDS = 5000
MAX_WITH_WORDS = 500  # each of these also lists all that its prompt held, which takes about 50 kB


@dataclass
class AnswerRecord:
    asker: str
    place: int | None  # the number of the channel in which it was asked
    thread: str | None  # in which it was posted
    time: datetime
    across: bool  # it drew on other channels, so its words are stored nowhere
    question: str
    text: str
    channels: frozenset[int]  # whose text its prompt held
    sources: list[Source]
    cited: list[dict[int, Seen]]  # what stands behind each source
    seen: Mapping[int, Seen]  # by channel, with all that the turns before it saw
    posted_as: str | None = None  # its message, once everyone in the channel can follow it up
    awaits_follow_up: bool = True  # until people talk in its thread
    key: str = field(default_factory=lambda: secrets.token_hex(8))


class RecentAnswers:
    """Only for the event loop. An answer's words are dropped after an hour, and its account lasts longer."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._with_words = TTLCache[str, AnswerRecord, datetime](MAX_WITH_WORDS, WORDS_KEPT, clock)
        self._last = LRUCache[tuple[str, int | None], AnswerRecord](MAX_RECORDS)

    def add(self, answer: Answer, here: ChannelRecord | None, *, across: bool) -> AnswerRecord:
        question = answer.live.question
        record = AnswerRecord(
            asker=question.asker.id,
            place=here.number if here else None,
            thread=question.thread or question.message,
            time=self._clock(),
            across=across,
            question=question.text,
            text=without_citations(answer.text),
            channels=frozenset(answer.live.seen),
            sources=answer.sources,
            cited=answer.cited,
            seen=answer.live.seen,
        )
        self._with_words[record.key] = record
        self._last[record.asker, None if across else record.place] = replace(
            record, question="", text="", seen={}
        )
        return record

    def get(self, key: str) -> AnswerRecord | None:
        return self._with_words.get(key)

    def last(self, asker: str, here: ChannelRecord | None) -> AnswerRecord | None:
        """The asker's latest answer from this channel or from across channels, without its words."""
        found = filter(
            None, [self._last.get((asker, here.number if here else None)), self._last.get((asker, None))]
        )
        return max(found, key=lambda record: record.time, default=None)

    def turns(self, asker: str, here: ChannelRecord | None) -> list[AnswerRecord]:
        """The asker's latest exchanges in one place that no channel stores, oldest first."""
        place = here.number if here else None
        return [
            one
            for one in self._with_words.values()
            if one.across and (one.asker, one.place) == (asker, place)
        ][-TURNS:]

    def posted_turns(self, question: Question, here: ChannelRecord) -> list[AnswerRecord]:
        """The latest exchanges that a question follows up, which all could read and no channel stores."""

        def is_followed_up(turn: AnswerRecord) -> bool:
            if anchor := question.thread or question.reply_to:
                return anchor in (turn.thread, turn.posted_as)
            return turn.asker == question.asker.id

        return [
            one
            for one in self._with_words.values()
            if one.across and one.posted_as and one.place == here.number and is_followed_up(one)
        ][-TURNS:]

    def in_thread(self, here: ChannelRecord, thread: str) -> AnswerRecord | None:
        theirs = [
            one for one in self._with_words.values() if (one.place, one.thread) == (here.number, thread)
        ]
        return theirs[-1] if theirs else None

    def forget(self, asker: str) -> None:
        for record in [one for one in self._with_words.values() if one.asker == asker]:
            del self._with_words[record.key]
