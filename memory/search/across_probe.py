"""How well a channel's best passages match a query, on a scale that is the same in every channel."""

import math
import re
from dataclasses import dataclass
from itertools import compress
from statistics import fmean

import numpy as np

from memory.index.embedding_queue import made_by
from memory.index.sketch import signs
from memory.language import terms
from memory.language.periods import Period
from memory.search.across_shortlist import NEAREST, PERIOD_BONUS, Shortlisted, Wanted, unit
from memory.search.matching import Flags
from memory.store.database import Database, Ids
from memory.store.talk import keywords, sketches, vectors
from memory.store.talk.sketches import ProbedPassage
from memory.store.talk.vectors import Floats

# A score is a cosine with these added.
WORDS = 0.4  # for holding every term
CODE = 0.5  # for holding a rare term with a digit, such as an order number, which says little to a vector
BY_NAMED = 0.1  # for being by someone whom the query names
AT_HOME = 0.1  # for the whole channel, if the terms are e times as likely there
AGE = -0.04  # times the log of its age in years, since most questions are about what is still going on
RARE = 20  # passages, in all the channels
_CODE = re.compile(r"(?!(?:19|20)\d\d$)(?=.*\d).{4,}")  # but not a year
YEAR = 365 * 24 * 3600

BY_WORDS = 12  # passages that are weighed for their terms
NEWEST = 1000  # of those that hold a term, or pass a filter
SUPPORT = 3  # one match may be chance, so a channel is judged by its best few as well


@dataclass(frozen=True)
class Probe:
    scores: dict[int, float]  # by passage, best first
    facts: frozenset[int]  # the passages that state a fact
    matches: int  # how many passages hold every term, and pass the filters
    size: int  # of the channel

    @property
    def strength(self) -> float:
        best = list(self.scores.values())[:SUPPORT]
        return best[0] if len(best) < SUPPORT else (best[0] + fmean(best)) / 2


def probe(candidate: Shortlisted, wanted: Wanted, without: tuple[int, ...]) -> Probe:
    """Weigh the passages that are nearest, that hold the most terms, and that are of the time named."""
    db, allowed = candidate.channel.db, _allowed(candidate.channel.db, wanted)
    holders, words, complete = _words(candidate, wanted, allowed)
    ignored = np.append(candidate.sketch.echoes, without)
    by_terms = holders[np.lexsort((holders, words))]
    ids = [by_terms[~np.isin(by_terms, ignored)][-BY_WORDS:]]
    ids.append(candidate.nearest if allowed is None else _nearest_among(candidate, wanted, allowed))
    if allowed is None and candidate.sketch.spoke_in(wanted.periods):
        timely = sketches.newest_ids(db, (), _spans(wanted.periods), NEWEST)
        ids.append(_nearest_among(candidate, wanted, timely))
    found = sketches.samples(db, np.setdiff1d(np.concatenate(ids), ignored).tolist())
    by_words = dict(zip(holders.tolist(), words.tolist(), strict=True))
    scores = {
        sample.id: cosine + by_words.get(sample.id, 0) + _bonus(candidate, wanted, sample)
        for sample, cosine in zip(found, _cosines(candidate, wanted, found, by_words), strict=True)
    }
    ranked = dict(sorted(scores.items(), key=lambda pair: pair[::-1], reverse=True))
    exact = (
        allowed if allowed is not None and (wanted.query.phrase or not wanted.terms) else holders[complete]
    )
    matches = int(np.count_nonzero(~np.isin(exact, without)))
    return Probe(ranked, frozenset(one.id for one in found if one.is_fact), matches, candidate.sketch.size)


def _allowed(db: Database, wanted: Wanted) -> Ids | None:
    """The passages that a narrowed search may give, newest first."""
    query, allowed = wanted.query, None
    if query.only_by or query.only_in:
        allowed = sketches.newest_ids(db, query.only_by, _spans(list(query.only_in)), limit=-1)
    if query.phrase:
        holding = keywords.newest_with_phrase(db, query.phrase, NEWEST)
        allowed = holding if allowed is None else allowed[np.isin(allowed, holding)]
    return allowed


def _spans(periods: list[Period]) -> list[sketches.Span]:
    return [(period.start, period.end) for period in periods]


def _nearest_among(candidate: Shortlisted, wanted: Wanted, among: Ids) -> Ids:
    """With the newest, which may have no vector yet."""
    if wanted.direction is None:
        return among[:NEAREST]
    return np.append(
        candidate.sketch.nearest(signs(wanted.direction), 2 * NEAREST, among)[0], among[:SUPPORT]
    )


def _words(candidate: Shortlisted, wanted: Wanted, allowed: Ids | None) -> tuple[Ids, Floats, Flags]:
    """The passages that hold any term, what their terms add to their scores, and which hold them all."""
    held = list(compress(wanted.terms, candidate.holding))
    ids, gains = [np.empty(0, np.int64)], [np.empty(0)]
    for term, holding in zip(held, keywords.newest_holding(candidate.channel.db, held, NEWEST), strict=True):
        code = bool(_CODE.match(term)) and wanted.counts[term] <= RARE
        ids.append(holding)
        gains.append(np.full(len(holding), WORDS * wanted.terms[term] + CODE * code))
    holders, places, counts = np.unique(np.concatenate(ids), return_inverse=True, return_counts=True)
    words = np.bincount(places, np.concatenate(gains)).astype(np.float32)
    kept = slice(None) if allowed is None else np.isin(holders, allowed)
    return holders[kept], words[kept], counts[kept] == len(wanted.terms)


def _cosines(
    candidate: Shortlisted, wanted: Wanted, found: list[ProbedPassage], words: dict[int, float]
) -> list[float]:
    """Until a passage has its vector, its words are the best guess at its meaning."""
    channel, known = candidate.channel, {}
    blobs = {sample.id: sample.vector for sample in found if sample.vector}
    middle, direction = wanted.middle, wanted.direction
    if blobs and middle is not None and direction is not None and made_by(channel.db, channel.embedder):
        cosines = unit(vectors.matrix(list(blobs.values())) - middle) @ direction
        known = dict(zip(blobs, cosines.tolist(), strict=True))
    return [known.get(sample.id, words.get(sample.id, 0)) for sample in found]


def _bonus(candidate: Shortlisted, wanted: Wanted, sample: ProbedPassage) -> float:
    name = terms.fold(candidate.sketch.people.get(sample.author or "", ""))
    timely = any(one.start.timestamp() <= sample.time < one.end.timestamp() for one in wanted.periods)
    named = any(part in wanted.terms for part in name.split())
    years = max(0, candidate.channel.clock().timestamp() - sample.time) / YEAR
    when = PERIOD_BONUS if timely else 0 if sample.is_fact else AGE * math.log1p(years)
    return when + BY_NAMED * named + AT_HOME * candidate.at_home
