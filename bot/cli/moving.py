"""import, export, backup and restore"""

import asyncio
import sys
import threading
from collections import Counter
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.console import YesOption, complain, confirm, escaped, opened, show
from bot.cli.curating import one_author
from memory.errors import LoreError

if TYPE_CHECKING:
    from bot.home import Home
    from memory.workspace import Listing

commands = typer.Typer()


@commands.command("import")
def import_(
    paths: Annotated[
        list[Path], typer.Argument(help="Slack exports, DiscordChatExporter JSON, or JSON Lines.")
    ],
    include_private: Annotated[
        bool, typer.Option("--include-private", help="Take DMs and private channels too.")
    ] = False,
    notes: Annotated[bool, typer.Option("--notes", help="Have Claude take notes afterwards.")] = False,
    yes: YesOption = False,
) -> None:
    """Load chat history. Returns once all of it is embedded. A second run adds only what is new."""
    with opened() as home:
        listings = load(home, paths, include_private=include_private)
        if notes:
            from bot.cli.noting import take_notes

            # The flag is the consent, where nobody is there to be asked.
            asyncio.run(take_notes(home, listings, yes=yes or not sys.stdin.isatty()))


@commands.command()
def export(
    channel: Annotated[str | None, typer.Option(help="Only this channel.")] = None,
    author: Annotated[str | None, typer.Option(help="Only what this name or id wrote.")] = None,
    output: Annotated[Path | None, typer.Option(help="Write to this file, not to stdout.")] = None,
) -> None:
    """Write messages, pinned facts and erasures as JSON Lines that `lore import` reads."""
    from adapters.jsonl import line_of
    from bot import transfer

    with opened() as home:
        workspace = home.workspace
        listings = [workspace.find(channel)] if channel else workspace.listings()
        person = one_author([workspace.channel(listing) for listing in listings], author) if author else None
        with output.open("w", encoding="utf-8") if output else nullcontext(sys.stdout) as out:
            out.writelines(
                f"{escaped(line_of(row))}\n" for row in transfer.export(workspace, listings, person)
            )


@commands.command()
def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder, outside the data folder.")],
) -> None:
    """Copy the data folder consistently, even while Lore runs."""
    from memory.backup import back_up

    with opened() as home:
        problems = back_up(home.workspace, folder)
    if problems:
        raise LoreError(f"The backup in {folder} lacks {len(problems)} channel(s). {' '.join(problems)}")
    show(f"Backed up to {folder}.")


@commands.command()
def restore(
    folder: Annotated[Path, typer.Argument(help="A folder that `lore backup` wrote.")],
    channel: Annotated[str | None, typer.Option(help="Only this channel.")] = None,
    yes: YesOption = False,
) -> None:
    """Put a backup's channels back. What was erased since stays erased."""
    from memory import backup

    with opened() as home, home.exclusive():
        backup.check(home.workspace, folder)
        if home.workspace.listings() and not yes:
            complain("The backup's channels replace the present ones, and lose what was stored since.")
            confirm(yes)
        show(f"Restored {backup.restore(home.workspace, folder, channel):,} channel(s).")


def load(home: "Home", paths: list[Path], *, include_private: bool = False) -> list["Listing"]:
    threading.Thread(target=_warm_up, args=[home], daemon=True).start()

    from adapters.exports import read_export
    from bot.cli.tables import progress_bar
    from bot.transfer import Importer, embed_all
    from memory import vectors

    importer = Importer(home.workspace, include_private=include_private)
    try:
        for path in paths:
            with progress_bar(f"Reading {path.name}", 1) as bar:
                importer.take(
                    read_export(path, home.settings.lore_timezone, lambda done: bar(completed=done))
                )
    finally:
        if importer.report.outcomes or not sys.exception():
            show(_summary(importer.report.outcomes, len(importer.report.channels)))
    channels = [home.workspace.channel(listing) for listing in importer.report.channels.values()]
    with progress_bar("Embedding", sum(vectors.pending(one.db, one.embedder) for one in channels)) as bar:
        embed_all(channels, lambda done: bar(advance=done))
    return list(importer.report.channels.values())


def _warm_up(home: "Home") -> None:
    """The model loads while the files are read. If it cannot, the embedding says so."""
    with suppress(LoreError):
        home.embedder.embed_query("ready")


def _summary(outcomes: Counter[str], channels: int) -> str:
    kept = ("added", "updated", "already known")
    lines = [f"{channels:,} channel(s): " + ", ".join(f"{outcomes[name]:,} {name}" for name in kept) + "."]
    lines += [f"Took over {outcomes['erasures']:,} erasure(s)."] * bool(outcomes["erasures"])
    skipped = [
        (reason, count) for reason, count in outcomes.most_common() if reason not in (*kept, "erasures")
    ]
    return "\n".join(lines + [f"Skipped {count:,} {reason}." for reason, count in skipped])
