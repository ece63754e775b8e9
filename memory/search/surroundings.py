"""The talk around a passage: its neighbours, its exchange, and how far a hit's subject carries."""

from dataclasses import dataclass

import numpy as np

from memory.index.timeline import NOBODY, Flags, Places, Timeline, top
from memory.search.candidates import Scores
from memory.search.matching import Words, scale
from memory.store.talk.vectors import Floats

REACH = 30  # messages on either side
FADE = 22  # the distance in messages at which a neighbour counts for 1/e
ADJACENT = 2  # this near, a message belongs to the exchange whoever wrote it
SECOND_HAND = 0.8  # what the exchange holds counts for less than what the passage itself does
# A subject is raised and then settled, so it carries further after a hit than before it.
CARRY_AFTER, CARRY_BEFORE, BEFORE_SHARE = 25, 10, 0.4
IDLE_LINES = 5  # that a conversation is taken to have besides, so that a lone match is not a whole one
CARRIERS = 100  # the likeliest passages; the rest would add next to nothing

_OFFSETS = np.array([offset for offset in range(-REACH, REACH + 1) if offset])
# One more column stands for the passage's parent, as if it came just before.
_DISTANCE = np.append(np.abs(_OFFSETS), 1)
_EARLIER = np.append(_OFFSETS < 0, True)
_FADED = np.exp(-_DISTANCE / FADE).astype(np.float32)
_STEPS = np.arange(-4 * CARRY_BEFORE, 4 * CARRY_AFTER)
_CARRIED = np.where(_STEPS < 0, BEFORE_SHARE * np.exp(_STEPS / CARRY_BEFORE), np.exp(-_STEPS / CARRY_AFTER))


@dataclass(frozen=True)
class Surroundings:
    """For each of some passages, a row of its neighbours and how much each counts."""

    places: Places
    nearby: Floats
    follows: Floats  # nearby and earlier, and by the same author, or addressed by, to or alike
    exchange: Floats  # tied in one of those ways, or adjacent
    answered: Flags  # what the passage may be the reply to


def surroundings(timeline: Timeline, places: Places) -> Surroundings:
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
    return Surroundings(around, nearby, tied * _EARLIER, exchange, answered)


def words_in_exchange(timeline: Timeline, words: Words, places: Places, around: Surroundings) -> Floats:
    """Score the query's terms as spread over several messages. Each counts once, where it is nearest."""
    bits = words.bits[around.places]
    rows, columns = np.nonzero((bits > 0) & (around.exchange > 0))
    holders, bits = around.places[rows, columns], bits[rows, columns]
    reach = around.exchange[rows, columns] * timeline.trust[holders]
    own, trust, total = words.bits[places], timeline.trust[places], np.zeros(len(places), np.float32)
    for bit, weight in enumerate(words.weights.values()):
        holds = np.flatnonzero(bits & (1 << bit))
        nearest = (own >> bit & 1).astype(np.float32) * trust
        np.maximum.at(nearest, rows[holds], reach[holds])
        total += weight * nearest
    return scale(total) * words.familiarity


def on_the_subject(timeline: Timeline, places: Places, chances: Floats) -> Floats:
    """How surely the talk at each place of the timeline is about what these passages are, up to 1.

    Chances add up, so a stretch with several fair hits counts for more than a stray good one.
    """
    likeliest = top(chances, CARRIERS)
    places, chances = places[likeliest], chances[likeliest]
    replies = timeline.first_reply[places]  # a root's subject goes on in its thread
    places, chances = np.append(places, replies[replies >= 0]), np.append(chances, chances[replies >= 0])
    wanted = places[:, None] + _STEPS
    around = wanted.clip(0, len(timeline) - 1)
    present = (around == wanted) & (timeline.conversation[around] == timeline.conversation[places, None])
    carried = np.zeros(len(timeline), np.float32)
    np.add.at(carried, around[present], (chances[:, None] * _CARRIED)[present].astype(np.float32))
    roots = timeline.roots
    carried[roots] = np.maximum(carried[roots], carried[timeline.first_reply[roots]])
    return scale(carried)


def conversation_match(timeline: Timeline, strength: Scores, places: Places) -> Floats:
    """How well the whole conversation of each place matches, up to 1. That of a root is its thread."""
    replies = timeline.first_reply[places]
    starts = timeline.conversation[np.where(replies >= 0, replies, places)]
    ends = timeline.conversation.searchsorted(starts, side="right")
    running, scored = np.append(0, strength.values.cumsum(dtype=float)), strength.candidates.places
    sums = running[scored.searchsorted(ends)] - running[scored.searchsorted(starts)]
    return scale((sums / (ends - starts + IDLE_LINES)).astype(np.float32))
