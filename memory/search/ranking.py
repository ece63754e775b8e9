"""Ranking passages by their own match and by the conversation around them.

An answer seldom repeats the words of the question that it answers, and in a busy
channel it need not even be the next message. So a match lends weight to its exchange.
"""

import re
from dataclasses import dataclass

import numpy as np

from memory.index.timeline import NOBODY, Timeline
from memory.search.matching import Flags, Match, Places
from memory.store.vectors import Floats

# Log-odds that a passage is evidence. docs/benchmarks.md says how they were fitted and confirmed.
WEIGHTS = {
    "meaning": 3.0,
    "words": 2.0,
    "subject": 1.9,  # by the first person named
    "in period": 4.1,
    "length": 0.8,
    "question": -0.6,
    "dates a when": 1.7,  # names a time, and the question asks for one
    "opens": 0.9,  # whoever breaks a silence has something to say
    "meaning nearby": 1.7,
    "words nearby": 2.0,
    "words in exchange": 1.8,
    "named in exchange": 4.7,
    "follows a match": 1.0,  # within its exchange
    "answers a match": 2.1,
}
OWN_SIGNALS = ("meaning", "words", "subject", "in period", "question")
# Not fitted, since the public sets have neither Lore nor threads.
DISTRUST = 3.0
ROOT_DISCOUNT = 1.5  # a reply is hard to read without what it replies to

POOL = 600  # passages that are weighed in full; more finds little and costs time
SEEDS = 60  # the best matches, whose surroundings join the pool
REACH = 30  # messages on either side
FADE = 22  # the distance in messages at which a neighbour counts for 1/e
ADJACENT = 2  # this near, a message belongs to the exchange whoever wrote it
SECOND_HAND = 0.8  # what the exchange holds counts for less than what the passage itself does
STATEMENT = 0.5  # how much less likely than a question it is to be replied to
TELLING_BYTES = 5, 600  # outside this range, length says no more
# Rough stand-ins for the weights, against a best match of 1. They only choose the pool.
PROMISE_NEARBY, PROMISE_REPLY, PROMISE_PERIOD, PROMISE_NAMED = 0.3, 0.5, 0.3, 0.4

_ASKS_WHEN = re.compile(
    r"\bwhen\b|how long|(?:what|which) (?:year|month|date|day)|什么时候|何时|哪天|几号|多久", re.I
)
_OFFSETS = np.array([offset for offset in range(-REACH, REACH + 1) if offset])
# One more column stands for the passage's parent, as if it came just before.
_DISTANCE = np.append(np.abs(_OFFSETS), 1)
_EARLIER = np.append(_OFFSETS < 0, True)
_FADED = np.exp(-_DISTANCE / FADE).astype(np.float32)


@dataclass(frozen=True)
class Surroundings:
    """For each of some passages, a row of its neighbours and how much each counts."""

    places: Places
    nearby: Floats
    tied: Floats  # by the same author, or addressed by, to or alike
    exchange: Floats  # tied or adjacent
    answered: Flags  # what the passage may be the reply to


def rank(timeline: Timeline, match: Match, text: str, wanted: int) -> tuple[Places, Floats]:
    """Places and their scores, best first. Of equals, such as a daily alert, the newest comes first."""
    pool, found = signals(timeline, match, text, max(POOL, wanted))
    if not len(pool):
        return pool, np.empty(0, np.float32)
    distrust = DISTRUST * (1 - timeline.trust[pool])
    scores = sum(weight * found[name] for name, weight in WEIGHTS.items()) - distrust
    row_of = np.searchsorted(pool, timeline.parent[pool]).clip(max=len(pool) - 1)
    replies = pool[row_of] == timeline.parent[pool]
    np.maximum.at(scores, row_of[replies], scores[replies] - ROOT_DISCOUNT - distrust[row_of[replies]])
    # Whoever searches expects the best match itself first, and not the talk around it.
    own = sum(WEIGHTS[name] * found[name] for name in OWN_SIGNALS) - distrust
    scores[np.lexsort((timeline.time[pool], own))[-1]] = np.nextafter(scores.max(), np.inf)
    order = np.lexsort((timeline.time[pool], scores))[::-1]
    return pool[order], scores[order]


