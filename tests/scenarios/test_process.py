"""`lore run` as the operator's supervisor sees it."""

import asyncio
import os
import sys
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager
from pathlib import Path

from tests.scenarios.running_lore import only_on, thinking
from tests.wire.stage import until

LORE = Path(sys.executable).with_name("lore")
PATIENCE = 120  # seconds, for a process that loads its libraries on a busy machine


@asynccontextmanager
async def lore_run(**settings):
    assert "DISCORD_TOKEN" not in os.environ | settings, (
        "only this process is pointed at the loopback Discord"
    )
    process = await asyncio.create_subprocess_exec(LORE, "run", env=os.environ | settings, stderr=PIPE)
    try:
        async with asyncio.timeout(PATIENCE):
            yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


async def ending(process):
    _, log = await process.communicate()
    return process.returncode, log.decode().splitlines()


@only_on("slack")
async def test_bad_token_is_one_line(stage):
    async with lore_run(SLACK_BOT_TOKEN="xoxb-wrong") as process:
        code, (line,) = await ending(process)
    assert (code, stage.api.calls["auth.test"]) == (1, 1)
    assert line.startswith("Slack refused SLACK_BOT_TOKEN")


@only_on("slack")
async def test_second_run_is_refused_and_sigterm_lets_an_answer_finish(stage, claude):
    await stage.invite("general")
    async with lore_run() as first:
        await until(lambda: stage.shown, PATIENCE)
        with thinking(claude, "kiwi42"):
            question = await stage.say("general", "mei", "@Lore what is kiwi42?")
            async with lore_run() as second:
                code, (line,) = await ending(second)
            assert (code, "already running" in line, stage.connections) == (1, True, 1)
            await until(lambda: claude.questions, PATIENCE)
            first.terminate()
            await first.stderr.readuntil(b"Stopping")
        code, log = await ending(first)
    assert [shown.text for shown in stage.shown if shown.answers == question] == ["Noted."]
    assert (code, len(log)) == (0, 1)
