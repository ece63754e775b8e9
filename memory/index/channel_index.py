"""What a search needs in RAM. It is loaded on demand, never saved, and brought up to date before each use."""

import threading
from datetime import datetime

from memory.index.embedding_queue import Embedder, made_by
from memory.index.timeline import Timeline
from memory.index.vector_index import VectorIndex
from memory.store import state
from memory.store.database import Database


class Index:
    def __init__(self, now: datetime) -> None:
        self.lock = threading.Lock()  # not the file's, so that a search keeps no writer waiting
        self.used = now
        self.timeline = Timeline()
        self.vectors: VectorIndex | None = None
        self._removals: int | None = None

    def refresh(self, db: Database, embedder: Embedder, now: datetime) -> None:
        """Catch up with what this process or another has written."""
        self.used = now
        removals = state.counters(db).removals
        if self._removals not in (None, removals):
            gone = self.timeline.prune(db)
            if self.vectors:
                self.vectors.remove(gone)
        self._removals = removals
        self.timeline.extend(db)
        if not made_by(db, embedder):
            self.vectors = None  # keywords serve alone meanwhile
            return
        if self.vectors:
            self.vectors.extend(db)
        if not self.vectors or self.vectors.outgrown:
            self.vectors = None  # free the old one first
            self.vectors = VectorIndex.of(db)
