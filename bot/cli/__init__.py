"""The `lore` command. Each subcommand imports what it needs when it runs, so the others start fast."""

import io
import logging
import os
import sys

import typer

from bot import logs
from bot.cli import asking, backup, facts, forget, importing, report, running
from bot.cli.console import complain
from memory.errors import LoreError

app = typer.Typer(
    help="A Slack and Discord bot that remembers each channel for years. Start with `lore demo`.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (running, asking, facts, forget, report, importing, backup):
    app.add_typer(group.commands)


def main() -> None:
    os.umask(0o077)
    logs.set_up(logging.WARNING)
    for stream, encoding in ((sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8"), (sys.stderr, "utf-8")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="replace")
    sys.argv = [argument.encode(errors="surrogateescape").decode(errors="replace") for argument in sys.argv]
    try:
        app()
    except LoreError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        place = error.filename or "its output"
        complain(f"Lore cannot use {place} ({error.strerror}); check the path, its permissions and the disk.")
        sys.exit(1)
