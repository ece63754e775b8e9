"""Gateway events as plain ones.

The library runs each `on_` method in a task of its own. Edits and deletes are taken raw, since
the cooked events come only for cached messages.
"""

import asyncio
import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import discord

from adapters.discord.channels import Channels, describe, home
from adapters.discord.commands import Commands
from adapters.discord.connection import GatewayClient
from adapters.discord.errors import not_a_member, trying
from adapters.discord.ids import qualified
from adapters.discord.messages import Reader, is_spoken
from adapters.discord.people import People, is_in_any
from adapters.platform import (
    ChannelChanged,
    CommandSpec,
    Connected,
    Deleted,
    Event,
    Handler,
    PlatformError,
    Posted,
    Reacted,
    Removed,
    ThreadDeleted,
    ThreadNamed,
)
from adapters.timings import PlatformTimings

log = logging.getLogger(__name__)

# An update whose text is older than this is a pin, a preview or a new thread, and asks nothing.
FRESH = timedelta(minutes=10)

ReactionEvent = (
    discord.RawReactionActionEvent | discord.RawReactionClearEvent | discord.RawReactionClearEmojiEvent
)


class EventClient(GatewayClient):
    handle: Handler

    def __init__(
        self, guilds: Collection[int], commands: Sequence[CommandSpec], dms: bool, timings: PlatformTimings
    ) -> None:
        super().__init__(timings, dms=dms)
        self.channels = Channels(self, guilds, dms)
        self.people = People(self)
        self.reader = Reader(self, self.channels, self.people, timings)
        self._commands = Commands(self, commands, self.channels, self.people, self.reader)
        self.audience_changes = 0  # how often channels, roles or overwrites have changed
        self._reading: set[asyncio.Task[None]] = set()
        self._handling: set[asyncio.Future[None]] = set()

    @property
    def idle(self) -> bool:
        return not self._reading

    def _schedule_event(self, *arguments: Any, **named: Any) -> asyncio.Task[None]:
        """Keep track of the task in which the library runs each `on_` method."""
        task = super()._schedule_event(*arguments, **named)
        self._reading.add(task)
        task.add_done_callback(self._reading.discard)
        return task

    async def close(self) -> None:
        for task in self._handling:
            task.cancel()
        await asyncio.gather(*self._handling, return_exceptions=True)
        await super().close()

    async def on_connect(self) -> None:
        self.channels.reset()
        for guild in self.channels.listed - {guild.id for guild in self.guilds}:
            log.warning("%s", not_a_member(guild))
        await self._commands.register(None)

    async def on_guild_available(self, guild: discord.Guild, *, joined: bool = False) -> None:
        """Comes for each server in each new session, and after a server's own outage."""
        if not self.channels.serves(guild.id):
            return
        self.alive = True  # not before: a new session knows no channel and no owner until its servers come
        await self._compare_channels(guild)
        try:
            await self._commands.register(guild.id, again=joined)
        except PlatformError as error:
            log.warning("%s", error)
        await self._deliver(Connected(qualified(guild.me.id), self.channels.visible(guild)))

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self.on_guild_available(guild, joined=True)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        await self._compare_channels(guild, left=True)

    async def _on_change(self, *versions: discord.abc.GuildChannel | discord.Role | discord.Member) -> None:
        await self._compare_channels(versions[-1].guild)

    on_guild_channel_create = on_guild_channel_update = on_guild_channel_delete = _on_change
    on_guild_role_update = on_guild_role_delete = _on_change
    on_member_update = _on_change  # without the members intent, this tells only of Lore's own roles

    async def on_raw_thread_update(self, event: discord.RawThreadUpdateEvent) -> None:
        self.channels.forget(event.thread_id)
        if not self.channels.serves(event.guild_id):
            return
        if event.thread_type is discord.ChannelType.private_thread:
            await self._deliver(ChannelChanged(describe(await self.channels.find(event.thread_id))))
        elif event.thread is None:  # it was archived, so its former name is not known
            await self._named(event.parent_id, event.thread_id, event.data["name"])

    async def on_thread_update(self, before: discord.Thread, thread: discord.Thread) -> None:
        if self.channels.serves(thread.guild.id) and not thread.is_private() and thread.name != before.name:
            await self._named(thread.parent_id, thread.id, thread.name)

    async def on_thread_remove(self, thread: discord.Thread) -> None:
        if self.channels.serves(thread.guild.id) and thread.is_private():
            await self._deliver(Removed(qualified(thread.id)))

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        self.channels.forget(event.thread_id)
        if not self.channels.serves(event.guild_id):
            return
        if event.thread_type is discord.ChannelType.private_thread:
            await self._deliver(Removed(qualified(event.thread_id), deleted=True))
        # The library also reports the threads of a deleted channel, which share that channel's fate.
        elif parent := self.get_channel(event.parent_id):
            channel, thread = qualified(parent.id), str(event.thread_id)
            root = Deleted(channel, (thread,)) if isinstance(parent, discord.ForumChannel) else None
            await self._deliver(ThreadDeleted(channel, thread), root)

    async def on_message(self, message: discord.Message) -> None:
        if await self._is_heard(message, message.guild.id if message.guild else None):
            self.people.note_nickname(message.author)
            await self._deliver(await self._read(message))

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        if await self._is_heard(event.message, event.guild_id):
            post = replace(await self._read(event.message), current=True)
            fresh = discord.utils.utcnow() - post.message.version < FRESH
            await self._deliver(post if fresh else post.unaddressed())

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._delete(event.guild_id, event.channel_id, [event.message_id])

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._delete(event.guild_id, event.channel_id, event.message_ids)

    async def on_raw_reaction_add(self, event: discord.RawReactionActionEvent) -> None:
        if event.emoji.name:  # a deleted emoji has none
            await self._react(event, event.emoji.name, 1)

    async def on_raw_reaction_remove(self, event: discord.RawReactionActionEvent) -> None:
        if event.emoji.name:
            await self._react(event, event.emoji.name, -1)

    async def on_raw_reaction_clear_emoji(self, event: discord.RawReactionClearEmojiEvent) -> None:
        if event.emoji.name:
            await self._react(event, event.emoji.name, None)

    async def on_raw_reaction_clear(self, event: discord.RawReactionClearEvent) -> None:
        await self._react(event, None, None)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if event := await self._commands.accept(interaction):
            await self._deliver(event)

    async def _is_heard(self, message: discord.Message, guild: int | None) -> bool:
        if not (is_spoken(message) and self.channels.serves(guild)):
            return False
        return guild is not None or await is_in_any(message.author.id, self.channels.guilds)

    async def _read(self, message: discord.Message) -> Posted:
        return await self.reader.read(message, await self.channels.find(message.channel.id))

    async def _delete(self, guild: int | None, number: int, messages: Iterable[int]) -> None:
        if self.channels.serves(guild):
            channel = home(await self.channels.find(number))
            await self._deliver(Deleted(qualified(channel.id), tuple(map(str, sorted(messages)))))

    async def _react(self, event: ReactionEvent, emoji: str | None, change: int | None) -> None:
        if self.channels.serves(event.guild_id):
            channel = home(await self.channels.find(event.channel_id))
            await self._deliver(Reacted(qualified(channel.id), str(event.message_id), emoji, change))

    async def _named(self, parent: int, thread: int, title: str) -> None:
        """A forum post's title is also the first line of its first message, which is read again."""
        await self._deliver(ThreadNamed(qualified(parent), str(thread), title))
        if isinstance(self.get_channel(parent), discord.ForumChannel):
            with trying("read a forum post"):
                first = await self.get_partial_messageable(thread).fetch_message(thread)
            await self._deliver(replace((await self._read(first)).unaddressed(), current=True))

    async def _compare_channels(self, guild: discord.Guild, *, left: bool = False) -> None:
        if self.channels.serves(guild.id):
            self.audience_changes += 1
            await self._deliver(*self.channels.changes(guild, left=left))

    async def _deliver(self, *events: Event | None) -> None:
        """Each event has a task, so that one failure loses no other and closing can end them all."""
        tasks = [asyncio.ensure_future(self.handle(event)) for event in events if event]
        for task in tasks:
            self._handling.add(task)
            task.add_done_callback(self._handling.discard)
        await asyncio.gather(*tasks)
