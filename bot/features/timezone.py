"""/lore timezone: the zone in which Lore reads and shows the caller's times."""

from asyncio import to_thread
from functools import partial
from zoneinfo import ZoneInfo

from bot.call import Choice, CommandCall, CommandRefused, CommandResult
from bot.feature import Command, Feature
from bot.features.confirming import proposal, require_kept
from memory.api import Wanted
from memory.language.zones import zone_named


async def timezone(call: CommandCall) -> CommandResult:
    say, said = call.say, call.reading.when if call.reading else call.words.text
    if call.caller.zone or not said:
        now = await to_thread(call.services.memory.zones.local, call.caller)
        notice = "timezone.from_profile" if call.caller.zone else "timezone.is"
        return CommandResult(say(notice, zone=now.tzinfo, now=now), private=True)
    if not (zone := zone_named(said)):
        raise CommandRefused("timezone.usage")
    await require_kept(call)
    if not call.reading:
        return await _set(call, zone)
    now = call.services.memory.clock().astimezone(ZoneInfo(zone))
    text = say("timezone.proposal", zone=zone, now=now)
    return proposal(say, text, Choice(say("button.confirm"), partial(_set, call, zone)))


async def _set(call: CommandCall, zone: str) -> CommandResult:
    await require_kept(call)
    memory = call.services.memory
    await to_thread(memory.zones.set, call.caller.id, zone, now := memory.clock())
    return CommandResult(call.say("timezone.is", zone=zone, now=now.astimezone(ZoneInfo(zone))), private=True)


FEATURE = Feature(
    commands=[Command("timezone", timezone, takes_words=True, private=True)],
    plain_words={Wanted.TIME_ZONE: timezone},
)
