"""A channel in outline, for telling without opening its file whether a question may concern it.

It takes about 70 bytes a passage, and holds no message's text. It only points at passages, which are then
read from the file, so what it still knows of an erased one can do no harm.
"""

import threading
from collections import Counter
from datetime import datetime
from importlib.resources import files

import faiss
import numpy as np
from numpy.typing import NDArray

from memory.index.embedding_queue import Embedder, made_by
from memory.language.periods import Period
from memory.store import state
from memory.store.database import Database, Ids
from memory.store.file_stamp import FileStamp, settled_stamp
from memory.store.talk import passages, people, sketches, vectors, vocabulary
from memory.store.talk.vectors import Floats

Bits = NDArray[np.uint8]

LOAD_BATCH = 8192
# Once this share of a channel has come or gone since its sketch was begun, a new one is made.
WEAR = 0.2


_centres: dict[str, Floats] = {}  # by model


def centre(embedder: Embedder) -> Floats:
    """What a model's vectors of any talk have in common. Cosines around it compare across channels."""
    if embedder.name not in _centres:
        lines = (files(__package__) / "everyday_talk.txt").read_text(encoding="utf-8").splitlines()
        _centres[embedder.name] = embedder.embed_passages(lines).mean(axis=0)
    return _centres[embedder.name]


def signs(centred: Floats) -> Bits:
    """A bit for each dimension. The fewer of them differ, the nearer two vectors are."""
    return np.packbits(centred > 0, axis=-1)


class Sketch:
    def __init__(self, now: datetime) -> None:
        self.lock = threading.Lock()
        self.used = now
        self.size = 0  # in passages
        self.people: dict[str, str] = {}  # names by id
        self.file_suffixes: set[str] = set()
        self._stamp: FileStamp | None = None
        self._begin(removals=0)

    def _begin(self, removals: int) -> None:
        self._removals = self._pruned = removals
        self._counted = self._last_passage = self._last_vector = 0
        self._with_vectors = False
        self._stems = np.zeros(1, np.int64), np.zeros(1, np.int32)  # sorted hashes, and their counts
        self._recent_stems: Counter[int] = Counter()
        self.echoes: Ids = np.empty(0, np.int64)  # passages that are no sign of an answer
        self._hours: Ids = np.empty(0, np.int64)  # in which anything was said
        self._vectors: tuple[Ids, Bits] = np.empty(0, np.int64), np.empty((0, 0), np.uint8)

    def is_current(self, db: Database, *, with_vectors: bool) -> bool:
        """Whether no process has written to the file since it was read. This does not open it."""
        complete = self._with_vectors or not with_vectors
        return complete and self._stamp is not None and self._stamp == settled_stamp(db.path)

    def refresh(self, db: Database, embedder: Embedder, middle: Floats | None) -> None:
        """Catch up with the file. Without the model's centre, vectors are left for later."""
        self._stamp, stamp = None, settled_stamp(db.path)
        removals, last = state.counters(db).removals, sketches.last_passage(db)
        if removals - self._removals + last - self._counted > WEAR * self.size or last < self._last_passage:
            self._begin(removals)
            self._count_all(db)
        else:
            self._recent_stems.update(vocabulary.after(db, self._last_passage, last))
            self.size += last - self._last_passage
        self._hours = np.union1d(self._hours, sketches.hours_after(db, self._last_passage))
        self.echoes = np.union1d(self.echoes, sketches.echoes_after(db, self._last_passage))
        self._last_passage = last
        self.people = dict(people.names(db))
        self.file_suffixes = sketches.file_suffixes(db)
        if removals != self._pruned:
            self._prune(db, removals)
        self._with_vectors = middle is not None
        if middle is not None and made_by(db, embedder):
            self._add_vectors(db, middle)
        self._stamp = stamp

    def holding(self, stems: NDArray[np.int64]) -> NDArray[np.int32]:
        """About how many passages hold each stem, given its hash."""
        hashes, counts = self._stems
        places = hashes.searchsorted(stems)
        held: NDArray[np.int32] = counts.take(places, mode="clip") * (
            hashes.take(places, mode="clip") == stems
        )
        if self._recent_stems:
            held += [self._recent_stems[stem] for stem in stems.tolist()]
        return held

    def spoke_in(self, periods: list[Period]) -> bool:
        ends = [
            (one.start.timestamp() // sketches.HOUR, one.end.timestamp() / sketches.HOUR) for one in periods
        ]
        return bool(np.diff(self._hours.searchsorted(ends)).any()) if periods else False

    def nearest(self, wanted: Bits, limit: int, among: Ids | None = None) -> tuple[Ids, Bits]:
        """The passages whose signs differ least from these, each with its own."""
        ids, bits = self._vectors
        if among is not None:
            kept = np.isin(ids, among)
            ids, bits = ids[kept], bits[kept]
        if len(ids) <= limit:
            return ids, bits.reshape(-1, len(wanted))
        places = faiss.knn_hamming(wanted[None], bits, limit)[1][0]
        return ids[places], bits[places]

    def _count_all(self, db: Database) -> None:
        last, (hashes, counts) = sketches.last_passage(db), vocabulary.whole(db)
        if len(order := hashes.argsort()):
            self._stems = hashes[order], counts[order]
        self._counted, self.size = last, sketches.count_passages(db)

    def _prune(self, db: Database, removals: int) -> None:
        ids, bits = self._vectors
        alive = np.isin(ids, passages.all_ids(db))
        self._vectors, self._pruned = (ids[alive], bits[alive]), removals

    def _add_vectors(self, db: Database, middle: Floats) -> None:
        parts, last = [self._vectors] if self._last_vector else [], self._last_vector
        while batch := vectors.after(db, last, LOAD_BATCH):
            kept = ~np.isin(batch.passages, self.echoes)
            parts.append((batch.passages[kept], signs(batch.vectors - middle)[kept]))
            last = batch.last
        if last > self._last_vector:
            self._vectors = np.concatenate([ids for ids, _ in parts]), np.concatenate([b for _, b in parts])
            self._last_vector = last
