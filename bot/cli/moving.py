"""export, backup and restore"""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.console import OnlyChannelOption, YesOption, complain, confirm, counted, escaped, opened, show
from bot.cli.curating import one_author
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
    """Write messages, pinned facts and erasures as JSON Lines."""
    from adapters.exports.jsonl import line_of
    from bot import transfer

    if output and output.exists():
        raise LoreError(f"{output} already exists. Name a new file for the export.")
    with opened() as home:
        workspace = home.workspace
        listings = [workspace.find(channel)] if channel else workspace.listings()
        person = one_author(workspace, listings, author) if author else None
        rows = transfer.export(workspace, listings, person)
        with output.open("x", encoding="utf-8") if output else nullcontext(sys.stdout) as out:
            out.writelines(f"{escaped(line_of(row))}\n" for row in rows)
            out.flush()  # while a closed pipe or a full disk can still be handled


@commands.command()
def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder, outside the data folder.")],
) -> None:
    """Copy the data folder consistently, even while Lore runs."""
    from memory.backup import back_up

    with opened() as home:
        if not home.workspace.listings():
            raise LoreError(
                f"{home.workspace.folder.resolve()} holds no channel to back up; check LORE_DATA_DIR."
            )
        problems = back_up(home.workspace, folder)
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
    from memory import backup

    with opened() as home, home.exclusive():
        backup.check(home.workspace, folder)
        if home.workspace.listings() and not yes:
            complain("The backup's channels replace the present ones, and lose what was stored since.")
            confirm(yes)
        show(f"Restored {counted(backup.restore(home.workspace, folder, channel), 'channel')}.")
