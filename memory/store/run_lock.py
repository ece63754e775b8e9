"""Which Lore is running on a data folder, so that no other version migrates the files under it.

A running Lore holds `run.lock`, and a second lock that is named after its storage format. Whoever
finds the first held and its own format's free has met another version. No lock outlasts a crash.
"""

import fcntl
import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from memory.errors import LoreError, StorageError
from memory.store import schema

_RUN_LOCK = "run.lock"
_FORMAT_LOCK = f"format-{hashlib.sha256(' '.join(schema.MODULES).encode()).hexdigest()[:8]}.lock"
_WAIT_SECONDS = 0.2  # another command holds a lock for an instant when it looks at it


@contextmanager
def held(folder: Path) -> Iterator[None]:
    """Be the one Lore that runs on the folder."""
    with ExitStack() as locks:
        try:
            for name in (_FORMAT_LOCK, _RUN_LOCK):
                locks.enter_context(FileLock(folder / name, timeout=_WAIT_SECONDS))
        except Timeout:
            raise LoreError(
                f"Lore is already running on {folder}; stop it first, or use another LORE_DATA_DIR."
            ) from None
        yield


def refuse_other_version(folder: Path) -> None:
    if _is_held(folder / _RUN_LOCK) and not _is_held(folder / _FORMAT_LOCK):
        raise StorageError(
            f"Another version of Lore is running on {folder}, and could not use the files once this one "
            "had upgraded them. Stop it, or restart it with this version, and try again."
        )


def _is_held(lock: Path) -> bool:
    """Tries a shared lock, so that two commands that look at once do not take each other for a Lore."""
    try:
        with lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
