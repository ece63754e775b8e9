"""/lore why: what the last answer was built from."""

from asyncio import to_thread
from dataclasses import asdict

from bot.commands.call import CommandCall, CommandResult


async def why(call: CommandCall) -> CommandResult:
    say, channel = call.say, await call.here()
    if not (account := call.parts.asking.accounts.get((channel.record.number, call.caller.id))):
        return CommandResult(say("lore.no_answer"))
    layers = [layer for layer in account.layers if layer.tokens]
    lines = [say("lore.layer", **asdict(layer) | {"name": say(f"layer.{layer.name}")}) for layer in layers]
    kept = await to_thread(lambda: [s for s in account.sources if s.id is None or channel.message(s.id)])
    return CommandResult("\n".join([say("lore.why", tokens=account.tokens), *lines]), tuple(kept))
