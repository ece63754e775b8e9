"""An answer's way to its reader. No word passes once their access has ended or its source is erased."""

import asyncio
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Collection
from time import monotonic
from typing import Protocol

from bot.model.replies import Write
from memory.api import LivePrompt

CHECK_SECONDS = 0.25  # between checks while words stream; each reads every channel that the prompt draws on
SENDING_SECONDS = 30  # for which an erasure waits for an answer that is already on its way

TakeBack = Callable[[], Awaitable[None]]


class Guard(Protocol):
    async def __call__(self, shown: Collection[int] = ()) -> None:
        """Raise if the answer must end. `shown` has the channels whose words are about to be shown."""


async def unguarded(shown: Collection[int] = ()) -> None:
    pass


class Delivery:
    """A stream that must end is muted and not broken off, so that its call is billed as it should be."""

    def __init__(
        self, live: LivePrompt, guard: Guard, write: Write | None, take_back: TakeBack | None
    ) -> None:
        self.cleared = False  # the last check is passed, and the rest is on its way
        self._live = live
        self._guard = guard
        self._write = write
        self._take_back = take_back
        self._task = asyncio.current_task()
        self._turn = asyncio.Lock()
        self._checked: float | None = None  # None until the first words of a reply
        self._showing = self._muted = False
        self._refusal: Exception | None = None

    async def before_request(self) -> None:
        self._checked = None
        await self._check_access(())

    async def write(self, text: str) -> None:
        if not self._write or self._muted:
            return
        due = not self.cleared and (self._checked is None or monotonic() - self._checked > CHECK_SECONDS)
        if due:
            try:
                await self._check_access(self._live.seen if self._checked is None else ())
            except Exception as refusal:
                self._refusal = refusal
            self._checked = monotonic()
        async with self._turn:
            self._muted |= bool(self._refusal) or (due and not await to_thread(self._live.is_intact))
            if not self._muted:
                self._showing = True
                await self._write(text)

    async def clear(self) -> bool:
        """Make the last check. False if something that the answer draws on was erased."""
        await self._check_access(self._live.seen if self._checked is None else ())
        async with self._turn:
            self.cleared = not self._muted and await to_thread(self._live.is_intact)
        return self.cleared

    async def start_over(self) -> None:
        await self._withdraw()
        self._muted, self._checked = False, None

    async def stop_if_erased(self) -> None:
        """Return once nothing more can reach the reader that is drawn from erased text."""
        async with self._turn:
            if await to_thread(self._live.is_intact):
                return
            if not self.cleared:
                self._muted = True
                await self._withdraw()
        if self.cleared and self._task:
            await asyncio.wait([self._task], timeout=SENDING_SECONDS)

    async def _check_access(self, shown: Collection[int]) -> None:
        try:
            if self._refusal:
                raise self._refusal
            await self._guard(shown)
        except Exception:
            await self._withdraw()
            raise

    async def _withdraw(self) -> None:
        if self._showing and self._take_back:
            self._showing = False
            await self._take_back()


class Deliveries:
    """The answers in flight. Each counts until the task that sends it has ended."""

    def __init__(self) -> None:
        self._by_task: dict[asyncio.Task[object], Delivery] = {}

    def add(self, delivery: Delivery) -> None:
        if task := asyncio.current_task():
            if task not in self._by_task:
                task.add_done_callback(self._by_task.pop)
            self._by_task[task] = delivery

    async def stop_erased(self) -> None:
        """Call this between an erasure and the word that it is done."""
        others = (one for task, one in self._by_task.items() if task is not asyncio.current_task())
        await asyncio.gather(*[one.stop_if_erased() for one in others], return_exceptions=True)
