"""A message's files: what was read from each, and its pictures until a model's words stand in for them."""

import json
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta

from memory.language.splitting import split_table
from memory.records import Author, File, Part, Picture, Role, SkipReason
from memory.store import passages
from memory.store.database import Database, moment
from memory.store.passages import Kind

MAX_ATTEMPTS = 3
LEASE = timedelta(minutes=10)  # how long a claim on a picture holds
# A described picture is kept this long, in case it is still among the last turns.
KEEP_PIXELS = timedelta(days=7)

# The files of the message `m`, for `parsed`.
LISTED = (
    "(SELECT json_group_array(json_array(id, name, text, json(parts), unread, skipped)) "
    "FROM (SELECT * FROM files WHERE message = m.seq ORDER BY rowid))"
)
WHY_SKIPPED: dict[SkipReason, str] = {
    "too_large": "too large",
    "unsupported": "unsupported format",
    "damaged": "damaged",
    "password": "needs a password",
    "empty": "holds no text",
    "media": "video or audio",
    "unfetched": "download failed",
}


@dataclass(frozen=True)
class Claim:
    """A picture that one caller is having described."""

    number: int
    attempt: int  # from 1
    picture: Picture


def parsed(listed: str) -> tuple[File, ...]:
    return tuple(
        File(file, name, text, tuple(Part(*part) for part in parts), unread, skipped)
        for file, name, text, parts, unread, skipped in json.loads(listed)
    )


def of_message(db: Database, seq: int) -> tuple[File, ...]:
    return parsed(db.value(f"SELECT {LISTED} FROM messages m WHERE seq = ?", seq))


def get(db: Database, seq: int, file: str) -> File:
    return next(one for one in of_message(db, seq) if one.id == file)


def write(db: Database, seq: int, files: tuple[File, ...]) -> None:
    """Make these the message's files. An unchanged one keeps its pictures."""
    gone = [file.id for file in of_message(db, seq) if file not in files]
    if gone:
        db.run("DELETE FROM files WHERE message = ? AND id IN ?", seq, gone)
    for file in files:
        db.run(
            "INSERT OR IGNORE INTO files (message, id, name, read, text, parts, unread, skipped) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(seq, file.id, file.name, bool(file.text), *_contents(file)),
        )


def update(db: Database, seq: int, file: File) -> None:
    """Store a file's contents. It then counts as read, unless it could not be downloaded."""
    db.run(
        "UPDATE files SET (read, text, parts, unread, skipped) = (?, ?, ?, ?, ?) "
        "WHERE message = ? AND id = ?",
        *(file.skipped != "unfetched", *_contents(file), seq, file.id),
    )


def _contents(file: File) -> tuple[object, ...]:
    return file.text, [*map(astuple, file.parts)], file.unread, file.skipped


def aside(file: File) -> str:
    """How its message's line names a file, so that no model takes a skipped one for read."""
    if file.skipped:
        return f"(file: {file.name}, not read: {WHY_SKIPPED[file.skipped]})"
    cut = f", {file.unread} of its pages or parts not read" if file.unread else ""
    return f"(file: {file.name}{cut})"


def add_passages(db: Database, seq: int, file: File) -> None:
    for section in file.sections:
        for text in split_table(section.header, section.text) if section.header else [section.text]:
            passages.add(db, Kind.FILE, text, message=seq, file=file.id, place=section.place or None)


def delete_passages(db: Database, seq: int, file: str) -> None:
    db.run("DELETE FROM passages WHERE message = ? AND file = ?", seq, file)


def unread(db: Database, message: str) -> list[str]:
    return db.column(
        "SELECT f.id FROM files f JOIN messages m ON m.seq = f.message "
        "WHERE m.id = ? AND NOT f.read AND NOT m.hidden",
        message,
    )


