"""The Discord adapter, running against the stage with a handler that only takes notes."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from adapters.discord.platform import DiscordPlatform
from adapters.platform import CommandSpec, Connected, Posted
from adapters.timings import PlatformTimings
from tests.wire.discord import DiscordStage
from tests.wire.discord_server import GUILD, TOKEN
from tests.wire.stage import until

COMMANDS = (
    CommandSpec("remember", "keep", "Pin a fact", "the fact", action="Remember this"),
    CommandSpec("forget", "forget", "Erase something", "words, a link or a person"),
    CommandSpec(
        "lore",
        "lore",
        "Ask about the memory",
        subcommands=(
            CommandSpec("facts", "facts", "List the facts"),
            CommandSpec("catchup", "catchup", "Sum up", "since when"),
        ),
    ),
)


class Recorder:
    def __init__(self, platform):
        self.platform = platform
        self.events = []

    async def handle(self, event):
        self.events.append(event)

    def all(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    async def take(self, kind):
        """The oldest event of a kind that has not been taken yet."""
        event = (await until(lambda: self.all(kind), 10))[0]
        self.events.remove(event)
        return event

    async def post(self, message):
        return (await until(lambda: [p for p in self.all(Posted) if p.message.id == message], 10))[0]


def platform_for(token=TOKEN, guilds=(GUILD,), dms=False, timings=None):
    return DiscordPlatform(
        token, [int(guild) for guild in guilds], COMMANDS, dms, timings or PlatformTimings()
    )


@asynccontextmanager
async def running(platform, handle=None):
    recorder = Recorder(platform)
    task = asyncio.create_task(platform.run(handle or recorder.handle))
    try:
        yield recorder
    finally:
        task.cancel()
        await asyncio.wait([task])


@pytest.fixture
async def stage():
    async with DiscordStage() as stage:
        yield stage
    assert stage.faults == []


@pytest.fixture
async def recorder(stage):
    async with running(platform_for(timings=stage.timings)) as recorder:
        await recorder.take(Connected)
        await until(lambda: None in stage.rest.commands)
        yield recorder
