"""The commands that are under way, so that a mention sent right after `/lore start` can wait for it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from bot.timings import Timings

PATIENCE = 30  # seconds


class CommandsInFlight:
    def __init__(self, timings: Timings) -> None:
        self._timings = timings
        self._channels: dict[asyncio.Event, str] = {}  # by the command's end

    @contextmanager
    def running(self, channel: str) -> Iterator[None]:
        ended = asyncio.Event()
        self._channels[ended] = channel
        try:
            yield
        finally:
            del self._channels[ended]
            ended.set()

    async def finished(self, channel: str) -> None:
        """Wait for those that were sent in a channel before now."""
        await asyncio.sleep(self._timings.late_command)
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE):
                for ended in [ended for ended, place in self._channels.items() if place == channel]:
                    await ended.wait()
