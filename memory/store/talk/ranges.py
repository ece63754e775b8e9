"""Parts of a channel that a question can be about: a period, a linked thread, the files just shared."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from memory.language import terms
from memory.store.database import Database

_BETWEEN = "m.time >= ?1 AND m.time < ?2 AND m.id IS NOT ?3 AND m.role IS NOT 'lore' AND NOT m.hidden"
_TALK = "(NOT m.asks OR (?4 AND NOT EXISTS (SELECT 1 FROM passages WHERE message = m.seq AND question)))"
_COUNT = f"SELECT count(*) FROM messages m WHERE {_BETWEEN} AND {_TALK}"
_WITHIN = (
    f"FROM messages m JOIN passages p ON p.message = m.seq WHERE {_BETWEEN} "
    f"AND (p.kind = 'file' OR (p.kind = 'message' AND {_TALK}))"
)


@dataclass(frozen=True)
class TalkRange:
    """The talk between two times, without Lore's replies and what was put to Lore."""

    start: float = -math.inf
    end: float = math.inf
    without: str | None = None  # the question's own message
    dm: bool = False  # there all is said to Lore, so only questions are left out


def count_messages(db: Database, talk: TalkRange) -> int:
    return int(db.value(_COUNT, *_bounds(talk)))


def count_among(db: Database, talk: TalkRange, seqs: list[int]) -> int:
    return int(db.value(f"{_COUNT} AND m.seq IN ?5", *_bounds(talk), seqs))


def sizes(db: Database, talk: TalkRange, limit: int) -> dict[int, int]:
    """The bytes of each passage by its id, files included, in time order."""
    query = f"SELECT p.id, length(CAST(p.text AS BLOB)) {_WITHIN} ORDER BY m.time, m.seq, p.id LIMIT ?5"
    return {row[0]: row[1] for row in db.rows(query, *_bounds(talk), limit)}


def spoken(db: Database, talk: TalkRange) -> list[int]:
    """The ids of the messages' own passages, newest first."""
    return db.column(f"SELECT p.id {_WITHIN} AND p.kind = 'message' ORDER BY m.time DESC", *_bounds(talk))


def at_address(db: Database, url: str) -> str | None:
    """The message that a permalink leads to, or the root of the thread that it does."""
    found: str | None = db.value(
        "SELECT iif(url = ?1 || '/' || id, thread, id) FROM messages "
        "WHERE url = ?1 OR instr(url, ?1 || '?') = 1 OR (url = ?1 || '/' || id AND thread IS NOT NULL)",
        url,
    )
    return found


def thread_of(db: Database, message: str) -> list[int]:
    """The ids of the passages of a message, and of all its thread if it is in one, files included."""
    return db.column(
        "WITH root (id) AS (SELECT coalesce((SELECT thread FROM messages WHERE id = ?1), ?1)) "
        "SELECT p.id FROM messages m JOIN passages p ON p.message = m.seq WHERE p.episode IS NULL "
        "AND (m.id IN root OR m.thread IN root) ORDER BY m.time, m.seq, p.id",
        message,
    )


def last_with_files(db: Database, question: str | None, thread: str | None, among: int) -> str | None:
    """The newest message with files, of the last few before a question. Talk with Lore does not count."""
    before = (
        "SELECT id, time, seq, EXISTS (SELECT 1 FROM files WHERE message = m.seq) AS shares FROM messages m "
        "WHERE id IS NOT ?1 AND NOT hidden AND role IS NOT 'lore' AND (shares OR NOT asks) "
        "AND time <= coalesce((SELECT time FROM messages WHERE id = ?1), 9e99)"
    )
    found: str | None = db.value(
        # With OR in the place of UNION, SQLite would sort the whole channel.
        f"SELECT id FROM ({before} AND thread IS ?2 UNION ALL {before} AND id = ?2 "
        "ORDER BY time DESC, seq DESC LIMIT ?3) WHERE shares ORDER BY time DESC, seq DESC",
        *(question, thread, among),
    )
    return found


def matching(db: Database, ids: list[int], words: Sequence[str]) -> list[int]:
    """Those of the passages that hold any of the words, best first."""
    query = "SELECT rowid FROM keywords WHERE keywords MATCH ? AND +rowid IN ? ORDER BY rank"
    return db.column(query, " OR ".join(map(terms.match, words)), ids) if words else []


def _bounds(talk: TalkRange) -> tuple[float, float, str | None, bool]:
    return talk.start, talk.end, talk.without, talk.dm
