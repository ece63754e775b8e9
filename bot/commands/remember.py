"""/remember: pinning a fact, word for word."""

from asyncio import to_thread

from bot.commands.call import CommandCall, CommandResult
from bot.notices import Notices, excerpt
from memory.api import ChannelMemory
from memory.records import Author

# A fact is never cut, so it has to fit in a layer of the prompt.
MAX_PIN_CHARS = 1500


async def remember(call: CommandCall) -> CommandResult:
    memory, say = call.parts.memory, call.say
    await call.require_admin()
    if not fits(call.words.text):
        return CommandResult(say("remember.usage", limit=MAX_PIN_CHARS))
    channel = await to_thread(lambda: memory.channel(memory.channels.register(call.channel)))
    return CommandResult(await to_thread(pin, channel, call.caller, call.words.text, say))


def fits(text: str) -> bool:
    return 0 < len(text.strip()) <= MAX_PIN_CHARS


def pin(channel: ChannelMemory, author: Author, text: str, say: Notices) -> str:
    """Pin a fact, and say what came of it."""
    fact, old = channel.pin(author, text)
    told = [(key, one) for key, one in (("pinned", fact), ("replaces", old)) if one]
    return "\n".join(
        say(f"remember.{key}", number=one.number, text=excerpt(one.statement)) for key, one in told
    )
