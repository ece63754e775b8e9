"""/lore status and /lore summary: how Lore and the channel stand."""

from asyncio import to_thread
from dataclasses import asdict

from bot.commands.call import CommandCall, CommandResult
from memory.api import ChannelMemory


async def summary(call: CommandCall) -> CommandResult:
    text = await to_thread((await call.here()).summary)
    return CommandResult(text or call.say("lore.no_summary"))


async def status(call: CommandCall) -> CommandResult:
    return CommandResult("\n".join(await to_thread(_lines, call, await call.here())))


def _lines(call: CommandCall, channel: ChannelMemory) -> list[str]:
    parts, say, now, counts = call.parts, call.say, channel.clock(), asdict(channel.counts())
    spent, cap = parts.memory.spending.spent(now), parts.settings.lore_monthly_cap_usd
    lines = [say("lore.status", **counts, spent=spent, cap=cap)]
    if not channel.record.listening:
        lines.append(say("not_started"))
    elif parts.history.backfilling(channel):
        position = channel.sync_state().scan_position
        lines.append(
            say("lore.reading", day=(position.reached.astimezone(now.tzinfo) if position else now).date())
        )
    lines.append(say("lore.queues", **counts))
    return lines + [say("lore.hidden", **counts)] * bool(counts["hidden"])
