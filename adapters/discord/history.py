"""A channel's past: pages of messages, and the threads that hang from it."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import discord

from adapters.discord.channels import Channel, Channels, Voice, allowed, home
from adapters.discord.errors import Gone, trying
from adapters.discord.messages import Reader, is_spoken
from adapters.platform import Page, Posted, PutOut, ThreadHead, Unreadable
from adapters.timings import PlatformTimings

PAGE_SIZE = 100  # Discord's limit
# A cursor is "<message id>/<time of archiving>": two lists that are paged side by side.
# An empty half means that its list has ended.
NEWEST = "newest"
# Each thread has its own rate limit, so reads compete only for the bot's 50 requests a second.
BACKGROUND_READS = 3


class History:
    def __init__(
        self, client: discord.Client, channels: Channels, reader: Reader, timings: PlatformTimings
    ) -> None:
        self._client = client
        self._channels = channels
        self._reader = reader
        self._timings = timings
        self._background = asyncio.Semaphore(BACKGROUND_READS)

    async def page(self, number: int, cursor: str | None) -> Page:
        channel = await self._visible(number)
        _require_access(channel, allowed(channel))
        before, archived_before = cursor.split("/") if cursor else (NEWEST, NEWEST)
        with trying(f"read the channel {number}", reading=True):
            async with self._background:
                messages, before = await self._messages(channel, before)
                threads, archived_before = await _threads(channel, archived_before)
        return Page(
            tuple(await self._read(messages, channel)),
            tuple(
                ThreadHead(str(t.id), str(t.last_message_id) if t.last_message_id else None) for t in threads
            ),
            f"{before}/{archived_before}" if before or archived_before else None,
            hides_nothing=True,
        )

    async def thread(self, parent: int, number: int, after: int | None, *, urgent: bool) -> list[Posted]:
        with trying(f"read the thread {number}", reading=True):
            async with asyncio.timeout(self._timings.urgent_read) if urgent else self._background:
                channel = await self._channels.find(parent)
                _require_access(channel, allowed(channel))
                inside = await self._inside(channel, number, after)
                # Forbidden history comes back empty, but a forbidden root raises, so a root proves access.
                if not (posts := await self._root(channel, number, after) + inside):
                    await self._confirm_access(channel)
                return posts

    async def _visible(self, number: int) -> Channel:
        try:
            channel = await self._channels.find(number)
        except Unreadable as error:
            raise PutOut(str(error)) from None
        if not allowed(channel).view_channel:
            raise PutOut(f"Lore needs View Channel in the channel {number}.")
        return channel

    async def _inside(self, parent: Channel, number: int, after: int | None) -> list[Posted]:
        """A deleted thread has nothing in it, whatever is cached."""
        try:
            thread = await self._channels.find(number)
            if not isinstance(thread, discord.Thread) or home(thread) != parent:
                raise Unreadable(f"{number} is not a public thread of the Discord channel {parent.id}.")
            with trying(f"read the thread {number}", reading=True):
                start = discord.Object(after) if after else None
                messages = [m async for m in thread.history(limit=None, after=start, oldest_first=True)]
        except Gone:
            self._channels.forget(number)
            return []
        return await self._read(messages, thread)

    async def _root(self, parent: Channel, number: int, after: int | None) -> list[Posted]:
        """The root message, which has the thread's id. It is in the parent, or in a forum inside the post."""
        if isinstance(parent, discord.ForumChannel) and after is None:
            return []
        with suppress(discord.NotFound, Gone):
            place = await self._channels.find(number) if isinstance(parent, discord.ForumChannel) else parent
            if isinstance(place, discord.TextChannel | discord.Thread):
                return await self._read([await place.fetch_message(number)], place)
        return []

    async def _read(self, messages: list[discord.Message], channel: Channel) -> list[Posted]:
        """Unlike an event, the history names every reaction, so silence means none."""
        posts = [await self._reader.read(message, channel) for message in messages if is_spoken(message)]
        return [replace(p, message=replace(p.message, reactions=p.message.reactions or ())) for p in posts]

    async def _messages(self, channel: Channel, before: str) -> tuple[list[discord.Message], str]:
        if not before or isinstance(channel, discord.ForumChannel):
            return [], ""
        start = None if before == NEWEST else discord.Object(before)
        messages = [message async for message in channel.history(limit=PAGE_SIZE, before=start)]
        if not messages:
            await self._confirm_access(channel)
        return messages, str(messages[-1].id) if len(messages) == PAGE_SIZE else ""

    async def _confirm_access(self, channel: Channel) -> None:
        """Forbidden history comes back empty, and word of a changed permission may come later."""
        if channel.guild is None:
            return
        guild = await self._client.fetch_guild(channel.guild.id, with_counts=False)
        ruling = await guild.fetch_channel(
            channel.parent_id if isinstance(channel, discord.Thread) else channel.id
        )
        _require_access(channel, ruling.permissions_for(await guild.fetch_member(channel.guild.me.id)))


def _require_access(channel: Channel, permissions: discord.Permissions) -> None:
    if not (permissions.view_channel and permissions.read_message_history):
        raise Unreadable(f"Lore needs View Channel and Read Message History in the channel {channel.id}.")
    if isinstance(channel, Voice) and not permissions.connect:
        raise Unreadable(f"Lore needs Connect to read the chat of the voice channel {channel.id}.")


async def _threads(channel: Channel, before: str) -> tuple[list[discord.Thread], str]:
    """The first page has every active thread, so a late reply to an old one shows at once."""
    if not before or not isinstance(channel, discord.TextChannel | discord.ForumChannel):
        return [], ""
    active = await channel.guild.active_threads() if before == NEWEST else []
    start = None if before == NEWEST else datetime.fromisoformat(before)
    archived = [thread async for thread in channel.archived_threads(limit=PAGE_SIZE, before=start)]
    threads = [t for t in active + archived if t.parent_id == channel.id and not t.is_private()]
    return threads, archived[-1].archive_timestamp.isoformat() if len(archived) == PAGE_SIZE else ""
