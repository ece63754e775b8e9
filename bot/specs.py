"""The one table of commands, from which they are registered, printed in the manifest and checked."""

from collections.abc import Mapping

from adapters.platform import CommandSpec
from bot.notices import Notices, catalogue
from memory.errors import LoreError

COMMANDS = ("remember", "forget", "lore")
SUBCOMMANDS = (  # of /lore
    "ask",
    "search",
    "thorough",
    "catchup",
    "digest",
    "open",
    "facts",
    "summary",
    "why",
    "status",
    "report",
    "help",
    "optin",
    "start",
    "stop",
    "reach",
    "instructions",
)


def typed_names(renamed: Mapping[str, str]) -> dict[str, str]:
    """Each command's name as members type it."""
    typed = {name: renamed.get(name, name) for name in COMMANDS}
    if len(set(typed.values())) < len(typed):
        raise LoreError("LORE_COMMAND_NAMES gives two commands one name; give each its own.")
    return typed


def takes_words(name: str) -> bool:
    return name in catalogue()["hint"]


def for_platforms(typed: Mapping[str, str], say: Notices) -> list[CommandSpec]:
    def spec(name: str) -> CommandSpec:
        hint = say(f"hint.{name}") if takes_words(name) else ""
        subcommands = tuple(map(spec, SUBCOMMANDS)) if name == "lore" else ()
        action = say("remember.action") if name == "remember" else ""
        return CommandSpec(name, typed.get(name, name), say(f"command.{name}"), hint, subcommands, action)

    return [spec(name) for name in COMMANDS]
