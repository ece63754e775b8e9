"""Searching a channel: match, rank, then read the hits from SQLite, which has the last word."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from memory import facts, matching, passages, ranking, terms
from memory.channel import Channel
from memory.errors import LoreError
from memory.facts import Fact
from memory.index import Index
from memory.matching import CONTEXT_WEIGHT, Match, Query
from memory.passages import Passage
from memory.question import Question
from memory.recent import Recent
from memory.vectors import Floats, made_by

log = logging.getLogger(__name__)

MAX_QUERY_CHARS = 2000
MAX_FACTS = 6
FACT_THRESHOLD = 0.4  # of the best match in meaning, or of the query's words
PASSAGES_PER_MESSAGE = 4  # so that a long file is recalled by the passage, and never whole
COPIES = 3  # of one text, such as a daily alert
SHORT = 20  # "yes" is a different answer each time
LINE_OVERHEAD = 25  # a line's number and author cost about as much as this many bytes of text
CONTEXT_TURNS, CONTEXT_CHARS = 3, 200

_REFERS_BACK = re.compile(
    r"^\W*(?:and|but|so|what about|how about)\b|\b(?:it|its|that|this|those|these|they|them|he|she|him|her)\b"
    r"|^那|[这那][个些件边里事]|[它他她]|呢[?？]?$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Found:
    passages: list[Passage]  # best first
    facts: list[Fact]


def search(channel: Channel, query: Query, limit: int, *, per_token: bool = False) -> Found:
    """With `per_token`, the order is by what each hit is worth for its room in a prompt."""
    vector = _embedded(channel, query)
    with channel.db.lock:
        index = loaded(channel)
        timeline, match = index.timeline, matching.match(channel, index, query, vector)
        places, scores = ranking.rank(timeline, match, query.text)
        if per_token and len(places):
            worth = scores - np.log(timeline.size[places] + LINE_OVERHEAD)
            places = np.append(places[0], places[1:][np.argsort(-worth[1:], kind="stable")])
        hits = _varied(channel, timeline.id[places].tolist(), limit)
        return Found(list(islice(hits, limit)), _bearing(channel, index, match))


def messages_for(channel: Channel, text: str, limit: int) -> list[Passage]:
    """The best passage of each of the best messages."""
    best: dict[str, Passage] = {}
    for passage in search(channel, Query(text[:MAX_QUERY_CHARS]), limit * PASSAGES_PER_MESSAGE).passages:
        if not passage.is_note:
            best.setdefault(passage.message, passage)
    return list(best.values())[:limit]


def nearest(channel: Channel, question: Question, limit: int) -> Found:
    """By vectors alone."""
    vector = _embedded(channel, Query(question.text))
    with channel.db.lock:
        vectors = loaded(channel).vectors
        ids = vectors.nearest(vector, max(1, limit))[0].tolist() if vectors and vector is not None else []
        hits = passages.fetch(channel.db, ids)
    return Found([hit for hit in hits if not hit.is_note and hit.message != question.message], [])


def query_for(channel: Channel, question: Question, talk: Recent) -> Query:
    """ "And who owns that?" is searched together with the turns before it."""
    text = question.text[:MAX_QUERY_CHARS]
    says = len(terms.query_terms(text)) / (2 if terms.CJK_RUN.search(text) else 1)  # about how many words
    refers_back = bool(_REFERS_BACK.search(text))
    follows = (says <= 1 or (refers_back and says <= 5)) if talk.ongoing else (refers_back and says <= 1)
    before = (
        [*talk.anchors, *(turn[0] for turn in talk.turns[:CONTEXT_TURNS])]
        if follows or question.reply_to
        else []
    )
    context = " ".join(passage.text[:CONTEXT_CHARS] for passage in dict.fromkeys(before))
    own = tuple(p.id for p in passages.of_message(channel.db, question.message or "") if not p.file_name)
    return Query(text, question.asker.id, context, own)


def loaded(channel: Channel) -> Index:
    with channel.db.lock:
        index = channel.index = channel.index or Index(channel.clock())
        index.refresh(channel.db, channel.embedder, channel.clock())
        return index


def _embedded(channel: Channel, query: Query) -> Floats | None:
    if not made_by(channel.db, channel.embedder):
        return None
    weighted = [
        (text, weight)
        for text, weight in ((query.text, 1.0), (query.context, CONTEXT_WEIGHT))
        if text.strip()
    ]
    try:
        vectors = [channel.embedder.embed_query(text) for text, _ in weighted]
    except LoreError as error:
        log.warning("Searching by keywords alone. %s", error)
        return None
    return (
        np.average(vectors, axis=0, weights=[weight for _, weight in weighted]).astype(np.float32)
        if vectors
        else None
    )


def _varied(channel: Channel, ids: list[int], batch: int) -> Iterator[Passage]:
    """Neither copies of one text nor the passages of one message may crowd out the rest."""
    texts: Counter[str] = Counter()
    pieces: Counter[int] = Counter()
    for start in range(0, len(ids), max(1, batch)):
        for passage in passages.fetch(channel.db, ids[start : start + batch]):
            texts[passage.text] += 1
            pieces[passage.seq] += not passage.is_note
            copies = 1 if passage.asks_lore else COPIES if len(passage.text) > SHORT else len(ids)
            if texts[passage.text] <= copies and (
                passage.is_note or pieces[passage.seq] <= PASSAGES_PER_MESSAGE
            ):
                yield passage


def _bearing(channel: Channel, index: Index, match: Match) -> list[Fact]:
    places = np.flatnonzero(index.timeline.fact)
    meaning, words = match.meaning[places], match.words[places]
    order = np.argsort(-(meaning + words))[: MAX_FACTS * 3]
    bearing = places[order[np.maximum(meaning, words)[order] >= FACT_THRESHOLD]]
    return facts.behind(channel.db, index.timeline.id[bearing].tolist())[:MAX_FACTS]