def signals(
    timeline: Timeline, match: Match, text: str, size: int = POOL
) -> tuple[Places, dict[str, Floats]]:
    """The passages worth weighing, in the timeline's order, and each signal's value for them."""
    pool = _pool(timeline, match, size)
    around = _surroundings(timeline, pool)
    meaning, strength = match.meaning[around.places], match.strength[around.places]
    words_nearby, words_in_exchange = _words_around(timeline, match, pool, around)
    invites_reply = np.where(timeline.question[around.places], np.float32(1), np.float32(STATEMENT))
    found = {
        "meaning": match.meaning[pool],
        "words": match.words[pool],
        "subject": match.subject[pool],
        "in period": match.in_period[pool],
        "length": np.log(timeline.size[pool].clip(*TELLING_BYTES) / timeline.typical_size),
        "question": timeline.question[pool],
        "dates a when": timeline.dated[pool] & bool(_ASKS_WHEN.search(text)),
        "opens": timeline.opens[pool],
        "meaning nearby": np.maximum(match.meaning[pool], _best(meaning * around.nearby)),
        "words nearby": words_nearby,
        "words in exchange": words_in_exchange,
        "named in exchange": np.maximum(
            match.named[pool], _best(match.named[around.places] * around.exchange)
        ),
        "follows a match": _best(strength * around.tied * _EARLIER),
        "answers a match": _best(strength * around.answered * invites_reply),
    }
    return pool, {name: values.astype(np.float32) for name, values in found.items()}


def _pool(timeline: Timeline, match: Match, size: int) -> Places:
    seeds = _top(match.strength, SEEDS)
    around = _surroundings(timeline, seeds)
    lent = np.zeros(len(timeline) + 1, np.float32)  # the last stands for "no parent"
    reach = np.maximum(around.exchange, PROMISE_NEARBY * around.nearby)
    np.maximum.at(lent, around.places.ravel(), (reach * match.strength[seeds, None]).ravel())
    replies = np.flatnonzero(timeline.parent >= 0)
    lent[replies] = np.maximum(lent[replies], PROMISE_REPLY * match.strength[timeline.parent[replies]])
    steered = PROMISE_PERIOD * match.in_period.astype(np.float32) + PROMISE_NAMED * match.named
    promise = match.strength + lent[:-1] + steered
    if match.narrowed and not promise[match.allowed].any():
        promise += timeline.size  # a search by person or time alone
    return np.sort(_top(promise * (match.allowed & ~timeline.fact), size))


def _surroundings(timeline: Timeline, places: Places) -> Surroundings:
    wanted = np.column_stack([places[:, None] + _OFFSETS, timeline.parent[places]])
    around = wanted.clip(0, len(timeline) - 1)
    present: Flags = (around == wanted) & (
        timeline.conversation[around] == timeline.conversation[places, None]
    )
    present[:, -1] = wanted[:, -1] >= 0
    addressee, their_addressee = timeline.addressee[places, None], timeline.addressee[around]
    same = timeline.author[around] == timeline.author[places, None]
    addressed = timeline.name[around] == addressee
    addressed[:, -1] = True
    alike = (their_addressee == addressee) & (addressee != NOBODY)
    nearby = present * _FADED
    tied = nearby * (same | addressed | alike | (their_addressee == timeline.name[places, None]))
    exchange = np.float32(SECOND_HAND) * np.maximum(tied, present & (_DISTANCE <= ADJACENT))
    # Whoever names a person is answering them, however many others spoke in between.
    answered = present & _EARLIER & (addressed | ((_DISTANCE == 1) & ~same))
    return Surroundings(around, nearby, tied, exchange, answered)


def _words_around(timeline: Timeline, match: Match, pool: Places, around: Surroundings) -> list[Floats]:
    """Score the query's terms as spread over several messages. Each counts once, where it is nearest."""
    bits = match.term_bits[around.places]
    rows, columns = np.nonzero(bits)
    places = around.places[rows, columns]
    bits, trust = bits[rows, columns], timeline.trust[places] * match.allowed[places]
    reaches = [reach[rows, columns] * trust for reach in (around.nearby, around.exchange)]
    totals = [np.zeros(len(pool), np.float32) for _ in reaches]
    for bit, weight in enumerate(match.term_weights):
        holds = np.flatnonzero(bits & (1 << bit))
        for total, reach in zip(totals, reaches, strict=True):
            nearest = (match.term_bits[pool] >> bit & 1).astype(np.float32) * timeline.trust[pool]
            np.maximum.at(nearest, rows[holds], reach[holds])
            total += weight * nearest
    return [total * match.familiarity / (total.max(initial=0) or 1) for total in totals]


def _top(scores: Floats, limit: int) -> Places:
    places = np.flatnonzero(scores > 0)
    return places if len(places) <= limit else places[np.argpartition(-scores[places], limit)[:limit]]


def _best(scores: Floats) -> Floats:
    best: Floats = scores.max(axis=1)
    return best
