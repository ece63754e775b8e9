"""A channel's rolling summary, and whether it must be written again."""

from dataclasses import dataclass, field

from memory.store import provenance
from memory.store.database import Database
from memory.store.provenance import Seen

MAX_ATTEMPTS = 3


@dataclass(frozen=True)
class Summary:
    text: str | None = None
    seen: Seen = field(default_factory=Seen)  # by whoever is shown it
    outdated: bool = False  # the notes have changed since
    failures: int = 0  # at writing it again
    behind: int = 0  # how long it has waited, in episodes of a backlog

    @property
    def failed(self) -> bool:
        return self.failures >= MAX_ATTEMPTS

    @property
    def due(self) -> bool:
        return self.outdated and not self.failed


def get(db: Database) -> Summary:
    text, derivation, failures, behind = db.rows(
        "SELECT max(text), max(derivation), (SELECT value FROM state WHERE key = 'summary_tries'), "
        "(SELECT value FROM state WHERE key = 'summary_behind') FROM summary"
    )[0]
    seen = Seen(derivations=frozenset([derivation])) if text else Seen()
    return Summary(text, seen, failures is not None, failures or 0, behind or 0)


def fall_behind(db: Database, by: int) -> None:
    db.run("INSERT INTO state VALUES ('summary_behind', ?1) ON CONFLICT DO UPDATE SET value = value + ?1", by)


def begin(db: Database) -> None:
    """Start the wait for the next summary, since one is being written."""
    db.run("DELETE FROM state WHERE key = 'summary_behind'")


def save(db: Database, text: str | None, seen: Seen) -> None:
    """Replace the summary with one that is up to date, and was written from what is `seen`."""
    with db.transaction():
        delete(db)
        if text:
            db.run("INSERT INTO summary VALUES (?, ?)", provenance.record(db, seen), text)
        db.run("DELETE FROM state WHERE key = 'summary_tries'")


def mark_outdated(db: Database, failures: int = 0) -> None:
    """Keep the text, and have it written again."""
    db.run("INSERT OR REPLACE INTO state VALUES ('summary_tries', ?)", failures)


def delete(db: Database) -> None:
    """Drop the text, if there is any, and have it written again."""
    db.run("DELETE FROM summary")
