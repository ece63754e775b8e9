"""Bots' edited messages. A status line changes every few seconds, so its earlier versions go together."""

from datetime import datetime, timedelta

from memory.store.database import Database

STILL = timedelta(minutes=30)
LONGEST = timedelta(days=1)

_DUE = f"min(last + {STILL.total_seconds()}, first + {LONGEST.total_seconds()})"


def add(db: Database, seq: int, now: datetime) -> None:
    db.run("INSERT INTO updates VALUES (?1, ?2, ?2) ON CONFLICT DO UPDATE SET last = ?2", seq, now)


def next_due(db: Database) -> datetime | None:
    return db.time(f"SELECT min({_DUE}) FROM updates")


def take_due(db: Database, now: datetime) -> list[int]:
    """Remove and return the messages whose wait is over. So is one that a wrong clock began in the future."""
    return db.column(f"DELETE FROM updates WHERE {_DUE} <= ?1 OR first > ?1 RETURNING message", now)
