"""Which few of many channels a query may concern, judged from their sketches in RAM."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from memory.channel import Channel
from memory.channel_set import ChannelSet
from memory.errors import LoreError
from memory.index.sketch import Sketch, centre, signs
from memory.language import terms
from memory.language.periods import Period, periods_in
from memory.language.specificity import specificity
from memory.search.matching import CONTEXT_WEIGHT, MAX_TERMS, Embedding, Query
from memory.store.database import Ids
from memory.store.talk import vocabulary
from memory.store.talk.vectors import Floats

log = logging.getLogger(__name__)

SHORTLIST = 8  # channels whose files are opened; each costs a few milliseconds
# Signs are a rough guide, so more are taken than are wanted: this many, and one for every so many passages.
NEAREST, PASSAGES_PER_NEAREST = 6, 1500
SMOOTHING = 300  # passages of average talk that a channel is taken to have, so that a tiny one proves little
PERIOD_BONUS = 0.15  # as a cosine, for having spoken at the time that the question names


@dataclass(frozen=True)
class Wanted:
    """A query in terms that mean the same in every channel."""

    query: Query
    periods: list[Period]  # that its text names
    terms: dict[str, float]  # each with its share, by its rarity in all the channels together
    counts: dict[str, int]  # of the passages that hold each term, likewise
    middle: Floats | None
    direction: Floats | None  # of its vector, from the middle


@dataclass(frozen=True)
class Shortlisted:
    channel: Channel
    sketch: Sketch
    nearest: Ids
    holding: list[int]  # how many of its passages hold each of the wanted terms
    at_home: float  # the log of how much likelier the terms are here than in all the channels


def _sketched(channels: ChannelSet, middle: Floats | None) -> dict[int, Sketch]:
    """Each usable channel's sketch. Only files that have changed are opened."""

    def refreshed(channel: Channel) -> Sketch:
        with channel.db.lock:
            sketch = channel.sketch = channel.sketch or Sketch(now)
        with sketch.lock:
            sketch.refresh(channel.db, channel.embedder, middle)
        return sketch

    now, found, behind = channels.clock(), {}, []
    for channel in channels.searched:
        if sketch := channel.sketch:
            sketch.used = now
        if sketch and sketch.is_current(channel.db, with_vectors=middle is not None):
            found[channel.number] = sketch
        else:
            behind.append(channel)
    return found | channels.read(refreshed, behind)


def shortlist(
    channels: ChannelSet, query: Query, embedding: Embedding
) -> tuple[Wanted, dict[int, Shortlisted]]:
    """The best channels by meaning, by their rarest term and by all terms, in turn."""
    middle = _middle(channels)
    sketches = {n: one for n, one in _sketched(channels, middle).items() if _may_pass(one, query)}
    shares = _shares(query)
    held = _holding(sketches, list(shares))
    sizes = np.array([max(1, one.size) for one in sketches.values()])
    totals = held.sum(axis=0)
    weights = np.array(list(shares.values())) * np.log1p(sizes.sum() / totals.clip(min=1)) * (totals > 0)
    vector = embedding()  # as late as can be, since it is worked out meanwhile
    wanted = Wanted(
        query,
        periods_in(query.text, channels.clock()),
        dict(zip(shares, (weights / (weights.sum() or 1)).tolist(), strict=True)),
        dict(zip(shares, totals.tolist(), strict=True)),
        middle,
        None if vector is None or middle is None else unit(vector - middle),
    )
    nearest, cosines = _nearest(sketches, wanted.direction)
    timely = np.array([one.spoke_in(wanted.periods) for one in sketches.values()])
    density = held / sizes[:, None] / (totals.clip(min=1) / max(1, sizes.sum()))
    by_terms = np.log1p(density) @ weights * (1 + timely)
    rarest = ((held > 0) * weights).max(axis=1, initial=0)
    smoothed = (density * sizes[:, None] + SMOOTHING) / (sizes[:, None] + SMOOTHING)
    at_home = (np.log(smoothed) @ list(wanted.terms.values())).tolist()
    rankings = (
        np.argsort(-cosines - PERIOD_BONUS * timely),
        np.lexsort((-by_terms, -rarest)),
        np.argsort(-by_terms),
    )
    rows = list(dict.fromkeys(chain(*zip_longest(*rankings))))[:SHORTLIST]
    listed = channels.numbered(sketches)
    return wanted, {
        (one := listed[row]).number: Shortlisted(
            one, sketches[one.number], nearest[row], held[row].tolist(), at_home[row]
        )
        for row in rows
    }


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)
    return scaled


def _middle(channels: ChannelSet) -> Floats | None:
    try:
        return centre(channels.embedder)
    except LoreError as error:
        log.warning("Choosing channels by keywords alone. %s", error)
        return None


def _may_pass(sketch: Sketch, query: Query) -> bool:
    """Whether anything in the channel can be by the people and of the time that a search is narrowed to."""
    by = not query.only_by or any(author in sketch.people for author in query.only_by)
    return by and (not query.only_in or sketch.spoke_in(list(query.only_in)))


def _shares(query: Query) -> dict[str, float]:
    own = dict.fromkeys(terms.query_terms(query.wording), 1.0)
    every = dict.fromkeys(terms.query_terms(query.context), CONTEXT_WEIGHT) | own
    kept = sorted(every, key=lambda term: (not any(map(str.isdigit, term)), -every[term]))[:MAX_TERMS]
    return {term: every[term] * specificity(term) for term in kept}


def _holding(sketches: Mapping[int, Sketch], wanted: list[str]) -> Ids:
    """For each channel, how many passages hold each term at most. "2.14" is two stems to the index."""
    stems = [list(found) or [0] for found in vocabulary.stems_of(wanted)]
    if not (stems and sketches):
        return np.zeros((len(sketches), len(stems)), np.int64)
    hashes = np.array(list(chain(*stems)), np.int64)
    counts = np.array([sketch.holding(hashes) for sketch in sketches.values()], np.int64)
    held: Ids = np.minimum.reduceat(counts, np.cumsum([0, *map(len, stems[:-1])]), axis=1)
    return held


def _nearest(sketches: Mapping[int, Sketch], direction: Floats | None) -> tuple[list[Ids], Floats]:
    """Each channel's nearest passages, and about the cosine of its best."""
    if direction is None or not sketches:
        return [np.empty(0, np.int64)] * len(sketches), np.zeros(len(sketches), np.float32)
    wanted = signs(direction)
    found = [one.nearest(wanted, NEAREST + one.size // PASSAGES_PER_NEAREST) for one in sketches.values()]
    bits = np.unpackbits(np.concatenate([bits for _, bits in found]), axis=1, count=len(direction))
    cosines = (2 * np.einsum("pd,d->p", bits, direction) - direction.sum()) / np.abs(direction).sum()
    best = np.zeros(len(found), np.float32)
    np.maximum.at(best, np.repeat(np.arange(len(found)), [len(ids) for ids, _ in found]), cosines)
    return [ids for ids, _ in found], best