def sharing(db: Database, file: str) -> list[str]:
    """The ids of the messages that share a file."""
    return db.column(
        "SELECT m.id FROM files f JOIN messages m ON m.seq = f.message WHERE f.id = ? AND NOT m.hidden", file
    )


def delete(db: Database, file: str) -> list[int]:
    """Delete a file wherever it was shared, and return those messages."""
    return db.column("DELETE FROM files WHERE id = ? RETURNING message", file)


def add_picture(db: Database, seq: int, file: str, part: int, picture: Picture) -> None:
    db.run(
        "INSERT INTO pictures (message, file, part, width, height, data) VALUES (?, ?, ?, ?, ?, ?)",
        *(seq, file, part, picture.width, picture.height, picture.data),
    )


def pictures(db: Database, messages: list[str]) -> list[tuple[Author, str, Picture]]:
    """The messages' pictures, in their order, with who posted each and its name: "scan.pdf, page 2"."""
    rows = db.rows(
        "SELECT a.id, a.name, coalesce(m.role, a.role), "
        "f.name || coalesce(', ' || nullif(json_extract(f.parts, '$[' || i.part || '][1]'), ''), ''), "
        "i.data, i.width, i.height FROM json_each(?) wanted "
        "JOIN messages m ON m.id = wanted.value JOIN pictures i ON i.message = m.seq "
        "JOIN files f ON f.message = m.seq AND f.id = i.file JOIN people a ON a.id = m.author "
        "WHERE NOT m.hidden ORDER BY wanted.key, i.number",
        messages,
    )
    return [(Author(row[0], row[1], Role(row[2])), row[3], Picture(*row[4:])) for row in rows]


def with_pictures(db: Database, messages: list[str]) -> list[str]:
    """Those of the messages that have a picture, in their order."""
    found = db.column("SELECT id FROM messages JOIN pictures ON message = seq WHERE id IN ?", messages)
    return [message for message in messages if message in found]


_UNDESCRIBED = (
    "FROM pictures i CROSS JOIN messages m ON m.seq = i.message WHERE NOT (i.described OR m.hidden)"
)
_WAITING = f"{_UNDESCRIBED} AND i.attempts < {MAX_ATTEMPTS}"


def count_undescribed(db: Database, *, failed_too: bool = False) -> int:
    return int(db.value(f"SELECT count(*) {_UNDESCRIBED if failed_too else _WAITING}"))


def claim(db: Database, now: datetime) -> Claim | None:
    """Take the newest message's first picture that is due. That is an attempt, so no crash can loop."""
    due = f"SELECT i.number {_WAITING} AND i.due <= ?2 ORDER BY i.attempts, i.message DESC, i.number LIMIT 1"
    if not db.value(due, None, now):  # saves a write while there is nothing to do
        return None
    rows = db.rows(
        f"UPDATE pictures SET attempts = attempts + 1, due = ?1 WHERE number = ({due}) "
        "RETURNING number, attempts, data, width, height",
        *(now + LEASE, now),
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
    due = db.value(f"SELECT min(i.due) {_WAITING}")
    return None if due is None else moment(due)


def retry_now(db: Database) -> None:
    update = "UPDATE pictures SET attempts = min(attempts, ?), due = 0 WHERE attempts AND NOT described"
    db.run(update, MAX_ATTEMPTS - 1)


def drop_old_pixels(db: Database, now: datetime) -> None:
    db.run(
        f"DELETE FROM pictures WHERE number NOT IN (SELECT i.number {_WAITING}) AND due <= ? "
        "AND (SELECT time FROM messages WHERE seq = pictures.message) < ?",
        *(now, now - KEEP_PIXELS),
    )


def next_pixels_due(db: Database) -> datetime | None:
    """When the oldest picture's pixels may be dropped."""
    oldest = db.value("SELECT min(m.time) FROM pictures i CROSS JOIN messages m ON m.seq = i.message")
    return None if oldest is None else moment(oldest) + KEEP_PIXELS
