"""Responses to a message: a card, or an answer that streams in by edits."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import discord

from adapters.discord.channels import Channel, allowed
from adapters.discord.errors import Gone, trying
from adapters.discord.outgoing import address_of, button_rows, edit, message_at, pieces, post, send
from adapters.platform import Button, Card, PlatformError
from adapters.timings import PlatformTimings
from memory.records import Message, Source

THREAD_NAME = "💬 Lore"  # not the question's words, which would outlast their erasure there
SEE_DM = "📬"  # the reaction to a message in a channel whose response went by DM

Record = Callable[[discord.Message], Awaitable[Message]]
NewReply = Callable[[discord.abc.Messageable, discord.MessageReference | None], "StreamedReply"]


class MessageResponse:
    """All that Lore says to one message, so that a sign of life gives way to whatever follows it."""

    def __init__(self, message: discord.Message, channel: Channel, new_reply: NewReply) -> None:
        self._message = message
        self._channel = channel
        self._new_reply = new_reply
        self._interim: discord.Message | None = None

    async def respond(self, card: Card) -> None:
        by_dm = card.private and self._channel.guild is not None
        target = self._message.author if by_dm else self._message.channel
        reference = None if by_dm else _reference(self._message, self._channel)
        sent = await post(target, card, reference, await self._take_interim(by_dm=by_dm))
        self._interim = sent if card.interim else None
        if by_dm and allowed(self._channel).add_reactions:
            with suppress(PlatformError), trying("react to a message"):
                await self._message.add_reaction(SEE_DM)

    async def reply(self) -> "StreamedReply":
        reply = self._reply_in(None)
        await reply.begin(await self._take_interim(by_dm=False))
        return reply

    async def reply_in_thread(self) -> "StreamedReply":
        """With no sign of life. Where Lore may not open a thread, it is a plain reply."""
        thread, channel = self._message.thread, self._channel
        if not thread and isinstance(channel, discord.TextChannel) and allowed(channel).create_public_threads:
            with suppress(PlatformError), trying("open a thread"):
                thread = await channel.create_thread(name=THREAD_NAME, message=self._message)
        return self._reply_in(thread)

    def _reply_in(self, thread: discord.Thread | None) -> "StreamedReply":
        reference = None if thread else _reference(self._message, self._channel)
        return self._new_reply(thread or self._message.channel, reference)

    async def _take_interim(self, *, by_dm: bool) -> discord.Message | None:
        """The sign of life to write over. One that stands in the other place is deleted."""
        interim, self._interim = self._interim, None
        if interim is None or by_dm == (interim.channel.id != self._channel.id):
            return interim
        with suppress(PlatformError), trying("delete a message"):
            await interim.delete()
        return None


def _reference(message: discord.Message, channel: Channel) -> discord.MessageReference | None:
    """Replying needs the right to read history. Without it the response is a plain message."""
    return message.to_reference(fail_if_not_exists=False) if allowed(channel).read_message_history else None


async def retract(client: discord.Client, parts: Sequence[str], notice: str) -> None:
    """In an archived thread a message can be deleted, but not edited."""
    messages = [message_at(client, part) for part in parts]
    with suppress(PlatformError), trying("edit an answer"):
        await messages[0].edit(content=notice, view=None)
        del messages[0]
    for message in messages:
        with suppress(Gone), trying("delete an answer", reading=True):
            await message.delete()


class StreamedReply:
    def __init__(
        self,
        target: discord.abc.Messageable,
        reference: discord.MessageReference | None,
        turn: asyncio.Lock,
        record: Record,
        timings: PlatformTimings,
    ) -> None:
        self._target = target
        self._reference = reference
        self._turn = turn  # shared by the replies in one channel, as the rate limit is
        self._record = record
        self._timings = timings
        self._text = ""
        self._sent: list[discord.Message] = []
        self._showing = asyncio.Lock()
        self._drafting: asyncio.Task[None] | None = None

    async def begin(self, replacing: discord.Message | None) -> None:
        """The placeholder also proves that Lore may post here, before an answer is paid for."""
        self._sent = [await post(self._target, Card(""), self._reference, replacing)]

    @property
    def parts(self) -> list[str]:
        return [address_of(message) for message in self._sent]

    async def write(self, text: str) -> None:
        self._text += text
        if self._drafting is None or self._drafting.done():
            self._drafting = asyncio.create_task(self._draft())

    async def take_back(self) -> None:
        async with self._showing:
            self._text = ""
            await self._show()

    async def finish(self, sources: Sequence[Source], buttons: Sequence[Button] = ()) -> Message:
        # A draft that was cancelled while sending could leave a message that nothing tracks.
        async with self._showing:
            if self._drafting:
                self._drafting.cancel()
            await self._show(sources, buttons)
        return replace(await self._record(self._sent[0]), text=self._text)

    async def _draft(self) -> None:
        shown = ""
        while shown != self._text:
            async with self._turn:
                await asyncio.sleep(self._timings.discord_draft)
            async with self._showing:
                shown = self._text
                with suppress(PlatformError):  # the next draft, or the finish, makes up for it
                    await self._show()

    async def _show(self, sources: Sequence[Source] = (), buttons: Sequence[Button] = ()) -> None:
        wanted = pieces(self._text, sources)
        with trying("post an answer"):
            for index, piece in enumerate(wanted):
                view = button_rows(buttons if index == len(wanted) - 1 else (), keep=True)
                if index == len(self._sent):
                    self._sent.append(await send(self._target, piece, view=view, reference=self._reference))
                elif piece != self._sent[index].content or view.children:
                    self._sent[index] = await edit(self._sent[index], piece, view=view)
            while len(self._sent) > len(wanted):
                await self._sent.pop().delete()
