"""How each passage matches a query by itself: in meaning, in words, in people and in time."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memory.channel import Channel
from memory.index.channel_index import Index
from memory.index.timeline import Timeline
from memory.language import terms
from memory.language.periods import Period, in_every_year, periods_in
from memory.language.specificity import specificity
from memory.store.talk import keywords, messages, people, vectors
from memory.store.talk.vectors import Floats

Places = NDArray[np.intp]
Flags = NDArray[np.bool_]
Embedding = Callable[[], Floats | None]  # waits for a text's vector

MAX_QUERY_CHARS = 2000
NEAREST = 1000  # vectors; the cosines beyond are close to noise
# Where even the best cosine is below this, nothing counts as a full match in meaning.
FAINT = 0.3
MAX_TERMS = 32  # a bit each
# A term in more passages than this says little and is slow to read, so only its newest are.
COMMON = 10_000
# The weight of the turns before a follow-up, against the question's own words.
CONTEXT_WEIGHT = 0.6
# A person or period with less than this share of the channel gets a vector search of its own.
NARROW = 0.1
# Rarity is the log of one in how many passages; this brings it to about 1 for a passer-by.
RARITY_SCALE = 5
TITLE_WEIGHT = 0.5  # a term in a thread's title, where some messages hold it themselves
WORDS_WEIGHT = 0.8  # against meaning
LENGTH_EFFECT = 0.3  # low, since a long chat message is seldom padded

_ABOUT_THE_ASKER = re.compile(
    r"\b(?:did|have|had|was|am) i\b|\bi (?:said|told|promised|asked)\b|\bmy\b|我(?!们)", re.I
)


@dataclass(frozen=True)
class Query:
    text: str
    asker: str | None = None
    context: str = ""  # the turns before a follow-up
    without: tuple[int, ...] = ()  # the question's own passages
    only_by: tuple[str, ...] = ()
    only_in: tuple[Period, ...] = ()
    phrase: str = ""  # what every hit must hold, whatever the case
    context_passages: tuple[int, ...] = ()  # where `context` is from, which therefore match it trivially

    @property
    def wording(self) -> str:
        return f"{self.text} {self.phrase}" if self.phrase else self.text

    @property
    def narrowed(self) -> bool:
        return bool(self.only_by or self.only_in or self.phrase)


@dataclass(frozen=True)
class Match:
    """Each array has a value for every place of the timeline, on a scale of about 0 to 1."""

    meaning: Floats
    words: Floats  # the share of the query's terms that it holds, by their rarity
    strength: Floats  # the two together
    term_bits: NDArray[np.uint32]
    term_weights: dict[str, float]  # in the order of their bits
    familiarity: float  # low when the query's words are not the channel's, as in another language
    subject: Flags  # by the first person named
    named: Floats  # by or about a person named, as far as that person is rare
    in_period: Flags
    allowed: Flags
    complete: Flags  # holds every term of the query's own
    exact: Flags  # allowed, and holds the phrase or else every term
    narrowed: bool  # to a person, a time or a phrase


def match(channel: Channel, index: Index, query: Query, embedding: Embedding) -> Match:
    """Score every passage by itself.

    `embedding` is asked for last, so that it can be worked out meanwhile.
    """
    timeline = index.timeline
    named = people.named_in(channel.db, query.text)
    subject, involved = _people(channel, timeline, query, named)
    in_period = _within(timeline, _periods(channel, query.text))
    allowed = _allowed(channel, timeline, query)
    trust = timeline.trust * allowed

    wanted = _wanted(query, named)
    words, bits, weights, complete = _words(channel, timeline, wanted, allowed)
    familiarity = (len(weights) / max(1, len(wanted))) ** 2  # half of the words is far from half as good
    wordless = bool(query.wording.strip()) and not terms.query_terms(query.wording)
    exact = allowed & ~timeline.derived & (bool(query.phrase) | (complete & (not wordless)))
    words *= trust
    _lend_to_sources(timeline, words, allowed)
    # BM25's correction for length. A chat message seldom repeats a term, so presence is enough.
    length = 1 - LENGTH_EFFECT + LENGTH_EFFECT / timeline.typical_size * timeline.size
    concise = _scaled(np.divide(words, length))

    narrow = [part for part in (in_period, subject) if 0 < np.count_nonzero(part) < NARROW * len(timeline)]
    cosines = _cosines(index, embedding(), [allowed if query.narrowed else None, *narrow]) * trust
    meaning = cosines / np.float32(max(cosines.max(initial=0), FAINT))
    # Until a passage has its vector, its words are the best guess at its meaning.
    waiting = timeline.known_places(vectors.ids_without(channel.db))
    meaning[waiting] = words[waiting]
    _lend_to_sources(timeline, meaning, allowed)
    # Squared, so that weak matches lend little.
    strength = _scaled((meaning + WORDS_WEIGHT * familiarity * concise) * ~timeline.derived) ** 2
    return Match(
        meaning=meaning,
        words=words,
        strength=strength,
        term_bits=bits,
        term_weights=weights,
        familiarity=familiarity,
        subject=subject,
        named=involved,
        in_period=in_period,
        allowed=allowed,
        complete=allowed & complete & bool(terms.query_terms(query.wording)),
        exact=exact,
        narrowed=query.narrowed,
    )


def _cosines(index: Index, vector: Floats | None, parts: list[Flags | None]) -> Floats:
    """The cosines of the nearest passages in each part of the channel, and 0 for the rest."""
    timeline, cosines = index.timeline, np.zeros(len(index.timeline), np.float32)
    if index.vectors and vector is not None:
        for part in parts:
            ids, found = index.vectors.nearest(vector, NEAREST, None if part is None else timeline.id[part])
            places = timeline.places(ids)
            cosines[places[places >= 0]] = found[places >= 0].clip(min=0)
    return cosines


def _words(
    channel: Channel, timeline: Timeline, wanted: dict[str, float], allowed: Flags
) -> tuple[Floats, NDArray[np.uint32], dict[str, float], Flags]:
    """Each place's share of the terms and their bits, the known terms' weights, and what holds them all."""
    words, bits = np.zeros(len(timeline), np.float32), np.zeros(len(timeline), np.uint32)
    weights: dict[str, float] = {}
    held = np.zeros(len(timeline), np.uint8)
    in_text = _holding(channel, timeline, wanted)
    in_title = map(timeline.known_places, keywords.newest_titled(channel.db, wanted, COMMON))
    for (term, share), places, titled in zip(wanted.items(), in_text, in_title, strict=True):
        titled = np.setdiff1d(titled, places, assume_unique=True) if len(titled) else titled
        held[np.append(places, titled)] += share == 1
        if allowed[places].any() or allowed[titled].any():
            weight = share * specificity(term) * _rarity(timeline, places if len(places) else titled)
            words[places] += weight
            words[titled] += weight * (TITLE_WEIGHT if len(places) else 1)
            bits[places] |= np.uint32(1 << len(weights))
            weights[term] = weight
    total = sum(weights.values()) or 1.0
    complete = held == sum(share == 1 for share in wanted.values())
    return words / total, bits, {term: weight / total for term, weight in weights.items()}, complete


def _wanted(query: Query, named: dict[str, str]) -> dict[str, float]:
    """The terms to look for: the query's own count 1, and those of the turns before it less."""
    names = {term for form in named.values() for term in terms.query_terms(form)}
    every = terms.query_terms(query.wording)
    own = [term for term in every if term not in names] or every
    wanted = dict.fromkeys(terms.query_terms(query.context), CONTEXT_WEIGHT) | dict.fromkeys(own, 1.0)
    # Of too many, a term with a digit is the likeliest to be the point, and then the asker's own.
    asked = sorted(wanted, key=lambda term: (not any(map(str.isdigit, term)), -wanted[term]))[:MAX_TERMS]
    return {term: wanted[term] for term in asked}


