"""Searching a channel: match, rank, then read the hits from SQLite, which has the last word."""

import logging
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from memory.channel import Channel
from memory.errors import LoreError
from memory.index.channel_index import Index
from memory.index.embedding_queue import Embedder, made_by
from memory.language import terms
from memory.search import matching, ranking
from memory.search.excerpts import excerpt
from memory.search.matching import CONTEXT_WEIGHT, MAX_QUERY_CHARS, Embedding, Flags, Match, Places, Query
from memory.search.question import Question
from memory.store.derived import commitments, facts
from memory.store.derived.facts import Fact
from memory.store.talk import passages
from memory.store.talk.passages import Passage
from memory.store.talk.vectors import Floats

log = logging.getLogger(__name__)

MAX_FACTS = 6  # at the prompt's end, where more would dilute each other
FACT_HITS = 18  # several may be earlier values of one fact
FACT_THRESHOLD = 0.4  # of the best match in meaning, or of the query's words
PASSAGES_PER_MESSAGE = 4  # so that a long file is recalled by the passage, and never whole
COPIES = 3  # of one text, such as a daily alert
SHORT = 20  # "yes" is a different answer each time
LINE_OVERHEAD = 25  # a line's number and author cost about as much as this many bytes of text
SURELY_SHOWN = 40  # so many of the best hits fit any usual budget
WEAK = 3.0  # in log-odds below the best


@dataclass(frozen=True)
class Found:
    passages: list[Passage]  # best first
    facts: list[Fact] = field(default_factory=list)
    weak: frozenset[int] = frozenset()  # ids of padding, which may fill a prompt but is no result
    worth: dict[int, float] = field(default_factory=dict)  # by id: the log-odds that give the order
    matches: int = 0  # how many passages hold the phrase or else every term, whether listed or not


def begin_embedding(channel: Channel, text: str) -> Embedding:
    """Start embedding a text on another core, since that takes as long as all that needs no vector."""
    if not (text.strip() and made_by(channel.db, channel.embedder)):
        return lambda: None
    return embedding_aside(channel.embedder, text)


def embedding_aside(embedder: Embedder, text: str) -> Embedding:
    other_core = ThreadPoolExecutor(1)
    vector = other_core.submit(_embedded, embedder, text[:MAX_QUERY_CHARS])
    other_core.shutdown(wait=False)
    return vector.result


def search(
    channel: Channel, query: Query, limit: int, *, per_token: bool = False, begun: Embedding | None = None
) -> Found:
    """The best passages and facts.

    With `per_token`, the order is by what each hit is worth for its room in a prompt, and a long paste
    is cut to its matching part. `begun` gives the query's vector, already blended with its context's.
    """
    vector = begun or _begin_blending(channel, query)
    with loaded(channel) as index:
        match = matching.match(channel, index, query, vector)
        places, scores = ranking.rank(channel.db, index.timeline, match, query.text, limit)
        ids, sizes = index.timeline.id[places], index.timeline.size[places]
        bearing = _bearing(channel, index, match)
    weak = frozenset(ids[_is_padding(match, places, scores)].tolist())
    if per_token:
        scores = scores - np.log(sizes + LINE_OVERHEAD)
        scores[:1] = scores.max(initial=-np.inf)
    worth = dict(zip(ids.tolist(), scores.tolist(), strict=True))
    varied = _varied(channel, ids[np.argsort(-scores, kind="stable")].tolist(), limit)
    hits = list(islice((hit for hit in varied if not _is_small_talk(hit, query, match)), limit))
    if per_token:
        hits = [excerpt(hit, list(match.term_weights)) for hit in hits]
        hits = _with_done_marks(channel, hits, worth)
    return Found(
        hits,
        _adding_to(hits[:SURELY_SHOWN], bearing),
        weak=weak,
        worth={hit.id: worth[hit.id] for hit in hits},
        matches=int(np.count_nonzero(match.exact)),
    )


def messages_for(channel: Channel, text: str, limit: int) -> list[Passage]:
    """The best passage of each of the best messages."""
    best: dict[str, Passage] = {}
    for passage in search(channel, Query(text[:MAX_QUERY_CHARS]), limit * PASSAGES_PER_MESSAGE).passages:
        best.setdefault(passage.message, passage)
    return list(best.values())[:limit]


