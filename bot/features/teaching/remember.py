"""/remember: pinning words or a message, word for word. What a member brings is only an offer."""

import re
from asyncio import to_thread
from contextlib import suppress
from dataclasses import replace

from adapters.platform import PlatformError
from bot.call import CommandCall, CommandRefused, CommandResult
from bot.features.teaching import offers
from bot.features.teaching.pin_text import MAX_PIN_CHARS, fits, outcome
from bot.notices import Notices
from memory.api import ChannelMemory
from memory.records import Author
from memory.teaching import Draft, statements_in

_THIS = re.compile(
    r"(?:this|that|it|this (?:message|one)|[这這][个個条條]?(?:消息)?)[.!。！]?", re.IGNORECASE
)
_ONLY_A_LINK = re.compile(r"(?:this:?\s+)?<?https://\S+", re.IGNORECASE)


async def remember(call: CommandCall) -> CommandResult:
    admin = await call.is_admin_in(call.channel)
    if not (call.picked or call.words.text.strip()):
        usage = call.say("remember.usage", limit=MAX_PIN_CHARS)
        return (admin and await offers.oldest_waiting(call)) or CommandResult(usage)
    if call.picked or not admin:
        return await offers.make(call, await _draft(call))
    draft, memory = await _draft(call), call.services.memory
    if not all(map(fits, statements_in(draft.text))):
        raise CommandRefused("remember.usage", limit=MAX_PIN_CHARS)
    channel = await to_thread(lambda: memory.channel(memory.channels.register(call.channel)))
    if not (pinned := await to_thread(channel.teaching.pin, call.caller, draft)):
        raise CommandRefused("remember.not_kept")
    where = [call.say("remember.dm_only")] * (call.channel.kind == "dm")
    return CommandResult("\n".join([outcome(pinned, call.say), *where]))


async def remember_that(call: CommandCall) -> CommandResult:
    """Offer the words after "@Lore remember that", with that message as their source."""
    draft = await _draft(call)
    if call.post and not draft.sources:
        draft = replace(draft, sources=(await offers.kept_message(call, call.post.message.id),))
    return await offers.make(call, draft)


def pin(channel: ChannelMemory, author: Author, text: str, say: Notices) -> str:
    """Pin a fact, or several lines of "name = value", and say what came of it."""
    return outcome(channel.teaching.pin(author, Draft(text)), say)


async def _draft(call: CommandCall) -> Draft:
    if not (named := await _message_named(call)):
        return Draft(call.words.text)
    message = await offers.kept_message(call, named)
    if not fits(message.text):
        raise CommandRefused("remember.unfit_message", limit=MAX_PIN_CHARS)
    return Draft(message.text, (message,))


async def _message_named(call: CommandCall) -> str | None:
    """The id of the message that was picked, linked to or called "this"."""
    text, links = call.words.text.strip(), call.words.links
    if call.picked:
        channel = await call.here(listening=True)
        await to_thread(channel.admit, [call.picked.message])  # the history may not be read that far yet
        return call.picked.message.id
    if links and _ONLY_A_LINK.fullmatch(text):
        home = await to_thread(call.services.memory.channels.get, links[0].channel)
        if (home.info.id if home else links[0].channel) != call.channel.id:
            raise CommandRefused("remember.elsewhere")
        return links[0].message
    return await _parent(call) if _THIS.fullmatch(text) else None


async def _parent(call: CommandCall) -> str:
    """The message that the command replies to, or else the root of its thread."""
    message = call.post and call.post.message
    if not (message and (parent := message.reply_to or message.thread)):
        raise CommandRefused("remember.which")
    channel = await call.here()
    if message.thread and channel.record.listening and not await to_thread(channel.message, parent):
        with suppress(PlatformError):
            await call.services.history.read_thread(channel.record, message.thread)
    return parent
