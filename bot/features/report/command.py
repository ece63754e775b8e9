"""/lore report: whether Lore helps in this channel, and the gaps that a pin would close."""

import math
import re
from asyncio import to_thread

from bot.call import CommandCall, CommandRefused, CommandResult
from bot.features.report.weeks import Week, weeks_of
from bot.features.teaching.pin_text import MAX_PIN_CHARS, fits
from bot.features.teaching.remember import pin
from bot.notices import Notices, excerpt
from memory.api import ChannelMemory, Gap

SHOWN_GAPS = 10
BAR_WIDTH = 10
QUESTION_CHARS = 160
_ANSWER = re.compile(r"#?(\d{1,15})(?:[\s:：,，]|\.\s)+(.+)", re.DOTALL)
_SKIP = ("skip", "跳过")


async def report(call: CommandCall) -> CommandResult:
    await call.require_admin()
    work = _close_gap if call.words.text else _overview
    return CommandResult(await to_thread(work, call, await call.readable_here()), private=True)


def _overview(call: CommandCall, channel: ChannelMemory) -> str:
    say, weeks = call.say, weeks_of(call.services.memory, [channel.record])
    lines = [say("report.total", **vars(channel.feedback.tally())), *_chart(weeks, say), ""]
    return "\n".join(lines + _gap_lines(channel.feedback.gaps(), say))


def _chart(weeks: list[Week], say: Notices) -> list[str]:
    most = max(1, *(week.tally.questions for week in weeks))
    bars = [
        ("█" * math.ceil(BAR_WIDTH * week.tally.questions / most)).ljust(BAR_WIDTH, "░") for week in weeks
    ]
    return [
        say("report.week", monday=week.monday, bar=bar, usd=week.usd, **vars(week.tally))
        for week, bar in zip(weeks, bars, strict=True)
    ]


def _gap_lines(gaps: list[Gap], say: Notices) -> list[str]:
    if not gaps:
        return [say("report.no_gaps")]
    shown = gaps[:SHOWN_GAPS]
    lines = [say("report.gaps", shown=len(shown), total=len(gaps)), *(_line(gap, say) for gap in shown)]
    return [*lines, "", say("report.how", number=gaps[0].numbers[0])]


def _line(gap: Gap, say: Notices) -> str:
    remarks = [say("report.rated_down" if gap.rated_down else "report.unanswered")]
    remarks += [say("report.repeated", times=len(gap.numbers))] * (len(gap.numbers) > 1)
    return f"- #{gap.numbers[0]} {excerpt(gap.text, QUESTION_CHARS)} ({'; '.join(remarks)})"


def _close_gap(call: CommandCall, channel: ChannelMemory) -> str:
    """Pin the admin's words alone. With the question's, the pin would outlast their erasure."""
    if not (said := _ANSWER.fullmatch(call.words.text)) or not fits(said[2]):
        raise CommandRefused("report.usage", limit=MAX_PIN_CHARS)
    number, answer = int(said[1]), said[2]
    if not (gap := next((one for one in channel.feedback.gaps() if number in one.numbers), None)):
        raise CommandRefused("report.no_such_gap", number=number)
    told = [] if answer.casefold() in _SKIP else [pin(channel, call.caller, answer, call.say)]
    channel.feedback.close(gap)
    return "\n".join([*told, call.say("report.closed", number=number)])
