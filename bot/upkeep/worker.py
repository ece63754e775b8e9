"""A worker does one kind of job, for each channel or person that the agenda has it due for."""

import asyncio
import logging
import time
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime

from bot.alerts import Alerts
from bot.model.endings import Ending, Unavailable
from bot.timings import Timings
from memory.api import AT_ONCE, Job, JobKey, Memory
from memory.errors import LoreError, StorageError

log = logging.getLogger(__name__)

LONG_REST = 300  # seconds, after a model could not be had for a reason that is unlikely to pass soon

_CAPPED = (Ending.CAPPED, Ending.BACKLOG_CAPPED)

Work = Callable[[JobKey], Awaitable[datetime | None]]  # does a piece, and says when the next is due


class Worker:
    def __init__(
        self, name: str, job: Job, work: Work, memory: Memory, alert: Alerts, timings: Timings, lanes: int = 1
    ) -> None:
        self.name = name
        self._lanes = asyncio.Semaphore(lanes)
        self.failing: set[JobKey] = set()  # the channels whose files refused the last attempt
        self._job = job
        self._work = work
        self._memory = memory
        self._alert = alert
        self._timings = timings
        self._wake = asyncio.Event()
        self._busy_since: dict[JobKey, float] = {}

    @property
    def stuck(self) -> bool:
        return any(time.monotonic() - since > self._timings.stuck for since in self._busy_since.values())

    def nudge(self) -> None:
        """Look at the agenda now, and not at the next round."""
        self._wake.set()

    async def run(self) -> None:
        """Give each channel that is due a turn, so that a long backlog in one holds up no other."""
        while True:
            self._wake.clear()
            with suppress(StorageError):
                await asyncio.gather(*map(self._in_turn, await to_thread(self._memory.agenda.due, self._job)))
            with suppress(TimeoutError):
                async with asyncio.timeout(self._timings.upkeep_round):
                    await self._wake.wait()

    async def _in_turn(self, key: JobKey) -> None:
        async with self._lanes:
            await self._attend(key)

    async def _attend(self, key: JobKey) -> None:
        """Do one piece of work. After a failure it stays due."""
        self._busy_since[key], rest = time.monotonic(), 0.0
        try:
            await to_thread(self._memory.begin, key, self._job)
            again = await self._work(key)
            await to_thread(self._memory.agenda.finish, key, self._job, again)
            self.failing.discard(key)
            if again == AT_ONCE:
                self.nudge()
        except StorageError as error:
            self.failing.add(key)
            await self._alert("storage", str(error))
        except (Unavailable, LoreError) as error:
            passing = isinstance(error, Unavailable) and error.reason not in _CAPPED
            rest = self._timings.upkeep_rest if passing else LONG_REST
            log.warning("The %s pauses for %d s: %s", self.name, rest, error)
        except Exception:
            log.exception("The %s failed for %s.", self.name, key)
        del self._busy_since[key]
        if rest:
            await asyncio.sleep(rest)
            self.nudge()
