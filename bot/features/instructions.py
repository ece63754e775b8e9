"""/lore instructions: how Lore is to answer in one channel."""

from asyncio import to_thread

from bot.call import CommandCall, CommandRefused, CommandResult
from bot.feature import Command, Feature
from bot.notices import excerpt

MAX_CHARS = 1000
# Every question pays for them. Chinese takes over a token a character, so this leaves most for memory.
BUDGET_TOKENS_PER_CHAR = 6


async def instructions(call: CommandCall) -> CommandResult:
    text, teaching = call.words.text.strip(), (await call.readable_here()).teaching
    limit = min(MAX_CHARS, call.services.settings.lore_budget // BUDGET_TOKENS_PER_CHAR)
    if text:
        await call.require_admin()
        if len(text) > limit:
            raise CommandRefused("instructions.too_long", length=len(text), limit=limit)
        await to_thread(teaching.instruct, "" if text.casefold() in ("off", "关闭") else text)
    if given := await to_thread(teaching.instructions):
        return CommandResult(call.say("instructions.given", text=excerpt(given, len(given))))
    return CommandResult(call.say("instructions.none", limit=limit))


FEATURE = Feature(commands=[Command("instructions", instructions, takes_words=True, for_admins=True)])
