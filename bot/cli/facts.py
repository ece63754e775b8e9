"""The subcommands remember, facts and notes."""

import asyncio
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.console import (
    ChannelOption,
    JsonOption,
    OnlyChannelOption,
    YesOption,
    counted,
    opened,
    operator,
    show,
    show_json,
)
from memory.errors import LoreError

if TYPE_CHECKING:
    from memory.api import Fact

MAX_FACTS_IN_A_FILE = 5000  # they are written in one transaction, for which the channel waits

commands = typer.Typer()


@commands.command()
def remember(
    channel: ChannelOption,
    text: Annotated[
        list[str] | None, typer.Argument(help="The fact, or name = value to replace an earlier value.")
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option("--file", metavar="FILE", help="A table of names and values, or one fact a line."),
    ] = None,
) -> None:
    """Pin a fact, or a file of facts, word for word."""
    from bot.features.teaching.pin_text import MAX_PIN_CHARS, fits
    from bot.features.teaching.remember import pin
    from memory.teaching import statements_in

    if file and text:
        raise LoreError("Give either a fact or --file, not both.")
    if file:
        _remember_file(channel, file)
    elif all(map(fits, statements_in(fact := " ".join(text or [])))):
        with opened() as app:
            show(pin(app.readable(channel), operator(), fact, app.notices))
    else:
        raise LoreError(f"A fact takes from 1 to {MAX_PIN_CHARS:,} characters; put longer text in a file.")


def _remember_file(channel: str, file: Path) -> None:
    from adapters.files import MAX_FILE_BYTES
    from adapters.files.fact_lists import facts_in
    from bot.features.teaching.pin_text import MAX_PIN_CHARS, fits, outcome

    with file.open("rb") as stream:
        found = facts_in(stream.read(MAX_FILE_BYTES + 1), file.name)
    if len(found) > MAX_FACTS_IN_A_FILE:
        raise LoreError(f"The file holds over {MAX_FACTS_IN_A_FILE:,} facts; pin those that matter most.")
    if long := next((fact for fact in found if not fits(fact)), None):
        raise LoreError(
            f"The fact that begins {long[:40]!r} is over {MAX_PIN_CHARS:,} characters; shorten it."
        )
    with opened() as app:
        if pinned := app.readable(channel).teaching.pin_missing(operator(), found):
            show(outcome(pinned, app.notices))
        show(f"{counted(len(pinned), 'fact')} pinned, {len(found) - len(pinned):,} already known.")


@commands.command()
def facts(
    channel: ChannelOption,
    words: Annotated[list[str] | None, typer.Argument(help="Only the facts that hold these words.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List or search the current facts."""
    from bot.features.facts import fact_line

    with opened() as app:
        found, _ = app.readable(channel).teaching.facts_with(" ".join(words or []))
        if as_json:
            show_json({"facts": [_fact_json(fact, app.clock().tzinfo) for fact in found]})
            return
        lines = [" ".join(filter(None, (fact_line(fact, app.notices), fact.url))) for fact in found]
        show("\n".join(lines) or app.notices("lore.no_such_facts" if words else "lore.no_facts"))


def _fact_json(fact: "Fact", zone: tzinfo | None) -> dict[str, object]:
    time = fact.time.astimezone(zone).isoformat()
    return {
        "number": fact.number,
        "text": fact.statement,
        "pinned": bool(fact.pin),
        "time": time,
        "url": fact.url,
    }


@commands.command()
def notes(channel: OnlyChannelOption = None, yes: YesOption = False) -> None:
    """Have Claude write the missing notes now, after showing the cost."""
    from bot.cli.notes import take_notes

    with opened() as app:
        records = [app.memory.channels.find(channel)] if channel else app.memory.channels.all()
        asyncio.run(take_notes(app, records, yes=yes))
