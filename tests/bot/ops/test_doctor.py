"""`lore doctor`, against the loopback servers."""

import json
from asyncio import to_thread
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.cli import refusal
from tests.wire.claude import Fails
from tests.wire.discord import DiscordStage
from tests.wire.slack import SlackStage


@pytest.fixture
async def slack(configure):
    async with SlackStage() as stage:
        configure(**stage.env)
        yield stage


@pytest.fixture
async def discord(configure):
    async with DiscordStage() as stage:
        configure(**stage.env)
        yield stage


async def failures(cli):
    """By subject."""
    ran = await to_thread(cli, "doctor")
    failed = [line[6:].split(": ", 1) for line in ran.out.splitlines() if line.startswith("FAIL")]
    assert (ran.code, ran.err) == (int(bool(failed)), "")
    return dict(failed)


async def test_sound_set_up_passes_for_one_tiny_booked_message_a_model(cli, claude, slack, discord):
    assert await failures(cli) == {}
    assert slack.api.calls["auth.test"] == 1
    assert [request.body["max_tokens"] for request in claude.requests] == [16, 16]
    spending = json.loads(cli("status", "--json").out)["spending"]
    assert 0 < spending["usd"] < 0.001 and spending["tokens_per_question"] == []


async def test_empty_balance_is_reported_in_the_apis_own_words(cli, claude, slack):
    claude.rejection = Fails(400, "Your credit balance\nis too low.")
    assert '"Your credit balance is too low."' in (await failures(cli))["Claude model claude-sonnet-5-6"]


async def test_retired_model_fails(cli, claude, slack):
    claude.listed = {"lifecycle": "retired"}
    assert "It is retired" in (await failures(cli))["Claude model claude-haiku-5-5"]


async def test_coming_retirement_is_a_note_and_no_failure(cli, claude, slack):
    claude.listed = {"lifecycle": "deprecated", "retires_at": "2027-01-22T00:00:00Z"}
    ran = await to_thread(cli, "doctor")
    assert ran.code == 0
    assert "note  Claude model claude-sonnet-5-6: It is to be retired on 2027-01-22" in ran.out


async def test_no_message_is_sent_beyond_the_cap(cli, configure, claude, slack):
    configure(LORE_MONTHLY_CAP_USD=0)
    ran = await to_thread(cli, "doctor")
    assert (ran.code, claude.requests, "No message was sent" in ran.out) == (0, [], True)


async def test_gateway_that_lists_no_models_passes(cli, claude, slack):
    claude.window, claude.counts = None, False
    assert await failures(cli) == {}


@pytest.mark.parametrize("ending", ["/v1", "/v1/"])
async def test_address_that_ends_in_v1_is_noticed(cli, configure, claude, slack, ending):
    configure(ANTHROPIC_BASE_URL=claude.env["ANTHROPIC_BASE_URL"] + ending)
    assert "/v1" in (await failures(cli))["ANTHROPIC_BASE_URL"]


async def test_old_sqlite_is_named_by_the_doctor_and_by_any_other_command(cli, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    assert "has SQLite 3.34.1, and Lore needs 3.35" in (await failures(cli))["SQLite"]
    assert "needs 3.35" in refusal(cli("status"))


async def test_unsupported_system_is_named(cli, monkeypatch):
    monkeypatch.setattr("bot.ops.doctor.sys", SimpleNamespace(platform="win32"))
    assert "WSL" in (await failures(cli))["System"]


async def test_fresh_checkout_is_told_what_to_set(cli):
    found = await failures(cli)
    assert list(found) == ["Claude", "Platforms"]
    assert "ANTHROPIC_API_KEY" in found["Claude"]


async def test_every_bad_credential_is_reported_in_one_run(cli, configure, claude, slack, discord):
    configure(ANTHROPIC_API_KEY="stale", SLACK_APP_TOKEN="xapp-stale", DISCORD_TOKEN="MTIz.stale.token")
    slack.api.scopes.remove("files:read")
    found = await failures(cli)
    assert "ANTHROPIC_API_KEY" in found["Claude model claude-sonnet-5-6"]
    assert "files:read" in found["Slack scopes"]
    assert {"SLACK_APP_TOKEN", "Discord token"} <= set(found)
    assert "stale" not in str(found)


async def test_budget_beyond_the_servers_window_is_reported(cli, claude, slack):
    claude.window = 12_000
    found = await failures(cli)
    assert list(found) == ["Claude model claude-sonnet-5-6"]
    assert "LORE_BUDGET" in found["Claude model claude-sonnet-5-6"]


async def test_misspelt_settings_are_pointed_out(cli, configure, claude, slack):
    Path(".env").write_text("DISCORD_BOT_TOKEN=x\nLORE_WHATEVER=1\nOTHER_PROGRAM=1\n")  # noqa: ASYNC240
    configure(LORE_BUDGTE=4000)
    found = await failures(cli)
    assert list(found) == ["DISCORD_BOT_TOKEN", "LORE_BUDGTE", "LORE_WHATEVER"]
    assert "write LORE_BUDGET" in found["LORE_BUDGTE"]


async def test_damaged_channel_file_is_named(cli, claude, slack, room):
    room.say("Ola", "hello")
    path = room.db.path
    room.workspace.close()
    path.write_bytes(b"not a database" * 500)
    found = await failures(cli)
    assert list(found) == ["Data folder"]
    assert str(path) in found["Data folder"]


async def test_unusable_data_folder_is_reported_once(cli, configure, claude, slack):
    Path("taken").touch()  # noqa: ASYNC240
    configure(LORE_DATA_DIR="taken/data")
    assert list(await failures(cli)) == ["Data folder"]
