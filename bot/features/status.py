"""/lore status and /lore summary: how Lore and the channel stand."""

from asyncio import to_thread
from dataclasses import asdict, replace

from bot.call import CommandCall, CommandResult, Services
from bot.feature import Command, Feature
from bot.model.claude import REPLY_TOKENS
from bot.model.estimates import EPISODE, notes_usd
from memory.api import ChannelMemory, Limit, MissingNotes


async def summary(call: CommandCall) -> CommandResult:
    channel = await call.readable_here()
    text = await to_thread(channel.summary)
    return CommandResult(text or call.say(f"no_summary.{await to_thread(_why_none, call.services, channel)}"))


async def status(call: CommandCall) -> CommandResult:
    """Queues and spending are for admins alone."""
    channel, admin = await call.here(), await call.is_admin_in(call.channel)
    lines = await to_thread(_lines, call, channel)
    if admin:
        lines += await to_thread(_admin_lines, call, channel)
    return CommandResult("\n".join(lines), private=admin)


def _lines(call: CommandCall, channel: ChannelMemory) -> list[str]:
    services, say, now, counts = call.services, call.say, channel.clock(), asdict(channel.counts())
    lines = [say("lore.status", **counts)]
    if not channel.record.listening:
        lines.append(say("not_started"))
    elif services.history.backfilling(channel):
        position = channel.sync_state().scan_position
        lines.append(
            say("lore.reading", day=(position.reached.astimezone(now.tzinfo) if position else now).date())
        )
    return lines + [say("lore.hidden", **counts)] * bool(counts["hidden"])


def _admin_lines(call: CommandCall, channel: ChannelMemory) -> list[str]:
    services, say, counts = call.services, call.say, channel.counts()
    spent, cap = services.memory.spending.spent(channel.clock()), services.settings.lore_monthly_cap_usd
    lines = [say("lore.spent", spent=spent, cap=cap)]
    if counts.to_embed or counts.episodes_waiting or counts.images_waiting or counts.episodes_failed:
        lines.append(say("lore.queues", **asdict(counts)))
    return lines + _cost_of_notes(call, channel)


def _cost_of_notes(call: CommandCall, channel: ChannelMemory) -> list[str]:
    """Nothing for the one conversation that is going on, which is no history."""
    say, note_taker, ahead = call.say, call.services.note_taker, channel.notes_outlook()
    if not channel.record.listening or ahead.episodes <= 1:
        return []
    usd = notes_usd(MissingNotes(ahead.episodes, ahead.text_bytes, ahead.images, 1), note_taker.price)
    left = _left(call.services, Limit.BACKLOG)
    verdict = "no_key" if not note_taker.has_key else "allowed" if usd <= left else "over"
    return [f"{say('notes_cost.likely', usd=usd)} {say(f'notes_cost.{verdict}', left=left)}"]


def _why_none(services: Services, channel: ChannelMemory) -> str:
    """Why a channel has no summary, as the name of a notice."""
    note_taker, ahead = services.note_taker, channel.notes_outlook()
    if not note_taker.has_key:
        return "no_key"
    if not channel.record.listening:
        return "not_listening"
    if not (ahead.episodes or ahead.summary_due or services.history.backfilling(channel)):
        return "failed" if ahead.failed else "nothing"
    # A call is booked at the most that it can cost.
    if _left(services, Limit.NOTES) < note_taker.price.of(replace(EPISODE, output=REPLY_TOKENS)):
        return "capped"
    return "blocked" if note_taker.is_refused else "coming"


def _left(services: Services, limit: Limit) -> float:
    return max(
        0,
        services.memory.spending.left(services.memory.clock(), services.settings.lore_monthly_cap_usd)[limit],
    )


FEATURE = Feature(commands=[Command("summary", summary), Command("status", status)])
