"""Telling that no process has written to a database, without opening it."""

import os
import time
from pathlib import Path

FileStamp = tuple[int, ...]

# Some file systems keep times to the second, and a commit shows only a moment after its last write.
SETTLE_NANOSECONDS = 2_000_000_000


def settled_stamp(path: Path) -> FileStamp | None:
    """A value that any write changes. None just after one, when another might yet go unnoticed."""
    stamp: list[int] = []
    for name in (f"{path}", f"{path}-wal"):
        try:
            found = os.stat(name)  # noqa: PTH116 - making a Path takes longer than the call
        except OSError:
            continue
        if found.st_size:  # opening the file makes an empty log
            if abs(time.time_ns() - found.st_mtime_ns) < SETTLE_NANOSECONDS:
                return None
            stamp += found.st_ino, found.st_size, found.st_mtime_ns
    return tuple(stamp)
