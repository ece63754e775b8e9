"""The pixels of images and scanned pages, and the queue in which they wait for a model's description."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from memory.records import Author, Picture, Role
from memory.store.database import Database

LONGEST_WAIT = timedelta(hours=2)  # more than any lease or pause
MAX_ATTEMPTS = 3
LEASE = timedelta(minutes=10)  # how long a claim on a picture holds
# A described picture is kept this long, in case it is still among the last turns.
KEEP_PIXELS = timedelta(days=7)
_UNDESCRIBED = (
    "FROM pictures i CROSS JOIN messages m ON m.seq = i.message WHERE NOT (i.described OR m.hidden)"
)
_WAITING = f"{_UNDESCRIBED} AND i.attempts < {MAX_ATTEMPTS}"
_NEXT = f"{_WAITING} AND i.due <= ?1 ORDER BY i.attempts, i.message DESC, i.number LIMIT 1"


@dataclass(frozen=True)
class Claim:
    """A picture that one caller is having described."""

    number: int
    attempt: int  # from 1
    picture: Picture


def add(db: Database, seq: int, file: str, part: int, picture: Picture) -> None:
    db.run(
        "INSERT INTO pictures (message, file, part, width, height, data) VALUES (?, ?, ?, ?, ?, ?)",
        *(seq, file, part, picture.width, picture.height, picture.data),
    )


def of_messages(db: Database, messages: list[str]) -> list[tuple[Author, str, Picture]]:
    """The messages' pictures, in their order, with who posted each and its name: "scan.pdf, page 2"."""
    rows = db.rows(
        "SELECT a.id, a.name, m.role, "
        "f.name || coalesce(', ' || nullif(json_extract(f.parts, '$[' || i.part || '][1]'), ''), ''), "
        "i.data, i.width, i.height FROM json_each(?) wanted "
        "JOIN messages m ON m.id = wanted.value JOIN pictures i ON i.message = m.seq "
        "JOIN files f ON f.message = m.seq AND f.id = i.file JOIN people a ON a.id = m.author "
        "WHERE NOT m.hidden ORDER BY wanted.key, i.number",
        messages,
    )
    return [(Author(row[0], row[1], Role(row[2])), row[3], Picture(*row[4:])) for row in rows]


def among(db: Database, messages: list[str]) -> list[str]:
    """Those of the messages that have a picture, in their order."""
    found = db.column("SELECT id FROM messages JOIN pictures ON message = seq WHERE id IN ?", messages)
    return [message for message in messages if message in found]


def count_undescribed(db: Database, *, failed_too: bool = False) -> int:
    return int(db.value(f"SELECT count(*) {_UNDESCRIBED if failed_too else _WAITING}"))


def next_posted(db: Database, now: datetime) -> datetime | None:
    """When the picture that `claim` would take was posted."""
    return db.time(f"SELECT m.time {_NEXT}", now)


def claim(db: Database, now: datetime) -> Claim | None:
    """Take the next picture that is due. It counts as an attempt, so a crash on it cannot recur for ever."""
    if not next_posted(db, now):  # saves a write while there is nothing to do
        return None
    rows = db.rows(
        f"UPDATE pictures SET attempts = attempts + 1, due = ?2 WHERE number = (SELECT i.number {_NEXT}) "
        "RETURNING number, attempts, data, width, height",
        *(now, now + LEASE),
    )
    return Claim(rows[0][0], rows[0][1], Picture(*rows[0][2:])) if rows else None


def release(db: Database, claimed: Claim, *, attempts: int, due: datetime) -> None:
    """End a claim that came to nothing. `attempts` is how many then count as used."""
    db.run("UPDATE pictures SET attempts = ?, due = ? WHERE number = ?", attempts, due, claimed.number)


def finish(db: Database, claimed: Claim) -> tuple[int, str, int] | None:
    """Mark a picture as described, and return its message, file and part. None if it no longer waits."""
    rows = db.rows(
        f"UPDATE pictures SET described = 1 WHERE number = (SELECT i.number {_UNDESCRIBED} AND i.number = ?) "
        "RETURNING message, file, part",
        claimed.number,
    )
    return (rows[0][0], rows[0][1], rows[0][2]) if rows else None


def next_due(db: Database) -> datetime | None:
    """When the next picture can be claimed."""
    return db.time(f"SELECT min(i.due) {_WAITING}")


def drop_misdated_leases(db: Database, now: datetime) -> None:
    """End the waits that were set while the clock was ahead."""
    if db.value("SELECT 1 FROM pictures WHERE NOT described AND due > ?", now + LONGEST_WAIT):
        db.run("UPDATE pictures SET due = 0 WHERE due > ?", now + LONGEST_WAIT)


def retry_now(db: Database) -> None:
    update = "UPDATE pictures SET attempts = min(attempts, ?), due = 0 WHERE attempts AND NOT described"
    db.run(update, MAX_ATTEMPTS - 1)


def drop_old_pixels(db: Database, now: datetime) -> None:
    db.run(
        f"DELETE FROM pictures WHERE number NOT IN (SELECT i.number {_WAITING}) AND due <= ? "
        "AND (SELECT time FROM messages WHERE seq = message) < ?",
        *(now, now - KEEP_PIXELS),
    )


def next_pixels_due(db: Database) -> datetime | None:
    """When the oldest picture's pixels may be dropped."""
    oldest = db.time("SELECT min(m.time) FROM pictures i CROSS JOIN messages m ON m.seq = i.message")
    return oldest and oldest + KEEP_PIXELS
