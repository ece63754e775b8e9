"""Which channels a person may read, by roles and overwrites that are fetched anew."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

import discord
from cachetools import TTLCache
from discord.channel import _guild_channel_factory

from adapters.discord.audience import READ, READ_VOICE_CHAT, members_let_in, viewers_can_read
from adapters.discord.channels import Channels, ServerChannel, Voice
from adapters.discord.errors import trying
from adapters.discord.people import member
from adapters.platform import Access, Unreadable
from adapters.timings import PlatformTimings

MEMBER_SECONDS = 3600  # only by leaving and coming back can a member become a guest
MAX_MEMBERS = 10_000

Place = ServerChannel | discord.Thread


class Readership:
    def __init__(self, client: discord.Client, channels: Channels, timings: PlatformTimings) -> None:
        self._client = client
        self._channels = channels
        self._full_members: TTLCache[tuple[int, int], bool] = TTLCache(MAX_MEMBERS, MEMBER_SECONDS)
        self._timings = timings

    async def readable(self, person: int, numbers: Iterable[int]) -> dict[int, Access]:
        """Costs three requests for each server, and one for each private thread."""
        servers: defaultdict[int, list[Place]] = defaultdict(list)
        with trying("see who may read a channel"):
            async with asyncio.timeout(self._timings.discord_look_up):
                for place in filter(None, await asyncio.gather(*map(self._place, numbers))):
                    servers[place.guild.id].append(place)
                found = await asyncio.gather(*(self._in_server(person, *one) for one in servers.items()))
        return {number: access for server in found for number, access in server.items()}

    async def readable_by_all(self, number: int, others: set[int]) -> list[int] | None:
        """Those of the others that all of a channel's viewers can read, or None if a guest may be one.

        Costs two requests, and at first one for each member who is let in by name.
        """
        with trying("see who reads a channel"):
            async with asyncio.timeout(self._timings.discord_look_up):
                if not (place := await self._place(number)):
                    return None
                guild = await self._client.fetch_guild(place.guild.id, with_counts=False)
                channels = {one.id: one for one in await self._channels_of(guild)}
                here, lore = channels.get(_ruling(place)), place.guild.me
                # Guests are invited to voice channels, and cannot be listed.
                if not here or isinstance(here, Voice):
                    return None
                for person in members_let_in(here):
                    if person != lore.id and await self._is_guest(guild, person):
                        return None
        exempt = {lore.id, guild.owner_id or 0, *(role.id for role in lore.roles if role.is_bot_managed())}
        return [
            there.id
            for there in filter(None, map(channels.get, others))
            if not there.is_nsfw()
            and viewers_can_read(
                guild, here, there, READ_VOICE_CHAT if isinstance(there, Voice) else READ, exempt
            )
        ]

    async def _is_guest(self, guild: discord.Guild, person: int) -> bool:
        if (guild.id, person) in self._full_members or not (found := await member(guild, person)):
            return False
        if not found.flags.guest:
            self._full_members[guild.id, person] = True
        return found.flags.guest

    async def _place(self, number: int) -> Place | None:
        with suppress(Unreadable):
            channel = await self._channels.find(number)
            return None if isinstance(channel, discord.DMChannel) else channel
        return None

    async def _in_server(self, person: int, number: int, places: list[Place]) -> dict[int, Access]:
        guild = await self._client.fetch_guild(number, with_counts=False)
        if not (reader := await member(guild, person)):
            return {}
        ruling = {one.id: one for one in await self._channels_of(guild) if _reads(reader, one)}
        pairs = [(place, rule) for place in places if (rule := ruling.get(_ruling(place)))]
        verdicts = await asyncio.gather(*(_admits(place, reader, rule) for place, rule in pairs))
        return {
            place.id: Access.INSIDE if rule.is_nsfw() else Access.JOINED
            for (place, rule), admitted in zip(pairs, verdicts, strict=True)
            if admitted
        }

    async def _channels_of(self, guild: discord.Guild) -> list[ServerChannel]:
        """The channels that hold messages. The library's own listing fails whole on one unknown type."""
        channels = [
            build(guild=guild, state=self._client._connection, data=data)
            for data in await self._client.http.get_all_guild_channels(guild.id)
            if (build := _guild_channel_factory(data["type"])[0])
        ]
        return [one for one in channels if isinstance(one, ServerChannel)]


def _ruling(place: Place) -> int:
    """The channel whose permissions apply."""
    return place.parent_id if isinstance(place, discord.Thread) else place.id


def _reads(reader: discord.Member, channel: ServerChannel) -> bool:
    # A guest came by an invitation to one voice channel, whatever @everyone may do.
    if reader.flags.guest and not channel.overwrites_for(reader).view_channel:
        return False
    may = channel.permissions_for(reader)
    return may.view_channel and may.read_message_history and (may.connect or not isinstance(channel, Voice))


async def _admits(place: Place, reader: discord.Member, ruling: ServerChannel) -> bool:
    """Whether the reader is in a private thread, of which permissions say nothing."""
    private = isinstance(place, discord.Thread) and place.is_private()
    if isinstance(place, discord.Thread) and private and not ruling.permissions_for(reader).manage_threads:
        try:
            await place.fetch_member(reader.id)
        except (discord.NotFound, discord.Forbidden):
            return False
    return True
