"""Which Discord channels Lore serves, and whose memory each belongs to."""

import asyncio
from collections import defaultdict
from collections.abc import Collection

import discord

from adapters.discord.errors import trying
from adapters.discord.ids import qualified
from adapters.platform import ChannelChanged, PlatformError, Removed, Unreadable
from memory.records import ChannelInfo

Voice = discord.VoiceChannel | discord.StageChannel
ServerChannel = discord.TextChannel | discord.ForumChannel | Voice
Channel = ServerChannel | discord.Thread | discord.DMChannel


class Channels:
    def __init__(self, client: discord.Client, guilds: Collection[int], dms: bool) -> None:
        self.listed = frozenset(guilds)
        self.dms = dms
        self._client = client
        # The library caches neither archived threads nor the DMs that others open.
        self._fetched: dict[int, Channel] = {}
        self._fetching: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._visible: dict[int, dict[int, ChannelInfo]] = {}

    @property
    def guilds(self) -> list[discord.Guild]:
        return [guild for guild in self._client.guilds if guild.id in self.listed]

    def serves(self, guild: int | None) -> bool:
        return self.dms if guild is None else guild in self.listed

    async def find(self, number: int) -> Channel:
        channel = self._known(number) or await self._fetch(number)
        guild = channel.guild
        if not self.serves(guild.id if guild else None):
            raise Unreadable(f"Lore's settings do not let it serve the Discord channel {number}.")
        if guild and (guild.unavailable or guild is not self._client.get_guild(guild.id)):
            self._fetched.pop(number, None)
            raise PlatformError(f"The Discord server {guild.id} is not available.")
        return channel

    def remember(self, channel: Channel) -> None:
        if isinstance(channel, discord.Thread):
            self._fetched[channel.id] = channel

    def forget(self, number: int) -> None:
        self._fetched.pop(number, None)

    def reset(self) -> None:
        """A new session has new server objects, and the old ones hear of no more changes."""
        self._fetched.clear()

    def changes(self, guild: discord.Guild, *, left: bool = False) -> list[ChannelChanged | Removed]:
        """What differs since the last look. One change to a role can hide any number of channels."""
        before = self._visible.get(guild.id, {})
        channels = [] if left else [c for c in guild.channels if isinstance(c, ServerChannel)]
        now = self._visible[guild.id] = {c.id: describe(c) for c in channels if allowed(c).view_channel}
        lost = [number for number in before if number not in now]
        lost += [thread.id for thread in guild.threads if thread.is_private() and thread.parent_id in lost]
        return [
            *(ChannelChanged(info) for number, info in now.items() if before.get(number, info) != info),
            *(Removed(qualified(n), deleted=guild.get_channel_or_thread(n) is None) for n in lost),
        ]

    def visible(self, guild: discord.Guild) -> tuple[ChannelInfo, ...]:
        return tuple(self._visible.get(guild.id, {}).values())

    def _known(self, number: int) -> Channel | None:
        cached = self._client.get_channel(number)
        return cached if isinstance(cached, Channel) else self._fetched.get(number)

    async def _fetch(self, number: int) -> Channel:
        # A burst of messages in one thread makes one request.
        async with self._fetching[number]:
            if number not in self._fetched:
                with trying(f"look up the channel {number}", reading=True):
                    channel = await self._client.fetch_channel(number)
                if not isinstance(channel, Channel):
                    raise Unreadable(f"The Discord channel {number} holds no messages.")
                self._fetched[number] = channel
            return self._fetched[number]


def home(channel: Channel) -> Channel:
    """A public thread belongs to its parent. A private one has other readers, so it stands alone."""
    if not isinstance(channel, discord.Thread) or channel.is_private():
        return channel
    if channel.parent is None:
        raise Unreadable(f"The Discord thread {channel.id} is in a channel that Lore cannot see.")
    return channel.parent


def describe(channel: Channel) -> ChannelInfo:
    channel = home(channel)
    if isinstance(channel, discord.DMChannel):
        return ChannelInfo(qualified(channel.id), f"dm-{channel.recipient or channel.id}", "dm")
    # Discord gives a stand-in name to a channel that Lore may not view.
    name = channel.name if allowed(channel).view_channel else str(channel.id)
    return ChannelInfo(qualified(channel.id), name, "public" if _is_open_to_all(channel) else "private")


def allowed(channel: Channel) -> discord.Permissions:
    """What Lore may do in a channel."""
    if isinstance(channel, discord.DMChannel):
        return channel.permissions_for()
    if isinstance(channel, discord.Thread) and channel.parent is None:
        return discord.Permissions.none()
    return channel.permissions_for(channel.guild.me)


def is_public(channel: Channel) -> bool:
    if isinstance(channel, discord.DMChannel) or not allowed(channel).view_channel:
        return False
    if isinstance(channel, discord.Thread) and channel.is_private():
        return False
    return channel.permissions_for(channel.guild.default_role).view_channel


def _is_open_to_all(channel: ServerChannel | discord.Thread) -> bool:
    """Whether @everyone may read its history too, at any age."""
    return (
        is_public(channel)
        and channel.permissions_for(channel.guild.default_role).read_message_history
        and not channel.is_nsfw()
    )
