"""One SQLite file: opened on demand, migrated, and shared between threads by a lock."""

import json
import math
import re
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import sqlite_utils
from numpy.typing import NDArray

from memory.errors import Damaged, LoreError, StorageError
from memory.language.literal import comparable
from memory.language.terms import as_typed

Ids = NDArray[np.int64]

# Long enough to wait out another process's VACUUM of a very large channel.
BUSY_SECONDS = 60

# A purge writes a copy of the file, and then the same again to the log.
PURGE_ROOM = 2

DAMAGED = "it is damaged. Run `lore restore` with a backup"
ADVICE = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space",
    sqlite3.SQLITE_IOERR: "the disk refused a read or write, and may be full. Free some space",
    sqlite3.SQLITE_READONLY: "it is read-only. Let Lore's user write to the data folder",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Let Lore's user write to the data folder",
    sqlite3.SQLITE_BUSY: "another program keeps it locked. Close that program",
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
}
_DAMAGE_WITHOUT_ITS_CODE = (
    "Could not decode to UTF-8",
    "unsupported file format",
    "invalid fts5 file format",
)
OLDEST = (3, 35)  # the first with RETURNING


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def id_array(listed: str | None) -> Ids:
    """Parse the result of `group_concat`, which hands over many ids far faster than rows do."""
    return np.fromstring(listed or "", np.int64, sep=",")


