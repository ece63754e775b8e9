"""/lore status and /lore summary: how Lore and the channel stand."""

from asyncio import to_thread
from collections import Counter
from dataclasses import asdict, replace

from bot.call import CommandCall, CommandRefused, CommandResult, Services
from bot.feature import Command, Feature
from bot.model.claude import REPLY_TOKENS
from bot.model.estimates import EPISODE, notes_usd
from bot.notices import excerpt
from memory.api import ChannelCounts, ChannelMemory, ChannelRecord, Limit, MissingNotes
from memory.records import LIBRARY


async def summary(call: CommandCall) -> CommandResult:
    """Someone who asks in a DM that has none most likely means the channels'."""
    others = await call.channels_by_dm()
    if others and not await call.services.enrolment.record(call.channel):
        raise CommandRefused("no_summary.dm")
    channel = await call.readable_here()
    if text := await to_thread(channel.summary):
        return CommandResult(text)
    why = "dm" if others else await to_thread(_why_none, call.services, channel)
    return CommandResult(call.say(f"no_summary.{why}"))


async def status(call: CommandCall) -> CommandResult:
    """Queues and spending are for admins alone."""
    others = await call.channels_by_dm()
    here = await call.services.enrolment.record(call.channel) if others else (await call.here()).record
    admin = await call.is_admin_in(call.channel)
    counts, unread = await call.read_each([*others, *filter(None, [here])], ChannelMemory.counts)
    if here and not others:
        lines = await to_thread(_lines, call, call.services.memory.channel(here), counts[here])
    else:
        lines = await to_thread(_workspace_lines, call, counts) + unread
    if call.channel.kind == "dm" and all(one.info.id == LIBRARY.id for one in others):
        reach = call.services.reach
        lines.append(
            call.say((await reach.first_step() or "reach.no_channels") if reach.wide else "status.dm_alone")
        )
    if admin:
        lines += [""] * bool(others) + await to_thread(_admin_lines, call, counts)
    names = tuple(one.info.name for one in others)
    return CommandResult("\n".join(lines), private=admin or bool(others), channels=names)


def _workspace_lines(call: CommandCall, counts: dict[ChannelRecord, ChannelCounts]) -> list[str]:
    say, talk = call.say, {record: own for record, own in counts.items() if record.info.id != LIBRARY.id}
    lines = [say("status.across", messages=_total(talk)["messages"], facts=_total(talk)["facts"])]
    for record, own in talk.items():
        line = say(
            "status.dm" if record.info.kind == "dm" else "status.channel",
            name=excerpt(record.info.name),
            **asdict(own),
        )
        lines.append(" ".join([line, *_remarks(call, call.services.memory.channel(record), own)]))
    return lines + [say("status.library", **asdict(counts[record])) for record in counts.keys() - talk.keys()]


def _lines(call: CommandCall, channel: ChannelMemory, counts: ChannelCounts) -> list[str]:
    lines = [call.say("lore.status", **asdict(counts)), *_remarks(call, channel, counts)]
    return lines + [call.say("not_started")] * (not channel.record.listening)


def _remarks(call: CommandCall, channel: ChannelMemory, counts: ChannelCounts) -> list[str]:
    lines, now = [], channel.clock()
    record = channel.record
    if record.listening and record.info.kind != "dm" and call.services.history.backfilling(channel):
        position = channel.sync_state().scan_position
        day = (position.reached.astimezone(now.tzinfo) if position else now).date()
        lines.append(call.say("lore.reading", day=day))
    return lines + [call.say("lore.hidden", hidden=counts.hidden)] * bool(counts.hidden)


def _total(counts: dict[ChannelRecord, ChannelCounts]) -> Counter[str]:
    total = Counter[str]()
    for own in counts.values():
        total.update(asdict(own))
    return total


def _admin_lines(call: CommandCall, counts: dict[ChannelRecord, ChannelCounts]) -> list[str]:
    services, say, total = call.services, call.say, _total(counts)
    spent, cap = (
        services.memory.spending.spent(services.memory.clock()),
        services.settings.lore_monthly_cap_usd,
    )
    lines = [say("lore.spent", spent=spent, cap=cap)]
    if any(total[queue] for queue in ("to_embed", "episodes_waiting", "images_waiting", "episodes_failed")):
        lines.append(say("lore.queues", **total))
    return lines + _cost_of_notes(call, [record for record in counts if record.listening])


def _cost_of_notes(call: CommandCall, records: list[ChannelRecord]) -> list[str]:
    """Nothing for the one conversation that is going on, which is no history."""
    say, note_taker = call.say, call.services.note_taker
    outlooks = (call.services.memory.channel(record).notes_outlook() for record in records)
    missing = [
        MissingNotes(one.episodes, one.text_bytes, one.images, 1) for one in outlooks if one.episodes > 1
    ]
    if not missing:
        return []
    usd = notes_usd(sum(missing, MissingNotes()), note_taker.price)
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
