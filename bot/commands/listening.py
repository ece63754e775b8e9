"""/lore start, stop, reach and optin: whom Lore listens to, and where that may be used."""

from asyncio import to_thread

from adapters.platform import PlatformError
from bot.commands.call import CommandCall, CommandRefused, CommandResult
from memory.records import LedgerEntry, Mark


async def start(call: CommandCall) -> CommandResult:
    await call.require_admin()
    try:
        await call.parts.enrolment.start(call.channel)
    except PlatformError:
        return CommandResult(call.say("lore.cannot_post"))
    return CommandResult(call.say("lore.started"))


async def stop(call: CommandCall) -> CommandResult:
    await call.require_admin()
    await call.parts.enrolment.stop(call.channel)
    return CommandResult(call.say("lore.stopped"))


async def reach(call: CommandCall) -> CommandResult:
    """Say whether private answers elsewhere may draw on this channel, after any change to that."""
    memory, word = call.parts.memory, call.words.text.casefold()
    if word not in ("", "on", "off") or call.channel.kind == "dm":
        raise CommandRefused("reach.usage")
    if word:
        await call.require_admin()
        record = await to_thread(
            memory.channels.register, call.channel
        )  # it can be closed before it is started
        await to_thread(memory.closed.open if word == "on" else memory.closed.close, record.number)
    if (await call.here()).record.number in await to_thread(memory.closed.numbers):
        return CommandResult(call.say("reach.off"))
    return CommandResult(call.say("reach.on" if call.parts.reach.wide else "reach.narrow"))


async def opt_in(call: CommandCall) -> CommandResult:
    memory = call.parts.memory
    if not await to_thread(memory.opted_out, call.caller.id):
        return CommandResult(call.say("lore.not_out"))
    await to_thread(memory.record, [LedgerEntry(Mark.OPT_IN, None, call.caller.id, memory.clock())])
    return CommandResult(call.say("lore.opted_in"))
