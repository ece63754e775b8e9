"""Background work. What is left to do is always in the data folder, so a restart loses none of it."""

import asyncio
import logging
import time
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import date, timedelta

from bot.alerts import Alerts
from bot.model.claude import Claude
from bot.model.endings import Unavailable
from bot.model.note_taker import ClaudeNoteModel
from memory.api import ChannelRecord, Memory
from memory.errors import LoreError, StorageError

log = logging.getLogger(__name__)

ROUND = 20  # seconds between visits to every channel, which keeps a purge within the minute
REST = 300  # seconds, after a model could not be had
STUCK = 900  # seconds in one piece of work
EMBED_BATCH = 64  # small, so that every channel soon has its turn

Job = Callable[[ChannelRecord], Awaitable[bool]]  # says whether the channel has more to do


class Worker:
    """Does a job for each channel in turn: at every round, and sooner for those that were nudged."""

    def __init__(self, name: str, job: Job, memory: Memory, alert: Alerts) -> None:
        self.name = name
        self._job = job
        self._memory = memory
        self._alert = alert
        self._due: set[int] = set()
        self._wake = asyncio.Event()
        self._busy_since: float | None = None

    @property
    def stuck(self) -> bool:
        return self._busy_since is not None and time.monotonic() - self._busy_since > STUCK

    def nudge(self, record: ChannelRecord) -> None:
        self._due.add(record.number)
        self._wake.set()

    async def run(self) -> None:
        next_round = 0.0
        while True:
            self._wake.clear()
            due, self._due = self._due, set()
            if everywhere := time.monotonic() >= next_round:
                next_round = time.monotonic() + ROUND
            with suppress(StorageError):
                for record in await to_thread(self._memory.channels.all):
                    if everywhere or record.number in due:
                        await self._attend(record)
            with suppress(TimeoutError):
                async with asyncio.timeout(next_round - time.monotonic()):
                    await self._wake.wait()

    async def _attend(self, record: ChannelRecord) -> None:
        self._busy_since, rest = time.monotonic(), 0
        try:
            if await self._job(record):
                self.nudge(record)
        except StorageError as error:
            await self._alert("storage", str(error))
        except (Unavailable, LoreError) as error:
            log.warning("The %s pauses for %d s: %s", self.name, REST, error)
            rest = REST
        except Exception:
            log.exception("The %s failed for %s.", self.name, record.info.id)
        self._busy_since = None
        await asyncio.sleep(rest)


class Upkeep:
    def __init__(self, memory: Memory, note_taker: Claude, alert: Alerts, retention_days: int | None) -> None:
        self._memory = memory
        self._note_taker = note_taker
        self._retention = timedelta(days=retention_days) if retention_days else None
        self._aged: dict[int, date] = {}
        self._embedded: set[int] = set()
        self._embedding = Worker("embedding", self.embed, memory, alert)
        self._noting = Worker("note-taking", self.take_notes, memory, alert)
        self.workers = [self._embedding, self._noting, Worker("tidying", self.tidy, memory, alert)]

    def nudge(self, record: ChannelRecord) -> None:
        """Have a channel embedded and noted soon.

        Tidying waits for its round, so that a run of erasures shares one purge.
        """
        self._embedding.nudge(record)
        self._noting.nudge(record)

    async def embed(self, record: ChannelRecord) -> bool:
        upkeep = self._memory.channel(record).upkeep
        # Taking the vectors back from a command with a newer setting would undo its work without end.
        if record.number in self._embedded and await to_thread(upkeep.embedded_by_another_model):
            raise LoreError("A command was run with another LORE_EMBEDDING_MODEL; restart Lore.")
        done = await to_thread(upkeep.embed, EMBED_BATCH)
        self._embedded.add(record.number)
        return done > 0

    async def take_notes(self, record: ChannelRecord) -> bool:
        if not (record.listening and self._note_taker.has_key):
            return False
        channel = self._memory.channel(record)
        return await to_thread(channel.upkeep.take_notes, ClaudeNoteModel(self._note_taker, channel.id))

    async def tidy(self, record: ChannelRecord) -> bool:
        await to_thread(self._tidy, record)
        return False

    def _tidy(self, record: ChannelRecord) -> None:
        channel, today = self._memory.channel(record), self._memory.clock().date()
        if self._aged.get(record.number) != today:
            channel.upkeep.age(self._retention)
            self._aged[record.number] = today
        channel.forgetting.purge()
        channel.upkeep.release()
