"""Which messages an erasure or a sync means. Each function returns their `seq`, the key within the file."""

from datetime import datetime

from memory.language.literal import comparable
from memory.records import IMPORTED_DOCUMENT
from memory.store.database import Database


def with_ids(db: Database, ids: list[str]) -> list[int]:
    return _where(db, "id IN ?", ids)


def among(db: Database, seqs: list[int]) -> list[int]:
    return _where(db, "seq IN ?", seqs)


def older_version(db: Database, message: str, version: datetime) -> list[int]:
    return _where(db, "id = ? AND coalesce(edited, time) < ?", message, version)


def in_thread(db: Database, thread: str) -> list[int]:
    return _where(db, "thread = ?", thread)


def by_author(db: Database, author: str, until: datetime) -> list[int]:
    """What the author wrote up to a time, under any of a bridge's names, and what forwards their words."""
    theirs = "({0} = ?1 OR ({0} > ?1 || '~' AND {0} < ?1 || '~g' AND length({0}) = length(?1) + 9))".format
    forwards = f"forwards != '[]' AND EXISTS (SELECT 1 FROM json_each(forwards) WHERE {theirs('value')})"
    return _where(db, f"({theirs('author')} OR {forwards}) AND time <= ?2", author, until)


def titled_otherwise(db: Database, thread: str, title: str) -> list[int]:
    """A thread's root and replies, unless they bear this title."""
    return _where(db, "(thread = ?1 OR id = ?1) AND title IS NOT ?2", thread, title)


def titled_among(db: Database, seqs: list[int]) -> list[int]:
    return _where(db, "title IS NOT NULL AND seq IN ?", seqs)


def titled_after(db: Database, roots: list[int]) -> list[int]:
    """The replies that bear the title of these messages' threads."""
    return _where(db, "title IS NOT NULL AND thread IN (SELECT id FROM messages WHERE seq IN ?)", roots)


def up_to(db: Database, time: datetime) -> list[int]:
    return _where(db, "time <= ?", time)


def expiring(db: Database, time: datetime) -> list[int]:
    """Those from before a time. Imported documents never expire."""
    return _where(db, "time < ? AND id NOT GLOB ?", time, f"{IMPORTED_DOCUMENT}*")


def stored_last(db: Database, limit: int) -> list[int]:
    return _where(db, "1 ORDER BY seq DESC LIMIT ?", limit)


def posing_as_another(db: Database, lore: str) -> list[int]:
    """Lore's own posts that were stored as another bot's."""
    return _where(db, "author = ? AND role IS NOT 'lore'", lore)


def hidden(db: Database) -> list[int]:
    return _where(db, "hidden")


def visible_among(db: Database, seqs: list[int]) -> list[int]:
    return _where(db, "NOT hidden AND seq IN ?", seqs)


def empty_among(db: Database, seqs: list[int]) -> list[int]:
    """Those that have neither text nor a file."""
    return _where(
        db, "seq IN ? AND trim(text) = '' AND NOT EXISTS (SELECT 1 FROM files WHERE message = seq)", seqs
    )


def unlisted(
    db: Database, ids: list[str], platform: str, thread: str | None, after: datetime, until: datetime
) -> list[int]:
    """A platform's messages between two times, in a thread or outside all, that are not among `ids`."""
    clause = "thread IS ? AND time > ? AND time < ? AND author LIKE ? AND id NOT IN ?"
    return _where(db, clause, thread, after, until, f"{platform}:%", ids)


def holding(db: Database, text: str) -> list[int]:
    """Those whose text, files or notes hold the words."""
    holds = "instr(comparable({}), ?1)".format
    said = "SELECT seq FROM messages WHERE " + holds("text || ' ' || preview || ' ' || coalesce(title, '')")
    in_files = f"SELECT message FROM files WHERE {holds('text')} OR {holds('name')}"
    # A note that has the words where its messages do not would only be written again.
    in_notes = (
        f"SELECT message FROM passages WHERE episode IS NOT NULL AND {holds('text')} "
        f"AND episode NOT IN (SELECT episode FROM inputs WHERE message IN ({said}))"
    )
    return db.column(f"{said} UNION {in_files} UNION {in_notes}", comparable(text))


def _where(db: Database, clause: str, *parameters: object) -> list[int]:
    return db.column(f"SELECT seq FROM messages WHERE {clause}", *parameters)
