"""The subcommand forget."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.console import (
    ChannelOption,
    YesOption,
    complain,
    confirm,
    opened,
    show,
)
from memory.errors import LoreError, StorageError

if TYPE_CHECKING:
    from memory.api import ChannelMemory, ChannelRecord, Memory, Plan


commands = typer.Typer()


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
    from bot.features.forget import preview, report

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
            _discard(chosen, yes)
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


def _discard(channel: "ChannelMemory", yes: bool) -> None:
    complain("What the file held is lost, unless the platform still has it. A backup would keep more.")
    confirm(yes)
    channel.forgetting.discard_damaged_file()
    show(f"{channel.id} starts empty.")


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
