"""python -m benchmarks.soak FOLDER: the memory of a real `lore run` over thousands of questions.

Slack and Claude are the loopback ones. Linux only.
"""

import asyncio
import os
import random
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.sets import LORE, rows
from tests.wire.claude import FakeClaude, Request, Says
from tests.wire.slack import SlackStage
from tests.wire.stage import until

CHANNELS = ("general", "support", "releases")
HISTORY = 300  # messages in each
ASKERS = 20
AT_ONCE = 5  # questions in flight
ROWS = 20
KEPT = 200  # of Lore's messages, by the loopback Slack, which slows down as they pile up
QUESTION_WORDS = 8
SEARCH_EVERY = 4  # of so many answers, about one takes a round of tools
PATIENCE = 300  # seconds
ANSWER = "Here is the answer"
NO_LIMITS = {"LORE_QUESTIONS_PER_HOUR": "1000000", "LORE_MONTHLY_CAP_USD": "1000000"}


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The set whose talk is used.")],
    questions: Annotated[int, typer.Option(min=AT_ONCE * ROWS)] = 7000,
) -> None:
    """Ask by mention, DM and slash command, and print the process's memory as it goes."""
    talk = [text for row in rows(folder / "messages.jsonl") if (text := row["text"].replace("@", "").strip())]
    own = {name: value for name, value in os.environ.items() if not name.startswith(("LORE_", "DISCORD_"))}
    with tempfile.TemporaryDirectory() as data, FakeClaude() as claude:
        claude.answer = _reply
        env = own | claude.env | NO_LIMITS | {"LORE_DATA_DIR": data, "LORE_REACH": "workspace"}
        asyncio.run(_serve(talk, questions, claude, env))


async def _serve(talk: list[str], questions: int, claude: FakeClaude, env: dict[str, str]) -> None:
    async with SlackStage(minute=0.01) as stage:  # so that Slack's rate limits do not set the pace
        await _fill(stage, talk)
        lore = await asyncio.create_subprocess_exec(
            LORE, "run", env=env | stage.env, cwd=env["LORE_DATA_DIR"], stderr=subprocess.DEVNULL
        )
        try:
            await until(lambda: stage.connections, PATIENCE)
            for channel in CHANNELS:
                await stage.invite(channel)
            await until(lambda: len(stage.shown) >= len(CHANNELS), PATIENCE)
            await _soak(stage, claude, _questions(talk), questions, lore.pid)
        finally:
            lore.terminate()
            await lore.wait()


async def _fill(stage: SlackStage, talk: list[str]) -> None:
    for number, text in enumerate(talk[: HISTORY * len(CHANNELS)]):
        sent = datetime.now(UTC) - timedelta(minutes=10 * (HISTORY * len(CHANNELS) - number))
        await stage.say(CHANNELS[number // HISTORY], f"person{number % ASKERS}", text, time=sent, live=False)


async def _soak(stage: SlackStage, claude: FakeClaude, texts: Iterator[str], total: int, pid: int) -> None:
    print("| Questions | Seconds | Resident, MB | Of that, not files | Threads | Open files |")
    print("| --- | --- | --- | --- | --- | --- |")
    began = time.perf_counter()
    for asked in range(AT_ONCE, total + 1, AT_ONCE):
        await _round(stage, range(asked - AT_ONCE, asked), texts)
        del stage.shown[:-KEPT], claude.requests[:], claude.readings[:]
        if asked % (total // ROWS) < AT_ONCE:
            cells = asked, round(time.perf_counter() - began), *_usage(pid)
            print("|", " | ".join(map(str, cells)), "|", flush=True)


async def _round(stage: SlackStage, numbers: range, texts: Iterator[str]) -> None:
    """Ask some questions at once, and wait until each has Claude's answer."""
    earlier = len(stage.shown)
    for number in numbers:
        await _ask(stage, number, next(texts))
    await until(lambda: sum(ANSWER in one.text for one in stage.shown[earlier:]) >= len(numbers), PATIENCE)


async def _ask(stage: SlackStage, number: int, text: str) -> None:
    channel, asker = random.Random(number).choice(CHANNELS), f"person{number % ASKERS}"
    match number % 3:
        case 0:
            await stage.say(channel, asker, f"@Lore {text}")
        case 1:
            await stage.say(f"dm-{asker}", asker, text)
        case _:
            await stage.command(channel, asker, f"/lore ask {text}")


def _questions(talk: list[str]) -> Iterator[str]:
    """Questions that all differ, so that a cache without a bound would show."""
    chance = random.Random(0)
    while True:
        words = re.findall(r"\w+", chance.choice(talk))[:QUESTION_WORDS]
        yield f"what do we know about {' '.join(words)} {chance.randrange(10**6)}?"


def _reply(request: Request) -> Says:
    if len(request.body["messages"]) == 1 and len(request.content) % SEARCH_EVERY == 0:
        return Says(tools=[("search", {"query": request.content[-60:]})])
    return Says(f"{ANSWER} [1].")


def _usage(pid: int) -> tuple[int, ...]:
    status = dict(re.findall(r"(\w+):\s+(\d+)", Path(f"/proc/{pid}/status").read_text()))
    megabytes = (round(int(status[name]) * 1024 / 1e6) for name in ("VmRSS", "RssAnon"))
    return *megabytes, int(status["Threads"]), len(list(Path(f"/proc/{pid}/fd").iterdir()))


if __name__ == "__main__":
    typer.run(main)
