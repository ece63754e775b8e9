"""What matters in talk when no question says so: for trimming recent talk, and for catching up."""

import math
import re
from datetime import datetime

from memory import passages, terms
from memory.database import Database
from memory.passages import Kind, Passage
from memory.records import Author, Role

DECISION_WORDS = (
    *("must", "decide", "decided", "decision", "agreed", "deadline", "never", "always", "important"),
    *("必须", "结论", "决定", "确定", "截止", "不能", "重要"),
)
# After this many newer passages, being recent is worth half as much.
HALF_LIFE = 12
# How many passages of each sort are weighed. It bounds the work, however much was said.
POOL = 600

_DECIDES = re.compile("|".join(rf"\b{word}\b" if word.isascii() else word for word in DECISION_WORDS), re.I)
_MATCHING = "p.id IN (SELECT rowid FROM keywords WHERE keywords MATCH ?)"
_ANY_DECISION = " OR ".join(map(terms.match, DECISION_WORDS))
_NEWEST = f"ORDER BY m.time DESC LIMIT {POOL}"


def by_importance(newest_first: list[Passage]) -> list[Passage]:
    scores = {
        passage: 0.5 ** (age / HALF_LIFE) + _weight(passage) for age, passage in enumerate(newest_first)
    }
    return sorted(scores, key=scores.__getitem__, reverse=True)


def decisions(db: Database, since: float = -math.inf) -> list[Passage]:
    return passages.select(
        db, f"{_MATCHING} AND p.kind = 'message' AND m.time >= ? {_NEWEST}", _ANY_DECISION, since
    )


def catch_up(db: Database, asker: Author, since: datetime) -> list[Passage]:
    """What names or answers the asker, in turn with the notes and with the weightiest other talk."""
    within = "m.time >= ? AND a.role != 'lore' AND NOT m.asks"
    names = " OR ".join(map(terms.match, terms.query_terms(asker.name)[:1])) or '""'
    answers = "coalesce(m.reply_to, m.thread) IN (SELECT id FROM messages WHERE author = ?)"
    concerns = passages.select(
        db,
        f"{within} AND m.author != ? AND ({_MATCHING} OR {answers}) {_NEWEST}",
        *(since, asker.id, names, asker.id),
    )
    notes = passages.select(db, f"m.time >= ? AND p.episode IS NOT NULL {_NEWEST}", since)
    notes.sort(key=lambda note: note.kind not in (Kind.DECISION, Kind.QUESTION))
    said = passages.select(db, f"{within} AND p.kind = 'message' {_NEWEST}", since)
    talk = by_importance(list(dict.fromkeys([*said, *decisions(db, since.timestamp())])))
    ranked = sorted(
        (pair for sort in (concerns, notes, talk) for pair in enumerate(sort)), key=lambda pair: pair[0]
    )
    return list(dict.fromkeys(passage for _, passage in ranked))


def _weight(passage: Passage) -> float:
    """On the scale of recency, which is 1 for the newest passage."""
    decides = 0.6 * bool(_DECIDES.search(passage.text))
    substance = 0.2 * min(1.0, len(passage.text.encode()) / 200)
    return decides + substance - 0.3 * (passage.author.role is Role.BOT)
