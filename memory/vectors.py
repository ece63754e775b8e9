"""Vectors: made in the background, stored in SQLite, and scanned whole by a FAISS index in RAM."""

from collections.abc import Sequence
from typing import Protocol

import faiss
import numpy as np
from numpy.typing import NDArray

from memory import people
from memory.database import Database

Floats = NDArray[np.float32]
Ids = NDArray[np.int64]

LOAD_BATCH = 8192
# Enough vectors to fix a channel's mean.
MEAN_SAMPLE = 4096
# The mean of a handful of vectors is mostly those vectors, so it is shrunk as if this many were zero.
MEAN_PRIOR = 4
# The mean is taken anew once the channel has grown by this factor.
REGROWTH = 1.5
BYTE_RANGE = 127


class Embedder(Protocol):
    name: str

    def embed_passages(self, texts: Sequence[str]) -> Floats: ...

    def embed_query(self, text: str) -> Floats: ...


def made_by(db: Database, embedder: Embedder) -> bool:
    return bool(db.value("SELECT value FROM state WHERE key = 'embedder'") == embedder.name)


def pending(db: Database, embedder: Embedder) -> int:
    return int(db.value(f"SELECT count(*) FROM passages {_lacking(db, embedder)}"))


def embed_pending(db: Database, embedder: Embedder, limit: int) -> int:
    """Embed the newest passages that lack a vector from this model, and say how many there were."""
    rows = db.rows(f"SELECT id, text FROM passages {_lacking(db, embedder)} ORDER BY id DESC LIMIT ?", limit)
    if not rows:
        return 0
    vectors = embedder.embed_passages(people.unaddressed(db, [text for _, text in rows])).astype("<f2")
    with db.transaction():
        if not made_by(db, embedder):  # only now, when the new model has proved that it loads
            db.run("DELETE FROM vectors")
            db.run("UPDATE passages SET embedded = 0")
            db.run("INSERT OR REPLACE INTO state VALUES ('embedder', ?)", embedder.name)
        for (passage, _), vector in zip(rows, vectors, strict=True):
            # It may have been erased, or embedded by another process, in the meantime.
            if db.value(
                "UPDATE passages SET embedded = 1 WHERE id = ? AND NOT embedded RETURNING 1", passage
            ):
                db.run("INSERT INTO vectors (passage, vector) VALUES (?, ?)", passage, vector.tobytes())
    return len(rows)


def _lacking(db: Database, embedder: Embedder) -> str:
    return "WHERE NOT embedded" if made_by(db, embedder) else ""


def matrix(blobs: Sequence[bytes]) -> Floats:
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1).astype(np.float32)


class Vectors:
    """A channel's vectors less their mean, which is what all its messages have in common.

    Rounded to a byte a dimension, they are scanned three times as fast as float16, in half the memory.
    """

    def __init__(self, db: Database) -> None:
        first, last = (db.value(f"SELECT {end}(number) FROM vectors") for end in ("min", "max"))
        spread = list(range(first, last + 1, max(1, (last - first) // MEAN_SAMPLE)))
        sample = matrix(db.column("SELECT vector FROM json_each(?) JOIN vectors ON number = value", spread))
        self._mean = sample.sum(axis=0) / (len(sample) + MEAN_PRIOR)
        self._scale = BYTE_RANGE / float(np.abs(self._centred(sample)).max())
        signed_bytes = faiss.ScalarQuantizer.QT_8bit_direct_signed
        codes = faiss.IndexScalarQuantizer(len(self._mean), signed_bytes, faiss.METRIC_INNER_PRODUCT)
        self._index = faiss.IndexIDMap(codes)
        self._loaded = 0
        self.extend(db)
        self._built_with = self._index.ntotal

    @property
    def outgrown(self) -> bool:
        return bool(self._index.ntotal > self._built_with * REGROWTH)

    def extend(self, db: Database) -> None:
        query = "SELECT number, passage, vector FROM vectors WHERE number > ? ORDER BY number LIMIT ?"
        while rows := db.rows(query, self._loaded, LOAD_BATCH):
            numbers, passages, blobs = zip(*rows, strict=True)
            self._index.add_with_ids(self._rounded(matrix(blobs)), np.array(passages, np.int64))
            self._loaded = numbers[-1]

    def remove(self, ids: Ids) -> None:
        self._index.remove_ids(faiss.IDSelectorBatch(ids))

    def nearest(self, vector: Floats, limit: int, among: Ids | None = None) -> tuple[Ids, Floats]:
        """Passages and their cosines, best first."""
        selector = None if among is None else faiss.IDSelectorBatch(among)  # must outlive the search
        parameters = faiss.SearchParameters()
        parameters.sel = selector
        scores, ids = self._index.search(self._rounded(vector[None]), limit, params=parameters)
        return ids[ids >= 0], scores[ids >= 0] / self._scale**2

    def _centred(self, vectors: Floats) -> Floats:
        _one_thread()
        centred: Floats = vectors - self._mean
        faiss.normalize_L2(centred)
        return centred

    def _rounded(self, vectors: Floats) -> Floats:
        rounded: Floats = np.rint(self._centred(vectors) * self._scale).clip(-BYTE_RANGE, BYTE_RANGE)
        return rounded


def _one_thread() -> None:
    """On a busy machine OpenMP's threads wait for each other. The setting is per calling thread."""
    faiss.omp_set_num_threads(1)
