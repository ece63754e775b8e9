"""What speaks for a passage as evidence: its own match, the talk around it, and what kind of line it is."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.channel_set import ChannelSet
from memory.index.corpus import Corpus
from memory.index.timeline import Places, top
from memory.search.candidates import Scores
from memory.search.matching import Match
from memory.search.query import Query
from memory.search.steering import Steering
from memory.search.surroundings import Surroundings, conversation_match, surroundings, words_in_exchange
from memory.store.talk.vectors import Floats

SEEDS = 60  # the best matches, whose surroundings join the pool
STATEMENT = 0.5  # how much less likely than a question it is to be replied to
TELLING_BYTES = 5, 600  # outside this range, length says no more
OFF_THE_SUBJECT = 0.01  # as far below the best stretch of talk as counts against a passage
YEAR = 365 * 24 * 3600
OLD = 3  # years, beyond which age says no more
LOG_SCALE = 3  # brings a logarithm to about the range of the other signals
# Rough stand-ins for the weights, against a best match of 1. They only choose the pool.
PROMISE_NEARBY, PROMISE_REPLY, PROMISE_PERIOD, PROMISE_NAMED, PROMISE_LEAD = 0.3, 0.5, 0.3, 0.4, 0.5

_ASKS_WHEN = re.compile(
    r"\bwhen\b|how long|(?:what|which) (?:year|month|date|day)|什么时候|何时|哪天|几号|多久", re.I
)

Signals = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Search:
    """A search that is ready to be ranked."""

    channels: ChannelSet
    corpus: Corpus
    query: Query
    steering: Steering
    matches: list[Match]  # of the asker's own words, and then of each rewording


@dataclass(frozen=True)
class Leads:
    """What the likeliest passages say about every place of the timeline."""

    on_subject: Floats
    echo: Floats


def promise(search: Search, strength: Scores) -> Floats:
    """A quick guess at every place's worth, which chooses those that are weighed in full."""
    timeline, steering = search.corpus.timeline, search.steering
    seeds = strength.top(SEEDS * len(search.matches))
    around = surroundings(timeline, seeds)
    guess = np.zeros(len(timeline), np.float32)
    reach = np.maximum(around.exchange, PROMISE_NEARBY * around.nearby)
    np.maximum.at(guess, around.places.ravel(), (reach * strength[seeds][:, None]).ravel())
    replies = timeline.replies
    guess[replies] = np.maximum(guess[replies], PROMISE_REPLY * strength[timeline.parent[replies]])
    guess[strength.candidates.places] += strength.values
    guess += PROMISE_NAMED * steering.named
    guess[steering.in_period] += PROMISE_PERIOD
    if search.query.narrowed and not guess[steering.allowed].any():
        guess += timeline.size  # a search by person or time alone
    return guess


def pool(search: Search, guess: Floats, leads: Leads, size: int) -> Places:
    """The passages worth weighing, in the timeline's order. Notes and facts only lead to them."""
    worth = np.sqrt(leads.on_subject)
    worth += leads.echo
    worth *= PROMISE_LEAD
    worth += guess
    return np.sort(top(worth, size, search.steering.allowed & ~search.corpus.timeline.derived))


def signals(search: Search, leads: Leads, places: Places) -> list[Signals]:
    """Each signal's value for the passages, under each wording."""
    around = surroundings(search.corpus.timeline, places)
    common = _steered(search, places, around) | _kind_of_line(search, places)
    common["on the subject"] = np.log(leads.on_subject[places] + OFF_THE_SUBJECT) / LOG_SCALE
    common["echoes a hit"] = leads.echo[places]
    return [common | _matching(search, match, places, around) for match in search.matches]


def _steered(search: Search, places: Places, around: Surroundings) -> Signals:
    timeline, steering = search.corpus.timeline, search.steering
    in_period = int(np.count_nonzero(steering.in_period))
    narrowness = 1 + np.log(max(1, len(timeline)) / max(1, in_period))
    years = (timeline.newest - timeline.time[places]) / YEAR
    named = _best(steering.named[around.places] * around.exchange)
    return {
        "subject": steering.subject[places],
        "in period": steering.in_period[places] * narrowness / LOG_SCALE,
        "age": np.log1p(years.clip(max=OLD)) * (not in_period),
        "named in exchange": np.maximum(steering.named[places], named),
    }


def _kind_of_line(search: Search, places: Places) -> Signals:
    timeline = search.corpus.timeline
    return {
        "length": np.log(timeline.size[places].clip(*TELLING_BYTES) / timeline.typical_size),
        "question": timeline.question[places],
        "dates a when": timeline.dated[places] & bool(_ASKS_WHEN.search(search.query.text)),
        "opens": timeline.opens[places],
        "settles": timeline.settles[places],
        "links": timeline.links[places],
        "noted": np.isin(places, timeline.parent[timeline.citing]),
    }


def _matching(search: Search, match: Match, places: Places, around: Surroundings) -> Signals:
    timeline = search.corpus.timeline
    meaning, strength = match.meaning[around.places], match.strength[around.places]
    invites_reply = np.where(timeline.question[around.places], np.float32(1), np.float32(STATEMENT))
    return {
        "meaning": match.meaning[places],
        "words": match.words.share[places],
        "at home": match.words.at_home[search.corpus.rows_of(places)],
        "meaning nearby": np.maximum(match.meaning[places], _best(meaning * around.nearby)),
        "words in exchange": words_in_exchange(timeline, match.words, places, around),
        "conversation": conversation_match(timeline, match.strength, places),
        "follows a match": _best(strength * around.follows),
        "answers a match": _best(strength * around.answered * invites_reply),
    }


def _best(scores: Floats) -> Floats:
    best: Floats = scores.max(axis=1)
    return best
