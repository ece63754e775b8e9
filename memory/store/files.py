"""What was read from a message's files: their text, or a picture until its description stands in for it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from memory.records import Author, Picture, Role
from memory.store import passages
from memory.store.database import Database, moment
from memory.store.passages import Kind

MAX_ATTEMPTS = 3
# A described picture is kept this long, in case it is still among the last turns.
KEEP_PIXELS = timedelta(days=7)


@dataclass(frozen=True)
class Undescribed:
    message: str
    file: str
    picture: Picture


def unread(db: Database, message: str) -> list[str]:
    query = "SELECT f.id FROM files f JOIN messages m ON m.seq = f.message WHERE m.id = ? AND NOT f.read"
    return db.column(query, message)


def save_content(db: Database, message: str, file: str, content: str | Picture) -> None:
    """Store what was read from a file, unless the file is gone or has its text already."""
    text = content if isinstance(content, str) else ""
    seq = db.value(
        "UPDATE files SET read = 1, text = ? WHERE id = ? AND text = '' "
        "AND message = (SELECT seq FROM messages WHERE id = ? AND NOT hidden) RETURNING message",
        *(text, file, message),
    )
    if seq and isinstance(content, Picture):
        db.run(
            "INSERT OR IGNORE INTO pictures (message, file, width, height, data) VALUES (?, ?, ?, ?, ?)",
            *(seq, file, content.width, content.height, content.data),
        )
    elif seq:
        passages.add(db, Kind.FILE, text, message=seq, file=file)


def delete(db: Database, file: str) -> list[int]:
    """Delete a file wherever it was shared, and return those messages."""
    return db.column("DELETE FROM files WHERE id = ? RETURNING message", file)


def pictures(db: Database, messages: list[str]) -> list[tuple[Author, str, Picture]]:
    """The messages' pictures, in their order, with who posted each and its name."""
    rows = db.rows(
        "SELECT a.id, a.name, coalesce(m.role, a.role), f.name, i.data, i.width, i.height "
        "FROM json_each(?) wanted "
        "JOIN messages m ON m.id = wanted.value JOIN pictures i ON i.message = m.seq "
        "JOIN files f ON f.message = m.seq AND f.id = i.file JOIN people a ON a.id = m.author "
        "WHERE NOT m.hidden ORDER BY wanted.key",
        messages,
    )
    return [(Author(row[0], row[1], Role(row[2])), row[3], Picture(*row[4:])) for row in rows]


def with_pictures(db: Database, messages: list[str]) -> list[str]:
    """Those of the messages that have a picture, in their order."""
    found = db.column("SELECT id FROM messages JOIN pictures ON message = seq WHERE id IN ?", messages)
    return [message for message in messages if message in found]


_UNDESCRIBED = (
    "FROM pictures i CROSS JOIN files f ON f.message = i.message AND f.id = i.file "
    "CROSS JOIN messages m ON m.seq = i.message "
    "WHERE f.text = '' AND NOT m.hidden"
)
_WAITING = f"{_UNDESCRIBED} AND i.attempts < {MAX_ATTEMPTS}"


def count_undescribed(db: Database, *, failed_too: bool = False) -> int:
    return int(db.value(f"SELECT count(*) {_UNDESCRIBED if failed_too else _WAITING}"))


def next_undescribed(db: Database) -> Undescribed | None:
    rows = db.rows(f"SELECT m.id, i.file, i.data, i.width, i.height {_WAITING} ORDER BY i.rowid DESC LIMIT 1")
    return Undescribed(rows[0][0], rows[0][1], Picture(*rows[0][2:])) if rows else None


def count_failure(db: Database, image: Undescribed, *, final: bool) -> None:
    db.run(
        "UPDATE pictures SET attempts = attempts + ? WHERE file = ? "
        "AND message = (SELECT seq FROM messages WHERE id = ?)",
        *(MAX_ATTEMPTS if final else 1, image.file, image.message),
    )


def retry_now(db: Database) -> None:
    db.run("UPDATE pictures SET attempts = ?1 WHERE attempts > ?1", MAX_ATTEMPTS - 1)


def drop_old_pixels(db: Database, now: datetime) -> None:
    db.run(
        f"DELETE FROM pictures WHERE rowid NOT IN (SELECT i.rowid {_WAITING}) "
        "AND (SELECT time FROM messages WHERE seq = pictures.message) < ?",
        now - KEEP_PIXELS,
    )


def next_pixels_due(db: Database) -> datetime | None:
    """When the oldest picture's pixels may be dropped."""
    oldest = db.value("SELECT min(m.time) FROM pictures i CROSS JOIN messages m ON m.seq = i.message")
    return None if oldest is None else moment(oldest) + KEEP_PIXELS
