"""What must happen only once: across restarts, and even while the disk refuses to record it."""

from asyncio import to_thread
from collections.abc import Sequence

from cachetools import FIFOCache

from memory.api import Memory
from memory.errors import StorageError

REMEMBERED = 10_000  # without the disk


class OnceOnly:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._recent = FIFOCache[str, None](REMEMBERED)

    async def first_time(self, names: Sequence[str]) -> bool:
        """True unless it has happened under any of these names."""
        if any(name in self._recent for name in names):
            return False
        self._recent.update(dict.fromkeys(names))
        try:
            return all([await to_thread(self._memory.first_time, name) for name in names])
        except StorageError:
            return True
