"""The help channels' part of `/lore report`."""

from collections.abc import Sequence

from bot.call import CommandCall
from bot.features.teaching.telling import QUESTION_CHARS, name_of
from bot.notices import excerpt
from memory.api import ChannelRecord

SHOWN = 5  # of each channel's frequent questions


async def auto_lines(call: CommandCall, records: Sequence[ChannelRecord], *, across: bool) -> list[str]:
    say, lines = call.say, []
    found, _ = await call.read_each(records, lambda channel: (channel.auto.tally(), channel.auto.frequent()))
    for record, (tally, frequent) in found.items():
        if not tally.questions:
            continue
        place = f"#{name_of(record)} " * across
        lines.append(place + say("auto.tally", **vars(tally)))
        lines += [say("auto.frequent", number=f"{place}{one.numbers[0]}") for one in frequent[:1]]
        for one in frequent[:SHOWN]:
            times = say("report.repeated", times=len(one.numbers))
            lines.append(f"- {place or '#'}{one.numbers[0]} {excerpt(one.text, QUESTION_CHARS)} ({times})")
        lines.append("")
    return lines
