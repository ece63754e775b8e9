import asyncio
import json
import logging
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from adapters.platform import Card, Command, Connected, PlatformError, Posted
from adapters.slack.api import proxy_for
from adapters.slack.manifest import SCOPES, creation_link, manifest
from bot.logs import Discreet
from memory.errors import LoreError
from tests.wire.slack import SlackStage
from tests.wire.slack_api import APP_TOKEN, BOT_TOKEN
from tests.wire.slack_listener import COMMANDS, Listener, listening, platform_for
from tests.wire.stage import until


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("SLACK_BOT_TOKEN", "xoxb-wrong"),
        ("SLACK_BOT_TOKEN", "xoxb-two\nlines"),
        ("SLACK_BOT_TOKEN", "xoxp-a-persons"),
        ("SLACK_APP_TOKEN", "xapp-wrong"),
        ("SLACK_APP_TOKEN", BOT_TOKEN),
        ("LORE_SLACK_API_URL", "nonsense"),
    ],
)
async def test_a_bad_setting_is_one_line_that_names_it(setting, value):
    async with SlackStage() as stage:
        with pytest.raises(LoreError, match=setting) as raised:
            await platform_for(stage, **{setting: value}).run(Listener(stage).record)
    assert not isinstance(raised.value, PlatformError)
    assert "\n" not in str(raised.value)
    assert value not in str(raised.value)
    assert stage.api.calls["auth.test"] <= 1


async def test_an_outage_at_the_start_is_outlasted():
    async with SlackStage() as stage:
        stage.api.errors |= {"auth.test": ["outage"] * 2, "apps.connections.open": ["internal_error"]}
        async with Listener(stage).running() as listener:
            assert not listener.platform.alive
            await listener.heard(Connected)
            assert listener.platform.alive
        assert not listener.platform.alive


async def test_a_closed_socket_opens_one_new_session():
    async with listening() as listener:
        await listener.stage.drop_connection()
        await listener.heard(Connected, 2)
        await listener.hear("general", "mei", "back")
        assert listener.stage.connections == 2


@pytest.mark.parametrize("reason", ["warning", "refresh_requested"])
async def test_a_refresh_opens_the_new_socket_first_so_nothing_is_missed(reason):
    async with listening(slack_drain=0) as listener:
        stage = listener.stage
        gate = stage.api.gates["apps.connections.open"] = asyncio.Event()
        old = await stage.ask_for_new_socket(reason)
        await until(lambda: stage.api.calls["apps.connections.open"] == 2)
        await listener.hear("general", "mei", "meanwhile")
        assert listener.platform.alive
        gate.set()
        await until(lambda: old.closed)
        await listener.hear("general", "mei", "after")
        assert (stage.connections, len(listener.all(Connected))) == (2, 1)


async def test_a_socket_that_closes_before_its_successor_opens_leaves_a_gap():
    async with listening() as listener:
        gate = listener.stage.api.gates["apps.connections.open"] = asyncio.Event()
        await (await listener.stage.ask_for_new_socket()).close()
        await until(lambda: not listener.platform.alive)
        gate.set()
        await listener.heard(Connected, 2)
        assert listener.stage.connections == 2


async def test_a_socket_that_dies_quietly_fails_health_and_is_replaced():
    async with listening(slack_ping=0.4) as listener:
        gate = listener.stage.api.gates["apps.connections.open"] = asyncio.Event()
        listener.stage.go_silent()
        await listener.stage.say("general", "mei", "missed")
        await until(lambda: not listener.platform.alive)
        gate.set()
        await listener.heard(Connected, 2)
        page = await listener.platform.history(listener.stage.channel_id("general"), None)
        assert ([posted.message.text for posted in page.posts], listener.all(Posted)) == (["missed"], [])


async def test_uninstalling_the_app_ends_the_run_with_the_fix():
    async with listening() as listener:
        listener.stage.api.broken["auth.test"] = "account_inactive"
        await listener.stage.workspace.emit({"type": "app_uninstalled"})
        with pytest.raises(LoreError, match="install the app"):
            await listener.run


async def test_a_slow_event_holds_up_no_other_and_outlasts_a_reconnection():
    released = asyncio.Event()
    async with SlackStage() as stage:
        listener = Listener(stage)

        async def handle(event):
            if isinstance(event, Posted) and event.message.text == "slow":
                await released.wait()
            await listener.record(event)

        async with listener.running(handle):
            await listener.heard(Connected)
            await stage.say("dm-mei", "mei", "slow")
            await listener.hear("dm-mei", "mei", "quick")
            await stage.drop_connection()
            await listener.heard(Connected, 2)
            released.set()
            assert (await listener.heard(Posted, 2)).message.text == "slow"


