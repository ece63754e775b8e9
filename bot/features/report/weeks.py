"""Questions, ratings and cost, week by week."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from memory.api import ChannelRecord, Memory, Tally

WEEKS = 8
WEEK = timedelta(weeks=1)


@dataclass(frozen=True)
class Week:
    monday: date
    tally: Tally
    usd: float  # for notes and digests too


def weeks_of(memory: Memory, records: Sequence[ChannelRecord]) -> list[Week]:
    """The channels' last weeks, oldest first, less those before anything happened."""
    today = memory.clock().replace(hour=0, minute=0, second=0, microsecond=0)
    mondays = [today - timedelta(days=today.weekday()) - WEEK * back for back in reversed(range(WEEKS))]
    tallies, numbers = dict.fromkeys(mondays, Tally()), [record.number for record in records]
    for channel in map(memory.channel, records):  # one by one, since only so many files stay open
        for day in mondays:
            tallies[day] += channel.feedback.tally(day, day + WEEK)
    weeks = [
        Week(day.date(), tallies[day], memory.spending.between(day, day + WEEK, numbers)) for day in mondays
    ]
    first = next((place for place, week in enumerate(weeks) if week.tally.questions or week.usd), -1)
    return weeks[first:]
