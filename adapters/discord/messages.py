"""A Discord message as a `Posted` event."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial
from textwrap import indent

import discord

from adapters.discord.channels import Channel, Channels, describe, home, is_public
from adapters.discord.errors import trying
from adapters.discord.links import links_in
from adapters.discord.people import People
from adapters.discord.replies import MessageResponse, StreamedReply
from adapters.discord.text import PERSON, Glossary, contents, preview
from adapters.discord.wording import readable, tally
from adapters.platform import Mention, PlatformError, Posted, Upload
from adapters.timings import PlatformTimings
from memory.records import Author, File, Message

REPLIES = (discord.MessageType.reply, discord.MessageType.poll_result)
# The library's `is_system()` lets thread pointers through.
SPOKEN = (
    *REPLIES,
    discord.MessageType.default,
    discord.MessageType.chat_input_command,
    discord.MessageType.context_menu_command,
)


def is_spoken(message: discord.Message) -> bool:
    return message.type in SPOKEN and not message.flags.ephemeral


class Reader:
    def __init__(
        self, client: discord.Client, channels: Channels, people: People, timings: PlatformTimings
    ) -> None:
        self._client = client
        self._channels = channels
        self._people = people
        self._timings = timings
        self._edit_turns: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def read(self, message: discord.Message, channel: Channel) -> Posted:
        """`channel` is where the message stands: its own attribute may be a bare id."""
        forward, quoted = await self._forward(message)
        said = "\n".join(filter(None, (contents(message), forward)))
        glossary = await self._glossary(message, said, channel.guild)
        attachments = message.attachments + [a for s in message.message_snapshots for a in s.attachments]
        title, is_root = _title(message, channel), message.id == channel.id
        record = Message(
            id=str(message.id),
            author=await self._people.speaker(message, channel.guild),
            time=message.created_at,
            # A forum post's title is the first thing that its author says.
            text=readable("\n".join(filter(None, (title if is_root else "", said))), glossary),
            edited=message.edited_at,
            thread=str(channel.id) if home(channel) is not channel and not is_root else None,
            reply_to=_reply_target(message),
            url=f"{channel.jump_url}/{message.id}",
            files=tuple(File(str(a.id), a.filename) for a in attachments),
            forwards=(quoted.id,) if quoted else (),
            title=title,
            preview=preview(message),
            reactions=tally((getattr(r.emoji, "name", str(r)), r.count) for r in message.reactions) or None,
        )
        respond = self._response(message, channel).respond
        uploads = tuple(
            Upload(str(a.id), a.filename, a.size, partial(_download, a), respond) for a in attachments
        )
        post = Posted(describe(channel), record, uploads=uploads)
        if not _is_typed_by_a_person(message):
            return post
        response = self._response(message, channel)
        words = glossary.words(said, await links_in(said, self._channels))
        mention = Mention(words, response.reply, response.respond)
        if self._is_for_lore(message, channel.guild):
            return replace(post, mention=mention)
        opening = replace(mention, reply=response.reply_in_thread)
        return replace(
            post,
            follow_up=mention if isinstance(channel, discord.Thread) else None,
            opening=None if record.thread or record.reply_to else opening,
        )

    async def _glossary(self, message: discord.Message, said: str, guild: discord.Guild | None) -> Glossary:
        """`mentions` leaves out those in forwards and embeds."""
        assert self._client.user
        people = {user.id: await self._people.named(user, guild) for user in message.mentions}
        others = [number for number in map(int, PERSON.findall(said)) if number not in people]
        return Glossary(guild, self._client.user.id, people | await self._people.mentioned(others, guild))

    def _response(self, message: discord.Message, channel: Channel) -> MessageResponse:
        async def record(sent: discord.Message) -> Message:
            place = sent.channel if isinstance(sent.channel, discord.Thread) else channel
            return (await self.read(sent, place)).message

        turn = self._edit_turns[channel.id]
        new_reply = partial(StreamedReply, turn=turn, record=record, timings=self._timings)
        return MessageResponse(message, channel, new_reply)

    def _is_for_lore(self, message: discord.Message, guild: discord.Guild | None) -> bool:
        # The mention picker offers Lore's role beside its user, under the same name.
        if guild is None or guild.self_role in message.role_mentions:
            return True
        target = message.reference.resolved if message.reference and _reply_target(message) else None
        addressed = (
            [*message.mentions, target.author] if isinstance(target, discord.Message) else message.mentions
        )
        return any(self._people.is_lore(user.id) for user in addressed)

    async def _forward(self, message: discord.Message) -> tuple[str, Author | None]:
        """The forwarded words and their author, whom only the original message names."""
        if not message.message_snapshots:
            return "", None
        heading, author = "Forwarded:", None
        with suppress(PlatformError):
            channel, author = await self._origin(message.reference)
            if channel.guild == message.guild and is_public(channel):
                heading = f"Forwarded from {author.name}:"
        return f"{heading}\n{indent(contents(message.message_snapshots[0]), '> ')}", author

    async def _origin(self, reference: discord.MessageReference | None) -> tuple[Channel, Author]:
        if not (reference and reference.message_id and self._channels.serves(reference.guild_id)):
            raise PlatformError("A forward comes from a place that Lore does not serve.")
        channel = await self._channels.find(reference.channel_id)
        with trying("read a forwarded message"):
            original = await self._client.get_partial_messageable(channel.id).fetch_message(
                reference.message_id
            )
        return channel, await self._people.speaker(original, channel.guild)


def _is_typed_by_a_person(message: discord.Message) -> bool:
    """Discord posts a poll's result in the name of whoever opened the poll."""
    return not message.author.bot and message.type is not discord.MessageType.poll_result


def _title(message: discord.Message, channel: Channel) -> str | None:
    """The name of the public thread that a message is in, or began. A private one's names its channel."""
    if isinstance(channel, discord.Thread):
        return None if channel.is_private() else channel.name
    return message.thread.name if message.thread else None


def _reply_target(message: discord.Message) -> str | None:
    """Forwards and crossposts have a reference too."""
    if message.type in REPLIES and message.reference and message.reference.message_id:
        return str(message.reference.message_id)
    return None


async def _download(attachment: discord.Attachment) -> bytes:
    with trying("download a file"):
        return await attachment.read()
