"""Where else the best hits' subject comes up.

Weeks later a team speaks of the same thing in its own words, such as a ticket's number or a tool's name,
which the question does not have and the best hits do. So their rare words make a second query.
"""

from collections import defaultdict

import numpy as np

from memory.channel_set import ChannelSet
from memory.index.corpus import Corpus
from memory.index.timeline import Places, Timeline, top
from memory.language import terms
from memory.language.specificity import specificity
from memory.search import loading
from memory.search.matching import scale
from memory.store.talk.vectors import Floats

SOURCES = 20  # passages whose words are read
# A link is often pasted a line before or after what is said of it.
BESIDE = {-2: 0.1, -1: 0.2, 0: 1.0, 1: 0.2, 2: 0.1}
LOOKED_UP, KEPT = 30, 12  # terms
# A term in more passages than either of these is the team's subject, and not the hits'.
MOST_HOLDERS, LARGEST_SHARE = 250, 0.05
FEW_HOLDERS = 3  # never too many, however little has been said


def echoes(channels: ChannelSet, corpus: Corpus, places: Places, chances: Floats) -> Floats:
    """How much of these passages' rare wording each place of the timeline shares, up to 1."""
    size = len(corpus.timeline)
    limit = int(min(MOST_HOLDERS, max(FEW_HOLDERS, LARGEST_SHARE * size)))
    sources, found = _sources(corpus.timeline, places, chances), []
    telling = _telling_terms(channels, corpus, sources)
    for (term, chance), holders in zip(telling.items(), corpus.holding(list(telling)), strict=True):
        if 1 < len(holders) <= limit:
            weight = (specificity(term) * np.log(size / len(holders))) ** 2
            found.append((weight * chance, holders, weight * (chance - sources[holders]).clip(min=0)))
    shared = np.zeros(size, np.float32)
    for _, holders, from_others in sorted(found, key=lambda term: -term[0])[:KEPT]:
        shared[holders] += from_others
    return np.sqrt(scale(shared), out=shared)


def _sources(timeline: Timeline, places: Places, chances: Floats) -> Floats:
    """A weight for each of the likeliest passages and their neighbours, and 0 for all the other places."""
    weights = np.zeros(len(timeline), np.float32)
    for step, share in BESIDE.items():
        beside = (places + step).clip(0, len(timeline) - 1)
        present = (beside == places + step) & (timeline.conversation[beside] == timeline.conversation[places])
        weights[beside[present]] += share * chances[present]
    best = top(weights, SOURCES)
    sources = np.zeros(len(timeline), np.float32)
    sources[best] = weights[best]
    return sources


def _telling_terms(channels: ChannelSet, corpus: Corpus, sources: Floats) -> dict[str, float]:
    """The terms that are most worth looking up, each with the weight of the sources that hold it."""
    chances: dict[str, float] = defaultdict(float)
    for place, passage in loading.fetched(channels, corpus, np.flatnonzero(sources > 0)).items():
        for term in terms.query_terms(passage.text):
            chances[term] += float(sources[place])
    likeliest = sorted(chances, key=chances.__getitem__, reverse=True)[: 5 * LOOKED_UP]
    telling = sorted(likeliest, key=lambda term: -chances[term] * specificity(term) ** 2)
    return {term: chances[term] for term in telling[:LOOKED_UP]}
