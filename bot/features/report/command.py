"""/lore report: whether Lore helps in this channel, or by DM in all of the caller's, and the gaps."""

import math
from asyncio import to_thread

from bot.call import CommandCall, CommandRefused, CommandResult
from bot.features.auto.report import auto_lines
from bot.features.report import gaps
from bot.features.report.weeks import Week, weeks_of
from bot.notices import Notices
from memory.api import ChannelRecord, Tally
from memory.records import LIBRARY

BAR_WIDTH = 10


async def report(call: CommandCall) -> CommandResult:
    await call.require_admin()
    others = [one for one in await call.channels_by_dm() if one.info.id != LIBRARY.id]
    if others and not (others := await call.administered(others)):
        raise CommandRefused("admins_only")
    records = others or [(await call.readable_here()).record]
    if call.words.text:
        return await gaps.close(call, records, across=bool(others))
    return await _overview(call, records, across=bool(others))


async def _overview(call: CommandCall, records: list[ChannelRecord], *, across: bool) -> CommandResult:
    say = call.say
    tallies, unread = await call.read_each(records, lambda channel: channel.feedback.tally())
    total = vars(sum(tallies.values(), Tally()))
    lead = say("report.total_across" if across else "report.total", channels=len(tallies), **total)
    chart = _chart(await to_thread(weeks_of, call.services.memory, list(tallies)), say)
    listed, sources = await gaps.listed(call, list(tallies), across=across)
    auto = await auto_lines(call, list(tallies), across=across)
    return CommandResult("\n".join([lead, *chart, *unread, "", *auto, *listed]), sources, private=True)


def _chart(weeks: list[Week], say: Notices) -> list[str]:
    most = max(1, *(week.tally.questions for week in weeks))
    bars = [
        ("█" * math.ceil(BAR_WIDTH * week.tally.questions / most)).ljust(BAR_WIDTH, "░") for week in weeks
    ]
    return [
        say("report.week", monday=week.monday, bar=bar, usd=week.usd, **vars(week.tally))
        for week, bar in zip(weeks, bars, strict=True)
    ]
