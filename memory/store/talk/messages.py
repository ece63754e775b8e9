"""Reading and writing a channel's messages. Only the gate may call `write`."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from sqlite3 import Row

from memory.records import IMPORTED_DOCUMENT, Author, File, Message, Role
from memory.store.database import Database, moment
from memory.store.talk import files, passages, people
from memory.store.talk.passages import Kind

PAGE = 1000
OPENING_CHARS = 200


def write(db: Database, message: Message, *, asks: bool | None, derivation: int | None = None) -> int:
    """Store a message or its next revision, and return its `seq`. An unchanged file keeps its picture.

    With `asks` None, a revision is addressed to Lore if the one before was.
    """
    people.upsert(db, message.author, message.time)
    role = message.author.role
    seq: int = db.value(
        "INSERT INTO messages (id, author, time, edited, thread, reply_to, url, forwards, asks, noted, text, "
        "role, title, preview, reactions, derivation) "
        "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, coalesce(?9, 0), ?10, ?11, ?12, ?13, ?14, ?15, ?16) "
        "ON CONFLICT DO UPDATE SET author = ?2, time = ?3, edited = ?4, url = coalesce(?7, url), "
        "forwards = ?8, asks = coalesce(?9, asks), text = ?11, role = ?12, "
        "title = coalesce(title, ?13), preview = ?14, "
        "reactions = coalesce(?15, reactions), hidden = 0, revision = revision + 1 RETURNING seq",
        *(message.id, message.author.id, message.time, message.edited, message.thread, message.reply_to),
        *(message.url, list(message.forwards), asks, role is Role.LORE, message.text, role),
        *(message.title, message.preview, list(message.reactions or ()) or None, derivation),
    )
    files.write(db, seq, message.files)
    index(db, seq)
    return seq


def index(db: Database, seq: int) -> None:
    """Cut a message and its files into passages, in place of any that it had."""
    passages.delete_of_messages(db, [seq])
    text, preview = db.rows("SELECT text, preview FROM messages WHERE seq = ?", seq)[0]
    attached = files.of_message(db, seq)
    labels = [*map(files.label, attached)] + [f"(link: {preview})"] * bool(preview)
    passages.add(db, Kind.MESSAGE, " ".join([text, *labels]), message=seq)
    for file in attached:
        files.add_passages(db, seq, file)


def update_file(db: Database, seq: int, old: File, new: File) -> None:
    """Store what has been read of a file. Its passages are all made anew, as their ids give their order."""
    files.update(db, seq, new)
    if files.label(new) != files.label(old):
        index(db, seq)
    else:
        files.delete_passages(db, seq, new.id)
        files.add_passages(db, seq, new)


def set_version(db: Database, message: str, version: datetime) -> None:
    db.run("UPDATE messages SET edited = ? WHERE id = ?", version, message)


def set_contents(db: Database, seq: int, message: Message) -> None:
    """Change a message's text, title, preview and files, within the same version."""
    update = "UPDATE messages SET text = ?, title = ?, preview = ? WHERE seq = ?"
    db.run(update, message.text, message.title, message.preview, seq)
    files.write(db, seq, message.files)
    reindex(db, [seq])


def set_url(db: Database, message: str, url: str) -> None:
    db.run("UPDATE messages SET url = ? WHERE id = ?", url, message)


def set_author(db: Database, message: Message) -> None:
    """Correct who wrote a stored message, and in which role."""
    people.upsert(db, message.author, message.time)
    db.run(
        "UPDATE messages SET author = ?, role = ? WHERE id = ?",
        message.author.id,
        message.author.role,
        message.id,
    )
    reindex(db, db.column("SELECT seq FROM messages WHERE id = ?", message.id))


def set_preview(db: Database, message: str, preview: str) -> None:
    reindex(db, db.column("UPDATE messages SET preview = ? WHERE id = ? RETURNING seq", preview, message))


def set_reactions(db: Database, message: str, reactions: Iterable[tuple[str, int]]) -> None:
    db.run("UPDATE messages SET reactions = ? WHERE id = ?", list(reactions) or None, message)


def set_title(db: Database, seqs: list[int], title: str | None) -> None:
    db.run("UPDATE messages SET title = ? WHERE seq IN ?", title, seqs)
    reindex(db, seqs)


def reindex(db: Database, seqs: list[int]) -> None:
    """Cut the messages into passages again, unless they are hidden. A loaded index notices the new ids."""
    for seq in db.column("SELECT seq FROM messages WHERE NOT hidden AND seq IN ?", seqs):
        index(db, seq)


