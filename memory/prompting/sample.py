"""A broad question, which a prompt can usually answer only from a sample of the talk."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import chain

from memory.channel import Channel
from memory.channel_set import ChannelSet
from memory.language.intents import is_broad, own_words
from memory.language.periods import Period, periods_in
from memory.prompting import texts
from memory.prompting.focus import Coverage, Focus
from memory.search.query import MAX_QUERY_CHARS
from memory.search.question import Question
from memory.store.talk import passages, ranges
from memory.store.talk.passages import Passage
from memory.store.talk.ranges import Extent

CLOCK_SKEW = timedelta(minutes=5)  # a platform may stamp its newest message later than our now


class Talk:
    """The messages of the period that a question names. All of them, if it names none that has any."""

    def __init__(self, channels: ChannelSet, question: Question) -> None:
        self._channels, self._question = channels, question
        self.period = _period(channels, question)
        self.total = self._count()
        if self.period and not self.total and not question.since:
            self.period = None
            self.total = self._count()

    def extent(self, channel: Channel) -> Extent:
        question, period, here = self._question, self.period, channel is self._channels.here
        without, dm = question.message if here else None, here and question.dm and not question.since
        if period:
            return Extent(period.start.timestamp(), period.end.timestamp(), without, dm)
        return Extent(without=without, dm=dm)

    def _count(self) -> int:
        return sum(self._channels.read(lambda one: ranges.count_messages(one.db, self.extent(one))).values())


class Sample(Focus):
    def __init__(self, channels: ChannelSet, question: Question, most_lines: int) -> None:
        """Talk of up to `most_lines` may fit whole, and so is offered whole."""
        self._channels = channels
        self._talk = talk = Talk(channels, question)
        self._whole: list[Passage] = []
        if talk.total <= most_lines:
            each = channels.read(lambda one: passages.fetch(one.db, ranges.spoken(one.db, talk.extent(one))))
            self._whole = list(chain(*each.values()))

    def further(self) -> list[Passage]:
        return self._whole

    def coverage(self, shown: Sequence[Passage]) -> Coverage | None:
        def count(channel: Channel) -> int:
            seqs = [one.seq for one in shown if one.channel == channel.number and not one.is_note]
            return ranges.count_among(channel.db, self._talk.extent(channel), seqs)

        seen = sum(self._channels.read(count).values())
        return Coverage("sample", seen, self._talk.total) if seen < self._talk.total else None

    def remark(self, shown: Sequence[Passage]) -> str:
        coverage = self.coverage(shown)
        return texts.load("sample.txt").format(**vars(coverage)) if coverage else ""


def needs_all_talk(channels: ChannelSet, question: Question) -> bool:
    dated = bool(_period(channels, question))
    return bool(question.since) or is_broad(question.text[:MAX_QUERY_CHARS], names_a_period=dated)


def _period(channels: ChannelSet, question: Question) -> Period | None:
    now = channels.clock()
    if question.since:
        return Period(question.since, now + CLOCK_SKEW)
    named = periods_in(own_words(question.text[:MAX_QUERY_CHARS]), now)
    return Period(min(one.start for one in named), max(one.end for one in named)) if named else None
