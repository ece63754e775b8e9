"""Nearest neighbours: a FAISS index in RAM, which scans all of a channel's vectors."""

import faiss
import numpy as np

from memory.store.database import Database, Ids
from memory.store.talk import vectors
from memory.store.talk.vectors import Floats

LOAD_BATCH = 8192
# Enough vectors to fix a channel's mean.
MEAN_SAMPLE = 4096
# The mean of a handful of vectors is mostly those vectors, so it is shrunk as if this many were zero.
MEAN_PRIOR = 4
# The mean is taken anew once the channel has grown by this factor.
REGROWTH = 1.5
BYTE_RANGE = 127


class VectorIndex:
    """A channel's vectors less their mean, which is what all its messages have in common.

    Rounded to a byte a dimension, they are scanned three times as fast as float16, in half the memory.
    """

    @classmethod
    def of(cls, db: Database) -> "VectorIndex | None":
        sample = vectors.sample(db, MEAN_SAMPLE)
        return None if sample is None else cls(db, sample)

    def __init__(self, db: Database, sample: Floats) -> None:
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
        while batch := vectors.after(db, self._loaded, LOAD_BATCH):
            self._index.add_with_ids(self._rounded(batch.vectors), batch.passages)
            self._loaded = batch.last

    def remove(self, ids: Ids) -> None:
        self._index.remove_ids(faiss.IDSelectorBatch(ids))

    def nearest(self, vector: Floats, limit: int, among: Ids | None = None) -> tuple[Ids, Floats]:
        """Passages and their cosines, best first."""
        selector = None if among is None else faiss.IDSelectorBatch(among)  # must outlive the search
        parameters = faiss.SearchParameters()
        parameters.sel = selector
        scores, ids = self._index.search(self._rounded(vector[None]), limit, params=parameters)
        return ids[ids >= 0], scores[ids >= 0] / self._scale**2

    def _centred(self, rows: Floats) -> Floats:
        _one_thread()
        centred: Floats = rows - self._mean
        faiss.normalize_L2(centred)
        return centred

    def _rounded(self, rows: Floats) -> Floats:
        rounded: Floats = np.rint(self._centred(rows) * self._scale).clip(-BYTE_RANGE, BYTE_RANGE)
        return rounded


def _one_thread() -> None:
    """Keep FAISS to the calling thread, since on a busy machine OpenMP's threads wait for each other."""
    faiss.omp_set_num_threads(1)
