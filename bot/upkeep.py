"""Background work. What is left to do is always in the data folder, so a restart loses none of it."""

import asyncio
import logging
import time
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import date, timedelta

from bot.alerts import Alerts
from bot.claude import Claude, Unavailable
from bot.scribe import ClaudeScribe
from memory import episodes, erasure, files, forgetting, notes, vectors
from memory.errors import LoreError, StorageError
from memory.workspace import Listing, Workspace

log = logging.getLogger(__name__)

ROUND = 20  # seconds between visits to every channel, which keeps a purge within the minute
REST = 300  # seconds, after a model could not be had
STUCK = 900  # seconds in one piece of work
EMBED_BATCH = 64  # small, so that every channel soon has its turn

Job = Callable[[Listing], Awaitable[bool]]  # says whether the channel has more to do


class Worker:
    """Does a job for each channel in turn: at every round, and sooner for those that were nudged."""

    def __init__(self, name: str, job: Job, workspace: Workspace, alert: Alerts) -> None:
        self.name = name
        self._job = job
        self._workspace = workspace
        self._alert = alert
        self._due: set[int] = set()
        self._wake = asyncio.Event()
        self._busy_since: float | None = None

    @property
    def stuck(self) -> bool:
        return self._busy_since is not None and time.monotonic() - self._busy_since > STUCK

    def nudge(self, listing: Listing) -> None:
        self._due.add(listing.number)
        self._wake.set()

    async def run(self) -> None:
        next_round = 0.0
        while True:
            self._wake.clear()
            due, self._due = self._due, set()
            if everywhere := time.monotonic() >= next_round:
                next_round = time.monotonic() + ROUND
            with suppress(StorageError):
                for listing in await to_thread(self._workspace.listings):
                    if everywhere or listing.number in due:
                        await self._attend(listing)
            with suppress(TimeoutError):
                async with asyncio.timeout(next_round - time.monotonic()):
                    await self._wake.wait()

    async def _attend(self, listing: Listing) -> None:
        self._busy_since, rest = time.monotonic(), 0
        try:
            if await self._job(listing):
                self.nudge(listing)
        except StorageError as error:
            await self._alert("storage", str(error))
        except (Unavailable, LoreError) as error:
            log.warning("The %s pauses for %d s: %s", self.name, REST, error)
            rest = REST
        except Exception:
            log.exception("The %s failed for %s.", self.name, listing.info.id)
        self._busy_since = None
        await asyncio.sleep(rest)


class Upkeep:
    def __init__(
        self, workspace: Workspace, scribe: Claude, alert: Alerts, retention_days: int | None
    ) -> None:
        self._workspace = workspace
        self._scribe = scribe
        self._retention = timedelta(days=retention_days) if retention_days else None
        self._aged: dict[int, date] = {}
        self._embedded: set[int] = set()
        self._embedding = Worker("embedding", self.embed, workspace, alert)
        self._noting = Worker("note-taking", self.take_notes, workspace, alert)
        self.workers = [self._embedding, self._noting, Worker("tidying", self.tidy, workspace, alert)]

    def nudge(self, listing: Listing) -> None:
        """Tidying waits for its round, so that a run of erasures shares one purge."""
        self._embedding.nudge(listing)
        self._noting.nudge(listing)

    async def embed(self, listing: Listing) -> bool:
        db, embedder = self._workspace.handle(listing).db, self._workspace.embedder
        # Taking the vectors back from a command with a newer setting would undo its work without end.
        if listing.number in self._embedded and await to_thread(vectors.made_by_another, db, embedder):
            raise LoreError("A command was run with another LORE_EMBEDDING_MODEL; restart Lore.")
        done = await to_thread(vectors.embed_pending, db, embedder, EMBED_BATCH)
        self._embedded.add(listing.number)
        return done > 0

    async def take_notes(self, listing: Listing) -> bool:
        if not (listing.listening and self._scribe.has_key):
            return False
        channel = await to_thread(self._workspace.channel, listing)
        await to_thread(episodes.close_finished, channel.db, channel.clock())
        return await to_thread(notes.step, channel, ClaudeScribe(self._scribe, channel.id))

    async def tidy(self, listing: Listing) -> bool:
        await to_thread(self._tidy, listing)
        return False

    def _tidy(self, listing: Listing) -> None:
        workspace = self._workspace
        channel, now = workspace.channel(listing), workspace.clock()
        if self._aged.get(listing.number) != now.date():
            if self._retention:
                workspace.erase(forgetting.expired(channel, self._retention))
            files.drop_old_pixels(channel.db, now)
            self._aged[listing.number] = now.date()
        erasure.purge(channel)
        workspace.release(channel)
