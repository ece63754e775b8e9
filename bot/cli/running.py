"""The subcommands demo, run, doctor, manifest and status."""

import asyncio
import json
import logging
import signal
from typing import TYPE_CHECKING

import typer

from bot import logs
from bot.cli.console import JsonOption, complain, opened, show, show_json
from bot.heap import share_heaps
from bot.timings import Timings

if TYPE_CHECKING:
    from bot.context import AppContext

commands = typer.Typer()


@commands.command()
def demo() -> None:
    """See Lore work on a fictional team's chat. Needs no key."""
    from bot.cli.demo.tour import tour

    tour()


@commands.command()
def run() -> None:
    """Serve every platform that has tokens."""
    run_with(Timings())


def run_with(timings: Timings) -> None:
    share_heaps()  # before a library starts a thread
    from bot import platforms
    from bot.service import Service

    async def serve(app: "AppContext") -> None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        served = platforms.configured(app)
        with app.exclusive():
            async with Service(app, served) as service:
                await service.serve(stop)

    logs.set_up(logging.INFO)
    with opened() as app:
        app.timings = timings
        asyncio.run(serve(app))


@commands.command()
def doctor() -> None:
    """Check the settings, data, models and tokens, and print each fix."""
    from bot.ops.doctor import findings

    async def failures(app: "AppContext") -> int:
        count = 0
        async for finding in findings(app):
            subject, problem = finding.subject, finding.problem
            show(f"FAIL  {subject}: {problem}" if problem else f"ok    {subject}")
            if finding.advice:
                show(f"note  {subject}: {finding.advice}")
            count += bool(problem)
        return count

    with opened() as app:
        raise typer.Exit(bool(asyncio.run(failures(app))))


@commands.command()
def manifest() -> None:
    """Print the Slack app's manifest and the Discord invite link."""
    from adapters.discord.invite import invite_link
    from adapters.slack import manifest as slack

    with opened() as app:
        show(json.dumps(slack.manifest(app.commands), indent=2, ensure_ascii=False))
        show(f"\nSlack: create the app from that manifest at\n{slack.creation_link(app.commands)}\n")
        if token := app.settings.discord_token:
            show(f"Discord: invite the bot at\n{invite_link(token.get_secret_value())}")
        else:
            complain("Discord: set DISCORD_TOKEN in .env, and this prints the invite link too.")


@commands.command()
def status(as_json: JsonOption = False) -> None:
    """Show the channels, what is queued and this month's spending."""
    from bot.cli.tables import show_status
    from bot.ops.status import status_of
    from bot.sync.library import TURN_SECONDS

    with opened() as app:
        library = app.library.follow(TURN_SECONDS) if app.library else None
        report = status_of(app.memory, app.settings.lore_monthly_cap_usd, library)
    if as_json:
        show_json(report)
    elif report["channels"] or library:
        show_status(report)
    else:
        folder = app.settings.lore_data_dir.resolve()
        show(f"No channels in {folder} yet. `lore import`, `lore run` or `lore chat` adds some.")
