"""One channel's file, ledger marks and loaded index. Whoever holds it can reach no other channel's text."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from memory import state
from memory.backlog import Embedder
from memory.database import Database
from memory.index import Index
from memory.ledger import Ledger
from memory.marks import Marks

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

    @property
    def erasures(self) -> int:
        """A count that grows whenever text is erased, so that work which overlapped an erasure can tell."""
        return state.counters(self.db).erasures

    def close(self) -> None:
        with self.db.lock:
            self.index = None
            self.db.close()
