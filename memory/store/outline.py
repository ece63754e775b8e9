"""What search must know of every passage apart from its text."""

from typing import NamedTuple

from memory.store.database import Database

_QUERY = """
    SELECT p.id, p.kind, m.thread, coalesce(m.time, 0), m.author, a.role, p.addressee,
        m.id, coalesce(m.reply_to, m.thread),
        (SELECT min(q.id) FROM messages r JOIN passages q ON q.message = r.seq
         WHERE r.id = coalesce(m.reply_to, m.thread) AND p.kind = 'message'),
        length(CAST(p.text AS BLOB)), m.asks, p.question, p.dated
    FROM passages p LEFT JOIN messages m ON m.seq = p.message LEFT JOIN people a ON a.id = m.author
    WHERE p.id > ? ORDER BY p.id LIMIT ?
"""


class Outline(NamedTuple):
    id: int
    kind: str
    thread: str | None
    time: float
    author: str | None
    role: str | None
    addressee: str | None
    message: str | None
    parent_message: str | None  # the one that it replies to, or else its thread's root
    parent: int | None  # that message's first passage
    size: int  # in bytes
    asks_lore: bool
    question: bool
    dated: bool


def after(db: Database, passage: int, limit: int) -> list[Outline]:
    """The outlines of the next passages by id."""
    return list(map(Outline._make, db.rows(_QUERY, passage, limit)))
