"""/lore why: what the last answer was built from."""

from asyncio import to_thread
from dataclasses import asdict

from bot.answering.asking import Account
from bot.call import CommandCall, CommandResult
from memory.api.scope import Scope
from memory.records import Source


async def why(call: CommandCall) -> CommandResult:
    asking, record = call.parts.asking, await call.parts.enrolment.record(call.channel)
    own = asking.accounts.get((record.number, call.caller.id)) if record else None
    wide = asking.private_accounts.get(call.caller.id)
    if wide and not (own and own.time >= wide.time):
        return _explained(call, wide, await _still_readable(call, wide), private=True)
    channel = await call.readable_here()
    if not own:
        return CommandResult(call.say("lore.no_answer"))
    return _explained(call, own, await to_thread(_intact_sources, own, channel.scope), private=False)


def _intact_sources(account: Account, scope: Scope) -> list[Source]:
    return [one for one, seen in zip(account.sources, account.cited, strict=True) if scope.is_intact(seen)]


async def _still_readable(call: CommandCall, account: Account) -> list[Source]:
    """A private answer's sources, unless any of what it saw is erased or out of the caller's reach by now."""
    scope = await call.parts.reach.private_scope(call.caller, await call.parts.enrolment.record(call.channel))
    readable = account.seen.keys() <= {record.number for record in scope.records}
    return account.sources if readable and await to_thread(scope.is_intact, account.seen) else []


def _explained(call: CommandCall, account: Account, sources: list[Source], *, private: bool) -> CommandResult:
    say, layers = call.say, [layer for layer in account.layers if layer.tokens]
    lines = [say("lore.layer", **asdict(layer) | {"name": say(f"layer.{layer.name}")}) for layer in layers]
    return CommandResult(
        "\n".join([say("lore.why", tokens=account.tokens), *lines]), tuple(sources), private=private
    )
