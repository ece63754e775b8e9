"""The instructions that an admin has given one channel."""

from dataclasses import dataclass
from datetime import datetime

from memory.store.database import Database, moment

_CHANGED = "instructions changed"  # in `state`, where it outlasts them


@dataclass(frozen=True)
class Instructions:
    id: str
    derivation: int  # by which the replies that followed them are found
    time: datetime
    text: str


def get(db: Database) -> Instructions | None:
    rows = db.rows("SELECT id, derivation, time, text FROM instructions")
    return next((Instructions(one, number, moment(time), text) for one, number, time, text in rows), None)


def last_change(db: Database) -> datetime | None:
    """When instructions were last given or ended."""
    return db.time(
        "SELECT max(time) FROM (SELECT time FROM instructions UNION SELECT value FROM state WHERE key = ?)",
        _CHANGED,
    )


def record_change(db: Database, time: datetime) -> None:
    db.run("INSERT OR REPLACE INTO state VALUES (?, ?)", _CHANGED, max(time, last_change(db) or time))


def write(db: Database, new: Instructions) -> None:
    db.run("INSERT INTO instructions VALUES (?, ?, ?, ?)", new.id, new.derivation, new.time, new.text)


def delete(db: Database) -> None:
    db.run("DELETE FROM instructions")
