"""Searching one channel or many: match, rank, then read the hits from SQLite, which has the last word."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from memory.channel_set import ChannelSet
from memory.index.timeline import Flags, Places, top
from memory.search import loading, matching, ranking
from memory.search.excerpts import LONG, excerpt
from memory.search.query import MAX_QUERY_CHARS, Query
from memory.search.signals import Search
from memory.search.steering import steering
from memory.store.derived import commitments, facts
from memory.store.derived.facts import Fact
from memory.store.talk.passages import Passage
from memory.store.talk.vectors import Floats

MAX_FACTS = 6  # at the prompt's end, where more would dilute each other
FACT_HITS = 18  # several may be earlier values of one fact
FACT_THRESHOLD = 0.4  # of the best match in meaning, or of the query's words
PASSAGES_PER_MESSAGE = 4  # so that a long file is recalled by the passage, and never whole
COPIES = 3  # of one text, such as a daily alert
SHORT = 20  # "yes" is a different answer each time
LINE_OVERHEAD = 25  # a line's number and author cost about as much as this many bytes of text
TOKEN_BYTES = 5  # at most, in ordinary talk
SHORT_LINE = 17  # tokens; enough hits are ranked to fill a prompt with such lines
SURELY_SHOWN = 40  # so many of the best hits fit any usual budget
WHOLE = 1  # so many of the best hits are never cut to an excerpt; more would crowd out evidence
WEAK = 3.0  # in log-odds below the best
NEAR = 0.6  # of the best match in meaning
# What a hit needs to be worth a member's look, however poor the rest are. Among years of chat, words that
# nobody has talked about still find a cosine of about 0.4.
CLOSE_COSINE, CLOSE_SHARE = 0.5, 0.6


@dataclass(frozen=True)
class Results:
    passages: list[Passage]  # best first
    facts: list[Fact] = field(default_factory=list)
    weak: frozenset[Passage] = frozenset()  # padding, which may fill a prompt but is no result
    beside: frozenset[Passage] = frozenset()  # found only for standing near a match
    exact: frozenset[Passage] = frozenset()  # those that hold the phrase, or else every term
    matches: int = 0  # how many such there are, whether listed or not
    close: frozenset[Passage] = frozenset()  # near in meaning, or holding most of the terms
    absent: frozenset[str] = frozenset()  # the terms that nothing searched holds


def matched(channels: ChannelSet, query: Query) -> Search:
    """All that comes before the ranking. Its slow parts are kept, for the next search of these channels."""
    texts = [query.wording, *query.searches]
    corpus, embeddings = loading.loaded(channels, texts)
    matching.look_up(corpus, texts)
    steered = steering(channels, corpus, query)
    return Search(channels, corpus, query, steered, matching.matches(corpus, query, steered, embeddings))


def listed(channels: ChannelSet, query: Query, limit: int) -> Results:
    """The best passages and facts."""
    search = matched(channels, query)
    places, scores = ranking.rank(search, limit)
    return _results(search, dict(islice(_hits(search, places, limit), limit)), places, scores)


def recalled(channels: ChannelSet, query: Query, room: float) -> Results:
    """What to fill so many tokens with, by what each hit is worth for its room. All the talk, if it fits."""
    search = matched(channels, query)
    timeline = search.corpus.timeline
    places, scores = ranking.rank(search, _lines(room))
    worth = scores - np.log(timeline.size[places] + LINE_OVERHEAD)
    worth[:1] = np.inf
    in_order = places[np.argsort(-worth, kind="stable")]
    least_tokens = (timeline.size[in_order].clip(max=LONG) + LINE_OVERHEAD).cumsum() / TOKEN_BYTES
    limit = 1 + int(np.count_nonzero(least_tokens < room))  # each further hit may cost opening a file
    hits = dict(islice(_hits(search, in_order, limit), limit))
    if (timeline.size.sum() + LINE_OVERHEAD * len(timeline)) / TOKEN_BYTES < room:
        rest = np.flatnonzero(search.steering.allowed & ~timeline.derived)
        hits |= loading.fetched(channels, search.corpus, rest[np.argsort(-timeline.time[rest])])
    else:
        wanted = [term for match in search.matches for term in match.words.weights]
        hits |= {place: excerpt(hit, wanted) for place, hit in hits.items() if place not in places[:WHOLE]}
    return _results(search, hits, places, scores, with_done_marks=True)


def messages_for(channels: ChannelSet, text: str, limit: int) -> Results:
    """The best passage of each of the best messages."""
    query = Query(channels.without_names(text[:MAX_QUERY_CHARS]))
    found = listed(channels.narrowed_by(text), query, limit * PASSAGES_PER_MESSAGE)
    best: dict[tuple[int, str], Passage] = {}
    for passage in found.passages:
        key = passage.channel, passage.message
        if best.setdefault(key, passage).text.startswith("(file: "):  # its contents say more than its name
            best[key] = passage
    return replace(found, passages=list(best.values())[:limit])


def nearest(channels: ChannelSet, query: Query, room: float) -> Results:
    """What to fill so many tokens with, by vectors alone."""
    corpus, embeddings = loading.loaded(channels, [query.text])
    if (vector := embeddings(query.text)) is None:
        return Results([])
    allowed = steering(channels, corpus, query).allowed & ~corpus.timeline.derived
    places, cosines = corpus.cosines(vector, corpus.proposed(vector, allowed, matching.PROPOSED))
    return Results(
        list(loading.fetched(channels, corpus, places[np.argsort(-cosines)[: _lines(room)]]).values())
    )


def _lines(room: float) -> int:
    return 1 + max(0, int(room / SHORT_LINE))


def _hits(search: Search, places: Places, batch: int) -> Iterator[tuple[int, Passage]]:
    """Read the hits, letting neither copies of one text nor one message's passages crowd out the rest."""
    texts: Counter[str] = Counter()
    pieces: Counter[tuple[int, int]] = Counter()
    # Later batches only make up for what was dropped, so they are small.
    for some in np.split(places, range(batch, len(places), 1 + batch // 8)):
        for place, hit in loading.fetched(search.channels, search.corpus, some).items():
            texts[hit.text] += 1
            pieces[hit.channel, hit.seq] += 1
            copies = 1 if hit.asks_lore else COPIES if len(hit.text) > SHORT else len(places)
            if texts[hit.text] <= copies and pieces[hit.channel, hit.seq] <= PASSAGES_PER_MESSAGE:
                yield place, hit


def _results(
    search: Search, hits: dict[int, Passage], ranked: Places, scores: Floats, *, with_done_marks: bool = False
) -> Results:
    def among(places: Places) -> frozenset[Passage]:
        return frozenset(hits[place] for place in places.tolist() if place in hits)

    matching_exactly, shown = _exact(search), list(hits.values())
    exact = np.isin(ranked, matching_exactly, kind="table")
    strong = ranked[~_is_padding(search, ranked, scores) | exact]
    own = [(one.words.share[ranked] > 0) | (one.meaning[ranked] >= NEAR) for one in search.matches]
    return Results(
        _with_done_marks(search, hits) if with_done_marks else shown,
        _not_repeating(shown[:SURELY_SHOWN], _bearing(search)),
        weak=frozenset(shown) - among(strong),
        beside=among(ranked[~np.any(own, axis=0) & ~exact]),
        exact=among(ranked[exact]),
        matches=len(matching_exactly),
        close=among(ranked[_is_close(search.matches[0], ranked)]),
        absent=frozenset(search.matches[0].words.absent),
    )


def _exact(search: Search) -> Places:
    by_words = search.query.text.strip() and not search.query.phrase
    holds = search.matches[0].words.complete if by_words else np.flatnonzero(search.steering.allowed)
    return holds[~search.corpus.timeline.derived[holds]]


def _is_close(match: matching.Match, places: Places) -> Flags:
    share = match.words.share[places] * match.words.familiarity**0.5  # of all the terms, absent ones included
    close: Flags = (match.meaning[places] * match.full_cosine >= CLOSE_COSINE) | (share >= CLOSE_SHARE)
    return close


def _is_padding(search: Search, places: Places, scores: Floats) -> Flags:
    """Far below the best hit, or any hit where nothing has the words or comes near in meaning."""
    in_vain = not any(one.words.weights or one.meaning.values.max(initial=0) >= 1 for one in search.matches)
    steered = search.steering.in_period[places] | (search.steering.named[places] > 0)
    padding: Flags = (scores < scores.max(initial=-np.inf) - WEAK) | (in_vain & ~steered)
    return padding


def _with_done_marks(search: Search, hits: dict[int, Passage]) -> list[Passage]:
    """Follow each promise that was marked as done with the note that says so, which no message tells."""
    timeline, channels, best = search.corpus.timeline, search.channels, list(hits)[:SURELY_SHOWN]
    noted = [hits[place] for place in np.intersect1d(best, timeline.parent[timeline.citing]).tolist()]
    read = channels.read(
        lambda one: commitments.marked_done(one.db, [hit.seq for hit in noted if hit.channel == one.number]),
        channels.numbered({hit.channel for hit in noted}),
    )
    marks = [note for notes in read.values() for note in notes]
    marked = (
        one
        for hit in hits.values()
        for one in (hit, *(note for note in marks if (note.channel, note.seq) == (hit.channel, hit.seq)))
    )
    return list(dict.fromkeys(marked))


def _not_repeating(hits: list[Passage], bearing: Iterable[Fact]) -> list[Fact]:
    """Drop facts whose message is already shown, unless they add a date or an earlier value."""
    shown = {(hit.channel, hit.message) for hit in hits}
    return [one for one in bearing if (one.channel, one.message) not in shown or one.earlier or one.resolved]


def _bearing(search: Search) -> list[Fact]:
    """What is current on the topics of the facts that match."""
    corpus, places = search.corpus, np.flatnonzero(search.corpus.timeline.fact)
    meaning = np.max([one.meaning[places] for one in search.matches], axis=0)
    words = np.max([one.words.share[places] for one in search.matches], axis=0)
    words[np.isin(places, np.concatenate([one.words.complete for one in search.matches]))] = 1
    scores = (meaning + words) * (np.maximum(meaning, words) >= FACT_THRESHOLD)
    best = places[sorted(top(scores, FACT_HITS), key=lambda at: -scores[at])]
    hits = zip(corpus.channels_of(best), corpus.timeline.id[best].tolist(), strict=True)
    return list(dict.fromkeys(fact for hit in hits for fact in _current(search.channels, *hit)))[:MAX_FACTS]


def _current(channels: ChannelSet, channel: int, passage: int) -> list[Fact]:
    read = channels.read(
        lambda one: facts.current_for_passages(one.db, [passage]), channels.numbered([channel])
    )
    return read.get(channel, [])
