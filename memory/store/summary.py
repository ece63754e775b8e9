"""A channel's rolling summary, and whether it must be written again."""

from dataclasses import dataclass

from memory.store.database import Database

MAX_ATTEMPTS = 3


@dataclass(frozen=True)
class Summary:
    text: str | None = None
    outdated: bool = False  # the notes have changed since
    failures: int = 0  # at writing it again

    @property
    def due(self) -> bool:
        return self.outdated and self.failures < MAX_ATTEMPTS


def get(db: Database) -> Summary:
    stored = dict(map(tuple, db.rows("SELECT key, value FROM state WHERE key GLOB 'summary*'")))
    failures = stored.get("summary_tries")
    return Summary(stored.get("summary"), failures is not None, failures or 0)


def save(db: Database, summary: Summary) -> None:
    failures = summary.failures if summary.outdated else None
    db.run("INSERT OR REPLACE INTO state VALUES ('summary', ?), ('summary_tries', ?)", summary.text, failures)


def mark_outdated(db: Database, failures: int = 0) -> None:
    """Keep the text, and have it written again."""
    db.run("INSERT OR REPLACE INTO state VALUES ('summary_tries', ?)", failures)


def delete(db: Database) -> None:
    """Drop the text, and have it written again."""
    save(db, Summary(outdated=True))
