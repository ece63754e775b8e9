"""The whole of Lore, serving a stage, with short ways to talk to it and to look into its memory."""

import asyncio
import threading
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import pytest

from bot import platforms
from bot.service import Service
from memory.admin import counts
from memory.store.marks import NEVER
from memory.store.talk import messages
from tests.support.channels import workspace_of
from tests.wire.claude import Request
from tests.wire.stage import Shown, until


def only_on(platform):
    return pytest.mark.parametrize("stage", [platform], indirect=True)


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


async def fill(stage, amount, days):
    """One message an hour, from some days ago."""
    times = (ago(days=days) + timedelta(hours=number) for number in range(amount))
    return [
        await stage.say("general", "mei", f"note {n}", time=time, live=False) for n, time in enumerate(times)
    ]


def citing(words):
    """A Claude that cites the line that holds the words."""
    return lambda request: f"It is {words} [{request.line_of(words)}]."


@contextmanager
def thinking(claude, words):
    """While this lasts, Claude gives no answer to a prompt that holds the words."""
    done, answer = threading.Event(), claude.answer
    claude.answer = lambda request: (words not in request.text or done.wait()) and answer(request)
    try:
        yield
    finally:
        done.set()


@dataclass
class Reaction:
    """What came of one action."""

    message: str | None  # its id, if the action was to say something
    shown: list[Shown]  # new or changed
    requests: list[Request]  # for answers

    @property
    def text(self):
        return "\n".join(shown.text for shown in self.shown)

    @property
    def card(self):
        (only,) = self.shown
        return only

    @property
    def prompt(self):
        (only,) = self.requests
        return only.text


class Lore:
    def __init__(self, stage, claude, open_app):
        self.stage = stage
        self.claude = claude
        self.expected_errors = 0
        self.app = self.service = self.serving = None
        self._open_app = open_app

    def launch(self):
        self.app, self._stop = self._open_app(), asyncio.Event()
        self.service = Service(self.app, platforms.configured(self.app))
        self.serving = asyncio.create_task(self._serve())

    async def start(self, *channels, wait=True):
        """Connect, catch up, and enrol the channels."""
        began = datetime.now(UTC)
        self.launch()
        await until(lambda: self.serving.done() or not self.service.problems())
        if self.serving.done():
            await self.stop()
        if wait:
            await self.settle()
            await self.caught_up(began)
        for channel in channels:
            await self.enrol(channel)
            await self.backfilled(channel)

    async def stop(self):
        if serving := self.serving:
            self.serving = None
            self._stop.set()
            await serving

    async def restart(self):
        await self.stop()
        await self.start()

    async def enrol(self, channel):
        await self.react(self.stage.invite(channel))
        if self.stage.name == "discord":
            await self.command(channel, "root", f"/{self.app.typed['lore']} start")

    async def backfilled(self, channel):
        await until(lambda: self.memory(channel).sync_state().last_full_scan)

    async def caught_up(self, since):
        """Wait until all that was missed before a time has been fetched, and dealt with."""
        memory = self.app.memory

        def synced_until():
            heard = (memory.channel(record) for record in memory.channels.all() if record.listening)
            return min((one.sync_state().synced_until or NEVER for one in heard), default=since)

        await until(lambda: synced_until() >= since)
        await until(lambda: self.service.idle)

    async def settle(self):
        """Wait until every event so far is handled. They share a socket, so a command comes after them."""
        shown = self.stage.shown
        await self.stage.command("lobby", "prober", f"/{self.app.typed['lore']} help ask")
        await until(lambda: any(each.only_for == "prober" for each in shown) and self.service.idle)
        shown[:] = [each for each in shown if each.only_for != "prober"]

    async def react(self, action):
        before, asked = {(each.id, each.text) for each in self.stage.shown}, len(self.claude.questions)
        message = await action
        await self.settle()
        shown = [each for each in self.stage.shown if (each.id, each.text) not in before]
        return Reaction(message, shown, self.claude.questions[asked:])

    async def hear(self, channel, person, text, **options):
        return await self.react(self.stage.say(channel, person, text, **options))

    async def ask(self, channel, person, text, **options):
        return await self.hear(channel, person, f"@Lore {text}", **options)

    async def command(self, channel, person, line):
        return await self.react(self.stage.command(channel, person, line))

    async def press(self, card, label, person):
        return await self.react(self.stage.press(card, label, person))

    def record(self, channel):
        return workspace_of(self.app).channels.get(self.stage.channel_id(channel))

    def channel(self, channel):
        return workspace_of(self.app).channel(self.record(channel))

    def memory(self, channel):
        return self.app.memory.channel(self.record(channel))

    def set_synced_until(self, channel, time):
        memory = self.memory(channel)
        memory.save_sync_state(replace(memory.sync_state(), synced_until=time))

    def census(self, channel):
        return counts.count(self.channel(channel))

    def kept(self, channel):
        """The texts of people's and bots' messages, oldest first."""
        stored = messages.every(self.channel(channel).db) if self.record(channel) else ()
        return [message.text for message in sorted(stored, key=lambda message: message.time)]

    def told(self, person):
        """What Lore has sent by DM."""
        return [shown.text for shown in self.stage.shown if shown.channel == f"dm-{person}"]

    async def _serve(self):
        async with self.service:
            await self.service.serve(self._stop)
