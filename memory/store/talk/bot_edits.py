"""Bots' edited messages. A status line changes every few seconds, so its earlier versions go together."""

from datetime import datetime, timedelta

from memory.store.database import Database, moment

STILL = timedelta(minutes=30)
LONGEST = timedelta(days=1)

_DUE = f"min(last + {STILL.total_seconds()}, first + {LONGEST.total_seconds()})"


def add(db: Database, seq: int, now: datetime) -> None:
    db.run("INSERT INTO updates VALUES (?1, ?2, ?2) ON CONFLICT DO UPDATE SET last = ?2", seq, now)


def next_due(db: Database) -> datetime | None:
    return moment(due) if (due := db.value(f"SELECT min({_DUE}) FROM updates")) else None


def take_due(db: Database, now: datetime) -> list[int]:
    """Remove and return the messages that have been still, or waited long, or are dated by a wrong clock."""
    return db.column(f"DELETE FROM updates WHERE {_DUE} <= ?1 OR first > ?1 RETURNING message", now)
