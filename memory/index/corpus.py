"""The channels of a scope, laid end to end as if they were one, with one rarity and one mean vector."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, reduce

import numpy as np

from memory.errors import LoreError
from memory.index.channel_index import Snapshot
from memory.index.embedding_queue import Embedder
from memory.index.postings import ANY_ENDING, keys_of
from memory.index.timeline import Flags, Places, Timeline, places_of, top
from memory.index.vector_index import signs
from memory.language.terms import CJK_RUN
from memory.store.database import Ids
from memory.store.talk import keywords
from memory.store.talk.keywords import POSITIONS
from memory.store.talk.vectors import Floats

log = logging.getLogger(__name__)

# The mean of a handful of vectors is mostly those vectors, so it is shrunk as if this many were zero.
MEAN_PRIOR = 4
KEPT_TERMS, KEPT_VECTORS = 400, 16  # for the next search

_NOWHERE = np.empty(0, np.intp)


class Corpus:
    def __init__(self, snapshots: Mapping[int, Snapshot]) -> None:
        self.snapshots = snapshots  # by channel
        self.timeline = Timeline.joined([one.timeline for one in snapshots.values()])
        self.edges = np.cumsum([0, *(len(one.timeline) for one in snapshots.values())])
        self._starts = dict(zip(snapshots, self.edges.tolist(), strict=False))
        self._holders: dict[str, Places] = {}
        self._rough: dict[bytes, Floats] = {}  # of the last vector

    @cached_property
    def people(self) -> dict[str, str]:
        """Names by id."""
        names: dict[str, str] = {}
        for one in self.snapshots.values():
            names.update(one.people)
        return names

    @cached_property
    def embedded(self) -> Flags:
        return np.concatenate([np.empty(0, bool), *(one.vector_rows >= 0 for one in self.snapshots.values())])

    def places(self, channel: int, ids: Ids) -> Places:
        """Where a channel's passages are, less those that are gone or newer than this."""
        places = places_of(ids, self.snapshots[channel].places)
        return np.asarray(places[places >= 0] + self._starts[channel])

    def rows_of(self, places: Places) -> Places:
        """Which of the snapshots each place is in."""
        return self.edges.searchsorted(places, side="right") - 1

    def channels_of(self, places: Places) -> list[int]:
        numbers = list(self.snapshots)
        return [numbers[row] for row in self.rows_of(places)]

    def by_channel(self, places: Places) -> Iterator[tuple[int, Places]]:
        """These places in order, for each channel that has any."""
        places = np.sort(places)
        cuts = places.searchsorted(self.edges).tolist()
        for channel, start, end in zip(self.snapshots, cuts, cuts[1:], strict=False):
            if start < end:
                yield channel, places[start:end]

    def holding(self, terms: Sequence[str]) -> list[Places]:
        """For each term, all the places that hold it, channel by channel."""
        known = dict(self._holders) if len(self._holders) < KEPT_TERMS else {}
        if new := [term for term in terms if term not in known]:
            phrases = [
                [term.encode() + ANY_ENDING] if len(term) == 1 and CJK_RUN.match(term) else stems
                for term, stems in zip(new, keywords.stems_of(new), strict=True)
            ]
            uses = self._uses(list({stem for phrase in phrases for stem in phrase}))
            known.update(zip(new, (_in_a_row([uses[stem] for stem in one]) for one in phrases), strict=True))
        self._holders = known
        return [known[term] for term in terms]

    def proposed(self, vector: Floats, among: Flags, limit: int) -> Places:
        """The places that are likely to be nearest to a vector, going by its signs."""
        among = among & self.embedded
        if np.count_nonzero(among) <= limit:
            return np.flatnonzero(among)
        if (rough := self._rough.get(key := vector.tobytes())) is None:
            rough = self._rough_products(self._direction(vector))
            self._rough = {key: rough}
        return top(rough, limit, among)

    def cosines(self, vector: Floats, places: Places) -> tuple[Places, Floats]:
        """Those of the places that have a vector, and their cosines around the mean."""
        places = np.unique(places[self.embedded[places]])
        parts = [np.empty((0, len(vector)), np.float32)]
        for channel, own in self.by_channel(places):
            if index := (one := self.snapshots[channel]).vectors:
                parts.append(index.vectors(one.vector_rows[own - self._starts[channel]]))
        centred = np.concatenate(parts)
        centred -= self._mean
        lengths = np.sqrt(np.einsum("pd,pd->p", centred, centred)).clip(min=1e-9)
        return places, np.einsum("pd,d->p", centred, self._direction(vector)) / lengths

    @cached_property
    def _mean(self) -> Floats:
        """What all the messages have in common, which says nothing about any one of them."""
        indexes = [one.vectors for one in self.snapshots.values() if one.vectors]
        count = sum(index.count for index in indexes) + MEAN_PRIOR
        return np.asarray(sum(index.total for index in indexes) / count, np.float32)

    def _direction(self, vector: Floats) -> Floats:
        direction: Floats = (vector - self._mean) / (np.linalg.norm(vector - self._mean) or 1)
        return direction.astype(np.float32)

    def _rough_products(self, direction: Floats) -> Floats:
        rough, its_signs = np.zeros(len(self.timeline), np.float32), signs(direction)
        for start, one in zip(self._starts.values(), self.snapshots.values(), strict=True):
            if one.vectors:
                own = rough[start : start + len(one.timeline)]
                one.vectors.rough_products(direction, its_signs).take(one.vector_rows, out=own, mode="clip")
        return rough

    def _uses(self, stems: list[bytes]) -> dict[bytes, Ids]:
        """Each use of each stem, as its place times `POSITIONS`, plus its position."""
        keys, numbers = keys_of(stems), np.arange(len(stems), dtype=np.int16)
        found = [
            (start, places_of(part.ids[at], one.places), part.positions[at], numbers.repeat(counts))
            for start, one in zip(self._starts.values(), self.snapshots.values(), strict=True)
            for part in (one.postings if stems else ())
            for at, counts in [part.uses_of(keys)]
        ]
        if not found:
            return dict.fromkeys(stems, _NOWHERE)
        starts, *columns = zip(*found, strict=True)
        places, positions, owners = map(np.concatenate, columns)
        uses = (places + np.repeat(starts, [len(one) for one in columns[0]])) * POSITIONS + positions
        uses, owners = uses[places >= 0], owners[places >= 0]
        cuts = np.bincount(owners, minlength=len(stems)).cumsum()[:-1]
        return dict(zip(stems, np.split(uses[owners.argsort(kind="stable")], cuts), strict=True))


