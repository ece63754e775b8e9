"""The messages whose words pins hold. The first of a pin's gives it its link."""

from memory.records import PinSource
from memory.store.database import Database


def add(db: Database, fact: int, sources: tuple[PinSource, ...]) -> None:
    for source in sources:
        insert = "INSERT INTO pin_sources (fact, message, author, url) VALUES (?, ?, ?, ?)"
        db.run(insert, fact, source.message, source.author, source.url)


def of(db: Database, fact: int) -> tuple[PinSource, ...]:
    rows = db.rows("SELECT message, author, url FROM pin_sources WHERE fact = ? ORDER BY rowid", fact)
    return tuple(PinSource(*row) for row in rows)


def every_pin(db: Database) -> list[int]:
    return db.column("SELECT DISTINCT fact FROM pin_sources")


def pins_from(db: Database, message: str) -> list[int]:
    return db.column("SELECT fact FROM pin_sources WHERE message = ?", message)


def pins_from_any(db: Database, seqs: list[int]) -> list[int]:
    return db.column("SELECT fact FROM pin_sources JOIN messages ON id = message WHERE seq IN ?", seqs)


def take_orphans(db: Database) -> list[int]:
    """The pins that have lost a source since this was last asked."""
    return db.column("UPDATE pin_sources SET deleted = 0 WHERE deleted RETURNING fact")
