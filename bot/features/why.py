"""/lore why: what the last answer was built from."""

from asyncio import to_thread
from dataclasses import asdict

from bot.answering.recent_answers import AnswerRecord
from bot.call import CommandCall, CommandResult
from bot.feature import Command, Feature
from memory.api.scope import Scope
from memory.records import Source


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
    layers = [asdict(layer) | {"name": say(f"layer.{layer.name}")} for layer in last.layers if layer.tokens]
    lines = [say("lore.why", tokens=last.tokens), *(say("lore.layer", **layer) for layer in layers)]
    return CommandResult("\n".join(lines), await to_thread(_still_shown, last, scope), private=last.across)


def _still_shown(answer: AnswerRecord, scope: Scope) -> tuple[Source, ...]:
    """Its sources, less those that are erased or out of the caller's reach by now."""
    return tuple(one for one, seen in zip(answer.sources, answer.cited, strict=True) if scope.is_intact(seen))


FEATURE = Feature(commands=[Command("why", why)])