def _lend_to_sources(timeline: Timeline, scores: Floats, allowed: Flags) -> None:
    """A note says in full what its message says in passing, so the message matches as well as the note."""
    sources = timeline.parent[timeline.citing]
    np.maximum.at(scores, sources, scores[timeline.citing] * timeline.trust[sources] * allowed[sources])


def _rarity(timeline: Timeline, holding: Places) -> float:
    """BM25's inverse frequency, among the passages that `_holding` looked at."""
    among = len(timeline)
    if len(holding) == COMMON:
        among = int(np.count_nonzero(timeline.id >= timeline.id[holding[-1]]))
    return float(np.log(1 + (among - len(holding) + 0.5) / (len(holding) + 0.5)))


def _holding(channel: Channel, timeline: Timeline, wanted: Iterable[str]) -> list[Places]:
    return [timeline.known_places(ids) for ids in keywords.newest_holding(channel.db, wanted, COMMON)]


def _people(
    channel: Channel, timeline: Timeline, query: Query, named: dict[str, str]
) -> tuple[Flags, Floats]:
    if query.asker and _ABOUT_THE_ASKER.search(query.text):
        named = named | {query.asker: named.get(query.asker, "")}
    subject = np.zeros(len(timeline), np.bool_)
    involved = np.zeros(len(timeline), np.float32)
    for author, form in named.items():
        wrote = np.flatnonzero(timeline.author == timeline.code(author))
        mentioned = np.concatenate([wrote[:0], *_holding(channel, timeline, terms.query_terms(form)[:1])])
        # A name that is also a common word of the channel says little.
        rarity = np.log(max(1, len(timeline)) / max(1, len(wrote), len(mentioned))) / RARITY_SCALE
        for places in (wrote, mentioned):
            involved[places] = np.maximum(involved[places], rarity)
        subject[wrote] = form == next(iter(named.values()))
    return subject, involved


def _periods(channel: Channel, text: str) -> list[Period]:
    """The periods that a text names. "In March" may mean any March that the channel has seen."""
    now, periods = channel.clock(), []
    for period in periods_in(text, now):
        if period.yearless and (oldest := messages.oldest_time(channel.db)):
            periods += in_every_year(period, oldest.year - 1, now.year)
        else:
            periods.append(period)
    return periods


def _within(timeline: Timeline, periods: list[Period]) -> Flags:
    within = np.zeros(len(timeline), np.bool_)
    for period in periods:
        within |= (timeline.time >= period.start.timestamp()) & (timeline.time < period.end.timestamp())
    return within


def _allowed(channel: Channel, timeline: Timeline, query: Query) -> Flags:
    allowed = _within(timeline, list(query.only_in)) if query.only_in else np.ones(len(timeline), np.bool_)
    if query.only_by:
        allowed &= np.isin(timeline.author, [timeline.code(author) for author in query.only_by])
    if query.phrase:
        allowed &= np.isin(timeline.id, keywords.newest_with_phrase(channel.db, query.phrase, COMMON))
    allowed[timeline.known_places(np.array(query.without, np.int64))] = False
    return allowed


def _scaled(scores: Floats) -> Floats:
    return scores / (scores.max(initial=0) or np.float32(1))
