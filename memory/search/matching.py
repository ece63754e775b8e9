"""How each passage matches one wording by itself: in meaning and in words."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from memory.index.corpus import Corpus
from memory.index.timeline import Places
from memory.language import terms
from memory.language.specificity import specificity
from memory.search.candidates import Candidates, Scores
from memory.search.query import HOST, Query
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
    share: Scores  # of the wording's terms that each place holds, by their rarity
    bits: Scores  # which of them
    weights: dict[str, float]  # of the terms that occur, in the order of their bits
    absent: list[str]  # the others
    complete: Places  # that hold every term of the wording's own
    at_home: Floats  # for each channel, the log of how much likelier the terms are there than in all

    @property
    def familiarity(self) -> float:
        """Low when the words are not the team's, as in another language. Half is far from half as good."""
        return (len(self.weights) / max(1, len(self.weights) + len(self.absent))) ** 2


@dataclass(frozen=True)
class Match:
    """Scores are on a scale of about 0 to 1."""

    words: Words
    meaning: Scores
    strength: Scores  # the two together
    full_cosine: float  # that counts as 1 in `meaning`


def matches(corpus: Corpus, query: Query, steering: Steering, embeddings: Embeddings) -> list[Match]:
    """One for the asker's own words, and then one for each rewording."""
    wordings = [query.wording, *query.searches]
    wanted = [_wanted(one, steering) for one in wordings]
    near = [_proposed(corpus, embeddings(one), steering) for one in wordings]
    holders = _holders(corpus, list(chain(*wanted)))
    candidates = Candidates(corpus.timeline, [*holders, *near], steering.allowed)
    return [
        _match(corpus, candidates, _words(corpus, candidates, own), embeddings(wording), places)
        for wording, own, places in zip(wordings, wanted, near, strict=True)
    ]


def look_up(corpus: Corpus, texts: list[str]) -> None:
    """Have the texts' terms at hand. Each look-up passes through every channel, so one is made for all."""
    _holders(corpus, [term for text in texts for term in terms_of(text)[:MAX_TERMS]])


def _holders(corpus: Corpus, wanted: list[str]) -> list[Places]:
    """The places that have each term in their text, and then those that have it in their title."""
    return corpus.holding([*wanted, *map(terms.titled, wanted)])


def terms_of(text: str) -> list[str]:
    """A host's name is one term, since its words say little apart."""
    folded = terms.fold(text)
    return list(dict.fromkeys([*HOST.findall(folded), *terms.query_terms(HOST.sub(" ", folded))]))


def _wanted(text: str, steering: Steering) -> list[str]:
    """The terms to look for, less names, which steer. Of too many, those with a digit come first."""
    every = terms_of(text)
    own = [term for term in every if term not in steering.name_terms] or every
    return sorted(own, key=lambda term: not any(map(str.isdigit, term)))[:MAX_TERMS]


def _words(corpus: Corpus, candidates: Candidates, wanted: list[str]) -> Words:
    size, sizes, count = len(corpus.timeline), np.diff(corpus.edges), len(candidates.places)
    words, bits, held = np.zeros(count, np.float32), np.zeros(count, np.uint32), np.zeros(count, np.uint8)
    weights: dict[str, float] = {}
    at_home = np.zeros(len(sizes), np.float32)
    found = _holders(corpus, wanted)
    for term, in_text, in_title in zip(wanted, found, found[len(wanted) :], strict=False):
        rows, titled = candidates.rows_of(in_text), candidates.rows_of(in_title)
        if len(rows) or len(titled):
            holders, bit = in_text if len(in_text) else in_title, np.uint32(1 << len(weights))
            weights[term] = weight = specificity(term) * _rarity(size, len(holders))
            bits[rows] |= bit
            titled = titled[bits[titled] & bit == 0]
            words[rows] += weight
            words[titled] += weight * (TITLE_WEIGHT if len(in_text) else 1)
            held[np.append(rows, titled)] += 1
            as_if_spread = np.diff(holders.searchsorted(corpus.edges)) * size / len(holders)
            at_home += weight * np.log((as_if_spread + SMOOTHING) / (sizes + SMOOTHING))
    total = sum(weights.values()) or 1.0
    words *= candidates.trust / total
    candidates.lend_to_sources(words)
    return Words(
        Scores(candidates, words),
        Scores(candidates, bits),
        {term: weight / total for term, weight in weights.items()},
        [term for term in wanted if term not in weights],
        candidates.places[held == max(1, len(wanted))],
        at_home / total,
    )


def _rarity(among: int, holding: int) -> float:
    """BM25's inverse frequency."""
    return float(np.log(1 + (max(0, among - holding) + 0.5) / (holding + 0.5)))


def _proposed(corpus: Corpus, vector: Floats | None, steering: Steering) -> Places:
    """The passages that are likely to be nearest in meaning."""
    if vector is None:
        return np.empty(0, np.intp)
    likely = [corpus.proposed(vector, steering.allowed, PROPOSED)]
    for part in (steering.in_period, steering.subject > 0):
        if 0 < np.count_nonzero(part) < NARROW * len(part):
            likely.append(corpus.proposed(vector, part & steering.allowed, FEW_MORE))
    return np.concatenate(likely)


def _match(
    corpus: Corpus, candidates: Candidates, words: Words, vector: Floats | None, near: Places
) -> Match:
    meaning = np.zeros(len(candidates.places), np.float32)
    if vector is not None:
        places, cosines = corpus.cosines(vector, np.append(near, words.share.top(FEW_MORE)))
        meaning[candidates.rows[places]] = cosines.clip(min=0) * corpus.timeline.trust[places]
    full_cosine = max(float(meaning.max(initial=0)), FAINT)
    meaning /= full_cosine
    # Until a passage has its vector, its words are the best guess at its meaning.
    np.copyto(meaning, words.share.values, where=~corpus.embedded[candidates.places])
    candidates.lend_to_sources(meaning)
    # BM25's correction for length. A chat message seldom repeats a term, so presence is enough.
    length = 1 - LENGTH_EFFECT + LENGTH_EFFECT / corpus.timeline.typical_size * candidates.size
    strength = meaning + WORDS_WEIGHT * words.familiarity * scale(words.share.values / length)
    strength[candidates.derived] = 0
    strength *= strength  # so that weak matches lend little
    return Match(words, Scores(candidates, meaning), Scores(candidates, scale(strength)), full_cosine)


def scale(scores: Floats) -> Floats:
    """Bring the highest to 1, in place."""
    scores /= scores.max(initial=0) or 1
    return scores
