import logging
from datetime import UTC, datetime, timedelta

import pytest

from adapters.discord import history as discord_history
from bot.timings import Timings
from tests.scenarios.running_lore import Lore
from tests.wire.discord import DiscordStage
from tests.wire.slack import SlackStage

STAGES = {"slack": SlackStage, "discord": DiscordStage}


class WallClock:
    """The time by which the platforms stamp messages, until a test moves it on."""

    def __init__(self):
        self.ahead = timedelta()

    def __call__(self):
        return datetime.now(UTC) + self.ahead

    def advance(self, **by):
        self.ahead += timedelta(**by)


@pytest.fixture
def clock():
    return WallClock()


@pytest.fixture
def timings():
    return Timings(history_pause=0.1, in_flight=0, upkeep_round=0.3, late_command=0.05, alert_retry=0.05)


@pytest.fixture(params=STAGES)
async def stage(request, configure, timings):
    async with STAGES[request.param]() as stage:
        configure(**stage.env)
        timings.platforms = stage.timings
        stage.person_id("root")  # an admin for Lore to find
        yield stage
    assert stage.faults == []


@pytest.fixture
def short_pages(stage, monkeypatch):
    monkeypatch.setattr(discord_history, "PAGE_SIZE", 5)
    if stage.name == "slack":
        stage.api.page_size = 5


@pytest.fixture
async def lore(stage, claude, open_app, caplog):
    """Not yet started, so that a test can first change the settings or fill the history."""
    lore = Lore(stage, claude, open_app)
    yield lore
    await lore.stop()
    errors = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert len(errors) == lore.expected_errors
