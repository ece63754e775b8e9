"""Live traffic: a real `lore run` hears a flood from a loopback Slack, with mentions in between."""

import asyncio
import json
import os
import statistics
import subprocess
import time
from itertools import cycle, islice
from pathlib import Path

from benchmarks.sets import LORE, rows
from tests.wire.claude import FakeClaude
from tests.wire.slack import SlackStage
from tests.wire.stage import until

RATE, SECONDS = 200, 60
MENTION_EVERY = 3  # seconds
ANSWER = "Here is the answer."


def measure(folder: Path, data: Path) -> str:
    talk = [row["text"].replace("@", "") for row in rows(folder / "messages.jsonl")]
    data.mkdir(parents=True)  # Lore runs from there, away from any .env
    own = {name: value for name, value in os.environ.items() if not name.startswith(("LORE_", "DISCORD_"))}
    env = own | {"LORE_DATA_DIR": str(data)}
    with FakeClaude() as claude:
        claude.answer = lambda request: ANSWER
        waits = asyncio.run(_serve(talk, env | claude.env, data))
    status = json.loads(subprocess.check_output([LORE, "status", "--json"], env=env, cwd=data))
    stored = status["channels"][0]["messages"] - len(waits) - 1
    return (
        f"{stored:,} of {RATE * SECONDS:,} stored; {len(waits)} mentions answered meanwhile, "
        f"median {statistics.median(waits):.2f} s, slowest {max(waits):.2f} s"
    )


async def _serve(talk: list[str], env: dict[str, str], data: Path) -> list[float]:
    async with SlackStage() as stage:
        lore = await asyncio.create_subprocess_exec(
            LORE, "run", env=env | stage.env, cwd=data, stderr=subprocess.DEVNULL
        )
        try:
            await until(lambda: stage.connections)
            await stage.invite("general")
            await until(lambda: stage.shown)
            waits = await _flood(stage, talk)
            await _answered(stage, "last")  # by now all before it has arrived
            return waits
        finally:
            lore.terminate()
            await lore.wait()


async def _flood(stage: SlackStage, talk: list[str]) -> list[float]:
    began = time.perf_counter()
    mentions: list[asyncio.Task[float]] = []
    for number, text in enumerate(islice(cycle(talk), RATE * SECONDS)):
        await asyncio.sleep(began + number / RATE - time.perf_counter())
        await stage.say("general", f"person{number % 20}", text.strip() or "…")
        if number % (RATE * MENTION_EVERY) == RATE:
            mentions.append(asyncio.create_task(_answered(stage, f"asker{len(mentions)}")))
    if (taken := time.perf_counter() - began) > SECONDS * 1.02:
        raise RuntimeError(f"The flood took {taken:.0f} s, so it was slower than {RATE} messages a second.")
    return await asyncio.gather(*mentions)


async def _answered(stage: SlackStage, asker: str) -> float:
    began = time.perf_counter()
    question = await stage.say("general", asker, "@Lore how do I mount a disk?")
    await until(lambda: any(shown.answers == question and ANSWER in shown.text for shown in stage.shown), 120)
    return time.perf_counter() - began
