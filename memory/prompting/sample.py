"""A broad question, which a prompt can usually answer only from a sample of the talk."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import chain

from memory.channel import Channel
from memory.channel_set import ChannelSet
from memory.language.periods import Period
from memory.prompting import texts
from memory.prompting.subject import Coverage, Subject
from memory.search.question import Question
from memory.store.talk import passages, ranges
from memory.store.talk.passages import Passage
from memory.store.talk.ranges import TalkRange

SHORTEST_LINE = 8  # tokens
CLOCK_SKEW = timedelta(minutes=5)  # a platform may stamp its newest message later than our now


class Talk:
    """The messages of the period that a question names. All of them, if it names none that has any."""

    def __init__(self, channels: ChannelSet, question: Question) -> None:
        self._channels, self._question = channels, question
        self.period = _period(channels, question)
        self.counts = self._counts()
        if self.period and not self.total and not question.since:
            self.period = None
            self.counts = self._counts()

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    def range_in(self, channel: Channel) -> TalkRange:
        question, period, here = self._question, self.period, channel is self._channels.here
        without, dm = question.message if here else None, here and question.dm and not question.since
        if period:
            return TalkRange(period.start.timestamp(), period.end.timestamp(), without, dm)
        return TalkRange(without=without, dm=dm)

    def _counts(self) -> dict[int, int]:
        return self._channels.read(lambda one: ranges.count_messages(one.db, self.range_in(one)))


class Sample(Subject):
    def __init__(self, channels: ChannelSet, question: Question) -> None:
        self._channels = channels
        self._talk = Talk(channels, question)

    def further(self, room: float) -> list[Passage]:
        """All of the talk, if that may fit."""
        talk = self._talk
        if talk.total > room / SHORTEST_LINE:
            return []
        each = self._channels.read(
            lambda one: passages.fetch(one.db, ranges.spoken(one.db, talk.range_in(one)))
        )
        return list(chain(*each.values()))

    def coverage(self, shown: Sequence[Passage]) -> Coverage | None:
        def count(channel: Channel) -> int:
            seqs = [one.seq for one in shown if one.channel == channel.number and not one.is_note]
            return ranges.count_among(channel.db, self._talk.range_in(channel), seqs)

        seen = sum(self._channels.read(count).values())
        return Coverage("sample", seen, self._talk.total) if seen < self._talk.total else None

    def remark(self, shown: Sequence[Passage]) -> str:
        coverage = self.coverage(shown)
        return texts.load("sample.txt").format(**vars(coverage)) if coverage else ""


def _period(channels: ChannelSet, question: Question) -> Period | None:
    now = channels.clock()
    return Period(question.since, now + CLOCK_SKEW) if question.since else question.period_meant(now)
