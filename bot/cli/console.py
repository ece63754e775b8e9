"""What the subcommands share: the context, and stdout for results and stderr for the rest."""

import getpass
import json
import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from adapters.terminal import printable
from memory.errors import LoreError
from memory.records import Author

if TYPE_CHECKING:
    from bot.context import AppContext

ChannelOption = Annotated[str, typer.Option(metavar="C", help="The channel's name or id.")]
OnlyChannelOption = Annotated[str | None, typer.Option(metavar="C", help="Only this channel.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Go ahead without asking.")]

_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


@contextmanager
def opened(**overrides: object) -> Iterator["AppContext"]:
    from bot.context import AppContext
    from bot.settings import load_settings

    with closing(AppContext.of(load_settings().model_copy(update=overrides))) as app:
        yield app


def operator() -> Author:
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        name = "operator"
    return Author(f"local:{name}", name)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def show(text: str = "", end: str = "\n") -> None:
    print(printable(text), end=end, flush=True)


def show_json(value: object) -> None:
    print(escaped(json.dumps(value, ensure_ascii=False)), flush=True)


def escaped(json_text: str) -> str:
    """Escape the characters that JSON lets through, and that steer a terminal or break a line."""
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)


def complain(text: str, end: str = "\n") -> None:
    print(printable(text), end=end, file=sys.stderr, flush=True)


def confirm(yes: bool) -> None:
    if not yes:
        complain("Go ahead? [y/N]", end=" " if sys.stdin.isatty() else "\n")
        if sys.stdin.readline().strip().casefold() not in ("y", "yes"):
            raise LoreError("Nothing was changed. Answer y, or pass --yes, to go ahead.")
