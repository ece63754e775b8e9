"""What search must know of every passage apart from its text."""

from typing import NamedTuple

from memory.store.database import Database

_QUERY = """
    SELECT p.id, p.kind, m.thread, coalesce(m.time, 0), m.author, m.role, p.addressee, m.id,
        CASE p.kind
            WHEN 'message' THEN coalesce(m.reply_to, m.thread)
            WHEN 'file' THEN NULL
            WHEN 'fact' THEN (SELECT s.id FROM facts f JOIN messages s ON s.seq = f.message
                              WHERE f.number = p.fact)
            ELSE m.id
        END AS parent_message,
        length(CAST(p.text AS BLOB)), m.asks, p.question, p.dated, instr(p.text, '://') > 0
    FROM passages p LEFT JOIN messages m ON m.seq = p.message
    WHERE p.id > ? ORDER BY p.id LIMIT ?
"""
_WITH_PARENT = f"""
    SELECT *, (SELECT min(q.id) FROM messages r JOIN passages q ON q.message = r.seq
               WHERE r.id = parent_message AND q.kind = 'message')
    FROM ({_QUERY})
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
    parent_message: str | None  # the one that it replies to, its thread's root, or a note's source
    size: int  # in bytes
    asks_lore: bool
    question: bool
    dated: bool
    links: bool
    parent: int | None  # the first passage of `parent_message`


def after(db: Database, passage: int, limit: int) -> list[Outline]:
    """The outlines of the next passages by id."""
    return list(map(Outline._make, db.rows(_WITH_PARENT, passage, limit)))


def file_suffixes(db: Database) -> set[str]:
    """The ends of the files' names, each from its last dot, as they would be typed."""
    names = db.column("SELECT DISTINCT as_typed(name) FROM files")
    return {name[name.rindex(".") :] for name in names if "." in name}
