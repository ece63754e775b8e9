"""Vectors: made in the background, and stored in SQLite."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from memory import people
from memory.database import Database

Floats = NDArray[np.float32]
Ids = NDArray[np.int64]


class Embedder(Protocol):
    name: str

    def embed_passages(self, texts: Sequence[str]) -> Floats: ...

    def embed_query(self, text: str) -> Floats: ...


def made_by(db: Database, embedder: Embedder) -> bool:
    return bool(db.value("SELECT value FROM state WHERE key = 'embedder'") == embedder.name)


def made_by_another(db: Database, embedder: Embedder) -> bool:
    return db.value("SELECT value FROM state WHERE key = 'embedder'") not in (None, embedder.name)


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
