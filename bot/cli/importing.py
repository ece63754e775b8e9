"""The subcommand import, and its closing report."""

import asyncio
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.console import YesOption, complain, counted, opened, operator, show
from bot.notices import excerpt
from memory.errors import LoreError

if TYPE_CHECKING:
    from bot.context import AppContext
    from bot.ops.import_export import Importer, Report

commands = typer.Typer()


@commands.command("import")
def import_(
    paths: Annotated[
        list[Path],
        typer.Argument(
            help="Slack exports, DiscordChatExporter JSON, or JSON Lines; with --channel, documents.",
            readable=False,
        ),
    ],
    channel: Annotated[
        str | None, typer.Option(metavar="C", help="Add the files to this channel, new or old, as documents.")
    ] = None,
    replace: Annotated[
        str | None, typer.Option(metavar="NAME", help="The stored document that this one file replaces.")
    ] = None,
    include_private: Annotated[
        bool, typer.Option("--include-private", help="Take DMs and private channels too.")
    ] = False,
    notes: Annotated[bool, typer.Option("--notes", help="Have Claude take notes afterwards.")] = False,
    yes: YesOption = False,
) -> None:
    """Load chat history from exports, or add documents to a channel.

    Returns once all of it is embedded. A second run adds only what is new.
    """
    from bot.ops.import_export import Importer

    if replace is not None and (channel is None or len(paths) > 1):
        raise LoreError("--replace is for one document; give --channel and a single file.")
    with opened() as app:
        importer = Importer(app.memory, include_private=include_private)
        report = importer.report
        try:
            if channel is None:
                load(app, importer, paths)
            else:
                _add_documents(app, report, channel, paths, replace)
        except (LoreError, KeyboardInterrupt):
            if report.channels or report.broken:
                _tell(report)
                complain("The import stopped early. Run it again to finish; what was read is kept.")
            raise
        _tell(report)
        if not report.broken:  # or else the last word is what to mend
            _tell_of_unreachable(app, report)
        if notes and (report.channels or not report.broken):
            from bot.cli.notes import take_notes

            # The flag is the consent, where nobody is there to be asked.
            asyncio.run(take_notes(app, list(report.channels.values()), yes=yes or not sys.stdin.isatty()))
        if report.broken:
            raise typer.Exit(1)


def load(app: "AppContext", importer: "Importer", paths: list[Path]) -> None:
    from adapters.exports.formats import read_export
    from bot.cli.tables import progress_bar

    for path in paths:
        with progress_bar(f"Reading {path.name}", 1) as bar:
            importer.take(read_export(path, app.settings.lore_timezone, lambda done: bar(completed=done)))
    _embed(app, importer.report)


def _add_documents(
    app: "AppContext", report: "Report", channel: str, paths: list[Path], replace: str | None
) -> None:
    from bot.cli.tables import progress_bar
    from bot.ops.documents import DocumentImporter

    importer = DocumentImporter(app.memory, channel, operator(), report)
    with progress_bar("Reading", len(paths)) as bar:
        for path in paths:
            importer.add(path, beside=paths, replacing=replace)
            bar(advance=1)
    importer.purge()
    _embed(app, report)


def _embed(app: "AppContext", report: "Report") -> None:
    from bot.cli.tables import progress_bar
    from bot.ops.import_export import embed_all

    channels = [app.memory.channel(record) for record in report.channels.values()]
    with progress_bar("Embedding", sum(one.counts().to_embed for one in channels)) as bar:
        embed_all(channels, lambda done: bar(advance=done))


def _tell(report: "Report") -> None:
    from bot.ops.import_export import PROBLEMS_PER_FILE

    if report.outcomes or not report.broken:
        show(_summary(report))
    for problem in report.problems:
        complain(problem)
    for file, count in report.broken.items():
        if count > PROBLEMS_PER_FILE:
            complain(f"{file} has {counted(count - PROBLEMS_PER_FILE, 'more such problem')}.")
    if report.broken and report.outcomes:
        complain("The rest was imported. Mend what is named above, and run the command again.")


def _tell_of_unreachable(app: "AppContext", report: "Report") -> None:
    """Name the channels that nobody in Slack or Discord can ask about, and what would change that."""
    records = [one for one in app.memory.channels.with_numbers(list(report.channels)) if not one.answerable]
    if names := [one.info.name for one in records if one.info.id.startswith("local:")]:
        complain(
            f"Slack and Discord cannot reach {excerpt(', '.join(names))}; `lore ask`, `chat` and `mcp` can. "
            "To let the whole team ask about documents, put them in a folder and set LORE_LIBRARY to it."
        )
    if waiting := sum(one.info.id.startswith(("slack:", "discord:")) for one in records):
        complain(f"Chat cannot reach {counted(waiting, 'channel')} until Lore is invited or started there.")


def _summary(report: "Report") -> str:
    from bot.ops.import_export import SETTINGS
    from memory.api import Outcome

    skipped = report.outcomes.copy()
    kept = [f"{skipped.pop(name, 0):,} {name}" for name in (Outcome.ADDED, Outcome.UPDATED, Outcome.KNOWN)]
    lines = [f"Read {counted(len(report.channels), 'channel')}: {', '.join(kept)}.", *report.remarks]
    if erasures := skipped.pop("erasures", 0):
        lines.append(f"Applied {counted(erasures, 'erasure')}.")
    if settings := skipped.pop(SETTINGS, 0):
        lines.append(f"Applied {counted(settings, 'setting')}.")
    if skipped:
        lines.append(f"Skipped {skipped.total():,}:")
    return "\n".join(lines + [f"{count:>7,}  {reason}" for reason, count in skipped.most_common()])
