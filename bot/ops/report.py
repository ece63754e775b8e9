"""What `lore report` shows. Its JSON is public: keys may be added, and never changed."""

from dataclasses import asdict
from typing import Any

from bot.features.report.weeks import weeks_of
from memory.api import ChannelMemory, ChannelRecord, Gap, Memory, Presence, Tally


def report_of(memory: Memory, only: ChannelRecord | None) -> dict[str, Any]:
    """The counts are of all time. A DM's questions are listed only if it is named."""
    records = (
        [only] if only else [one for one in memory.channels.all() if one.presence is not Presence.DELETED]
    )
    channels = [memory.channel(record) for record in records]
    listed = [one for one in channels if only or one.record.info.kind != "dm"]
    gaps = [(gap, one) for one in listed for gap in one.feedback.gaps()]
    return asdict(sum((one.feedback.tally() for one in channels), Tally())) | {
        "weeks": [
            {"week": week.monday.isoformat(), **asdict(week.tally), "usd": week.usd}
            for week in weeks_of(memory, records)
        ],
        "gaps": [_described(*pair) for pair in sorted(gaps, key=lambda pair: pair[0].time, reverse=True)],
    }


def _described(gap: Gap, channel: ChannelMemory) -> dict[str, Any]:
    return {
        "number": gap.numbers[0],
        "channel": channel.record.info.name,
        "question": gap.text,
        "follows": gap.follows or None,
        "time": gap.time.astimezone(channel.clock().tzinfo).isoformat(timespec="seconds"),
        "url": gap.url,
        "asked": len(gap.numbers),
        "reason": "rated_down" if gap.rated_down else "unanswered",
    }
