"""The names of things that must happen only once, such as the answer to a mention."""

from memory.store.database import Database


def first_time(db: Database, name: str) -> bool:
    """Record the name, and say whether it is new."""
    return bool(db.value("INSERT OR IGNORE INTO done VALUES (?) RETURNING 1", name))


def undo(db: Database, name: str) -> None:
    """For what did not happen after all."""
    db.run("DELETE FROM done WHERE deed = ?", name)


def merge(db: Database, backup: Database) -> None:
    db.run(
        "INSERT OR IGNORE INTO done SELECT value FROM json_each(?)", backup.column("SELECT deed FROM done")
    )
