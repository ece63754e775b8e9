"""A member's "that's wrong, it's…", which offers to replace what the answer rested on."""

from asyncio import to_thread

from bot.answering.recent_answers import FOLLOW_UP_WINDOW
from bot.call import CommandCall, CommandResult
from bot.features.teaching import offers


async def correct(call: CommandCall) -> CommandResult | None:
    """None if there is no answer to correct."""
    if not call.post:
        return None
    remark, words = call.post.message, call.words.text.removesuffix(".").removesuffix("。")
    if draft := await to_thread((await call.here()).teaching.correction, remark, words):
        return await offers.make(call, draft)
    last = call.services.asking.recent.last(call.caller.id, None)
    if last and last.sources and call.channel.kind == "dm" and remark.time - last.time < FOLLOW_UP_WINDOW:
        return CommandResult(call.say("offer.correct_there"))
    return None
