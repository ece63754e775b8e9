"""The subcommands export, backup and restore."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.console import OnlyChannelOption, YesOption, complain, confirm, counted, escaped, opened, show
from bot.cli.forget import one_author
from memory.errors import LoreError

commands = typer.Typer()


@commands.command()
def export(
    channel: OnlyChannelOption = None,
    author: Annotated[str | None, typer.Option(metavar="A", help="Only what this name or id wrote.")] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write to this new file, not to stdout.")
    ] = None,
) -> None:
    """Write messages, pinned facts, settings and erasures as JSON Lines."""
    from adapters.exports.jsonl import line_of
    from bot.ops import import_export

    if output and output.exists():
        raise LoreError(f"{output} already exists. Name a new file for the export.")
    with opened() as app:
        memory = app.memory
        records = [memory.channels.find(channel)] if channel else memory.channels.all()
        person = one_author(memory, records, author) if author else None
        rows = import_export.export(memory, records, person, personal=not channel)
        with output.open("x", encoding="utf-8") if output else nullcontext(sys.stdout) as out:
            out.writelines(f"{escaped(line_of(row))}\n" for row in rows)
            out.flush()  # while a closed pipe or a full disk can still be handled


@commands.command()
def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder, outside the data folder.")],
) -> None:
    """Copy the data folder consistently, even while Lore runs."""

    with _cleaning_up_when_ended(), opened() as app:
        if not app.memory.channels.all():
            raise LoreError(
                f"{app.memory.folder.resolve()} holds no channel to back up; check LORE_DATA_DIR."
            )
        problems = app.memory.back_up(folder)
    if problems:
        raise LoreError(
            f"The backup in {folder} lacks {counted(len(problems), 'channel')}. {' '.join(problems)}"
        )
    show(f"Backed up to {folder}.")


@commands.command()
def restore(
    folder: Annotated[Path, typer.Argument(help="A folder that `lore backup` wrote.")],
    channel: OnlyChannelOption = None,
    yes: YesOption = False,
) -> None:
    """Put a backup's channels back, less what was erased since."""

    with _cleaning_up_when_ended(), opened() as app, app.exclusive():
        app.memory.check_backup(folder)
        if app.memory.channels.all() and not yes:
            complain("The backup's channels replace the present ones, and lose what was stored since.")
            confirm(yes)
        show(f"Restored {counted(app.memory.restore(folder, channel), 'channel')}.")


@contextmanager
def _cleaning_up_when_ended() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into an exit that unwinds, so that no half-made copy of the data is left."""
    endings = signal.SIGTERM, signal.SIGHUP
    before = [signal.signal(ending, lambda number, _: sys.exit(128 + number)) for ending in endings]
    try:
        yield
    finally:
        for ending, handler in zip(endings, before, strict=True):
            signal.signal(ending, handler)
