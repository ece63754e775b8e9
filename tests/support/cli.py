"""What the tests of the command line share."""

import json
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
# For what only a process of its own can show: pipes, signals, terminals and what it imports.
LORE = [sys.executable, "-c", "from bot.cli import main; main()"]


def line(number, text, **fields):
    required = {"channel": "general", "id": str(number), "author": "Mei", "time": "2025-03-14T09:30:00Z"}
    return json.dumps(required | {"text": text} | fields)


def exported(*lines):
    Path("chat.jsonl").write_text("\n".join(lines))
    return "chat.jsonl"


def refusal(ran):
    """The one line of a command that failed."""
    assert (ran.code, ran.out, ran.err.count("\n")) == (1, "", 1), ran
    return ran.err
