"""Slash commands, menu actions and buttons: how they are registered and read."""

from collections.abc import Sequence
from typing import Any

import discord

from adapters.discord.channels import Channel, Channels, describe
from adapters.discord.errors import trying
from adapters.discord.ids import qualified
from adapters.discord.links import links_in
from adapters.discord.messages import Reader, is_spoken
from adapters.discord.outgoing import KEEP, address_of
from adapters.discord.people import People, is_in_any
from adapters.discord.responses import ORIGINAL, InteractionResponse
from adapters.discord.text import PERSON, Glossary
from adapters.platform import Command, CommandSpec, Picked, Posted, Pressed, Words
from memory.records import Author

NAME_LIMIT = 32
DESCRIPTION_LIMIT = 100
MESSAGE_MENU = discord.AppCommandType.message.value
SUBCOMMAND = discord.AppCommandOptionType.subcommand.value
STRING = discord.AppCommandOptionType.string.value
BOT_DM = 1  # the context in which a global command is offered


class Commands:
    def __init__(
        self,
        client: discord.Client,
        specs: Sequence[CommandSpec],
        channels: Channels,
        people: People,
        reader: Reader,
    ) -> None:
        self._client = client
        self._specs = {spec.typed: spec for spec in specs}
        everything = [one for spec in specs for one in (spec, *spec.subcommands)]
        self._actions = {spec.action[:NAME_LIMIT]: spec for spec in everything if spec.action}
        self._channels = channels
        self._reader = reader
        self._people = people
        self._registered: set[int | None] = set()

    async def register(self, guild: int | None, *, again: bool = False) -> None:
        """Replace a server's commands, or with `None` those of DMs. Discord caps how often."""
        if guild in self._registered and not again:
            return
        application = self._client.application_id
        assert application
        table: list[Any] = [_definition(spec) for spec in self._specs.values()]
        table += [{"type": MESSAGE_MENU, "name": label} for label in self._actions]
        with trying("register its commands"):
            if guild:
                await self._client.http.bulk_upsert_guild_commands(application, guild, table)
            else:
                table = [{**row, "contexts": [BOT_DM]} for row in table if self._channels.dms]
                await self._client.http.bulk_upsert_global_commands(application, table)
        self._registered.add(guild)

    async def accept(self, interaction: discord.Interaction) -> Command | Picked | Pressed | None:
        """Acknowledge an interaction, which Discord wants within three seconds, and then read it."""
        data: dict[str, Any] = dict(interaction.data or {})
        served = self._channels.serves(interaction.guild_id)
        # A private card goes by DM, and its buttons work there even while DMs are off.
        if interaction.type is discord.InteractionType.component and (served or not interaction.guild_id):
            return await self._press(interaction, data["custom_id"])
        if interaction.type is discord.InteractionType.application_command and served:
            return await self._invocation(interaction, data)
        return None

    async def _press(self, interaction: discord.Interaction, button: str) -> Pressed:
        with trying("acknowledge a button"):
            await interaction.response.defer()
        private = not interaction.guild_id or (interaction.message and interaction.message.flags.ephemeral)
        kept = button.startswith(KEEP)
        card = None if private or kept else interaction.message
        response = InteractionResponse(
            interaction, replacing=ORIGINAL if private and not kept else None, public_card=card
        )
        caller, token = self._people.caller(interaction), button.removeprefix(KEEP)
        return Pressed(caller, token, response.respond, address_of(card) if card else None)

    async def _invocation(
        self, interaction: discord.Interaction, data: dict[str, Any]
    ) -> Command | Picked | None:
        from_menu = data["type"] == MESSAGE_MENU
        channel, spec = interaction.channel, (self._actions if from_menu else self._specs).get(data["name"])
        if spec is None or not isinstance(channel, Channel):
            return None
        with trying("acknowledge a command"):
            await interaction.response.defer(ephemeral=bool(channel.guild))
        # Lore may not be able to look up a private thread that it was never added to.
        self._channels.remember(channel)
        if channel.guild or await is_in_any(interaction.user.id, self._channels.guilds):
            caller, respond = self._people.caller(interaction), InteractionResponse(interaction).respond
            if not from_menu:
                words = await self._words(" ".join(_typed(data)), channel.guild)
                return Command(describe(channel), caller, spec.name, words, respond)
            if post := await self._picked(data, channel):
                return Picked(post, caller, spec.name, respond)
        with trying("decline a command"):
            await interaction.delete_original_response()
        return None

    async def _picked(self, data: dict[str, Any], channel: Channel) -> Posted | None:
        """The picked message. None for a notice, or a private response, which may quote other channels."""
        if isinstance(channel, discord.ForumChannel):
            return None
        payload = data["resolved"]["messages"][data["target_id"]]
        message = discord.Message(state=self._client._connection, channel=channel, data=payload)
        return (await self._reader.read(message, channel)).unaddressed() if is_spoken(message) else None

    async def _words(self, text: str, guild: discord.Guild | None) -> Words:
        assert self._client.user
        numbers = list(map(int, PERSON.findall(text)))
        # Where there is no name, the id still serves a command.
        people = {number: Author(qualified(number), str(number)) for number in numbers}
        people |= await self._people.mentioned(numbers, guild)
        return Glossary(guild, self._client.user.id, people).words(text, await links_in(text, self._channels))


def _definition(spec: CommandSpec) -> dict[str, Any]:
    """No default permissions: a server can override those, so the bot checks rights itself."""
    options = [{**_definition(subcommand), "type": SUBCOMMAND} for subcommand in spec.subcommands]
    if spec.hint and not options:
        options = [{"type": STRING, "name": "text", "description": spec.hint[:DESCRIPTION_LIMIT]}]
    return {
        "type": 1,
        "name": spec.typed,
        "description": spec.description[:DESCRIPTION_LIMIT],
        "options": options,
    }


def _typed(data: dict[str, Any]) -> list[str]:
    """The subcommand, if any, and the text."""
    words = []
    for option in data.get("options", ()):
        words += [option["name"], *_typed(option)] if option["type"] == SUBCOMMAND else [option["value"]]
    return words
