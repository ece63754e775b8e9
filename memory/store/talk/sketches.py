"""What is read of a channel to judge it against others, without loading its index."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from memory.store.database import Database, Ids, id_array

Span = tuple[datetime, datetime]

HOUR = 3600


class ProbedPassage(NamedTuple):
    id: int
    is_fact: bool
    author: str | None
    time: float
    vector: bytes | None


def last_passage(db: Database) -> int:
    return db.last_numbers().get("passages", 0)


def count_passages(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM passages"))


def hours_after(db: Database, passage: int) -> Ids:
    """The hours, counted from 1970, of the messages behind later passages."""
    hours = f"SELECT group_concat(DISTINCT CAST(time / {HOUR} AS INTEGER)) FROM messages"
    if not passage:
        return id_array(db.value(hours))
    return id_array(db.value(f"{hours} WHERE seq IN (SELECT message FROM passages WHERE id > ?)", passage))


def echoes_after(db: Database, passage: int) -> Ids:
    """Later passages of Lore's replies and of questions to it, which match a question asked again."""
    query = (
        "SELECT group_concat(p.id) FROM passages p JOIN messages m ON m.seq = p.message "
        "WHERE p.id > ? AND p.kind = 'message' "
        "AND (m.asks AND p.question OR m.author IN (SELECT id FROM people WHERE role = 'lore'))"
    )
    return id_array(db.value(query, passage))


def file_suffixes(db: Database) -> set[str]:
    """The ends of the files' names, each from its last dot, as they would be typed."""
    names = db.column("SELECT DISTINCT as_typed(name) FROM files")
    return {name[name.rindex(".") :] for name in names if "." in name}


def newest_ids(db: Database, authors: Sequence[str], spans: Sequence[Span], limit: int) -> Ids:
    """The newest passages by any of the authors and within any of the spans, as far as either is given."""
    by = "m.author IN ?" if authors else "? IS NOT NULL"
    within = " OR ".join(["m.time >= ? AND m.time < ?"] * len(spans)) or "1"
    newest = (
        "SELECT p.id FROM messages m JOIN passages p ON p.message = m.seq "
        f"WHERE {by} AND ({within}) ORDER BY m.time DESC LIMIT ?"
    )
    ends = [end for span in spans for end in span]
    return id_array(db.value(f"SELECT group_concat(id) FROM ({newest})", list(authors), *ends, limit))


def samples(db: Database, ids: list[int]) -> list[ProbedPassage]:
    rows = db.rows(
        "SELECT p.id, p.fact IS NOT NULL, m.author, coalesce(m.time, 0), v.vector FROM passages p "
        "LEFT JOIN messages m ON m.seq = p.message "
        "LEFT JOIN vectors v ON v.passage = p.id WHERE p.id IN ?",
        ids,
    )
    return list(map(ProbedPassage._make, rows))
