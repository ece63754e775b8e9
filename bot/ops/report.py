"""What `lore report` and `/lore report` show. The JSON is public: keys may be added, and never changed."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from memory.api import ChannelMemory, ChannelRecord, Memory, Presence
from memory.api.feedback import Gap, Tally

WEEKS = 8
WEEK = timedelta(weeks=1)


@dataclass(frozen=True)
class Week:
    monday: date
    tally: Tally
    usd: float  # for notes and digests too


def weeks_of(memory: Memory, only: ChannelRecord | None) -> list[Week]:
    """The last weeks of one channel or of all, oldest first, less those before anything happened."""
    today = memory.clock().replace(hour=0, minute=0, second=0, microsecond=0)
    mondays = [today - timedelta(days=today.weekday()) - WEEK * back for back in reversed(range(WEEKS))]
    # Channel by channel, since only so many files stay open.
    tallies = [[one.feedback.tally(day, day + WEEK) for day in mondays] for one in _channels(memory, only)]
    weeks = [
        Week(day.date(), _sum(one[place] for one in tallies), _cost(memory, only, day))
        for place, day in enumerate(mondays)
    ]
    first = next((place for place, week in enumerate(weeks) if week.tally.questions or week.usd), -1)
    return weeks[first:]


def report_of(memory: Memory, only: ChannelRecord | None) -> dict[str, Any]:
    """The counts are of all time. A DM's questions are listed only if it is named."""
    channels = _channels(memory, only)
    gaps = [
        (gap, one) for one in channels if only or one.record.info.kind != "dm" for gap in one.feedback.gaps()
    ]
    return vars(_sum(one.feedback.tally() for one in channels)) | {
        "weeks": [
            {"week": week.monday.isoformat(), **vars(week.tally), "usd": week.usd}
            for week in weeks_of(memory, only)
        ],
        "gaps": [_described(*pair) for pair in sorted(gaps, key=lambda pair: pair[0].time, reverse=True)],
    }


def _channels(memory: Memory, only: ChannelRecord | None) -> list[ChannelMemory]:
    records = [only] if only else memory.channels.all()
    return [memory.channel(record) for record in records if record.presence is not Presence.DELETED]


def _cost(memory: Memory, only: ChannelRecord | None, monday: datetime) -> float:
    return memory.spending.between(monday, monday + WEEK, only.number if only else None)


def _sum(tallies: Iterable[Tally]) -> Tally:
    return sum(tallies, Tally())


def _described(gap: Gap, channel: ChannelMemory) -> dict[str, Any]:
    return {
        "number": gap.numbers[0],
        "channel": channel.record.info.name,
        "question": gap.text,
        "time": gap.time.astimezone(channel.clock().tzinfo).isoformat(timespec="seconds"),
        "url": gap.url,
        "asked": len(gap.numbers),
        "reason": "rated_down" if gap.rated_down else "unanswered",
    }
