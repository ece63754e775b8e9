"""One channel's file, ledger marks and loaded index. Whoever holds it can reach no other channel's text."""

from dataclasses import dataclass

from memory.index.channel_index import Index
from memory.index.embedding_queue import Embedder
from memory.records import Clock
from memory.store.database import Database
from memory.store.marks import Marks
from memory.store.workspace.agenda import Agenda
from memory.store.workspace.ledger import Ledger
from memory.store.workspace.zones import Zones


@dataclass
class Channel:
    number: int
    id: str
    db: Database
    ledger: Ledger
    agenda: Agenda
    zones: Zones
    embedder: Embedder
    clock: Clock
    commands: frozenset[str]  # as members type them
    marks: Marks
    is_dm: bool = False
    index: Index | None = None  # while it is in use

    def close(self) -> None:
        with self.db.lock:
            self.index = None
            self.db.close()