async def test_logs_hold_neither_text_nor_tokens(caplog):
    caplog.set_level(logging.DEBUG)

    async def handle(event):
        if isinstance(event, Posted) and event.mention:
            reply = await event.mention.reply()
            await reply.write("kiwi42")
            await reply.finish([])
            raise ValueError(event.message.text)

    async with SlackStage() as stage, Listener(stage).running(handle):
        await until(lambda: stage.connections)
        await stage.say("dm-mei", "mei", "kiwi42")
        await until(lambda: "ValueError" in caplog.text)
    logged = "\n".join([*caplog.messages, *map(Discreet().format, caplog.records)])
    assert not any(secret in logged for secret in ("kiwi42", BOT_TOKEN, APP_TOKEN))


async def test_a_local_server_is_reached_without_the_proxy(monkeypatch):
    async with SlackStage() as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.api.origin)
        async with listening() as listener:
            assert (listener.platform.alive, proxy.api.calls) == (True, {})


async def test_the_api_the_socket_downloads_and_responses_go_through_the_proxy(monkeypatch):
    async with SlackStage() as stage:
        # The stage is its own proxy, and the only way to a name that does not resolve.
        monkeypatch.setenv("HTTPS_PROXY", stage.api.origin)
        stage.api.origin = "http://slack.invalid"
        stage.env["LORE_SLACK_API_URL"] = f"{stage.api.origin}/api/"
        async with Listener(stage).running() as listener:
            await listener.heard(Connected)
            posted = await listener.hear("dm-mei", "mei", "", files={"a.txt": b"plan"})
            assert await posted.uploads[0].fetch() == b"plan"
            await stage.command("elsewhere", "mei", "/lore")
            await (await listener.heard(Command)).respond(Card("Here"))
            assert [(shown.channel, shown.text) for shown in stage.shown] == [("elsewhere", "Here")]


def test_no_proxy_is_judged_for_each_host(monkeypatch):
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", "files.slack.invalid")
    assert proxy_for("https://files.slack.invalid/a") is None
    assert proxy_for("wss://socket.slack.invalid/a") == "http://127.0.0.1:1"


async def test_the_check_passes_without_opening_a_socket():
    async with SlackStage() as stage:
        findings = await platform_for(stage).check()
    assert [(finding.problem, finding.advice) for finding in findings] == [(None, None)] * 4
    assert (stage.connections, stage.api.calls["blocks.validate"], stage.shown) == (0, 2, [])


@pytest.mark.parametrize(
    ("errors", "problem", "advice"),
    [
        (["invalid_blocks"], "rejects the card", ""),
        ([None, "invalid_blocks"], "", "plainer blocks"),
        (["unknown_method"], "", "gave none"),
    ],
)
async def test_the_check_reports_slacks_verdict_on_the_samples(errors, problem, advice):
    async with SlackStage() as stage:
        stage.api.errors["blocks.validate"] = errors
        _, _, verdict, _ = await platform_for(stage).check()
    assert bool(verdict.problem) == bool(problem)
    assert (problem or advice) in (verdict.problem or verdict.advice)


async def test_an_app_from_the_old_manifest_is_told_to_paste_the_new_one():
    async with SlackStage() as stage:
        stage.api.scopes.remove("reactions:read")
        _, scopes, *_ = await platform_for(stage).check()
    assert "paste the output of `lore manifest`" in scopes.problem


async def test_the_check_names_each_fault():
    async with SlackStage() as stage:
        stage.api.scopes.remove("users:read")
        bot, scopes, _, app = await platform_for(stage, SLACK_APP_TOKEN="xapp-wrong").check()
        stage.api.broken["auth.test"] = "outage"
        outage, _ = await platform_for(stage).check()
    assert bot.problem is None
    assert "lacks users:read:" in scopes.problem
    assert "connections:write" in app.problem
    assert "network" in outage.problem


def test_the_creation_link_carries_the_manifest_with_the_commands_as_typed():
    carried = json.loads(parse_qs(urlsplit(creation_link(COMMANDS)).query)["manifest_json"][0])
    assert carried == manifest(COMMANDS)
    hints = {command["command"]: command["usage_hint"] for command in carried["features"]["slash_commands"]}
    assert hints == {"/keep": "text", "/forget": "words", "/lore": "facts"}
    assert carried["features"]["shortcuts"] == [
        {"name": "Remember this", "type": "message", "callback_id": "remember", "description": "Pin a fact"}
    ]


def test_the_manual_explains_every_scope():
    manual = (Path(__file__).parents[3] / "docs" / "slack.md").read_text(encoding="utf-8")
    assert [scope for scope in SCOPES if f"`{scope}`" not in manual] == []
