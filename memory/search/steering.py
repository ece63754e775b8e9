"""What a query says apart from its subject: the people and the time that it is about, and its filters."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from memory.channel_set import ChannelSet
from memory.index.corpus import Corpus
from memory.index.timeline import Flags, Timeline, code
from memory.language import names, terms
from memory.language.periods import Period, in_every_year, periods_in
from memory.search.query import Query
from memory.store.talk import keywords
from memory.store.talk.vectors import Floats

# Rarity is the log of one in how many passages; this brings it to about 1 for a passer-by.
RARITY_SCALE = 5
UNCONFIRMED = 0.9  # the weight of a name in the words, where the reading found nobody

_ABOUT_THE_ASKER = re.compile(
    r"\b(?:did|have|had|was|am) i\b|\bi (?:said|told|promised|asked)\b|\bmy\b|我(?!们)", re.I
)


@dataclass(frozen=True)
class Steering:
    """Each array has a value for every place of the timeline."""

    name_terms: set[str]
    subject: Floats  # by the first person named
    named: Floats  # by or about a person named, as far as that person is rare
    in_period: Flags
    allowed: Flags


def steering(channels: ChannelSet, corpus: Corpus, query: Query) -> Steering:
    timeline, people = corpus.timeline, _people(corpus, query)
    subject, named = np.zeros(len(timeline), np.float32), np.zeros(len(timeline), np.float32)
    first = next((form for form, _ in people.values()), None)
    mentions = corpus.holding([next(iter(terms.query_terms(form)), "") for form, _ in people.values()])
    for (author, (form, weight)), mentioned in zip(people.items(), mentions, strict=True):
        wrote = np.flatnonzero(timeline.author == code(author))
        # A name that is also a common word says little.
        rarity = np.log(max(1, len(timeline)) / max(1, len(wrote), len(mentioned))) / RARITY_SCALE
        for places in (wrote, mentioned):
            named[places] = np.maximum(named[places], weight * rarity)
        subject[wrote] = weight * (form == first)
    return Steering(
        {term for form, _ in people.values() for term in terms.query_terms(form)},
        subject,
        named,
        _within(
            timeline, [query.period] if query.period else _periods(timeline, query.text, channels.clock())
        ),
        _allowed(channels, corpus, query),
    )


def _people(corpus: Corpus, query: Query) -> dict[str, tuple[str, float]]:
    """Those who are meant, each with the words that name them and how surely they do."""
    if query.impersonal:
        return {}
    roster = json.dumps(corpus.people)
    guessed = names.named_in(roster, query.text)
    read = guessed if query.people is None else names.named_in(roster, f" {', '.join(query.people)}")
    people = {author: (guessed.get(author, form), 1.0) for author, form in read.items()}
    for author, form in guessed.items():
        if not read and not _begins_an_expression(corpus, form, query.text):
            people[author] = form, UNCONFIRMED
    if query.asker and _ABOUT_THE_ASKER.search(query.text):
        people.setdefault(query.asker, ("", 1.0))
    return people


def _begins_an_expression(corpus: Corpus, name: str, text: str) -> bool:
    """Whether the talk has it with the word that follows it here, as in "grace period"."""
    pair = re.search(rf"{re.escape(name)} (\w+)", terms.fold(text))
    return bool(pair and pair[1] not in terms.STOP_WORDS and len(corpus.holding([pair[0]])[0]))


def _periods(timeline: Timeline, text: str, now: datetime) -> list[Period]:
    """The periods that a text names. "In March" may mean any March that the talk has seen."""
    periods = []
    for period in periods_in(text, now):
        if period.yearless:
            oldest = timeline.time.min(where=~timeline.derived, initial=now.timestamp())
            periods += in_every_year(period, datetime.fromtimestamp(oldest, UTC).year - 1, now.year)
        else:
            periods.append(period)
    return periods


def _within(timeline: Timeline, periods: Iterable[Period]) -> Flags:
    within = np.zeros(len(timeline), np.bool_)
    for period in periods:
        within |= (timeline.time >= period.start.timestamp()) & (timeline.time < period.end.timestamp())
    return within


def _allowed(channels: ChannelSet, corpus: Corpus, query: Query) -> Flags:
    timeline = corpus.timeline
    allowed = _within(timeline, query.only_in) if query.only_in else np.ones(len(timeline), np.bool_)
    if query.only_by:
        allowed &= np.isin(timeline.author, [code(author) for author in query.only_by])
    if query.phrase:
        holds, searched = np.zeros_like(allowed), channels.numbered(corpus.snapshots)
        for number, ids in channels.read(
            lambda one: keywords.holding_phrase(one.db, query.phrase), searched
        ).items():
            holds[corpus.places(number, ids)] = True
        allowed &= holds
    if channels.here and channels.here.number in corpus.snapshots:
        allowed[corpus.places(channels.here.number, np.array(query.without, np.int64))] = False
    return allowed
