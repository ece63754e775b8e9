"""A copy of one table in RAM, which a model's SQL may read. It is connected to no file."""

import re
import sqlite3
import time
from collections.abc import Iterable, Sequence
from contextlib import closing

import psutil

from memory.errors import LoreError
from memory.language.cells import Value

SECONDS = 3.0
MEMORY_BYTES = 200_000_000  # that sorting or grouping may take
VALUE_BYTES = 50_000  # of a text or a row; it bounds what a query takes between two checks
STEPS_BETWEEN_CHECKS = 5000
MAX_COLUMNS = 1000

_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION)
_QUOTED = re.compile(r"""'[^']*'|`[^`]*`|"((?:[^"]|"")*)\"""")


def query(
    names: Sequence[str], rows: Iterable[Sequence[Value]], sql: str, limit: int
) -> tuple[list[str], list[tuple[Value, ...]]]:
    """The column names and first rows of what `sql` selects from the table `t`. Raises `LoreError`."""
    if len(names) > MAX_COLUMNS:
        raise LoreError(f"A table of over {MAX_COLUMNS:,} columns cannot be queried.")
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute("PRAGMA temp_store = MEMORY")
        scratch.execute(f"CREATE TABLE t ({', '.join(f'{_name(name)} COLLATE NOCASE' for name in names)})")
        scratch.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(names))})", rows)
        _restrict(scratch)
        try:
            # SQLite takes a misspelt name in double quotes for a text, whose sum is 0.
            strict = _QUOTED.sub(lambda one: _name(one[1].replace('""', '"')) if one[1] else one[0], sql)
            found = scratch.execute(strict)
            return [column[0] for column in found.description or ()], found.fetchmany(limit)
        except (sqlite3.Error, ValueError) as error:
            if str(error) == "interrupted":
                raise LoreError("The query takes too much time or memory; write a simpler one.") from None
            raise LoreError(f"The query failed: {error}. Give one SELECT on t.") from None


def _restrict(scratch: sqlite3.Connection) -> None:
    """From here on, it can only be read, and only for a while."""
    process = psutil.Process()
    deadline, most = time.monotonic() + SECONDS, process.memory_info().rss + MEMORY_BYTES
    scratch.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
    )
    scratch.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, VALUE_BYTES)
    scratch.setlimit(sqlite3.SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 200)
    # SQLite's own limit on memory holds for the whole process, and so would fail Lore's writes too.
    scratch.set_progress_handler(
        lambda: time.monotonic() > deadline or process.memory_info().rss > most, STEPS_BETWEEN_CHECKS
    )


def _name(name: str) -> str:
    return f"`{name.replace('`', '``')}`"
