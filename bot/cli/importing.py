"""The subcommand import, and its closing report."""

import asyncio
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.console import YesOption, complain, counted, opened, show
from memory.errors import LoreError

if TYPE_CHECKING:
    from bot.context import AppContext
    from bot.ops.import_export import Importer, Report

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
    """Load chat history from exports.

    Returns once all of it is embedded. A second run adds only what is new.
    """
    from bot.ops.import_export import Importer

    with opened() as app:
        importer = Importer(app.memory, include_private=include_private)
        try:
            load(app, importer, paths)
        except (LoreError, KeyboardInterrupt):
            if importer.report.channels:
                show(_summary(importer.report))
                complain("The import stopped early. Run it again to finish; what was read is kept.")
            raise
        show(_summary(importer.report))
        if notes:
            from bot.cli.notes import take_notes

            records = list(importer.report.channels.values())
            # The flag is the consent, where nobody is there to be asked.
            asyncio.run(take_notes(app, records, yes=yes or not sys.stdin.isatty()))


def load(app: "AppContext", importer: "Importer", paths: list[Path]) -> None:
    from adapters.exports.formats import read_export
    from bot.cli.tables import progress_bar
    from bot.ops.import_export import embed_all

    for path in paths:
        with progress_bar(f"Reading {path.name}", 1) as bar:
            importer.take(read_export(path, app.settings.lore_timezone, lambda done: bar(completed=done)))
    channels = [app.memory.channel(record) for record in importer.report.channels.values()]
    with progress_bar("Embedding", sum(one.counts().to_embed for one in channels)) as bar:
        embed_all(channels, lambda done: bar(advance=done))


def _summary(report: "Report") -> str:
    from memory.api import Outcome

    skipped = report.outcomes.copy()
    kept = [f"{skipped.pop(name, 0):,} {name}" for name in (Outcome.ADDED, Outcome.UPDATED, Outcome.KNOWN)]
    lines = [f"Read {counted(len(report.channels), 'channel')}: {', '.join(kept)}."]
    if erasures := skipped.pop("erasures", 0):
        lines.append(f"Applied {counted(erasures, 'erasure')}.")
    if skipped:
        lines.append(f"Skipped {skipped.total():,}:")
    return "\n".join(lines + [f"{count:>7,}  {reason}" for reason, count in skipped.most_common()])
