"""A channel's keyword index in RAM, so that a term is looked up in hundreds of channels without their files.

Stems are held as hashes. The entries only point at passages, which are then read from the file.
"""

from collections.abc import Iterable

import numpy as np

from memory.store.database import Database, Ids
from memory.store.talk import keywords
from memory.store.talk.keywords import POSITIONS, Listing

# A part is read again with those after it, once they have reached this share of its size.
MERGE_AT = 1 / 8
CHARACTER = 3  # bytes, of a CJK one
ANY_ENDING = b"*"


class Postings:
    """Every use of every stem, in the passages after `first` and up to `last`."""

    def __init__(self, first: int, last: int, listings: Iterable[Listing]) -> None:
        self.first, self.last = first, last
        stems: list[bytes] = []
        counts, ids, positions = [], [], []
        for listing in listings:
            stems += listing.stems
            counts.append(listing.counts)
            ids.append((listing.uses // POSITIONS).astype(np.int32))
            positions.append((listing.uses % POSITIONS).astype(np.uint8))
        self.ids, self.positions = np.concatenate(ids), np.concatenate(positions)
        edges = np.append(0, np.concatenate(counts).cumsum()).astype(np.int32)
        # Stems that begin alike are neighbours, so one more entry finds all that begin with a character.
        openings, firsts = np.unique(np.array(stems, f"S{CHARACTER}"), return_index=True)
        wide = np.flatnonzero(openings >= b"\xe3")
        starts = np.append(edges[:-1], edges[firsts[wide]])
        ends = np.append(edges[1:], edges[np.append(firsts, len(stems))[wide + 1]])
        keys = keys_of([*stems, *(opening + ANY_ENDING for opening in openings[wide].tolist())])
        order = keys.argsort()
        self._keys, self._starts, self._counts = keys[order], starts[order], (ends - starts)[order]

    def uses_of(self, keys: Ids) -> tuple[Ids, Ids]:
        """Where these stems' uses are in `ids` and `positions`, one stem after another, and their counts."""
        at = self._keys[:-1].searchsorted(keys)
        counts = self._counts[at] * (self._keys[at] == keys)
        ends = counts.cumsum()
        return np.arange(ends[-1]) + (self._starts[at] - ends + counts).repeat(counts), counts


def keys_of(stems: list[bytes]) -> Ids:
    return np.fromiter(map(hash, stems), np.int64, len(stems))


def extended(parts: tuple[Postings, ...], db: Database, last: int) -> tuple[Postings, ...]:
    """The parts, with the passages up to `last`. New talk has small parts, so that it costs little to add."""
    first = parts[-1].last if parts else 0
    if first >= last:
        return parts
    while parts and last - first >= MERGE_AT * (parts[-1].last - parts[-1].first):
        first, parts = parts[-1].first, parts[:-1]
    new = Postings(first, last, [keywords.after(db, first)] if first else keywords.whole(db))
    return (*parts, new) if len(new.ids) else parts
