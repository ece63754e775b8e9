"""Showing a change before it is made."""

from asyncio import to_thread

from bot.call import Choice, CommandCall, CommandRefused, CommandResult
from bot.notices import Notices


def proposal(say: Notices, text: str, *choices: Choice) -> CommandResult:
    """A private card with the choices, and one to leave things as they are."""

    async def cancel() -> CommandResult:
        return CommandResult(say("button.cancelled"), private=True)

    return CommandResult(text, choices=(*choices, Choice(say("button.cancel"), cancel)), private=True)


async def require_kept(call: CommandCall) -> None:
    """Nothing is stored for someone who has opted out."""
    if await to_thread(call.services.memory.opted_out, call.caller.id):
        raise CommandRefused("keeps_nothing")
