"""What must happen only once: across restarts, and even while the disk refuses to record it."""

from asyncio import to_thread
from collections import OrderedDict
from collections.abc import Sequence

from memory.errors import StorageError
from memory.workspace import Workspace

REMEMBERED = 10_000  # without the disk


class Deeds:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._recent: OrderedDict[str, None] = OrderedDict()

    async def first_time(self, names: Sequence[str]) -> bool:
        """True unless the deed was done under any of its names."""
        if any(name in self._recent for name in names):
            return False
        self._recent |= dict.fromkeys(names)
        while len(self._recent) > REMEMBERED:
            self._recent.popitem(last=False)
        try:
            return all([await to_thread(self._workspace.first_time, name) for name in names])
        except StorageError:
            return True
