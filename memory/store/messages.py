"""Reading and writing a channel's messages. Only the gate may call `write`."""

import json
from collections.abc import Iterator
from datetime import datetime
from sqlite3 import Row

from memory.records import Author, File, Message, Role
from memory.store import passages, people
from memory.store.database import Database, moment
from memory.store.passages import Kind

PAGE = 1000
_BY_LORE = "author IN (SELECT id FROM people WHERE role = 'lore')"


def write(db: Database, message: Message, *, asks: bool) -> None:
    """Store a message, or a newer version of one. A file that has not changed keeps its picture."""
    people.upsert(db, message.author, message.time)
    seq = db.value(
        "INSERT INTO messages (id, author, time, edited, thread, reply_to, url, forwards, asks, noted, text) "
        "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) ON CONFLICT DO UPDATE SET "
        "author = ?2, time = ?3, edited = ?4, url = coalesce(?7, url), forwards = ?8, asks = ?9, "
        "noted = ?10, text = ?11, hidden = 0 RETURNING seq",
        *(message.id, message.author.id, message.time, message.edited, message.thread, message.reply_to),
        *(message.url, list(message.forwards), asks, message.author.role is Role.LORE, message.text),
    )
    _write_files(db, seq, message.files)
    index(db, seq)


def _write_files(db: Database, seq: int, files: tuple[File, ...]) -> None:
    for row in db.rows("SELECT id, name, text FROM files WHERE message = ?", seq):
        if File(*row) not in files:
            db.run("DELETE FROM files WHERE message = ? AND id = ?", seq, row["id"])
    for file in files:
        insert = "INSERT OR IGNORE INTO files (message, id, name, read, text) VALUES (?, ?, ?, ?, ?)"
        db.run(insert, seq, file.id, file.name, bool(file.text), file.text)


def index(db: Database, seq: int) -> None:
    """Cut a message and its files into passages, in place of any that it had."""
    passages.delete_of_messages(db, [seq])
    text = db.value("SELECT text FROM messages WHERE seq = ?", seq)
    files = db.rows("SELECT id, name, text FROM files WHERE message = ? ORDER BY rowid", seq)
    passages.add(db, Kind.MESSAGE, " ".join([text, *(f"(file: {f['name']})" for f in files)]), message=seq)
    for file in files:
        passages.add(db, Kind.FILE, file["text"], message=seq, file=file["id"])


def set_version(db: Database, message: str, version: datetime) -> None:
    db.run("UPDATE messages SET edited = ? WHERE id = ?", version, message)


def set_url(db: Database, message: str, url: str) -> None:
    db.run("UPDATE messages SET url = ? WHERE id = ?", url, message)


def hide(db: Database, seqs: list[int]) -> None:
    db.run("UPDATE messages SET hidden = 1 WHERE seq IN ?", seqs)
    passages.delete_of_messages(db, seqs)


def unhide(db: Database, ids: list[str]) -> None:
    for seq in db.column("UPDATE messages SET hidden = 0 WHERE hidden AND id IN ? RETURNING seq", ids):
        index(db, seq)


def delete(db: Database, seqs: list[int]) -> None:
    db.run("DELETE FROM messages WHERE seq IN ?", seqs)


def delete_replies_after_messages(db: Database, seqs: list[int]) -> None:
    """Delete Lore's replies that were stored or written after any of the messages."""
    seq, time = db.rows("SELECT min(seq), min(time) FROM messages WHERE seq IN ?", seqs)[0]
    db.run(f"DELETE FROM messages WHERE {_BY_LORE} AND (seq > ? OR time > ?)", seq, time)


def delete_replies_after_facts(db: Database, numbers: list[int]) -> None:
    """Delete Lore's replies stored after any of the facts. By passage id too, since clocks can differ."""
    earliest = "SELECT min(time), min((SELECT min(id) FROM passages WHERE fact = number)) FROM facts"
    time, passage = db.rows(f"{earliest} WHERE number IN ?", numbers)[0]
    since = "time > ? OR EXISTS (SELECT 1 FROM passages WHERE message = seq AND passages.id > ?)"
    db.run(f"DELETE FROM messages WHERE {_BY_LORE} AND ({since})", time, passage)


def get(db: Database, message: str) -> Message | None:
    return next(iter(_select(db, "m.id = ?", message)), None)


def exists(db: Database, message: str) -> bool:
    return bool(db.value("SELECT 1 FROM messages WHERE id = ?", message))


def every(db: Database) -> Iterator[Message]:
    """All messages but Lore's replies, read a page at a time."""
    for after in range(0, db.value("SELECT max(seq) FROM messages") or 0, PAGE):
        yield from _select(
            db, "m.seq > ?1 AND m.seq <= ?1 + ?2 AND a.role != 'lore' ORDER BY m.seq", after, PAGE
        )


def last_spoke(db: Database, author: str) -> datetime | None:
    """When the author last wrote to anyone but Lore."""
    time = db.value(
        "SELECT time FROM messages WHERE author = ? AND NOT asks ORDER BY time DESC LIMIT 1", author
    )
    return moment(time) if time else None


def oldest_time(db: Database) -> datetime | None:
    time = db.value("SELECT min(time) FROM messages")
    return None if time is None else moment(time)


def times(db: Database, seqs: list[int]) -> dict[str, datetime]:
    """When each of the messages was written, by id."""
    return {one: moment(time) for one, time in db.rows("SELECT id, time FROM messages WHERE seq IN ?", seqs)}


def newest_among(db: Database, seqs: list[int], limit: int) -> list[Message]:
    """The newest of the messages, without Lore's replies."""
    return _select(db, "m.seq IN ? AND a.role != 'lore' ORDER BY m.time DESC LIMIT ?", seqs, limit)


def with_replies(db: Database, ids: list[str]) -> list[str]:
    """Those of the messages under which replies are stored."""
    return db.column("SELECT DISTINCT thread FROM messages WHERE thread IN ?", ids)


def count(db: Database) -> int:
    """How many are stored, without Lore's replies."""
    replies = db.value(f"SELECT count(*) FROM messages WHERE {_BY_LORE}")
    return int(db.value("SELECT count(*) FROM messages") - replies)


def count_among(db: Database, seqs: list[int]) -> int:
    """How many of the messages are not Lore's replies."""
    return int(db.value(f"SELECT count(*) FROM messages WHERE seq IN ? AND NOT {_BY_LORE}", seqs))


def _select(db: Database, clause: str, *parameters: object) -> list[Message]:
    rows = db.rows(
        "SELECT m.*, a.name, a.role, (SELECT json_group_array(json_array(id, name, text)) FROM "
        "(SELECT * FROM files WHERE message = m.seq ORDER BY rowid)) AS files "
        f"FROM messages m JOIN people a ON a.id = m.author WHERE {clause}",
        *parameters,
    )
    return [_message(row) for row in rows]


def _message(row: Row) -> Message:
    return Message(
        id=row["id"],
        author=Author(row["author"], row["name"], Role(row["role"])),
        time=moment(row["time"]),
        text=row["text"],
        edited=None if row["edited"] is None else moment(row["edited"]),
        thread=row["thread"],
        reply_to=row["reply_to"],
        url=row["url"],
        files=tuple(File(*file) for file in json.loads(row["files"])),
        forwards=tuple(json.loads(row["forwards"])),
    )
