"""How each passage matches one wording by itself: in meaning and in words."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memory.index.corpus import Corpus
from memory.index.timeline import Flags, Places, Timeline, top
from memory.language import terms
from memory.language.specificity import specificity
from memory.search.query import Query
from memory.search.steering import Steering
from memory.store.talk.vectors import Floats

Embeddings = Callable[[str], Floats | None]  # waits for a text's vector

# Where even the best cosine is below this, nothing counts as a full match in meaning.
FAINT = 0.3
MAX_TERMS = 32  # a bit each
# Cosines are measured for so many of the nearest, and the rest are close to noise. A few more go to the
# best by their words, and to the nearest of a person or a period.
PROPOSED, FEW_MORE = 2000, 500
# A person or period with less than this share of the talk gets a vector search of its own.
NARROW = 0.1
TITLE_WEIGHT = 0.5  # a term in a thread's title, where some messages hold it themselves
WORDS_WEIGHT = 0.8  # against meaning
LENGTH_EFFECT = 0.3  # low, since a long chat message is seldom padded
SMOOTHING = 300  # passages of average talk that a channel is taken to have, so that a tiny one proves little


@dataclass(frozen=True)
class Words:
    share: Floats  # of the wording's terms that each place holds, by their rarity
    bits: NDArray[np.uint32]  # which of them
    weights: dict[str, float]  # of the terms that occur, in the order of their bits
    absent: list[str]  # the others
    complete: Flags  # holds every term of the wording's own
    at_home: Floats  # for each channel, the log of how much likelier the terms are there than in all

    @property
    def familiarity(self) -> float:
        """Low when the words are not the team's, as in another language. Half is far from half as good."""
        return (len(self.weights) / max(1, len(self.weights) + len(self.absent))) ** 2


@dataclass(frozen=True)
class Match:
    """Each array has a value for every place of the timeline, on a scale of about 0 to 1."""

    words: Words
    meaning: Floats
    strength: Floats  # the two together
    full_cosine: float  # that counts as 1 in `meaning`


def matches(corpus: Corpus, query: Query, steering: Steering, embeddings: Embeddings) -> list[Match]:
    """One for the asker's own words, and then one for each rewording.

    Vectors are asked for last, so that they can be worked out meanwhile.
    """
    wordings = [query.wording, *query.searches]
    words = [_words(corpus, _wanted(one, steering), steering.allowed) for one in wordings]
    narrow = [
        part & steering.allowed
        for part in (steering.in_period, steering.subject > 0)
        if 0 < np.count_nonzero(part) < NARROW * len(part)
    ]
    vectors = list(map(embeddings, wordings))
    return [
        _match(corpus, own, _cosines(corpus, vector, steering.allowed, narrow, own), steering.allowed)
        for own, vector in zip(words, vectors, strict=True)
    ]


def look_up(corpus: Corpus, texts: list[str]) -> None:
    """Have the texts' terms at hand. Each look-up passes through every channel, so one is made for all."""
    every = [term for text in texts for term in terms.query_terms(text)[:MAX_TERMS]]
    corpus.holding([*every, *map(terms.titled, every)])


def _wanted(text: str, steering: Steering) -> list[str]:
    """The terms to look for, less names, which steer. Of too many, those with a digit come first."""
    every = list(dict.fromkeys(terms.query_terms(text)))
    own = [term for term in every if term not in steering.name_terms] or every
    return sorted(own, key=lambda term: not any(map(str.isdigit, term)))[:MAX_TERMS]


def _words(corpus: Corpus, wanted: list[str], allowed: Flags) -> Words:
    size, sizes = len(corpus.timeline), np.diff(corpus.edges)
    words, bits, held = np.zeros(size, np.float32), np.zeros(size, np.uint32), np.zeros(size, np.uint8)
    weights: dict[str, float] = {}
    at_home = np.zeros(len(sizes), np.float32)
    in_text, in_title = corpus.holding(wanted), corpus.holding(list(map(terms.titled, wanted)))
    for term, places, titled in zip(wanted, in_text, in_title, strict=True):
        if allowed[places].any() or allowed[titled].any():
            holders, bit = places if len(places) else titled, np.uint32(1 << len(weights))
            weights[term] = weight = specificity(term) * _rarity(size, len(holders))
            bits[places] |= bit
            titled = titled[bits[titled] & bit == 0]
            words[places] += weight
            words[titled] += weight * (TITLE_WEIGHT if len(places) else 1)
            held[np.append(places, titled)] += 1
            as_if_spread = np.diff(holders.searchsorted(corpus.edges)) * size / len(holders)
            at_home += weight * np.log((as_if_spread + SMOOTHING) / (sizes + SMOOTHING))
    total = sum(weights.values()) or 1.0
    words *= corpus.timeline.trust
    words *= allowed
    words /= total
    _lend_to_sources(corpus.timeline, words, allowed)
    return Words(
        words,
        bits,
        {term: weight / total for term, weight in weights.items()},
        [term for term in wanted if term not in weights],
        allowed & (held == max(1, len(wanted))),
        at_home / total,
    )


def _rarity(among: int, holding: int) -> float:
    """BM25's inverse frequency."""
    return float(np.log(1 + (max(0, among - holding) + 0.5) / (holding + 0.5)))


def _cosines(
    corpus: Corpus, vector: Floats | None, allowed: Flags, narrow: list[Flags], words: Words
) -> Floats:
    """The cosines of the likeliest passages, and 0 for the rest."""
    cosines = np.zeros(len(corpus.timeline), np.float32)
    if vector is not None:
        likely = [corpus.proposed(vector, allowed, PROPOSED), top(words.share, FEW_MORE)]
        likely += [corpus.proposed(vector, part, FEW_MORE) for part in narrow]
        places, found = corpus.cosines(vector, np.concatenate(likely))
        cosines[places] = found.clip(min=0) * corpus.timeline.trust[places]
    return cosines


def _match(corpus: Corpus, words: Words, meaning: Floats, allowed: Flags) -> Match:
    timeline = corpus.timeline
    full_cosine = max(float(meaning.max(initial=0)), FAINT)
    meaning /= full_cosine
    # Until a passage has its vector, its words are the best guess at its meaning.
    np.copyto(meaning, words.share, where=~corpus.embedded)
    _lend_to_sources(timeline, meaning, allowed)
    # BM25's correction for length. A chat message seldom repeats a term, so presence is enough.
    holders: Places = np.flatnonzero(words.share > 0)
    length = 1 - LENGTH_EFFECT + LENGTH_EFFECT / timeline.typical_size * timeline.size[holders]
    shares: Floats = np.divide(words.share[holders], length, dtype=np.float32)
    strength = meaning.copy()
    strength[holders] += WORDS_WEIGHT * words.familiarity * scale(shares)
    strength[timeline.derived] = 0
    strength *= strength  # so that weak matches lend little
    return Match(words, meaning, scale(strength), full_cosine)


def _lend_to_sources(timeline: Timeline, scores: Floats, allowed: Flags) -> None:
    """A note says in full what its message says in passing, so the message matches as well as the note."""
    sources = timeline.parent[timeline.citing]
    np.maximum.at(scores, sources, scores[timeline.citing] * timeline.trust[sources] * allowed[sources])


def scale(scores: Floats) -> Floats:
    """Bring the highest to 1, in place."""
    scores /= scores.max(initial=0) or 1
    return scores