def nearest(channel: Channel, question: Question, limit: int, begun: Embedding) -> Found:
    """Search by vectors alone."""
    vector = begun()
    with loaded(channel) as index:
        ids = index.vectors.nearest(vector, limit)[0].tolist() if index.vectors and vector is not None else []
    hits = passages.fetch(channel.db, ids)
    return Found([hit for hit in hits if not hit.is_note and hit.message != question.message])


@contextmanager
def loaded(channel: Channel) -> Iterator[Index]:
    with channel.db.lock:
        index = channel.index = channel.index or Index(channel.clock())
    with index.lock:
        index.refresh(channel.db, channel.embedder, channel.clock())
        yield index


def _embedded(embedder: Embedder, text: str) -> Floats | None:
    try:
        return embedder.embed_query(text)
    except LoreError as error:
        log.warning("Searching by keywords alone. %s", error)
        return None


def _begin_blending(channel: Channel, query: Query) -> Embedding:
    own = begin_embedding(channel, query.wording)
    return lambda: blended(query, own(), lambda: begin_embedding(channel, query.context)())


def blended(query: Query, own: Floats | None, of_context: Embedding) -> Floats | None:
    """The query's vector, blended with that of the turns before it.

    A model that has just failed on the question is not tried again.
    """
    if not query.wording.strip():
        return of_context()
    if own is None or (context := of_context()) is None:
        return own
    return ((own + CONTEXT_WEIGHT * context) / (1 + CONTEXT_WEIGHT)).astype(np.float32)


def _varied(channel: Channel, ids: list[int], batch: int) -> Iterator[Passage]:
    """Fetch the hits, letting neither copies of one text nor one message's passages crowd out the rest."""
    texts: Counter[str] = Counter()
    pieces: Counter[int] = Counter()
    for start in range(0, len(ids), batch):
        for passage in passages.fetch(channel.db, ids[start : start + batch]):
            texts[passage.text] += 1
            pieces[passage.seq] += 1
            copies = 1 if passage.asks_lore else COPIES if len(passage.text) > SHORT else len(ids)
            if texts[passage.text] <= copies and pieces[passage.seq] <= PASSAGES_PER_MESSAGE:
                yield passage


def _with_done_marks(channel: Channel, hits: list[Passage], worth: dict[int, float]) -> list[Passage]:
    """Add the notes that say a promise among the hits was marked as done, which no message tells."""
    promises = {hit.seq: hit for hit in hits[:SURELY_SHOWN]}
    notes = commitments.marked_done(channel.db, list(promises))
    worth |= {note.id: worth[promises[note.seq].id] for note in notes}
    return sorted([*hits, *notes], key=lambda hit: -worth[hit.id])


def _is_padding(match: Match, places: Places, scores: Floats) -> Flags:
    """Far below the best hit, or any hit where nothing has the words or comes near in meaning."""
    in_vain = not match.term_weights and match.meaning.max(initial=0) < 1
    steered = match.in_period[places] | (match.named[places] > 0)
    padding: Flags = (scores < scores.max(initial=-np.inf) - WEAK) | (in_vain & ~steered)
    return padding & ~match.exact[places]


def _is_small_talk(hit: Passage, query: Query, match: Match) -> bool:
    """Whether it is a "Bye!" that merely stands near a hit, and was not itself looked for."""
    if not terms.is_pleasantry(hit.text) or query.phrase or not query.text.strip():
        return False
    return match.term_weights.keys().isdisjoint(terms.query_terms(hit.text))


def _adding_to(hits: list[Passage], bearing: list[Fact]) -> list[Fact]:
    """The facts, less those that only repeat a hit. One that knows a date or an earlier value says more."""
    shown = {hit.message for hit in hits}
    return [fact for fact in bearing if fact.message not in shown or fact.earlier or fact.resolved]


def _bearing(channel: Channel, index: Index, match: Match) -> list[Fact]:
    places = np.flatnonzero(index.timeline.fact)
    meaning, words = match.meaning[places], np.maximum(match.words[places], match.complete[places])
    order = np.argsort(-(meaning + words))
    bearing = places[order[np.maximum(meaning, words)[order] >= FACT_THRESHOLD]]
    return facts.current_for_passages(channel.db, index.timeline.id[bearing[:FACT_HITS]].tolist())[:MAX_FACTS]
