"""The passages' stored vectors, and the name of the model that made them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memory.store.database import Database, Ids

Floats = NDArray[np.float32]

NEVER = -1  # as `embedded`, for a passage that only keywords find


@dataclass(frozen=True)
class Batch:
    last: int  # the number to read on from
    passages: Ids
    vectors: Floats


def model(db: Database) -> str | None:
    name: str | None = db.value("SELECT value FROM state WHERE key = 'embedder'")
    return name


def count_missing(db: Database, name: str) -> int:
    """How many passages lack a vector from this model."""
    return int(db.value(f"SELECT count(*) FROM passages {_lacking(db, name)}"))


def newest_missing(db: Database, name: str, limit: int) -> dict[int, str]:
    """The texts of the newest passages that lack a vector from this model, by id."""
    query = f"SELECT id, text FROM passages {_lacking(db, name)} ORDER BY id DESC LIMIT ?"
    return dict(map(tuple, db.rows(query, limit)))


def count(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM vectors"))


def add(db: Database, name: str, passages: Sequence[int], vectors: Floats) -> None:
    """Store vectors, and drop any other model's. Only now, when the new one has proved that it loads."""
    with db.transaction():
        if model(db) != name:
            db.run("DELETE FROM vectors")
            db.run("UPDATE passages SET embedded = 0 WHERE embedded != ?", NEVER)
            db.run("INSERT OR REPLACE INTO state VALUES ('embedder', ?)", name)
        for passage, vector in zip(passages, vectors.astype("<f2"), strict=True):
            # It may have been erased, or embedded by another process, in the meantime.
            if db.value(
                "UPDATE passages SET embedded = 1 WHERE id = ? AND NOT embedded RETURNING 1", passage
            ):
                db.run("INSERT INTO vectors (passage, vector) VALUES (?, ?)", passage, vector.tobytes())


def sample(db: Database, size: int) -> Floats | None:
    """About so many vectors, spread evenly over the channel."""
    first, last = (db.value(f"SELECT {end}(number) FROM vectors") or 0 for end in ("min", "max"))
    spread = list(range(first, last + 1, max(1, (last - first) // size)))
    blobs = db.column("SELECT vector FROM json_each(?) JOIN vectors ON number = value", spread)
    return matrix(blobs) if blobs else None


def after(db: Database, number: int, limit: int) -> Batch | None:
    query = "SELECT number, passage, vector FROM vectors WHERE number > ? ORDER BY number LIMIT ?"
    if not (rows := db.rows(query, number, limit)):
        return None
    numbers, passages, blobs = zip(*rows, strict=True)
    return Batch(numbers[-1], np.array(passages, np.int64), matrix(blobs))


def of_facts(db: Database, among: list[int], *, pinned: bool) -> tuple[list[int], Floats] | None:
    """The number and vector of one fact for each value that was stated."""
    rows = db.rows(
        "SELECT f.number, v.vector FROM facts f CROSS JOIN passages p ON p.fact = f.number "
        "CROSS JOIN vectors v ON v.passage = p.id WHERE f.number IN ? AND (+f.pin IS NOT NULL) = ? "
        "GROUP BY f.sense",
        *(among, pinned),
    )
    return ([row[0] for row in rows], matrix([row[1] for row in rows])) if rows else None


def _lacking(db: Database, name: str) -> str:
    return "WHERE NOT embedded" if model(db) == name else f"WHERE embedded != {NEVER}"


def matrix(blobs: Sequence[bytes]) -> Floats:
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), -1).astype(np.float32)
