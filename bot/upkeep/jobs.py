"""The background jobs: embedding, note-taking, purging and ageing."""

import asyncio
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime

from bot.alerts import Alerts
from bot.heap import trim_heaps
from bot.model.claude import Claude
from bot.settings import Settings
from bot.timings import Timings
from bot.upkeep.note_lanes import NoteLanes
from bot.upkeep.worker import Work, Worker
from memory.api import AT_ONCE, ChannelMemory, Job, JobKey, Memory
from memory.errors import LoreError, StorageError
from memory.records import LIBRARY

FEATURE_LANES = 8  # a hundred digests must not take an hour
EMBED_BATCH = 64  # small, so that every channel soon has its turn


class Upkeep:
    def __init__(
        self, memory: Memory, note_taker: Claude, alert: Alerts, settings: Settings, timings: Timings
    ) -> None:
        self._memory = memory
        self._lanes = NoteLanes(note_taker, self._noted)
        self._alert = alert
        self._settings = settings
        self._timings = timings
        self._retention = settings.retention
        self._embedded: set[int] = set()
        self._embedding = self._channel_worker("embedding", Job.EMBED, self.embed)
        self._noting = self._channel_worker("note-taking", Job.NOTES, self.take_notes)
        self._backlog = self._channel_worker("backlog of notes", Job.BACKLOG, self._note_backlog)
        self._purging = self._channel_worker("purging", Job.PURGE, self._purge)
        self._workers = [self._embedding, self._purging, self._channel_worker("ageing", Job.AGE, self._age)]
        self._workers += [self._noting, self._backlog] * note_taker.has_key
        self._depends_on = {
            Job.EMBED: settings.lore_embedding_model,
            Job.AGE: str(settings.lore_retention_days),
        }

    def add(self, job: Job, work: Work) -> None:
        """Add a worker for a feature's job. Its times are local, so a new time zone makes it due again."""
        self._workers.append(Worker(job, job, work, self._memory, self._alert, self._timings, FEATURE_LANES))
        self._depends_on[job] = str(self._settings.lore_timezone)

    def follow(self, catch_up: Callable[[], bool]) -> None:
        """Look at the library in every round. `catch_up` takes a turn, and says whether it is done."""

        async def work(key: JobKey) -> datetime | None:
            if key != LIBRARY.id:  # a restore gives each channel every job
                return None
            done = await to_thread(catch_up)
            self._embedding.nudge()
            return self._memory.clock() if done else AT_ONCE

        self._workers.append(Worker("library", Job.LIBRARY, work, self._memory, self._alert, self._timings))

    def nudge(self) -> None:
        """Have new messages embedded and noted soon.

        Purges wait for their round, so that erasures share one.
        """
        self._embedding.nudge()
        self._noting.nudge()

    def problems(self) -> list[str]:
        names = {one.name for one in self._workers if one.stuck}
        if self._lanes.longest > self._timings.stuck:
            names.add(self._noting.name)
        stuck = [f"{name} is stuck" for name in sorted(names)]
        return stuck + ["erased text cannot be purged from the disk"] * bool(self._purging.failing)

    async def run(self) -> None:
        with suppress(StorageError):
            if self._settings.lore_library:
                await to_thread(self._memory.agenda.add, LIBRARY.id, [Job.LIBRARY])
            for job, setting in self._depends_on.items():
                await to_thread(self._memory.agenda.follow_setting, job, setting)
        try:
            await asyncio.gather(self._release_idle(), *(one.run() for one in self._workers))
        finally:
            self._lanes.cancel()

    async def embed(self, channel: ChannelMemory) -> datetime | None:
        # A command with another model would otherwise have its vectors replaced, again and again.
        if channel.record.number in self._embedded and await to_thread(
            channel.upkeep.embedded_by_another_model
        ):
            raise LoreError("A command was run with another LORE_EMBEDDING_MODEL; restart Lore.")
        done = await to_thread(channel.upkeep.embed, EMBED_BATCH)
        self._embedded.add(channel.record.number)
        return AT_ONCE if done else None

    async def take_notes(self, channel: ChannelMemory) -> datetime | None:
        """Start a piece of current work. Once there is none, the channel's backlog has its turn."""
        if not channel.record.listening:
            return None
        if await self._lanes.start(channel, backlog=False):
            return AT_ONCE
        if due := await to_thread(channel.upkeep.next_notes_due, backlog=True):
            await to_thread(self._memory.agenda.add, channel.record.number, [Job.BACKLOG], due)
            self._backlog.nudge()
        return await to_thread(channel.upkeep.next_notes_due, backlog=False)

    def _channel_worker(
        self, name: str, job: Job, work: Callable[[ChannelMemory], Awaitable[datetime | None]]
    ) -> Worker:
        async def in_channel(key: JobKey) -> datetime | None:
            [record] = await to_thread(self._memory.channels.with_numbers, [int(key)])
            return await work(self._memory.channel(record))

        return Worker(name, job, in_channel, self._memory, self._alert, self._timings)

    async def _note_backlog(self, channel: ChannelMemory) -> datetime | None:
        if not channel.record.listening:
            return None
        if await self._lanes.start(channel, backlog=True):
            return AT_ONCE
        return await to_thread(channel.upkeep.next_notes_due, backlog=True)

    async def _noted(self, channel: ChannelMemory) -> None:
        with suppress(StorageError):  # the workers will meet it too, and report it
            await to_thread(self._memory.agenda.add, channel.record.number, [Job.NOTES])
        self.nudge()

    async def _purge(self, channel: ChannelMemory) -> datetime | None:
        return await to_thread(channel.upkeep.purge_if_due)

    async def _age(self, channel: ChannelMemory) -> datetime | None:
        aged = await to_thread(channel.upkeep.age, self._retention)
        if aged.held:
            await self._alert("expiry_held", channel=channel.id)
        return aged.again

    async def _release_idle(self) -> None:
        while True:
            await asyncio.sleep(self._timings.upkeep_round)
            await to_thread(self._memory.release_idle)
            await to_thread(trim_heaps)
