"""The subcommand report."""

import typer

from bot.cli.console import JsonOption, OnlyChannelOption, opened, show_json

commands = typer.Typer()


@commands.command()
def report(channel: OnlyChannelOption = None, as_json: JsonOption = False) -> None:
    """Show questions, ratings and cost by week, and what memory could not answer."""
    from bot.cli.tables import show_report
    from bot.ops.report import report_of

    with opened() as app:
        only = None if channel is None else app.readable(channel).record
        (show_json if as_json else show_report)(report_of(app.memory, only))
