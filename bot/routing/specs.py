"""The commands as the platforms are told of them, for registering and for Slack's manifest."""

from collections.abc import Mapping

from adapters.platform import CommandSpec
from bot.feature import Command
from bot.features import COMMANDS, SUBCOMMANDS
from bot.notices import Notices
from memory.errors import LoreError


def typed_names(renamed: Mapping[str, str]) -> dict[str, str]:
    """Each slash command's name as members type it."""
    typed = {name: renamed.get(name, name) for name in (*COMMANDS, "lore")}
    if len(set(typed.values())) < len(typed):
        raise LoreError("LORE_COMMAND_NAMES gives two commands one name; give each its own.")
    return typed


def for_platforms(typed: Mapping[str, str], say: Notices) -> list[CommandSpec]:
    def spec(command: Command) -> CommandSpec:
        name = command.name
        hint = say(f"hint.{name}") if command.takes_words else ""
        action = say(f"{name}.action") if command.in_menu else ""
        return CommandSpec(name, typed.get(name, name), say(f"command.{name}"), hint, action=action)

    lore = CommandSpec(
        "lore", typed["lore"], say("command.lore"), subcommands=tuple(map(spec, SUBCOMMANDS.values()))
    )
    return [*map(spec, COMMANDS.values()), lore]
