"""A message's files: what was read from each, and its passages."""

import json
from dataclasses import astuple

from memory.language.splitting import split, split_table
from memory.records import File, Part, Section, SkipReason
from memory.store.database import Database
from memory.store.talk import passages
from memory.store.talk.passages import Kind

# Passages, or about 3,000 rows. Keywords find the rest: embedding 50,000 rows takes a core 18 minutes.
EMBEDDED_OF_A_TABLE = 200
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
    "empty": "shows no text; it may hold pictures or hidden parts",
    "media": "video or audio",
    "unfetched": "download failed",
}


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


def mark_read(db: Database, seq: int, file: str) -> None:
    db.run("UPDATE files SET read = 1 WHERE message = ? AND id = ?", seq, file)


def pictured_parts(db: Database, seq: int, file: str) -> dict[int, bool]:
    """The parts whose pixels are kept, and whether a model has described each."""
    rows = db.rows("SELECT part, described FROM pictures WHERE message = ? AND file = ?", seq, file)
    return {part: bool(described) for part, described in rows}


def delete_pictures(db: Database, seq: int, file: str) -> None:
    db.run("DELETE FROM pictures WHERE message = ? AND file = ?", seq, file)


def _contents(file: File) -> tuple[object, ...]:
    return file.text, [*map(astuple, file.parts)], file.unread, file.skipped


def label(file: File) -> str:
    """A file's name as it stands in its message's passage. It says what was not read, for the model."""
    if file.skipped:
        return f"(file: {file.name}, not read: {WHY_SKIPPED[file.skipped]})"
    cut = f", {file.unread} of its pictures, pages or hidden parts not read" if file.unread else ""
    return f"(file: {file.name}{cut})"


def pieces(section: Section) -> list[str]:
    """The texts of a section's passages."""
    texts = split_table(section.header, section.text) if section.header else [section.text]
    return [piece for text in texts for piece in split(text)]


def add_passages(db: Database, seq: int, file: File) -> None:
    for section in file.sections:
        for number, text in enumerate(pieces(section)):
            embed = not section.header or number < EMBEDDED_OF_A_TABLE
            passages.add(
                db, Kind.FILE, text, message=seq, file=file.id, place=section.place or None, embed=embed
            )


def delete_passages(db: Database, seq: int, file: str) -> None:
    db.run("DELETE FROM passages WHERE message = ? AND file = ?", seq, file)


def unread(db: Database, message: str) -> list[str]:
    """The files that wait for their bytes: never read, or last read by an earlier release's readers."""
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
