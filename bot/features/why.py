"""/lore why: the channels that the last answer drew on, and what it cited."""

from asyncio import to_thread

from bot.answering.recent_answers import AnswerRecord
from bot.call import CommandCall, CommandResult
from bot.feature import Command, Feature
from bot.notices import Notices, excerpt
from memory.api.scope import Scope
from memory.records import LIBRARY, ChannelInfo, Source


async def why(call: CommandCall) -> CommandResult:
    services, say = call.services, call.say
    here = await services.enrolment.record(call.channel)
    last = services.asking.recent.last(call.caller.id, here)
    if last and last.across:
        scope = await services.reach.private_scope(call.caller, here)
    else:
        scope = (await call.readable_here()).scope
    if not last:
        return CommandResult(say("lore.no_answer"))
    used = [record.info for record in scope.records if record.number in last.channels]
    places = say("times.comma").join(_name(one, say) for one in used)
    time = await to_thread(services.memory.zones.local, call.caller, last.time)
    sources = await to_thread(_still_shown, last, scope)
    marks = "".join(f"[{number}]" for number in range(1, len(sources) + 1))
    lines = [
        say("lore.why", time=time, places=places or say("lore.no_place")),
        say("lore.cited", count=len(sources), marks=marks) if sources else say("lore.cited_nothing"),
    ]
    return CommandResult("\n".join(lines), sources, private=last.across)


def _name(place: ChannelInfo, say: Notices) -> str:
    if place.id == LIBRARY.id:
        return say("lore.library")
    return say("lore.our_dm") if place.kind == "dm" else f"#{excerpt(place.name)}"


def _still_shown(answer: AnswerRecord, scope: Scope) -> tuple[Source, ...]:
    """Its sources, less those that are erased or out of the caller's reach by now."""
    return tuple(one for one, seen in zip(answer.sources, answer.cited, strict=True) if scope.is_intact(seen))


FEATURE = Feature(commands=[Command("why", why)])
