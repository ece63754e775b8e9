"""Running for months: outages, health, warnings, background work and logs."""

import logging
import socket
import threading

import aiohttp
import pytest
from discord.backoff import ExponentialBackoff

from bot import logs
from memory.admin import counts
from memory.errors import LoreError
from tests.scenarios.running_lore import Lore, ago, only_on
from tests.support.channels import SampleChannel, on_disk, workspace_of
from tests.wire.claude import Fails
from tests.wire.discord import DiscordStage
from tests.wire.stage import until


@pytest.fixture
def health(configure):
    """Asks /healthz for its status and its problems."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    configure(LORE_HEALTH_PORT=port)

    async def health():
        async with aiohttp.request("GET", f"http://127.0.0.1:{port}/healthz") as response:
            return response.status, (await response.json())["problems"]

    return health


@pytest.fixture
async def discord(configure):
    """A second platform."""
    async with DiscordStage() as stage:
        configure(**stage.env)
        yield stage
    assert stage.faults == []


async def test_quietly_dead_socket_fails_health_and_what_it_lost_is_fetched(lore, stage, health, monkeypatch):
    await lore.start("general")
    assert await health() == (200, [])
    await lore.stop()
    stage.timings.slack_ping = 0.6
    stage.timings.discord_silence = 0.8
    monkeypatch.setattr(ExponentialBackoff, "delay", lambda _: 0.01)
    if stage.name == "discord":
        stage.gateway.heartbeat_ms = 100
    await lore.start(wait=False)
    with stage.outage():
        await until(lore.service.problems)
        for text in ("one", "two", "three"):
            await stage.say("general", "mei", text)
        assert await health() == (503, [f"{stage.name} is not connected"])
    await until(lambda: sorted(lore.kept("general")) == ["one", "three", "two"])


@only_on("slack")
async def test_one_process_serves_both_and_outlasts_the_loss_of_either(discord, lore, stage, health):
    await lore.start("general")
    there = Lore(discord, lore.claude, None)
    there.app, there.service = lore.app, lore.service
    await there.enrol("general")
    await lore.hear("general", "mei", "the code is kiwi42")
    await there.hear("general", "mei", "the code is plum77")

    await discord.drop_connection()
    with discord.outage():
        await until(lore.service.problems)
        assert await health() == (503, ["discord is not connected"])
        prompt = (await lore.ask("general", "tom", "what is the code?")).prompt
        assert ("kiwi42" in prompt, "plum77" in prompt) == (True, False)
    await until(lambda: not lore.service.problems())

    stage.api.broken["auth.test"] = "token_revoked"
    lore.expected_errors = 1
    calls = stage.api.calls["auth.test"]
    await stage.drop_connection()
    await until(lambda: stage.api.calls["auth.test"] > calls)
    prompt = (await there.ask("general", "tom", "what is the code?")).prompt
    assert ("kiwi42" in prompt, "plum77" in prompt) == (False, True)
    assert await health() == (503, ["slack is not connected"])


@only_on("discord")
async def test_missing_intent_ends_the_run_with_the_fix(lore, stage):
    stage.gateway.message_content = False
    with pytest.raises(LoreError, match="switch on Message Content Intent"):
        await lore.start()
    assert stage.connections == 1


@only_on("slack")
async def test_cap_outlasts_a_restart_and_admins_hear_of_each_cause_once(lore, stage, claude, configure):
    configure(LORE_ADMINS=stage.person_id("ola"))
    await lore.start("general")
    await lore.hear("general", "tom", "the code is kiwi42")
    await lore.ask("general", "mei", "hi")
    claude.answer = lambda _: Fails(401)
    for _ in range(2):
        assert "refused the key" in (await lore.ask("general", "mei", "hi")).text

    configure(LORE_MONTHLY_CAP_USD=0.001)
    for _ in range(2):
        await lore.restart()
        capped = await lore.ask("general", "mei", "what is the code?")
        assert (capped.requests, "cap is reached" in capped.text, "kiwi42" in capped.text) == ([], True, True)
    assert len(lore.kept("general")) == 6
    warnings = [lore.app.notices(f"alert.{cause}") for cause in ("key_refused", "cap_near")]
    assert (lore.told("root"), lore.told("ola"), lore.told("mei")) == (warnings, warnings, [])
    assert lore.record("dm-root") is None


async def test_warning_from_before_the_connection_is_still_delivered(lore, stage, configure, caplog):
    await lore.start("general")
    await lore.hear("general", "tom", "an old remark", time=ago(minutes=1))
    await lore.stop()
    lore.app.clock.advance(hours=1)  # so that it is due for notes
    configure(ANTHROPIC_API_KEY="wrong")
    with stage.outage():
        lore.launch()
        await until(lambda: "refused Lore's key" in caplog.text)
    await until(lambda: lore.told("root"))


@only_on("slack")
async def test_full_disk_is_reported_and_nothing_is_lost(lore, stage, health, timings, monkeypatch):
    timings.disk_retry = 0.05
    await lore.start("general")
    db = lore.channel("general").db
    monkeypatch.setattr(db, "_connect", _within_its_size(db._connect))
    db.close()
    long = "kiwi42 " + "and so on " * 190
    for _ in range(8):
        await stage.say("general", "mei", long.strip())
    await until(lambda: lore.told("root"))
    assert "the disk is full" in lore.told("root")[0]
    status, problems = await health()
    assert (status, any("wait for the disk" in problem for problem in problems)) == (503, True)
    monkeypatch.delattr(db, "_connect")
    db.close()
    await until(lambda: len(lore.kept("general")) == 8)
    await until(lambda: not lore.service.problems())


def _within_its_size(connect):
    def connect_full():
        connection = connect()
        connection.execute("PRAGMA max_page_count = 1")  # SQLite makes that its present size
        return connection

    return connect_full


@only_on("slack")
async def test_background_work_embeds_what_a_restart_left_and_expires_the_old(lore, configure, open_app):
    room = SampleChannel(workspace_of(open_app()))
    room.say("mei", "the old code is kiwi42", time=ago(days=40))
    room.say("mei", "the new code is plum77")
    assert counts.count(room.channel).to_embed == 2
    configure(LORE_RETENTION_DAYS=30)
    await lore.start()
    folder = workspace_of(lore.app).folder
    await until(lambda: not counts.count(room.channel).to_embed and not on_disk(folder, "kiwi42"))
    assert on_disk(folder, "plum77")


async def test_logs_hold_no_text_and_no_token(lore, stage, claude, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.handler.setFormatter(logs.Discreet())
    await lore.start("general")
    await lore.hear("general", "mei", "the code is kiwi42", files={"kiwi42.pdf": b"%PDF-1.7 kiwi42"})
    await lore.command("general", "root", "/remember kiwi42")
    claude.answer = lambda _: Fails(400, "no such kiwi42")
    await lore.ask("general", "mei", "kiwi42?")
    assert ("Connected to" in caplog.text, "failed: rejected" in caplog.text) == (True, True)
    tokens = [value for name, value in (stage.env | claude.env).items() if name.endswith(("TOKEN", "KEY"))]
    assert not any(secret in caplog.text for secret in ("kiwi42", *tokens))


@only_on("slack")
async def test_stuck_background_work_fails_health(lore, stage, claude, health, timings):
    timings.stuck = 0
    released, notes = threading.Event(), claude.notes["EpisodeNotes"]
    claude.notes["EpisodeNotes"] = lambda request: released.wait() and notes(request)
    await stage.say("general", "mei", "an old remark", time=ago(hours=2))
    await stage.invite("general")
    lore.launch()
    await until(lambda: claude.requests)
    status, problems = await health()
    released.set()
    assert (status, "note-taking is stuck" in problems) == (503, True)
