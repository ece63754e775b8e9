"""A channel file's counters, which tell whether erasures, purges or a loaded index are behind."""

from dataclasses import dataclass
from datetime import datetime

from memory.store.database import Database, moment

_EDITED = "edited:"  # begins the key of an edit that the ledger has yet to hear of


@dataclass(frozen=True)
class Counters:
    ledger: int  # the number of the last ledger entry that was applied
    erasures: int  # grows whenever text is erased
    purged: int  # what `erasures` was at the last purge
    removals: int  # grows with every deleted passage
    purged_at: int  # the time of the last purge
    purge_by: int  # the time by which the next is due, while `purged` is behind


def counters(db: Database) -> Counters:
    rows = db.rows("SELECT key, value FROM state WHERE key IN ?", list(Counters.__annotations__))
    return Counters(**dict(map(tuple, rows)))


def set_counters(db: Database, **values: int) -> None:
    with db.transaction():
        for name, value in values.items():
            db.run("UPDATE state SET value = ? WHERE key = ?", value, name)


def add_unreported_edit(db: Database, message: str, version: datetime) -> None:
    db.run("INSERT OR REPLACE INTO state VALUES (?, ?)", f"{_EDITED}{message}", version)


def unreported_edits(db: Database) -> dict[str, datetime]:
    """The newest version of each message whose earlier ones the ledger does not yet exclude."""
    rows = db.rows("SELECT key, value FROM state WHERE key GLOB ?", f"{_EDITED}*")
    return {key.removeprefix(_EDITED): moment(version) for key, version in rows}


def delete_unreported_edit(db: Database, message: str, version: datetime) -> None:
    db.run("DELETE FROM state WHERE key = ? AND value = ?", f"{_EDITED}{message}", version)
