"""Responses to a message: a card, or an answer that streams in by edits."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Self

import discord

from adapters.discord.channels import Channel, allowed
from adapters.discord.errors import trying
from adapters.discord.outgoing import pieces, post, send
from adapters.platform import Card, PlatformError
from memory.records import Message, Source

# Discord is reported to allow five edits in five seconds in a channel.
DRAFT_SECONDS = 1.0

Record = Callable[[discord.Message], Awaitable[Message]]


async def respond_to_message(message: discord.Message, channel: Channel, card: Card) -> None:
    if card.private and channel.guild:
        await post(message.author, card)
    else:
        await post(message.channel, card, _reference(message, channel))


def _reference(message: discord.Message, channel: Channel) -> discord.MessageReference | None:
    """Replying needs the right to read history. Without it the response is a plain message."""
    return message.to_reference(fail_if_not_exists=False) if allowed(channel).read_message_history else None


class StreamedReply:
    def __init__(
        self, question: discord.Message, channel: Channel, turn: asyncio.Lock, record: Record
    ) -> None:
        self._target = question.channel
        self._reference = _reference(question, channel)
        self._turn = turn  # shared by the replies in one channel, as the rate limit is
        self._record = record
        self._text = ""
        self._sent: list[discord.Message] = []
        self._showing = asyncio.Lock()
        self._drafting: asyncio.Task[None] | None = None

    @classmethod
    async def begin(
        cls, question: discord.Message, channel: Channel, turn: asyncio.Lock, record: Record
    ) -> Self:
        """The placeholder also proves that Lore may post here, before an answer is paid for."""
        reply = cls(question, channel, turn, record)
        await reply._show()
        return reply

    async def write(self, text: str) -> None:
        self._text += text
        if self._drafting is None or self._drafting.done():
            self._drafting = asyncio.create_task(self._draft())

    async def finish(self, sources: Sequence[Source]) -> Message:
        # A draft that was cancelled while sending could leave a message that nothing tracks.
        async with self._showing:
            if self._drafting:
                self._drafting.cancel()
            await self._show(sources)
        return replace(await self._record(self._sent[0]), text=self._text)

    async def _draft(self) -> None:
        shown = ""
        while shown != self._text:
            async with self._turn:
                await asyncio.sleep(DRAFT_SECONDS)
            async with self._showing:
                shown = self._text
                with suppress(PlatformError):  # the next draft, or the finish, makes up for it
                    await self._show()

    async def _show(self, sources: Sequence[Source] = ()) -> None:
        wanted = pieces(self._text, sources)
        with trying("post an answer"):
            for index, piece in enumerate(wanted):
                if index == len(self._sent):
                    self._sent.append(await send(self._target, piece, reference=self._reference))
                elif piece != self._sent[index].content:
                    # Left to itself, an edit switches previews back on.
                    self._sent[index] = await self._sent[index].edit(content=piece, suppress=True)
            while len(self._sent) > len(wanted):
                await self._sent.pop().delete()
