"""Setting Discord up, and staying connected to it."""

import asyncio
import logging
from base64 import b64encode

import pytest
from discord.backoff import ExponentialBackoff
from yarl import URL

from adapters.discord import connection
from adapters.discord.invite import invite_link
from adapters.platform import Card, Command, Connected, PlatformError, Posted
from bot.logs import Discreet
from memory.errors import LoreError
from tests.wire import discord_recorder
from tests.wire.discord_proxy import proxy_to
from tests.wire.discord_recorder import Recorder, platform_for, running
from tests.wire.discord_server import GUILD, HISTORY, LORE, TOKEN
from tests.wire.stage import until

stage, recorder = discord_recorder.stage, discord_recorder.recorder


async def problems(platform):
    return [finding.problem for finding in await platform.check() if finding.problem]


def test_invite_link_asks_for_the_least():
    query = URL(invite_link(TOKEN)).query
    assert dict(query) == {"client_id": LORE, "scope": "bot", "permissions": "274877975552"}


@pytest.mark.parametrize("token", ["", "secret", "a.b.c", "bm90IGFuIGlk.b.c", "令牌.b.c"])
def test_invite_link_needs_a_bot_token(token):
    with pytest.raises(LoreError, match="DISCORD_TOKEN"):
        invite_link(token)


async def test_lore_asks_for_no_more_intents_than_it_needs(stage, recorder):
    assert stage.gateway.intents == 34305


@pytest.mark.parametrize(
    ("token", "fix", "sessions"), [("a.b.c", "reset the token", 0), (TOKEN, "Message Content Intent", 1)]
)
async def test_operators_mistake_is_one_line_and_no_loop(stage, token, fix, sessions):
    stage.gateway.message_content = False
    platform = platform_for(token)
    with pytest.raises(LoreError, match=fix) as raised:
        await platform.run(Recorder(platform).handle)
    assert (stage.connections, platform.alive) == (sessions, False)
    assert await problems(platform_for(token)) == [str(raised.value)]


async def test_doctor_names_each_fix(stage):
    assert await problems(platform_for()) == []
    assert "LORE_DISCORD_GUILDS" in (await problems(platform_for(guilds=())))[0]
    stage.server.granted &= ~HISTORY
    absent, lacking = await problems(platform_for(guilds=("9", GUILD)))
    assert "lore manifest" in absent
    assert "lacks Read Message History:" in lacking
    stage.rest.failures.append(503)
    assert "HTTP 503" in (await problems(platform_for()))[0]


async def test_outage_at_start_up_is_waited_out(stage):
    stage.timings.discord_reconnect = 0.01
    stage.rest.failures.extend([503] * 2)
    stage.gateway.refusals = 2
    async with running(platform_for(timings=stage.timings)) as recorder:
        with pytest.raises(PlatformError):
            await recorder.platform.history(stage.channel_id("general"), None)
        await recorder.take(Connected)
        assert recorder.platform.alive


async def test_quiet_death_fails_health_and_what_was_missed_can_be_fetched(stage):
    stage.timings.discord_silence = 0.5
    stage.gateway.heartbeat_ms = 50
    async with running(platform_for(timings=stage.timings)) as recorder:
        await recorder.take(Connected)
        stage.gateway.fall_silent()
        missed = [await stage.say("general", "mei", f"note {n}") for n in range(3)]
        await until(lambda: not recorder.platform.alive)
        stage.gateway.reachable.set()
        await recorder.take(Connected)
        page = await recorder.platform.history(stage.channel_id("general"), None)
    assert [post.message.id for post in page.posts] == missed[::-1]


async def test_resume_after_an_outage_replays_what_was_missed(stage, recorder, monkeypatch):
    monkeypatch.setattr(ExponentialBackoff, "delay", lambda _: 0.01)
    stage.gateway.refusals = 2
    stage.gateway.ask_to_resume()
    await recorder.post(await stage.say("general", "mei", "meanwhile"))
    await until(lambda: recorder.platform.alive)
    assert (stage.connections, recorder.all(Connected)) == (1, [])


async def test_new_session_is_reported_and_registers_nothing_again(stage, recorder):
    stage.rest.requests.clear()
    await stage.drop_connection()
    await recorder.take(Connected)
    assert (stage.connections, stage.rest.requests) == (2, [])


async def test_crash_loop_stays_far_from_the_limit_that_resets_the_token(stage, caplog):
    stage.gateway.ends_sessions = True
    async with running(platform_for()):
        await until(lambda: "keeps ending" in caplog.text)
    assert stage.connections == connection.SESSIONS_PER_HOUR


async def test_slow_handler_holds_up_nothing_and_ends_with_the_run(stage):
    waiting = []

    async def handle(event):
        waiting.append(asyncio.current_task())
        await asyncio.Event().wait()

    async with running(platform_for(), handle):
        await until(lambda: waiting)
        await stage.say("general", "mei", "hi")
        await until(lambda: len(waiting) == 2)
    assert all(task.cancelled() for task in waiting)


async def test_logs_hold_no_text_and_no_token(stage, caplog):
    caplog.set_level(logging.DEBUG)

    async def handle(event):
        if isinstance(event, Command):
            await event.respond(Card(event.words.text))
        elif isinstance(event, Posted):
            raise ValueError(event.message.text)

    async with running(platform_for(), handle):
        await stage.command("general", "mei", "/keep kiwi42")
        await stage.say("general", "mei", "kiwi42")
        await until(lambda: stage.shown and "ValueError" in caplog.text)
    logged = "\n".join([*caplog.messages, *map(Discreet().format, caplog.records)])
    assert not any(secret in logged for secret in ("kiwi42", TOKEN, *stage.rest.interactions))


async def test_dead_resume_address_is_given_up_for_a_new_session(stage, monkeypatch):
    monkeypatch.setattr(ExponentialBackoff, "delay", lambda _: 0.01)
    stage.timings.discord_reconnect = 0.01
    stage.timings.discord_resume = 0.1
    stage.gateway.resumable = False
    async with running(platform_for(timings=stage.timings)) as recorder:
        for _ in range(2):
            await recorder.take(Connected)
            stage.gateway.ask_to_resume()
        await recorder.take(Connected)
        await recorder.post(await stage.say("general", "mei", "back"))
    assert stage.connections == 3


@pytest.mark.parametrize(("scheme", "exempt"), [("http://", False), ("", False), ("http://", True)])
async def test_api_gateway_files_and_doctor_obey_the_proxy_settings(stage, monkeypatch, scheme, exempt):
    async with proxy_to(stage.port) as (address, sent):
        monkeypatch.setenv("https_proxy", f"{scheme}lore:p%40ss@{address}")
        monkeypatch.setenv("no_proxy", "127.0.0.1" if exempt else "intranet.example")
        assert await problems(platform_for()) == []
        async with running(platform_for(timings=stage.timings)) as recorder:
            await recorder.take(Connected)
            post = await recorder.post(await stage.say("general", "mei", "", files={"a.txt": b"steps"}))
            assert await post.uploads[0].fetch() == b"steps"
            await stage.command("general", "mei", "/lore facts")
            await (await recorder.take(Command)).respond(Card("None yet."))
    signs = (b"/members/", b"/commands", b"websocket", b"/cdn/", b"/callback", b64encode(b"lore:p@ss"))
    assert [sign in sent for sign in signs] == [not exempt] * len(signs)
