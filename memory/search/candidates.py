"""The few places that match a query at all. Only these are scored, since a timeline may have millions."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.index.timeline import Flags, Places, Timeline, top
from memory.store.talk.vectors import Floats


class Candidates:
    """The allowed places among those found, and the sources of their notes. Each has a row."""

    def __init__(self, timeline: Timeline, found: Iterable[Places], allowed: Flags) -> None:
        chosen = np.zeros(len(timeline), np.bool_)
        for places in found:
            chosen[places] = True
        chosen &= allowed
        notes = timeline.citing[chosen[timeline.citing] & allowed[timeline.parent[timeline.citing]]]
        chosen[timeline.parent[notes]] = True
        self.places = np.flatnonzero(chosen)
        self.rows = np.full(len(timeline), -1, np.int32)  # by place
        self.rows[self.places] = np.arange(len(self.places))
        self.trust, self.size = timeline.trust[self.places], timeline.size[self.places]
        self.derived = timeline.derived[self.places]
        self._notes, self._sources = self.rows[notes], self.rows[timeline.parent[notes]]

    def rows_of(self, places: Places) -> Places:
        """The rows of those that are candidates."""
        rows = self.rows.take(places)
        return rows[rows >= 0].astype(np.intp)

    def lend_to_sources(self, scores: Floats) -> None:
        """A note says in full what its message says in passing, so the message matches as well."""
        np.maximum.at(scores, self._sources, scores[self._notes] * self.trust[self._sources])


class Scores:
    """A value for each candidate. Indexed by place, it gives 0 for all the others."""

    def __init__(self, candidates: Candidates, values: NDArray[Any]) -> None:
        self.candidates = candidates
        self._padded = np.append(values, values.dtype.type(0))
        self.values = self._padded[:-1]

    def __getitem__(self, places: Places) -> NDArray[Any]:
        return self._padded.take(self.candidates.rows.take(places))

    def top(self, limit: int) -> Places:
        return self.candidates.places[top(self.values, limit)]
