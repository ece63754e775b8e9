"""The commands that are under way, so that a mention sent right after `/lore start` can wait for it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# A command reaches Lore only once it is acknowledged, so a mention that was sent after it can come first.
OVERTAKEN = 1.5  # seconds; trades that against how long it takes to say "not remembering"
PATIENCE = 30  # seconds


class CommandsInFlight:
    def __init__(self) -> None:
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
        await asyncio.sleep(OVERTAKEN)
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE):
                for ended in [ended for ended, place in self._channels.items() if place == channel]:
                    await ended.wait()
