"""Ranking passages by the chance that they are evidence.

A line is evidence in one of two ways: it says what was asked, or it belongs to the talk about it, as
"I can" does. Each way has its own weights, so that a lively discussion does not bury a lone mention.
A first, small round finds the likeliest passages, and the second follows their leads.
"""

from functools import reduce

import numpy as np

from memory.index.timeline import Places
from memory.search import signals
from memory.search.candidates import Scores
from memory.search.echoes import echoes
from memory.search.signals import Leads, Search, Signals
from memory.search.surroundings import on_the_subject
from memory.store.talk.vectors import Floats

# Log-odds, for a line that says it and for one that belongs to the talk.
# docs/benchmarks.md says how they were fitted and confirmed.
WEIGHTS = {
    "meaning": (3.4, 2.1),
    "words": (1.8, 0.6),
    "subject": (2.6, 0.6),  # by the first person named
    "in period": (2.4, 2.4),  # as far as the period is narrow
    "age": (-0.6, -0.9),  # unless a period is named
    "at home": (0.1, 1.0),  # its channel is about the subject
    "length": (0.5, 0.0),
    "question": (0.0, -0.7),
    "dates a when": (0.2, 1.6),  # names a time, and the question asks for one
    "opens": (0.7, 0.6),  # whoever breaks a silence or starts a thread has something to say
    "settles": (0.0, 0.8),  # decides, promises, or reports something done
    "links": (0.4, 0.1),
    "noted": (1.0, 0.8),  # a note or a fact cites it. Not fitted: the sets come without notes
    "meaning nearby": (0.7, 1.3),
    "words in exchange": (1.3, 0.4),
    "named in exchange": (2.3, 4.7),
    "conversation": (0.7, 0.6),  # matches as a whole
    "follows a match": (-1.4, 1.0),  # within its exchange
    "answers a match": (-1.1, 2.3),
    "on the subject": (0.7, 2.3),
    "echoes a hit": (2.0, 0.1),
}
SAYS_IT = 0.55, 0.9  # the least and the most of the evidence that is expected to come in the first way
OWN_SIGNALS = ("meaning", "words", "subject", "in period", "question")
# Not fitted, since Lore does not speak in the sets, and their labels seldom name a thread's root.
DISTRUST = 3.0
ROOT_DISCOUNT = 1.5  # a reply is hard to read without what it replies to

OWN_WORDS = 1.5  # against a rewording, which may have missed the point

FIRST_POOL, POOL = 200, 600  # passages that are weighed in each round; more finds little and costs time


def rank(search: Search, wanted: int) -> tuple[Places, Floats]:
    """Places and their scores, best first. Of equals, such as a daily alert, the newest comes first."""
    timeline = search.corpus.timeline
    pool, found = weighed(search, max(POOL, wanted))
    if not len(pool):
        return pool, np.empty(0, np.float32)
    distrust = DISTRUST * (1 - timeline.trust[pool])
    scores = np.log(_merged(found, timeline.trust[pool]))
    row_of = np.searchsorted(pool, timeline.parent[pool]).clip(max=len(pool) - 1)
    replies = pool[row_of] == timeline.parent[pool]
    np.maximum.at(scores, row_of[replies], scores[replies] - ROOT_DISCOUNT - distrust[row_of[replies]])
    # Whoever searches expects the best match itself first, and not the talk around it.
    own = sum(sum(WEIGHTS[name]) / 2 * found[0][name] for name in OWN_SIGNALS) - distrust
    scores[np.lexsort((timeline.time[pool], own))[-1]] = np.nextafter(scores.max(), np.inf)
    order = np.lexsort((timeline.time[pool], scores))[::-1]
    return pool[order], scores[order]


def weighed(search: Search, size: int) -> tuple[Places, list[Signals]]:
    """The second round's passages, in the timeline's order, and their signals under each wording."""
    timeline, widening = search.corpus.timeline, len(search.matches) ** 0.5
    each = [match.strength for match in search.matches]
    strength = Scores(each[0].candidates, reduce(np.maximum, (one.values for one in each)))
    guess, best = signals.promise(search, strength), strength.top(FIRST_POOL)
    leads = Leads(on_the_subject(timeline, best, strength[best] ** 2), np.zeros(len(guess), np.float32))
    pool = signals.pool(search, guess, leads, int(FIRST_POOL * widening))
    if len(pool):
        chances = _merged(signals.signals(search, leads, pool), timeline.trust[pool])
        echo = echoes(search.channels, search.corpus, pool, chances)
        leads = Leads(on_the_subject(timeline, pool, chances), echo)
        pool = signals.pool(search, guess, leads, int(size * widening))
    return pool, signals.signals(search, leads, pool)


def _merged(found: list[Signals], trust: Floats) -> Floats:
    """A mean of square roots: what several wordings like comes first, and no wording has a veto."""
    votes = [OWN_WORDS, *[1.0] * (len(found) - 1)]
    merged: Floats = np.average([np.sqrt(_chances(one, trust)) for one in found], axis=0, weights=votes) ** 2
    return merged.astype(np.float32)


def shares(words: Floats) -> Floats:
    """How much of the evidence comes in each way. A line with all the query's words likely says it itself."""
    says = np.clip(words.max(initial=0), *SAYS_IT)
    return np.array([says, 1 - says], np.float32)


def _chances(found: Signals, trust: Floats) -> Floats:
    """Each passage's share of the evidence."""
    values = np.column_stack([found[name] for name in WEIGHTS])
    # Not a matrix product, whose rounding differs from row to row and so would break ties.
    scores = np.einsum("ps,sw->wp", values, np.array(list(WEIGHTS.values()))) - DISTRUST * (1 - trust)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    chances: Floats = (odds * shares(found["words"])[:, None] / odds.sum(axis=1, keepdims=True)).sum(axis=0)
    return chances.astype(np.float32)
