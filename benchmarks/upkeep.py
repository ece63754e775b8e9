"""What upkeep costs a real `lore run` on a loopback Slack. It reads /proc, so it needs Linux."""

import asyncio
import os
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks import crowd
from benchmarks.sets import settings_for, workspace_of
from benchmarks.speed import Row
from bot.context import AppContext
from bot.timings import Timings
from tests.wire.claude import FakeClaude, Request, Says
from tests.wire.slack import SlackStage
from tests.wire.stage import until

FEW, MANY = 30, 300  # channels
LARGE = 100_000  # messages
SECONDS = 60
EDIT_EVERY = 3  # seconds
DELETES = 40
ANSWER = "Here is the answer."
# The loopback Slack's minute lasts a second. With a real one, 300 channels take eight to be read.
RUN = """
from adapters.timings import PlatformTimings
from bot.cli.running import run_with
from bot.timings import Timings
run_with(Timings(PlatformTimings(slack_minute=1)))
"""
ROUND = Timings().upkeep_round


@dataclass
class Running:
    stage: SlackStage
    claude: FakeClaude
    process: Path  # its folder in /proc

    def processor_seconds(self) -> float:
        """Of the threads that are alive, which an idle Lore neither starts nor ends."""
        return sum(int(path.read_text().split()[0]) for path in self.process.glob("task/*/schedstat")) / 1e9

    def bytes_written(self) -> int:
        return int((self.process / "io").read_text().partition("wchar:")[2].split()[0])

    async def settled(self) -> None:
        """Wait out a whole round of upkeep in which Lore reads no history and calls no model."""
        before = None
        while (calls := (self.stage.api.calls["conversations.history"], len(self.claude.requests))) != before:
            before = calls
            await asyncio.sleep(ROUND + 1)

    async def answer_seconds(self, channel: str) -> float:
        began, shown = time.perf_counter(), self.stage.shown
        question = await self.stage.say(channel, "asker", "@Lore how do I mount a disk?")
        await until(lambda: any(one.answers == question and ANSWER in one.text for one in shown), 120)
        return time.perf_counter() - began


def idle(scratch: Path) -> list[Row]:
    async def both() -> tuple[float, float]:
        return await asyncio.gather(_idle(scratch / "few", FEW), _idle(scratch / "many", MANY))

    few, many = asyncio.run(both())
    measured = f"{many * 1000:.0f} ms a minute against {few * 1000:.0f} ms, {many / few:.2f}×"
    return [(f"Idle processor time, {MANY} channels against {FEW}", measured)]


def large_channel(folder: Path, source: Path, data: Path) -> list[Row]:
    """A status bot, and then a purge, in a channel made from the set in `folder`, imported in `source`."""
    crowd.fill(data, [LARGE], folder, source)
    return asyncio.run(_large_channel(data))


async def _idle(data: Path, channels: int) -> float:
    async with SlackStage() as stage:
        for number in range(channels):
            await stage.invite(f"room{number}")
            await stage.say(f"room{number}", "mei", f"Room {number} is open.", time=_earlier())
        async with _running(stage, data) as lore:
            await until(lambda: len(stage.shown) == channels, 900)
            await lore.settled()
            await asyncio.sleep(ROUND)  # in which the files are closed
            before = lore.processor_seconds()
            await asyncio.sleep(SECONDS)
            return lore.processor_seconds() - before


async def _large_channel(data: Path) -> list[Row]:
    async with SlackStage() as stage:
        file = _adopt(data, stage.channel_id("general"))
        doomed = [await stage.say("general", "mei", f"Note {n}", time=_earlier()) for n in range(DELETES + 1)]
        status = await stage.say("general", "alerts", "Build: step 0", time=_earlier())
        for channel in ("general", "ops"):
            await stage.invite(channel)
        async with _running(stage, data) as lore:
            await until(lambda: lore.claude.requests, 300)
            await lore.answer_seconds("ops")  # loads the embedding model
            await lore.settled()
            size = f"{file.stat().st_size / 1e6:.0f} MB"
            return [
                (f"A bot's edit every {EDIT_EVERY} s for a minute, in {size}", await _edits(lore, status)),
                (
                    f"A mention in another channel, during a purge of {size} with {DELETES} deletes waiting",
                    await _purge(lore, doomed, file.with_name(f"{file.name}-wal")),
                ),
            ]


async def _edits(lore: Running, status: str) -> str:
    written, calls = lore.bytes_written(), len(lore.claude.requests)
    lore.claude.answer = _search_first
    async with asyncio.TaskGroup() as tasks:
        asked = tasks.create_task(lore.answer_seconds("general"))
        for step in range(1, SECONDS // EDIT_EVERY + 1):
            await lore.stage.edit("general", status, f"Build: step {step}")
            await asyncio.sleep(EDIT_EVERY)
    lore.claude.answer = lambda request: ANSWER
    requests = lore.claude.requests[calls:]
    for_notes = sum(bool(request.shape) for request in requests)
    return (
        f"{(lore.bytes_written() - written) / 1e6:.1f} MB written, {for_notes} model calls for notes; "
        f"a question with a search took {len(requests) - for_notes} calls and {asked.result():.1f} s"
    )


def _search_first(request: Request) -> Says | str:
    if len(request.body["messages"]) > 1:
        return ANSWER
    time.sleep(EDIT_EVERY)  # so that an edit falls between the prompt and the search
    return Says(tools=[("search", {"query": "build step"})])


async def _purge(lore: Running, doomed: list[str], log: Path) -> str:
    def purging() -> bool:
        """It copies the whole file through the log, which it then empties."""
        return log.exists() and log.stat().st_size > 10e6

    async def purge_seconds() -> float:
        began = time.perf_counter()
        await until(lambda: not purging(), 300)
        return time.perf_counter() - began

    usual = await lore.answer_seconds("ops")
    await lore.stage.delete("general", doomed[0])
    await until(purging, 120)
    purge = asyncio.create_task(purge_seconds())
    for message in doomed[1:]:
        await lore.stage.delete("general", message)
    during = await lore.answer_seconds("ops")
    return (
        f"answered in {during:.2f} s ({usual:.2f} s with no purge); the purge went on for {await purge:.2f} s"
    )


def _adopt(data: Path, channel: str) -> Path:
    """Make the one channel in `data` Slack's, with no backlog of notes, and return its file."""
    with closing(AppContext.of(settings_for(data))) as app:
        (record,) = app.memory.channels.all()
        db = workspace_of(app).channel(app.memory.move(record, channel)).db
        db.run("UPDATE messages SET noted = 1")
        return db.path


def _earlier() -> datetime:
    """Long enough ago to be due for notes."""
    return datetime.now(UTC) - timedelta(hours=3)


@asynccontextmanager
async def _running(stage: SlackStage, data: Path) -> AsyncIterator[Running]:
    await asyncio.to_thread(data.mkdir, parents=True, exist_ok=True)  # Lore runs there, away from any .env
    own = {name: value for name, value in os.environ.items() if not name.startswith(("LORE_", "DISCORD_"))}
    with FakeClaude() as claude:
        claude.answer = lambda request: ANSWER
        env = own | claude.env | stage.env | {"LORE_DATA_DIR": str(data)}
        lore = await asyncio.create_subprocess_exec(
            sys.executable, "-c", RUN, env=env, cwd=data, stderr=subprocess.DEVNULL
        )
        try:
            yield Running(stage, claude, Path("/proc", str(lore.pid)))
        finally:
            lore.terminate()
            await lore.wait()
