"""Discord on the platform protocol."""

from collections.abc import Collection, Mapping, Sequence

import discord

from adapters.discord.access import Readership
from adapters.discord.doctor import examine
from adapters.discord.errors import trying
from adapters.discord.events import EventClient
from adapters.discord.history import History
from adapters.discord.ids import PLATFORM, bare, is_discords, qualified
from adapters.discord.outgoing import address_of, message_at, pieces, post, post_in_forum
from adapters.discord.replies import retract
from adapters.platform import (
    Access,
    Audience,
    Card,
    CommandSpec,
    Finding,
    Handler,
    Page,
    PlatformError,
    Posted,
    Rights,
)
from adapters.timings import PlatformTimings
from memory.records import ChannelInfo


class DiscordPlatform:
    name = PLATFORM
    by_invitation = False
    speakers_may_read = False

    def __init__(
        self,
        token: str,
        guilds: Collection[int],
        commands: Sequence[CommandSpec],
        dms: bool,
        timings: PlatformTimings,
    ) -> None:
        self.client = EventClient(guilds, commands, dms, timings)
        self._token = token
        self._channels = self.client.channels
        self._history = History(self.client, self._channels, self.client.reader, timings)
        self._readership = Readership(self.client, self._channels, timings)

    @property
    def idle(self) -> bool:
        return self.client.idle

    @property
    def alive(self) -> bool:
        return self.client.alive

    @property
    def audience_changes(self) -> int:
        return self.client.audience_changes

    async def run(self, handle: Handler) -> None:
        self.client.handle = handle
        await self.client.serve(self._token)

    async def check(self) -> list[Finding]:
        return await examine(self._token, self._channels.listed)

    async def rights(self, channel: str, author: str) -> Rights:
        """In a DM or the library, whoever manages any of the listed servers is an admin."""
        self._require_login()
        guild = (await self._channels.find(bare(channel))).guild if is_discords(channel) else None
        return await self.client.people.rights(bare(author), [guild] if guild else self._channels.guilds)

    async def access(
        self, author: str, channels: Sequence[str], *, background: bool = False
    ) -> Mapping[str, Access]:
        """Nobody joins a Discord channel: each one that a person may read is theirs."""
        self._require_login()
        if not is_discords(author):
            return {}
        readable = await self._readership.readable(bare(author), map(bare, filter(is_discords, channels)))
        return {qualified(number): access for number, access in readable.items()}

    async def audience(self, channel: str, others: Sequence[str]) -> Audience:
        self._require_login()
        wanted = {bare(other) for other in others if is_discords(other)}
        readable = await self._readership.readable_by_all(bare(channel), wanted)
        return Audience(readable is not None, frozenset(map(qualified, readable or ())))

    async def server_of(self, channel: str) -> str | None:
        guild = (await self._channels.find(bare(channel))).guild
        return qualified(guild.id) if guild else None

    async def parent_of(self, channel: str) -> str | None:
        found = await self._channels.find(bare(channel))
        return qualified(found.parent_id) if isinstance(found, discord.Thread) else None

    async def name_of(self, author: str, channel: str) -> str | None:
        guild = (await self._channels.find(bare(channel))).guild
        found = await self.client.people.mentioned([bare(author)], guild)
        return next((one.name for one in found.values()), None)

    async def language(self, author: str) -> str | None:
        return self.client.people.language(author)

    async def invitations(self) -> Sequence[ChannelInfo]:
        """None: a bot joins a whole server, and sees channels that nobody chose for it."""
        return ()

    async def direct_conversations(self) -> Sequence[ChannelInfo]:
        """None: Discord has no such list for a bot."""
        return ()

    async def history(self, channel: str, cursor: str | None) -> Page:
        self._require_login()
        return await self._history.page(bare(channel), cursor)

    async def thread(
        self, channel: str, thread: str, *, after: str | None = None, urgent: bool = False
    ) -> Sequence[Posted]:
        self._require_login()
        return await self._history.thread(
            bare(channel), int(thread), int(after) if after else None, urgent=urgent
        )

    async def announce(self, channel: str, card: Card) -> None:
        self._require_login()
        target = await self._channels.find(bare(channel))
        if isinstance(target, discord.ForumChannel):
            await post_in_forum(target, card)
        else:
            await post(target, card)

    async def retract(self, channel: str, parts: Sequence[str], notice: str) -> None:
        self._require_login()
        await retract(self.client, parts, notice)

    async def admins(self) -> Sequence[str]:
        """The servers' owners. Listing other members would take a privileged intent."""
        return sorted({qualified(guild.owner_id) for guild in self._channels.guilds if guild.owner_id})

    async def whisper(self, author: str, card: Card) -> str:
        self._require_login()
        with trying("open a DM"):
            target = await self.client.create_dm(discord.Object(bare(author)))
        return address_of(await post(target, card))

    async def revise(self, message: str, text: str) -> None:
        self._require_login()
        with trying("edit a card"):  # sent with no flags, so its previews stay off
            await message_at(self.client, message).edit(content=pieces(text)[0], view=None)

    def _require_login(self) -> None:
        if self.client.application is None or self.client.is_closed():
            raise PlatformError("Lore is not connected to Discord.")
