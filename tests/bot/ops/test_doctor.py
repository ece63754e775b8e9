"""`lore doctor`, against the loopback servers."""

from asyncio import to_thread
from pathlib import Path

import pytest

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


async def test_sound_set_up_passes_and_costs_nothing(cli, claude, slack, discord):
    assert await failures(cli) == {}
    assert slack.api.calls["auth.test"] == 1
    assert not claude.requests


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
