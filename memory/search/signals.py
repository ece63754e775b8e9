"""What speaks for a passage as evidence: its own match, the talk around it, and what kind of line it is."""

import re
from dataclasses import dataclass

import numpy as np

from memory.index.timeline import Timeline
from memory.search.matching import Match, Places
from memory.search.surroundings import surroundings, top, words_in_exchange
from memory.store.talk.vectors import Floats

SEEDS = 60  # the best matches, whose surroundings join the pool
STATEMENT = 0.5  # how much less likely than a question it is to be replied to
TELLING_BYTES = 5, 600  # outside this range, length says no more
OFF_THE_SUBJECT = 0.01  # as far below the best stretch of talk as counts against a passage
LOG_SCALE = 3  # brings a logarithm to about the range of the other signals
# Rough stand-ins for the weights, against a best match of 1. They only choose the pool.
PROMISE_NEARBY, PROMISE_REPLY, PROMISE_PERIOD, PROMISE_NAMED, PROMISE_LEAD = 0.3, 0.5, 0.3, 0.4, 0.5

_ASKS_WHEN = re.compile(
    r"\bwhen\b|how long|(?:what|which) (?:year|month|date|day)|什么时候|何时|哪天|几号|多久", re.I
)

Signals = dict[str, Floats]


@dataclass(frozen=True)
class Leads:
    """What the likeliest passages say about every place of the timeline."""

    on_subject: Floats
    echo: Floats


def promise(timeline: Timeline, match: Match) -> Floats:
    """A quick guess at every place's worth, which chooses those that are weighed in full."""
    seeds = top(match.strength, SEEDS)
    around = surroundings(timeline, seeds)
    lent = np.zeros(len(timeline), np.float32)
    reach = np.maximum(around.exchange, PROMISE_NEARBY * around.nearby)
    np.maximum.at(lent, around.places.ravel(), (reach * match.strength[seeds, None]).ravel())
    replies = np.flatnonzero(timeline.parent >= 0)
    lent[replies] = np.maximum(lent[replies], PROMISE_REPLY * match.strength[timeline.parent[replies]])
    steered = PROMISE_PERIOD * match.in_period.astype(np.float32) + PROMISE_NAMED * match.named
    guess: Floats = match.strength + lent + steered
    if match.narrowed and not guess[match.allowed].any():
        guess += timeline.size  # a search by person or time alone
    return guess


def pool(timeline: Timeline, match: Match, guess: Floats, leads: Leads, size: int) -> Places:
    """The passages worth weighing, in the timeline's order. Notes and facts only lead to them."""
    guess = guess + PROMISE_LEAD * (np.sqrt(leads.on_subject) + leads.echo)
    return np.sort(top(guess * (match.allowed & ~timeline.derived), size))


def signals(timeline: Timeline, match: Match, leads: Leads, text: str, places: Places) -> Signals:
    found = _own(timeline, match, places) | _kind_of_line(timeline, text, places)
    found |= _from_exchange(timeline, match, places)
    found["on the subject"] = np.log(leads.on_subject[places] + OFF_THE_SUBJECT) / LOG_SCALE
    found["echoes a hit"] = leads.echo[places]
    return {name: values.astype(np.float32) for name, values in found.items()}


def _own(timeline: Timeline, match: Match, places: Places) -> Signals:
    narrowness = 1 + np.log(max(1, len(timeline)) / max(1, int(np.count_nonzero(match.in_period))))
    return {
        "meaning": match.meaning[places],
        "words": match.words[places],
        "subject": match.subject[places].astype(np.float32),
        "in period": match.in_period[places] * narrowness / LOG_SCALE,
    }


def _kind_of_line(timeline: Timeline, text: str, places: Places) -> Signals:
    return {
        "length": np.log(timeline.size[places].clip(*TELLING_BYTES) / timeline.typical_size),
        "question": timeline.question[places],
        "dates a when": timeline.dated[places] & bool(_ASKS_WHEN.search(text)),
        "opens": timeline.opens[places],
        "settles": timeline.settles[places],
        "links": timeline.links[places],
        "noted": timeline.noted[places],
    }


def _from_exchange(timeline: Timeline, match: Match, places: Places) -> Signals:
    around = surroundings(timeline, places)
    meaning, strength = match.meaning[around.places], match.strength[around.places]
    invites_reply = np.where(timeline.question[around.places], np.float32(1), np.float32(STATEMENT))
    named = _best(match.named[around.places] * around.exchange)
    return {
        "meaning nearby": np.maximum(match.meaning[places], _best(meaning * around.nearby)),
        "words in exchange": words_in_exchange(timeline, match, places, around),
        "named in exchange": np.maximum(match.named[places], named),
        "follows a match": _best(strength * around.follows),
        "answers a match": _best(strength * around.answered * invites_reply),
    }


def _best(scores: Floats) -> Floats:
    best: Floats = scores.max(axis=1)
    return best
