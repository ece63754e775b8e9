"""Who people are: their names as a server shows them, and their rights in it."""

from collections.abc import Iterable
from contextlib import suppress

import discord
from cachetools import FIFOCache

from adapters.discord.errors import trying
from adapters.discord.ids import qualified
from adapters.platform import PlatformError, Rights
from memory.records import Author, Role

User = discord.User | discord.Member
LORE = "Lore"
MAX_LANGUAGES = 10_000  # people; whoever used a command or a button longest ago is dropped
MAX_LOOK_UPS = 10  # for one text, since each person costs requests


class People:
    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._authors: dict[tuple[int | None, int], Author] = {}
        self._languages = FIFOCache[str, str](MAX_LANGUAGES)

    def is_lore(self, number: int) -> bool:
        return self._client.user is not None and number == self._client.user.id

    def author(self, user: User) -> Author:
        if self.is_lore(user.id):
            return Author(qualified(user.id), LORE, Role.LORE)
        return Author(qualified(user.id), user.display_name, Role.BOT if user.bot else Role.MEMBER)

    def note_nickname(self, user: User) -> None:
        """Note a member's nickname. It holds for one server only, so it raises no `Renamed`."""
        if isinstance(user, discord.Member):
            self._authors[user.guild.id, user.id] = self.author(user)

    def caller(self, interaction: discord.Interaction) -> Author:
        """Notes the caller's language, which nothing but an interaction tells."""
        author = self.author(interaction.user)
        self._languages[author.id] = interaction.locale.value
        return author

    def language(self, author: str) -> str | None:
        return self._languages.get(author)

    async def named(self, user: User, guild: discord.Guild | None) -> Author:
        """History comes without nicknames, so each person's is asked for once."""
        if guild is None or user.bot or isinstance(user, discord.Member):
            return self.author(user)
        key = (guild.id, user.id)
        if key not in self._authors:
            with suppress(PlatformError):  # a nickname is not worth losing a message for
                self._authors.setdefault(key, self.author(await member(guild, user.id) or user))
        return self._authors.get(key) or self.author(user)

    async def speaker(self, message: discord.Message, guild: discord.Guild | None) -> Author:
        """A webhook takes a name for each message. A bot answers commands through one too, as itself."""
        author = await self.named(message.author, guild)
        if message.webhook_id in (None, message.application_id):
            return author
        return author.speaking_as(author.name)

    async def mentioned(self, numbers: Iterable[int], guild: discord.Guild | None) -> dict[int, Author]:
        """Those who can be found, even if they have left the server."""
        people = {}
        for number in list(dict.fromkeys(numbers))[:MAX_LOOK_UPS]:
            with suppress(PlatformError), trying("look up a person"):
                known = self._authors.get((guild.id, number)) if guild else None
                people[number] = known or await self.named(await self._client.fetch_user(number), guild)
        return people

    async def rights(self, number: int, guilds: list[discord.Guild]) -> Rights:
        """The most that a person has in any of these servers, by roles that are fetched anew."""
        with trying("read a server's roles"):
            fresh = [await self._client.fetch_guild(guild.id, with_counts=False) for guild in guilds]
        members = [found for guild in fresh if (found := await member(guild, number))]
        if all(found.flags.guest for found in members):
            return Rights.GUEST
        return (
            Rights.ADMIN if any(found.guild_permissions.manage_guild for found in members) else Rights.MEMBER
        )


async def member(guild: discord.Guild, number: int) -> discord.Member | None:
    with trying("look up a member"):
        try:
            return await guild.fetch_member(number)
        except discord.NotFound:
            return None


async def is_in_any(number: int, guilds: list[discord.Guild]) -> bool:
    return any([await member(guild, number) for guild in guilds])
