"""One channel's file, ledger marks and loaded index. Whoever holds it can reach no other channel's text."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from memory.index.channel_index import Index
from memory.index.embedding_queue import Embedder
from memory.store import state
from memory.store.database import Database
from memory.store.ledger import Ledger
from memory.store.marks import Marks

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