def mark_erased(db: Database, seqs: list[int], *, present_too: bool) -> None:
    """Count the messages' earlier revisions as erased, and with `present_too` the current one."""
    update = "UPDATE messages SET revision = revision + ?1, erased_below = revision + ?1 WHERE seq IN ?2"
    db.run(update, present_too, seqs)


def hide(db: Database, seqs: list[int]) -> None:
    db.run("UPDATE messages SET hidden = 1 WHERE seq IN ?", seqs)
    passages.delete_of_messages(db, seqs)


def unhide(db: Database, ids: list[str]) -> None:
    for seq in db.column("UPDATE messages SET hidden = 0 WHERE hidden AND id IN ? RETURNING seq", ids):
        index(db, seq)


def delete(db: Database, seqs: list[int]) -> None:
    db.run("DELETE FROM messages WHERE seq IN ?", seqs)


def get(db: Database, message: str) -> Message | None:
    return next(iter(_select(db, "m.id = ?", message)), None)


def fetch(db: Database, seqs: list[int]) -> dict[int, Message]:
    return dict(zip(sorted(seqs), _select(db, "m.seq IN ? ORDER BY m.seq", seqs), strict=True))


def exists(db: Database, message: str) -> bool:
    return bool(db.value("SELECT 1 FROM messages WHERE id = ?", message))


def ids_beginning(db: Database, prefix: str) -> list[str]:
    return db.column("SELECT id FROM messages WHERE id >= ?1 AND id < ?1 || char(0x10FFFF)", prefix)


def every(db: Database) -> Iterator[Message]:
    """All messages but Lore's replies, read a page at a time."""
    for after in range(0, db.value("SELECT max(seq) FROM messages") or 0, PAGE):
        yield from _select(
            db, "m.seq > ?1 AND m.seq <= ?1 + ?2 AND m.role != 'lore' ORDER BY m.seq", after, PAGE
        )


def oldest_time(db: Database) -> datetime | None:
    """The time of the oldest message that can expire."""
    query = "SELECT time FROM messages WHERE id NOT GLOB ? ORDER BY time LIMIT 1"
    return db.time(query, f"{IMPORTED_DOCUMENT}*")


def times(db: Database, seqs: list[int]) -> dict[str, datetime]:
    """When each of the messages was written, by id."""
    return {one: moment(time) for one, time in db.rows("SELECT id, time FROM messages WHERE seq IN ?", seqs)}


def edit_times(db: Database, seqs: list[int]) -> dict[str, datetime]:
    rows = db.rows("SELECT id, edited FROM messages WHERE seq IN ? AND edited IS NOT NULL", seqs)
    return {message: moment(edited) for message, edited in rows}


def newest_among(db: Database, seqs: list[int], limit: int) -> list[Message]:
    """The newest of the messages, without Lore's replies."""
    return _select(db, "m.seq IN ? AND m.role != 'lore' ORDER BY m.time DESC LIMIT ?", seqs, limit)


def with_replies(db: Database, ids: list[str]) -> list[str]:
    """Those of the messages under which replies are stored."""
    return db.column("SELECT DISTINCT thread FROM messages WHERE thread IN ?", ids)


def count(db: Database) -> int:
    """How many are stored, without Lore's replies."""
    replies = db.value("SELECT count(*) FROM messages WHERE role = 'lore'")
    return int(db.value("SELECT count(*) FROM messages") - replies)


def count_among(db: Database, seqs: list[int]) -> int:
    """How many of the messages are not Lore's replies."""
    return int(db.value("SELECT count(*) FROM messages WHERE seq IN ? AND role IS NOT 'lore'", seqs))


def _select(db: Database, clause: str, *parameters: object) -> list[Message]:
    rows = db.rows(
        f"SELECT m.*, a.name, {files.LISTED} AS files "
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
        files=files.parsed(row["files"]),
        forwards=tuple(json.loads(row["forwards"])),
        title=row["title"],
        preview=row["preview"],
        reactions=row["reactions"] and tuple(map(tuple, json.loads(row["reactions"]))),
    )


def latest_by(db: Database, author: str, limit: int) -> list[tuple[datetime, str]]:
    """The time and the opening of the author's newest messages to anyone but Lore."""
    query = (
        "SELECT time, substr(text, 1, ?) FROM messages WHERE author = ? AND NOT asks "
        "ORDER BY time DESC LIMIT ?"
    )
    return [(moment(time), text) for time, text in db.rows(query, OPENING_CHARS, author, limit)]
