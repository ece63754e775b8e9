"""A channel's vectors in RAM: a bit a dimension to propose neighbours, and six to measure them."""

import faiss
import numpy as np
from numpy.typing import NDArray

from memory.store.database import Database, Ids
from memory.store.talk import vectors
from memory.store.talk.vectors import Floats

LOAD_BATCH = 256  # few enough to stay in the processor's cache
MEAN_SAMPLE = 256  # enough vectors to centre the rest on
REGROWTH = 1.1  # it has room to grow by this factor, and is then made anew
LEAST_RANGE = 0.1  # to either side of the mean, since a channel's first few vectors may be nearly alike


class VectorIndex:
    """Rows are only added, so a search needs no lock."""

    @classmethod
    def of(cls, db: Database) -> "VectorIndex | None":
        if (sample := vectors.sample(db, MEAN_SAMPLE)) is None:
            return None
        index = cls(sample, room=int(vectors.count(db) * REGROWTH))
        return index if index.extend(db) else cls.of(db)

    def __init__(self, sample: Floats, room: int) -> None:
        self.mean: Floats = sample.mean(axis=0)
        self.total = np.zeros(len(self.mean))  # the sum of the vectors
        self.count = self._loaded = 0
        self._spread = float(np.linalg.norm(sample - self.mean, axis=1).mean())
        self._coder = faiss.ScalarQuantizer(len(self.mean), faiss.ScalarQuantizer.QT_6bit)
        self._coder.train(np.vstack([sample, self.mean - LEAST_RANGE, self.mean + LEAST_RANGE]))
        self._ids = np.empty(room, np.int32)
        self._codes = np.empty((room, self._coder.code_size), np.uint8)
        self._signs = np.empty((room, len(signs(self.mean))), np.uint8)

    @property
    def ids(self) -> NDArray[np.int32]:
        """Each row's passage."""
        return self._ids[: self.count]

    def extend(self, db: Database) -> bool:
        """Add the new vectors. False if it has no room for them."""
        while batch := vectors.after(db, self._loaded, LOAD_BATCH):
            rows = slice(self.count, self.count + len(batch.passages))
            if rows.stop > len(self._ids):
                return False
            self._ids[rows], self._signs[rows] = batch.passages, signs(batch.vectors - self.mean)
            self._codes[rows] = self._coder.compute_codes(batch.vectors)
            self.total = self.total + batch.vectors.sum(axis=0)
            self.count, self._loaded = rows.stop, batch.last
        return True

    def blank(self, ids: Ids) -> None:
        rows = np.flatnonzero(np.isin(self.ids, ids))
        self._codes[rows] = self._signs[rows] = 0

    def vectors(self, rows: Ids) -> Floats:
        return self._coder.decode(self._codes[rows])

    def rough_products(self, direction: Floats, its_signs: NDArray[np.uint8]) -> Floats:
        """About each row's product with a unit vector, going by their signs, plus pi to keep it above 0."""
        differing = np.empty(self.count, np.int32)
        wanted, held, found = (faiss.swig_ptr(one) for one in (its_signs, self._signs, differing))
        faiss.hammings(wanted, held, 1, len(differing), len(its_signs), found)  # type: ignore[attr-defined]
        per_bit = np.pi * self._spread / len(direction)
        products = differing.astype(np.float32)
        products *= -per_bit
        products += np.pi + per_bit * len(direction) / 2 + float(self.mean @ direction)
        return products


def signs(centred: Floats) -> NDArray[np.uint8]:
    return np.packbits(centred > 0, axis=-1)
