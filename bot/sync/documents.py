"""An operator's documents, imported or in the library. Each is a message that shares one file.

A message's id is a digest of the file's name and one of its bytes. So a second reading finds it, and
one that was erased stays out. Its author is from no platform, so no sync misses it.
"""

import hashlib
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

from adapters.exports.archive import readable
from adapters.files import MAX_FILE_BYTES
from memory.api import ChannelMemory, Memory
from memory.records import IMPORTED_DOCUMENT, LedgerEntry, Mark


def series_of(name: str) -> str:
    """How the ids of all the documents of one name begin."""
    return f"{IMPORTED_DOCUMENT}{_digest(name.encode())}-"


def id_of(name: str, data: bytes) -> str:
    return series_of(name) + _digest(data)


def bytes_of(path: Path) -> bytes:
    with readable(str(path)), path.open("rb") as stream:
        return stream.read(MAX_FILE_BYTES + 1)  # enough for the reader to refuse it


def erase_as_versions(memory: Memory, channel: ChannelMemory, ids: Iterable[str]) -> None:
    """Erase documents as outdated versions and not as messages, so that one can be brought back."""
    stored = filter(None, map(channel.message, ids))
    just_after = timedelta(milliseconds=1)
    if entries := [LedgerEntry(Mark.VERSION, channel.id, old.id, old.version + just_after) for old in stored]:
        memory.erase(entries)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
