"""The one table of commands, from which they are registered, printed in the manifest and checked."""

from collections.abc import Mapping

from adapters.platform import CommandSpec
from bot.notices import Notices
from memory.errors import LoreError

HINTS = {
    "remember": "text, or name = value",
    "forget": "words, a fact's number, a link, @person, all or me",
    "lore": "",
}
SUBCOMMAND_HINTS = {
    "facts": "page",
    "summary": "",
    "catchup": "since when",
    "why": "",
    "status": "",
    "help": "",
    "optin": "",
    "start": "",
    "stop": "",
}


def typed_names(renamed: Mapping[str, str]) -> dict[str, str]:
    """Each command's name as members type it."""
    typed = {name: renamed.get(name, name) for name in HINTS}
    if len(set(typed.values())) < len(typed):
        raise LoreError("LORE_COMMAND_NAMES gives two commands one name; give each its own.")
    return typed


def specs(typed: Mapping[str, str], say: Notices) -> list[CommandSpec]:
    under_lore = tuple(
        CommandSpec(name, name, say(f"command.{name}"), hint) for name, hint in SUBCOMMAND_HINTS.items()
    )
    return [
        CommandSpec(name, typed[name], say(f"command.{name}"), hint, under_lore if name == "lore" else ())
        for name, hint in HINTS.items()
    ]
