"""The handle to one channel's memory. Whoever holds it can reach no other channel's text."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from memory.database import Database
from memory.index import Index
from memory.ledger import Ledger, Marks
from memory.vectors import Embedder

Clock = Callable[[], datetime]  # in the workspace's time zone


@dataclass
class Channel:
    number: int
    id: str
    db: Database
    ledger: Ledger
    embedder: Embedder
    clock: Clock
    commands: frozenset[str]  # as members type them
    marks: Marks = field(default_factory=Marks)
    index: Index | None = None  # while it is in use

    def get(self, key: str) -> Any:
        return self.db.value("SELECT value FROM state WHERE key = ?", key)

    def set(self, **values: object) -> None:
        with self.db.transaction():
            for key, value in values.items():
                self.db.run("INSERT OR REPLACE INTO state VALUES (?, ?)", key, value)

    @property
    def erasures(self) -> int:
        """Grows whenever text is erased, so that work which overlapped an erasure can tell."""
        return int(self.get("erasures"))

    def close(self) -> None:
        with self.db.lock:
            self.index = None
            self.db.close()
