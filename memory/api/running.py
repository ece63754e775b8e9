"""Having the data folder to oneself, as `lore run` and `lore restore` must."""

from contextlib import AbstractContextManager

from memory.api.memory import Memory
from memory.store import run_lock


def exclusive(memory: Memory) -> AbstractContextManager[None]:
    return run_lock.held(memory.folder)