class Database:
    """Runs the store's SQL. A time is bound as its timestamp, and a list as JSON, as for `IN ?`."""

    def __init__(
        self,
        path: Path,
        migrations: sqlite_utils.Migrations,
        before_opening: Callable[[], None],
        after_opening: Callable[[], None] = lambda: None,
        channel: int = 0,
    ) -> None:
        self.path = path
        self.channel = channel  # its number, which tells its rows from another file's
        self.lock = threading.RLock()
        self.last_used: float | None = None  # while it is open
        self._migrations = migrations
        self._before_opening = before_opening
        self._after_opening = after_opening
        self._open: sqlite3.Connection | None = None
        self._inode: int | None = None  # of the open file

    def rows(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        with self._connection() as connection:
            return connection.execute(_with_lists(sql), [_bound(value) for value in parameters]).fetchall()

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        return next(iter(self.column(sql, *parameters)), None)

    def time(self, sql: str, *parameters: object) -> datetime | None:
        seconds = self.value(sql, *parameters)
        return None if seconds is None else moment(seconds)

    def run(self, sql: str, *parameters: object) -> None:
        self.rows(sql, *parameters)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit the block whole or not at all.

        It takes the write lock first, so that what is read inside still holds at the commit.
        """
        with self._connection() as connection:
            if connection.in_transaction:
                yield
                return
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield

    @property
    def has_content(self) -> bool:
        return self._inode_now() is not None

    @property
    def changes(self) -> int:
        """A count that grows with every changed row. Only to be compared within one transaction."""
        with self._connection() as connection:
            return connection.total_changes

    @contextmanager
    def compacting(self) -> Iterator[None]:
        """Run the block, and then rewrite the file, so that no deleted byte is left in it or in its log."""
        needed = PURGE_ROOM * self.value("PRAGMA page_count") * self.value("PRAGMA page_size")
        if shutil.disk_usage(self.path.parent).free < needed:
            raise StorageError(
                f"Lore cannot purge erased text from {self.path}: that takes {math.ceil(needed / 1e6):,} MB "
                "of free disk. Free some space."
            )
        try:
            yield
            self.run("VACUUM")
        finally:  # after a failure too, whose log would fill the disk
            busy = self.value("PRAGMA wal_checkpoint(TRUNCATE)")  # reports that instead of raising
        if busy:
            raise StorageError(f"Lore cannot purge {self.path}: {ADVICE[sqlite3.SQLITE_BUSY]}.")

    def last_numbers(self) -> dict[str, int]:
        """The highest key that each table has ever given out."""
        return dict(map(tuple, self.rows("SELECT name, seq FROM sqlite_sequence")))

    def number_after(self, last_numbers: Mapping[str, int]) -> None:
        """Start new keys after these, since another copy of the file has already given them out."""
        for table, last in last_numbers.items():
            own = self.value("DELETE FROM sqlite_sequence WHERE name = ? RETURNING seq", table)
            self.run("INSERT INTO sqlite_sequence VALUES (?, ?)", table, max(last, own or 0))

    def free_cache(self) -> None:
        """Give back the 2 MB of pages that reading a whole file leaves, since hundreds may be open."""
        self.run("PRAGMA shrink_memory")

    def is_sound(self) -> bool:
        try:
            return bool(self.value("PRAGMA integrity_check") == "ok")
        except Damaged:
            return False

    def copy_to(self, other: "Database") -> None:
        """Overwrite `other` with a consistent copy.

        A plain file copy would be torn, and opening the file would drop SQLite's locks.
        """
        with self._connection() as source, other._connection() as target:
            source.backup(target)

    def close(self) -> None:
        with self.lock:
            if self._open:
                self._open.close()
            self._open = self.last_used = None

    def delete(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def close_unless_busy(self) -> None:
        if self.lock.acquire(blocking=False):
            try:
                if not (self._open and self._open.in_transaction):
                    self.close()
            finally:
                self.lock.release()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with self.lock:
            try:
                if self._open and not self._open.in_transaction and self._inode_now() != self._inode:
                    self.close()  # writes to a deleted file would vanish without an error
                self._open = self._open or self._connect()
                self.last_used = time.monotonic()
                yield self._open
            except sqlite3.DatabaseError as error:
                if not (advice := _advice(error)):
                    raise
                # One that opened read-only would stay so once the folder is mended.
                self._open = self.last_used = None
                kind = Damaged if advice == DAMAGED else StorageError
                raise kind(f"Lore cannot use {self.path}: {advice}.") from None  # the cause may quote text

    def _connect(self) -> sqlite3.Connection:
        self._before_opening()
        connection = sqlite3.connect(self.path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            self._migrate(_Migratable(connection, execute_plugins=False))
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA cache_size = -512")  # kB; hundreds of files may be open
            connection.execute("PRAGMA synchronous = FULL")  # some builds let a power cut undo a commit
            self._inode = self._inode_now()
            self._after_opening()
        except BaseException:
            connection.close()
            raise
        connection.row_factory = sqlite3.Row
        connection.create_function("casefold", 1, str.casefold, deterministic=True)
        connection.create_function("as_typed", 1, as_typed, deterministic=True)
        connection.create_function("comparable", 1, comparable, deterministic=True)
        return connection

    def _inode_now(self) -> int | None:
        try:
            found = self.path.stat()
        except OSError:
            return None
        return found.st_ino if found.st_size else None

    def _migrate(self, db: sqlite_utils.Database) -> None:
        with sqlite_utils.Database(memory=True, execute_plugins=False) as blank:
            known = {migration.name for migration in self._migrations.pending(blank)}
        if {migration.name for migration in self._migrations.applied(db)} - known:
            raise StorageError(f"{self.path} was written by a newer Lore. Upgrade Lore to open it.")
        if self._migrations.pending(db):
            _use_wal(db.conn)
            db.execute("BEGIN IMMEDIATE")  # two processes may find the same file new
            with db.conn:
                self._migrations.apply(db)


class _Migratable(sqlite_utils.Database):
    def executescript(self, sql: str) -> sqlite3.Cursor:
        """Run a script in the open transaction.

        The library looks for a statement's end after every character, which takes longer than the migrations.
        """
        statement = ""
        for piece in re.split("(?<=;)", sql):
            if sqlite3.complete_statement(statement := statement + piece):
                self.execute(statement)
                statement = ""
        return self.execute(statement)


def _use_wal(connection: sqlite3.Connection) -> None:
    """Switch to write-ahead logging, retrying because this statement does not wait for a lock."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _advice(error: sqlite3.DatabaseError) -> str | None:
    if str(error).startswith(_DAMAGE_WITHOUT_ITS_CODE):
        return DAMAGED
    return ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)


@cache
def _with_lists(sql: str) -> str:
    return re.sub(r"\bIN (\?\d*)", r"IN (SELECT value FROM json_each(\1))", sql)


def _bound(value: object) -> object:
    if isinstance(value, datetime):
        return value.timestamp()
    return json.dumps(value) if isinstance(value, list) else value


def check_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST:
        found, needed = (".".join(map(str, version)) for version in (sqlite3.sqlite_version_info, OLDEST))
        raise LoreError(
            f"This Python has SQLite {found}, and Lore needs {needed} or later; "
            "use a newer system or Python, or run Lore in Docker."
        )
