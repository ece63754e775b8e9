"""Which channels a person may read, by roles and overwrites that are fetched anew."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import discord

from adapters.discord.channels import Channels, ServerChannel, Voice
from adapters.discord.errors import trying
from adapters.discord.people import member
from adapters.platform import PlatformError

# A member waits for these look-ups, which the library would try again for half a minute.
LOOK_UP_SECONDS = 10.0

Place = ServerChannel | discord.Thread


class Readership:
    """Costs three requests for each server, and one for each private thread."""

    def __init__(self, client: discord.Client, channels: Channels) -> None:
        self._client = client
        self._channels = channels

    async def readable(self, person: int, numbers: Iterable[int]) -> list[int]:
        servers: defaultdict[int, list[Place]] = defaultdict(list)
        for place in await asyncio.gather(*map(self._place, numbers)):
            if place:
                servers[place.guild.id].append(place)
        found = await asyncio.gather(*(self._in_server(person, *server) for server in servers.items()))
        return [place.id for places in found for place in places]

    async def _place(self, number: int) -> Place | None:
        with _doubt_means_no():
            channel = await asyncio.wait_for(self._channels.find(number), LOOK_UP_SECONDS)
            return None if isinstance(channel, discord.DMChannel) else channel
        return None

    async def _in_server(self, person: int, guild: int, places: list[Place]) -> list[Place]:
        rights: dict[int, discord.Permissions] = {}
        with _doubt_means_no():
            rights = await asyncio.wait_for(self._rights(person, guild), LOOK_UP_SECONDS)
        places = [place for place in places if _ruling(place) in rights]
        verdicts = await asyncio.gather(*(_admits(p, person, rights[_ruling(p)]) for p in places))
        return [place for place, admitted in zip(places, verdicts, strict=True) if admitted]

    async def _rights(self, person: int, number: int) -> dict[int, discord.Permissions]:
        """The person's permissions in each channel of a server that they may read."""
        guild = await self._client.fetch_guild(number, with_counts=False)
        if not (reader := await member(guild, person)):
            return {}
        return {c.id: c.permissions_for(reader) for c in await guild.fetch_channels() if _reads(reader, c)}


def _ruling(place: Place) -> int:
    """The channel whose permissions apply."""
    return place.parent_id if isinstance(place, discord.Thread) else place.id


def _reads(reader: discord.Member, channel: discord.abc.GuildChannel) -> bool:
    # A guest came by an invitation to one voice channel, whatever @everyone may do.
    if reader.flags.guest and not channel.overwrites_for(reader).view_channel:
        return False
    may = channel.permissions_for(reader)
    return may.view_channel and may.read_message_history and (may.connect or not isinstance(channel, Voice))


async def _admits(place: Place, person: int, rights: discord.Permissions) -> bool:
    """Permissions say nothing of who is in a private thread."""
    if not (isinstance(place, discord.Thread) and place.is_private()) or rights.manage_threads:
        return True
    with _doubt_means_no():
        await asyncio.wait_for(place.fetch_member(person), LOOK_UP_SECONDS)
        return True
    return False


@contextmanager
def _doubt_means_no() -> Iterator[None]:
    with suppress(PlatformError), trying("see who may read a channel"):
        yield
