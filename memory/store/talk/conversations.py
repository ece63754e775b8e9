"""What stands next to a passage: in its file, its thread, or the channel outside threads."""

from memory.store.database import Database
from memory.store.talk import passages
from memory.store.talk.passages import Kind, Passage

_SPOKEN = "SELECT p.id FROM messages m JOIN passages p ON p.message = m.seq WHERE p.kind = 'message'"
_IN_FILE = (
    "SELECT p.id FROM passages p JOIN passages own ON own.id = ?1 "
    "WHERE p.message = own.message AND p.file = own.file"
)


def before(db: Database, passage: Passage, limit: int) -> list[Passage]:
    """The passages that lead up to one, nearest first. A thread begins with its root."""
    if passage.kind is Kind.FILE:
        return passages.fetch(
            db, db.column(f"{_IN_FILE} AND p.id < ?1 ORDER BY p.id DESC LIMIT ?2", passage.id, limit)
        )
    thread, time = _place(db, passage)
    ids = db.column(
        f"{_SPOKEN} AND m.thread IS ?1 AND m.time <= ?2 AND (m.time, m.seq, p.id) < (?2, ?3, ?4) "
        "ORDER BY m.time DESC, m.seq DESC, p.id DESC LIMIT ?5",
        *(thread, time, passage.seq, passage.id, limit),
    )
    root = db.column(f"{_SPOKEN} AND m.id = ? ORDER BY p.id DESC", thread)
    return passages.fetch(db, [*ids, *root][:limit])


def after(db: Database, passage: Passage, limit: int) -> list[Passage]:
    """The passages that follow one, nearest first. After a thread's root come its replies."""
    if passage.kind is Kind.FILE:
        return passages.fetch(
            db, db.column(f"{_IN_FILE} AND p.id > ?1 ORDER BY p.id LIMIT ?2", passage.id, limit)
        )
    thread, time = _place(db, passage)
    if db.value("SELECT 1 FROM messages WHERE thread = ? AND NOT hidden", passage.message):
        thread = passage.message
    rest = db.column(f"{_SPOKEN} AND m.seq = ? AND p.id > ? ORDER BY p.id", passage.seq, passage.id)
    ids = db.column(
        f"{_SPOKEN} AND m.thread IS ?1 AND m.time >= ?2 AND (m.time, m.seq) > (?2, ?3) "
        "ORDER BY m.time, m.seq, p.id LIMIT ?4",
        *(thread, time, passage.seq, limit),
    )
    return passages.fetch(db, [*rest, *ids][:limit])


def with_replies(db: Database, messages: list[str]) -> set[str]:
    """Those of the messages that a thread hangs from."""
    return set(db.column("SELECT DISTINCT thread FROM messages WHERE thread IN ? AND NOT hidden", messages))


def _place(db: Database, passage: Passage) -> tuple[str | None, float | None]:
    """Its thread, and its time as it is stored, which a datetime would round."""
    rows = db.rows("SELECT thread, time FROM messages WHERE seq = ?", passage.seq)
    return (rows[0][0], rows[0][1]) if rows else (None, None)
