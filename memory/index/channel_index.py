"""What a search needs of a channel in RAM. It is loaded on demand, never saved, and kept up to date."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from memory.index import postings
from memory.index.embedding_queue import Embedder, made_by
from memory.index.postings import Postings
from memory.index.timeline import Places, Timeline, TimelineLoader, places_of
from memory.index.vector_index import VectorIndex
from memory.store import state
from memory.store.database import Database
from memory.store.file_stamp import FileStamp, settled_stamp
from memory.store.talk import outline, passages, people


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A channel as it stood at one moment."""

    timeline: Timeline
    places: Places  # by passage id
    postings: tuple[Postings, ...]
    vectors: VectorIndex | None
    vector_rows: Places  # by place; -1 where there is no vector yet
    people: Mapping[str, str]  # names by id


class Index:
    def __init__(self, now: datetime) -> None:
        self.lock = threading.Lock()  # not the file's, so that a search keeps no writer waiting
        self.used = now
        self.snapshot: Snapshot | None = None
        self.covered: list[datetime] = []  # the times of the first message and of the last
        self.file_suffixes: set[str] = set()
        self._loader = TimelineLoader()
        self._stamp: FileStamp | None = None
        self._removals: int | None = None
        self._vector_count = 0

    @property
    def size(self) -> int:
        return len(self._loader.timeline)

    def is_current(self, db: Database) -> bool:
        """Whether no process has written to the file since it was read. This does not open it."""
        return self._stamp is not None and self._stamp == settled_stamp(db.path)

    def refresh(self, db: Database, embedder: Embedder) -> Snapshot:
        """Catch up with what this process or another has written."""
        self._stamp, stamp = None, settled_stamp(db.path)
        old, loader, removals = self.snapshot, self._loader, state.counters(db).removals
        vectors = old.vectors if old else None
        if self._removals not in (None, removals):
            gone = loader.prune(db)
            if vectors:
                vectors.blank(gone)
        self._removals = removals
        loader.extend(db)
        if not made_by(db, embedder):
            vectors = None  # keywords serve alone meanwhile
        elif not (vectors and vectors.extend(db)):
            vectors = VectorIndex.of(db)
        count = vectors.count if vectors else 0
        if not (
            old and old.timeline is loader.timeline and (old.vectors, self._vector_count) == (vectors, count)
        ):
            parts = postings.extended(old.postings if old else (), db, loader.last)
            rows = self._vector_rows(vectors)
            old = Snapshot(loader.timeline, loader.places, parts, vectors, rows, people.names(db))
        self.covered, self.file_suffixes = passages.covered(db), outline.file_suffixes(db)
        db.free_cache()
        self.snapshot, self._vector_count, self._stamp = old, count, stamp
        return old

    def _vector_rows(self, vectors: VectorIndex | None) -> Places:
        rows = np.full(self.size + 1, -1, np.int32)  # the last takes the vectors of what is gone
        if vectors:
            rows[places_of(vectors.ids, self._loader.places)] = np.arange(vectors.count)
        return rows[:-1]
