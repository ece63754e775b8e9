"""A channel's past: pages of messages, and the threads that hang from it."""

from contextlib import suppress
from datetime import datetime

import discord

from adapters.discord.channels import Channel, Channels, Voice, allowed, home
from adapters.discord.errors import Gone, trying
from adapters.discord.messages import Reader, is_spoken
from adapters.platform import Page, Posted, ThreadHead, Unreadable

PAGE_SIZE = 100  # Discord's limit
# A cursor is "<message id>/<time of archiving>": two lists that are paged side by side.
# An empty half means that its list has ended.
NEWEST = "newest"


class History:
    def __init__(self, client: discord.Client, channels: Channels, reader: Reader) -> None:
        self._client = client
        self._channels = channels
        self._reader = reader

    async def page(self, number: int, cursor: str | None) -> Page:
        channel = await self._channels.find(number)
        _require_access(channel, allowed(channel))
        before, archived_before = cursor.split("/") if cursor else (NEWEST, NEWEST)
        with trying(f"read the channel {number}", reading=True):
            messages, before = await self._messages(channel, before)
            threads, archived_before = await _threads(channel, archived_before)
        return Page(
            tuple([await self._reader.read(message, channel) for message in messages if is_spoken(message)]),
            tuple(
                ThreadHead(str(t.id), str(t.last_message_id) if t.last_message_id else None) for t in threads
            ),
            f"{before}/{archived_before}" if before or archived_before else None,
        )

    async def thread(self, parent: int, number: int) -> list[Posted]:
        channel = await self._channels.find(parent)
        _require_access(channel, allowed(channel))
        with trying(f"read the thread {number}", reading=True):
            replies: list[Posted] = []
            with suppress(Gone):  # a deleted thread has none
                replies = await self._replies(channel, number)
            if not replies:
                await self._confirm_access(channel)
            return await self._root(channel, number) + replies

    async def _replies(self, parent: Channel, number: int) -> list[Posted]:
        thread = await self._channels.find(number)
        if not isinstance(thread, discord.Thread) or home(thread) != parent:
            raise Unreadable(f"{number} is not a public thread of the Discord channel {parent.id}.")
        with trying(f"read the thread {number}", reading=True):
            messages = [message async for message in thread.history(limit=None, oldest_first=True)]
        return [await self._reader.read(message, thread) for message in messages if is_spoken(message)]

    async def _root(self, parent: Channel, number: int) -> list[Posted]:
        """A thread has the id of the message that it began from, which stays in the parent."""
        if isinstance(parent, discord.TextChannel):
            with suppress(discord.NotFound):
                root = await parent.fetch_message(number)
                return [await self._reader.read(root, parent)] if is_spoken(root) else []
        return []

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
