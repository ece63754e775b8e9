"""Answers in other channels that cite this one. Each is outdated once what it cites is erased."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from memory.store import provenance
from memory.store.database import Database
from memory.store.provenance import Seen


@dataclass(frozen=True)
class Posting:
    number: int
    channel: str
    parts: list[str]


def add(db: Database, channel: str, parts: Sequence[str], cited: Seen) -> None:
    derivation = provenance.record(db, cited) if provenance.is_intact(db, cited) else None
    db.run("INSERT INTO postings VALUES (NULL, ?, ?, ?)", derivation, channel, list(parts))


def outdated(db: Database) -> list[Posting]:
    rows = db.rows("SELECT number, channel, parts FROM postings WHERE derivation IS NULL")
    return [Posting(number, channel, json.loads(parts)) for number, channel, parts in rows]


def outdate_later(backup: Database, live: Database) -> None:
    """Have the answers posted since a backup taken back, as it cannot tell when their sources are erased."""
    query = "SELECT channel, parts FROM postings"
    for later in set(map(tuple, live.rows(query))) - set(map(tuple, backup.rows(query))):
        backup.run("INSERT INTO postings VALUES (NULL, NULL, ?, ?)", *later)


def delete(db: Database, posting: Posting) -> None:
    db.run("DELETE FROM postings WHERE number = ?", posting.number)
