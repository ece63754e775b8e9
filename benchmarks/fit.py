"""Fits the ranking's weights, and confirms them on each set with weights fitted on the others."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmarks.recall import question_of
from benchmarks.sets import Labelled, answerable
from bot.context import AppContext
from memory.prompting.query import query_for
from memory.search import hybrid, loading, ranking

RIDGE = 0.001  # holds back a weight that only a few questions ask for
POOL = 1200  # more than a search weighs, so that the fit also sees what is rightly left out
STEPS = 20
START = {"meaning": (3.0, 0.0), "on the subject": (0.0, 3.0)}  # tells the two ways apart

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Example:
    signals: Array  # a row for each passage in the pool
    evidence: Array  # 1 for each passage that is evidence


def examples(app: AppContext, questions: list[Labelled]) -> Iterator[Example]:
    for labelled in answerable(questions):
        channels = labelled.scope(app)._channels
        search = hybrid.matched(channels, query_for(channels, question_of(labelled)))
        pool, found = ranking.weighed(search, POOL)
        lines = loading.fetched(channels, search.corpus, pool)
        wanted = [
            place
            for place, line in lines.items()
            if line.message in labelled.evidence and not line.cut_before
        ]
        for signals in found:
            values = np.column_stack([signals[name] for name in ranking.WEIGHTS]).astype(float)
            yield Example(values, np.isin(pool, wanted).astype(float))


def fitted(sets: Iterable[list[Example]]) -> Array:
    """The weights under which the evidence is likeliest: a row for each signal, a column for each way.

    A set counts as the cube root of its size. Each step shares the evidence out between the ways,
    by how well they explain it, and then moves each way's weights towards its share.
    """
    weighted = [(example, len(one) ** (-2 / 3)) for one in sets for example in one]
    total = sum(share for _, share in weighted)
    weights = np.array([START.get(name, (0.0, 0.0)) for name in ranking.WEIGHTS])
    for _ in range(STEPS):
        slopes, curves = RIDGE * weights.T, np.stack([RIDGE * np.eye(len(weights))] * weights.shape[1])
        for example, share in weighted:
            for way, (odds, evidence) in enumerate(_explained(example, weights)):
                centred = example.signals - odds @ example.signals
                slopes[way] -= share / total * evidence @ centred
                curves[way] += share / total * evidence.sum() * (centred.T * odds) @ centred
        step = np.linalg.solve(curves, slopes[..., None])[..., 0].T
        weights -= step / max(1.0, np.abs(step).max())
    return weights


def _explained(example: Example, weights: Array) -> Iterator[tuple[Array, Array]]:
    """For each way, the passages' chances, and its share of the evidence."""
    scores = (example.signals @ weights).T
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    words = example.signals[:, list(ranking.WEIGHTS).index("words")].astype(np.float32)
    chances = ranking.shares(words)[:, None] * odds
    return zip(odds, example.evidence * chances / chances.sum(axis=0), strict=True)


def named(weights: Array) -> Mapping[str, tuple[float, float]]:
    rounded = weights.round(1).tolist()
    return {name: (says, belongs) for name, (says, belongs) in zip(ranking.WEIGHTS, rounded, strict=True)}
