"""Which channels a person may read, by roles and overwrites that are fetched anew."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

import discord
from discord.channel import _guild_channel_factory

from adapters.discord.channels import Channels, ServerChannel, Voice
from adapters.discord.errors import trying
from adapters.discord.people import member
from adapters.platform import Access, Unreadable
from adapters.timings import PlatformTimings

Place = ServerChannel | discord.Thread


class Readership:
    """Costs three requests for each server, and one for each private thread."""

    def __init__(self, client: discord.Client, channels: Channels, timings: PlatformTimings) -> None:
        self._client = client
        self._channels = channels
        self._timings = timings

    async def readable(self, person: int, numbers: Iterable[int]) -> dict[int, Access]:
        servers: defaultdict[int, list[Place]] = defaultdict(list)
        with trying("see who may read a channel"):
            async with asyncio.timeout(self._timings.discord_look_up):
                for place in filter(None, await asyncio.gather(*map(self._place, numbers))):
                    servers[place.guild.id].append(place)
                found = await asyncio.gather(*(self._in_server(person, *one) for one in servers.items()))
        return {number: access for server in found for number, access in server.items()}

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