def _in_a_row(stems: list[Ids]) -> Places:
    """The places where the stems follow one another, as those of "2.14" must."""
    if not stems:
        return _NOWHERE
    ends = reduce(
        lambda ends, uses: np.intersect1d(ends - ends % POSITIONS + (ends + 1) % POSITIONS, uses), stems
    )
    places = ends // POSITIONS
    return np.compress(np.diff(places, prepend=-1) != 0, places)


class SearchCache:
    """What one search of a scope leaves for the next: the question's vector, and the corpus if unchanged."""

    def __init__(self) -> None:
        self._corpus: Corpus | None = None
        self._vectors: dict[str, Future[Floats | None]] = {}

    def corpus(self, snapshots: Mapping[int, Snapshot]) -> Corpus:
        if not ((corpus := self._corpus) and corpus.snapshots == snapshots):
            corpus = self._corpus = Corpus(snapshots)
        return corpus

    def embedding(self, embedder: Embedder, texts: Sequence[str]) -> dict[str, Future[Floats | None]]:
        """Start embedding on another core, since that takes as long as all that needs no vector."""
        known = dict(self._vectors) if len(self._vectors) < KEPT_VECTORS else {}
        other_core, failures = ThreadPoolExecutor(1), list[LoreError]()
        for text in texts:
            known[text] = known.get(text) or other_core.submit(_embedded, embedder, text, failures)
        other_core.shutdown(wait=False)
        self._vectors = known
        return known


def _embedded(embedder: Embedder, text: str, failures: list[LoreError]) -> Floats | None:
    """A model that has just failed is not tried again."""
    try:
        return None if failures else embedder.embed_query(text)
    except LoreError as error:
        failures.append(error)
        log.warning("Searching by keywords alone. %s", error)
        return None
