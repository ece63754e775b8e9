"""The subcommands remember, facts, forget and notes."""

import asyncio
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.console import (
    ChannelOption,
    JsonOption,
    OnlyChannelOption,
    YesOption,
    complain,
    confirm,
    counted,
    opened,
    operator,
    show,
    show_json,
)
from memory.errors import LoreError, StorageError

if TYPE_CHECKING:
    from memory.api import ChannelRecord, Fact, Memory, Plan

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
    from bot.commands.pin_text import MAX_PIN_CHARS, fits
    from bot.commands.remember import pin
    from memory.api.teaching import statements_in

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
    from bot.commands.pin_text import MAX_PIN_CHARS, fits, outcome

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
    from bot.commands.facts import fact_line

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
def forget(
    channel: ChannelOption,
    words: Annotated[list[str] | None, typer.Argument(help="Erase whatever holds these words.")] = None,
    message: Annotated[str | None, typer.Option(metavar="ID", help="Erase the message with this id.")] = None,
    author: Annotated[
        str | None, typer.Option(metavar="A", help="Erase what this name or id wrote here.")
    ] = None,
    fact: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=10**9, help="Erase or dismiss this fact.")
    ] = None,
    sources: Annotated[bool, typer.Option("--sources", help="With --fact: its source messages too.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="Erase the whole channel.")] = False,
    missing: Annotated[bool, typer.Option("--missing", help="Erase what a sync has hidden.")] = False,
    expired: Annotated[bool, typer.Option("--expired", help="Erase what is past the retention.")] = False,
    damaged: Annotated[
        bool, typer.Option("--damaged", help="Give up a damaged file, and start empty.")
    ] = False,
    yes: YesOption = False,
) -> None:
    """Erase for good, after a preview.

    Returns once the bytes are gone from the disk.
    """
    from bot.commands.forget import preview, report

    phrase = " ".join(words or []).strip()
    if sum(map(bool, (phrase, message, author, fact, everything, missing, expired, damaged))) != 1 or (
        sources and not fact
    ):
        raise LoreError(
            "Say what to forget with one of: words, --message, --author, --fact, --all, --missing, "
            "--expired or --damaged."
        )
    with opened() as app:
        record = app.memory.channels.find(channel)
        chosen = app.memory.channel(record)
        retention = app.settings.retention
        if expired and not retention:
            raise LoreError("Nothing expires, since LORE_RETENTION_DAYS is not set.")
        if damaged:
            complain(
                "What the file held is lost, unless the platform still has it. A backup would keep more."
            )
            confirm(yes)
            chosen.forgetting.discard_damaged_file()
            show(f"{record.info.id} starts empty.")
            return

        def planned() -> "Plan":
            if expired and retention:
                return chosen.forgetting.expired(retention)
            if phrase:
                return chosen.forgetting.words(phrase)
            if message:
                return chosen.forgetting.messages([message])
            if author:
                return chosen.forgetting.author(one_author(app.memory, [record], author))
            if fact:
                return chosen.forgetting.fact(fact, with_sources=sources)
            return chosen.forgetting.everything() if everything else chosen.forgetting.missing()

        plan = planned()
        if not plan.entries:
            chosen.forgetting.purge()  # an earlier attempt may have been cut short
            if message or fact:
                raise LoreError(
                    f"{channel} has no such {'message' if message else 'fact'}; check the id or number."
                )
            show(app.notices("forget.nothing"))
            return
        if not yes:
            complain(preview(chosen, plan, app.notices))
            confirm(yes)
            plan = planned()  # with what was said while the preview stood
        chosen.forgetting.carry_out(plan)
        show(report(plan, app.notices))


@commands.command()
def notes(channel: OnlyChannelOption = None, yes: YesOption = False) -> None:
    """Have Claude write the missing notes now, after showing the cost."""
    from bot.cli.notes import take_notes

    with opened() as app:
        records = [app.memory.channels.find(channel)] if channel else app.memory.channels.all()
        asyncio.run(take_notes(app, records, yes=yes))


def one_author(memory: "Memory", records: list["ChannelRecord"], name: str) -> str:

    found: set[str] = set()
    for record in records:
        with suppress(StorageError):  # one damaged channel must not hide a person in the others
            found.update(memory.channel(record).people_called(name))
    if len(found) > 1:
        raise LoreError(f"Several people are called {name!r}. Name one by id: {', '.join(sorted(found))}.")
    if not found:
        raise LoreError(
            f"Nothing here is by {name!r}. Give the whole name, or the id that `lore export` shows."
        )
    return found.pop()
