"""The Slack adapter, running against the loopback Slack with a handler that only records."""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from adapters.platform import CommandSpec, Connected, Posted
from adapters.slack.platform import SlackPlatform
from tests.wire.slack import SlackStage
from tests.wire.stage import until

COMMANDS = (
    CommandSpec("remember", "keep", "Pin a fact", "text", action="Remember this"),
    CommandSpec("forget", "forget", "Erase messages", "words"),
    CommandSpec("lore", "lore", "About Lore", subcommands=(CommandSpec("facts", "facts", "List facts"),)),
)


def platform_for(stage, **changes):
    env = stage.env | changes
    return SlackPlatform(
        env["SLACK_BOT_TOKEN"], env["SLACK_APP_TOKEN"], COMMANDS, env["LORE_SLACK_API_URL"], stage.timings
    )


class Listener:
    def __init__(self, stage):
        self.stage = stage
        self.platform = platform_for(stage)
        self.events = []
        self.run = None

    async def record(self, event):
        self.events.append(event)

    def all(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    async def heard(self, kind, count=1):
        """The latest event of a kind, once there are `count` of them."""
        await until(lambda: len(self.all(kind)) >= count)
        return self.all(kind)[-1]

    async def hear(self, *arguments, **options):
        """Say something on the stage, and return it as the adapter reports it."""
        ts = await self.stage.say(*arguments, **options)
        return await until(lambda: next((each for each in self.all(Posted) if each.message.id == ts), None))

    @asynccontextmanager
    async def running(self, handle=None):
        self.run = asyncio.create_task(self.platform.run(handle or self.record))
        try:
            yield self
        finally:
            if self.run.cancel():
                with suppress(asyncio.CancelledError):
                    await self.run


@asynccontextmanager
async def listening(**timings):
    """Connected and in #general. Whatever happens meanwhile must cause no fault."""
    async with SlackStage() as stage:
        stage.timings = replace(stage.timings, **timings)
        await stage.invite("general")
        async with Listener(stage).running() as listener:
            await listener.heard(Connected)
            yield listener
        assert stage.faults == []
