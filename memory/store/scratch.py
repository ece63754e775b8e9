"""Folders for work on copies of the data, which must not outlive their process: they may hold erased text."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

_PREFIX = ".lore-scratch-"


@contextmanager
def folder_in(parent: Path) -> Iterator[Path]:
    """A path for a copy, within a folder that is removed afterwards."""
    remove_abandoned(parent)
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as folder, FileLock(Path(folder, "lock")):
        yield Path(folder, "copy")


def remove_abandoned(parent: Path) -> None:
    """Remove the copies that a killed process left."""
    for copy in parent.glob(f"{_PREFIX}*/copy"):
        with suppress(Timeout, OSError), FileLock(copy.with_name("lock"), timeout=0):
            shutil.rmtree(copy.parent)
