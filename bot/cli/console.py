"""What the subcommands share: their home, and stdout for results and stderr for the rest."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from adapters.terminal import printable
from memory.errors import LoreError

if TYPE_CHECKING:
    from bot.home import Home

ChannelOption = Annotated[str, typer.Option("--channel", help="The channel's name or id.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Go ahead without asking.")]

_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


@contextmanager
def opened(**overrides: object) -> Iterator["Home"]:
    """`overrides` are settings that flags replace, where they are given."""
    from bot.home import Home
    from bot.settings import load_settings

    given = {name: value for name, value in overrides.items() if value is not None}
    with closing(Home.of(load_settings().model_copy(update=given))) as home:
        yield home


def show(text: str = "", end: str = "\n") -> None:
    print(printable(text), end=end, flush=True)


def show_json(value: object) -> None:
    print(escaped(json.dumps(value, ensure_ascii=False)), flush=True)


def escaped(json_text: str) -> str:
    """JSON lets through some characters that steer a terminal or break a line."""
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)


def complain(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def confirm(yes: bool) -> None:
    if not yes:
        print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().casefold() not in ("y", "yes"):
            raise LoreError("Nothing was changed. Answer y, or pass --yes, to go ahead.")
