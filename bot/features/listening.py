"""/lore start, stop, reach and optin: whom Lore listens to, and where that may be used."""

from asyncio import to_thread
from functools import partial

from adapters.platform import PlatformError
from bot.call import Choice, CommandCall, CommandRefused, CommandResult
from bot.feature import Command, Feature
from bot.notices import excerpt
from memory.api import ChannelRecord
from memory.records import LedgerEntry, Mark


async def start(call: CommandCall) -> CommandResult:
    await call.require_admin()
    if not (suspects := await call.services.enrolment.possible_former_selves(call.channel)):
        return await _start(call, None)
    choices = [
        Choice(call.say("moved.same", name=excerpt(one.info.name, 50)), partial(_start, call, one))
        for one in suspects
    ]
    new = Choice(call.say("moved.new"), partial(_start, call, None))
    return CommandResult(call.say("moved.ask"), choices=(*choices, new), private=True)


async def _start(call: CommandCall, former: ChannelRecord | None) -> CommandResult:
    try:
        if former:
            await call.services.enrolment.changed(call.channel, former.info.id)
        await call.services.enrolment.start(call.channel)
    except PlatformError:
        return CommandResult(call.say("lore.cannot_post"))
    return CommandResult(call.say("lore.started"))


async def stop(call: CommandCall) -> CommandResult:
    await call.require_admin()
    await call.services.enrolment.stop(call.channel)
    return CommandResult(call.say("lore.stopped"))


async def reach(call: CommandCall) -> CommandResult:
    """Say whether private answers elsewhere may draw on this channel, after any change to that."""
    memory, word = call.services.memory, call.words.text.casefold()
    if word not in ("", "on", "off") or call.channel.kind == "dm":
        raise CommandRefused("reach.usage")
    if word:
        await call.require_admin()
        record = await to_thread(
            memory.channels.register, call.channel
        )  # it can be closed before it is started
        await to_thread(memory.closed.open if word == "on" else memory.closed.close, record.number)
        await call.services.enrolment.greet_where_due()
    if await call.services.reach.is_closed((await call.here()).record):
        return CommandResult(call.say("reach.off"))
    return CommandResult(call.say("reach.on" if call.services.reach.wide else "reach.narrow"))


async def opt_in(call: CommandCall) -> CommandResult:
    memory = call.services.memory
    if not await to_thread(memory.opted_out, call.caller.id):
        return CommandResult(call.say("lore.not_out"))
    await to_thread(memory.record, [LedgerEntry(Mark.OPT_IN, None, call.caller.id, memory.clock())])
    return CommandResult(call.say("lore.opted_in"))


FEATURE = Feature(
    commands=[
        Command("optin", opt_in),
        Command("start", start, for_admins=True),
        Command("stop", stop, for_admins=True),
        Command("reach", reach, takes_words=True, for_admins=True),
    ]
)
