"""A press of the 👍 or 👎 under an answer."""

import re
from asyncio import to_thread

from bot.answering.ratings import ballot
from bot.call import CommandRefused, CommandResult, Press

_VOTE = re.compile(r"(?P<answer>[0-9]{1,15}):(?P<helpful>[01]):(?P<key>[0-9a-f]+)")


async def rate(press: Press) -> CommandResult:
    feedback = (await press.channel()).feedback
    if not (vote := _VOTE.fullmatch(press.argument)):
        raise CommandRefused("button.expired")
    helpful, cast = vote["helpful"] == "1", ballot(vote["key"], press.caller.id)
    if not await to_thread(feedback.rate, int(vote["answer"]), cast, helpful=helpful):
        raise CommandRefused("button.expired")
    return CommandResult(press.say("rated.up" if helpful else "rated.down"), private=True)
