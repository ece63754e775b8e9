"""What must happen only once: across restarts, and even while the disk refuses to record it."""

from asyncio import to_thread
from collections import OrderedDict
from collections.abc import Sequence

from memory.api import Memory
from memory.errors import StorageError

REMEMBERED = 10_000  # without the disk


class OnceOnly:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._recent: OrderedDict[str, None] = OrderedDict()

    async def first_time(self, names: Sequence[str]) -> bool:
        """True unless it has happened under any of these names."""
        if any(name in self._recent for name in names):
            return False
        self._recent |= dict.fromkeys(names)
        while len(self._recent) > REMEMBERED:
            self._recent.popitem(last=False)
        try:
            return all([await to_thread(self._memory.first_time, name) for name in names])
        except StorageError:
            return True
