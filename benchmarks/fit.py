"""Fits the ranking's weights, and confirms them on each set with weights fitted on the others."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from benchmarks.sets import Labelled, workspace_of
from bot.context import AppContext
from memory.search import hybrid as search
from memory.search import matching, ranking
from memory.search.matching import Query
from memory.store import passages

RIDGE = 0.002  # holds back a weight that only a few questions ask for
NEWTON_STEPS = 12

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Example:
    signals: Array  # a row for each passage in the pool
    evidence: Array  # each passage's share of the question's evidence


def examples(app: AppContext, questions: list[Labelled]) -> Iterator[Example]:
    for labelled in questions:
        channel, text = (
            workspace_of(app).channel(app.memory.channels.find(labelled.channel)),
            labelled.question,
        )
        with search.loaded(channel) as index:
            match = matching.match(channel, index, Query(text), partial(channel.embedder.embed_query, text))
            pool, signals = ranking.signals(index.timeline, match, text)
        wanted = [p.id for message in labelled.evidence for p in passages.of_message(channel.db, message)[:1]]
        evidence = np.isin(index.timeline.id[pool], wanted) / len(labelled.evidence)
        yield Example(np.column_stack([signals[name] for name in ranking.WEIGHTS]).astype(float), evidence)


def fitted(sets: Iterable[list[Example]]) -> Array:
    """The weights under which the evidence is likeliest. A set counts as the cube root of its size."""
    weighted = [(example, len(one) ** (-2 / 3)) for one in sets for example in one]
    total = sum(share for _, share in weighted)
    weights = np.zeros(len(ranking.WEIGHTS))
    for _ in range(NEWTON_STEPS):
        slope, curve = RIDGE * weights, RIDGE * np.eye(len(weights))
        for example, share in weighted:
            scores = example.signals @ weights
            odds = np.exp(scores - scores.max())
            odds /= odds.sum()
            centred = example.signals - odds @ example.signals
            slope -= share / total * example.evidence @ centred
            curve += share / total * example.evidence.sum() * (centred.T * odds) @ centred
        step = np.linalg.solve(curve, slope)
        weights -= step / max(1.0, np.abs(step).max())
    return weights


def named(weights: Array) -> Mapping[str, float]:
    return {name: round(float(weight), 1) for name, weight in zip(ranking.WEIGHTS, weights, strict=True)}
