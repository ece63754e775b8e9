"""A queue for each channel's writes, so that those which wait for a purge hold no thread."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

from memory.api import ChannelRecord

Result = TypeVar("Result")


class ChannelQueues:
    def __init__(self) -> None:
        self._turns: dict[int, asyncio.Lock] = defaultdict(asyncio.Lock)

    def turn(self, record: ChannelRecord) -> asyncio.Lock:
        return self._turns[record.number]

    async def run(self, record: ChannelRecord, write: Callable[[], Result]) -> Result:
        """Run `write` on a worker thread, after the channel's earlier writes."""
        async with self.turn(record):
            return await asyncio.to_thread(write)
