"""/lore digest: when a channel gets its digest, or in a DM, when the caller gets theirs."""

from asyncio import to_thread

from bot.call import CommandCall, CommandRefused, CommandResult
from memory.api.digests import Recipient, ScheduledDigest
from memory.language.schedules import schedule_in

_OFF = ("off", "stop", "关闭", "關閉", "关", "取消", "停止")


async def digest(call: CommandCall) -> CommandResult:
    """Say what the schedule is, after any change to it."""
    memory, words, dm = call.services.memory, call.words.text, call.channel.kind == "dm"
    schedules, off = memory.digests.schedules, words.casefold() in _OFF
    if dm and not (off or call.services.reach.wide):
        raise CommandRefused("digest.narrow")
    if words and not dm:
        await call.require_admin()
    recipient: Recipient = call.caller.id if dm else (await call.here()).record.number
    if off:
        await to_thread(schedules.end, recipient, memory.clock())
    elif words:
        if not (wanted := schedule_in(words)):
            raise CommandRefused("digest.usage")
        await _require_delivery(call)
        await to_thread(schedules.set, recipient, wanted, memory.clock())
    return CommandResult(_described(call, await to_thread(schedules.of, recipient)))


async def _require_delivery(call: CommandCall) -> None:
    """No schedule is taken for a digest that would never come."""
    if call.channel.id.startswith("local:"):
        raise CommandRefused("digest.no_platform")
    if call.channel.kind != "dm":
        await call.here(listening=True)
    elif await to_thread(call.services.memory.opted_out, call.caller.id):
        raise CommandRefused("digest.opted_out")


def _described(call: CommandCall, digest: ScheduledDigest | None) -> str:
    say = call.say
    if not digest:
        return say("digest.off")
    weekday, whose = digest.schedule.weekday, "yours" if call.channel.kind == "dm" else "here"
    days = say("digest.daily") if weekday is None else say("digest.weekdays").split(",")[weekday]
    return say(f"digest.{whose}", days=days, at=digest.schedule.at, zone=call.services.settings.lore_timezone)
