"""The files that a question can be about, each whole and in its own order."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from memory.language.terms import as_typed
from memory.records import Section, SkipReason
from memory.store.database import Database
from memory.store.talk import files, passages
from memory.store.talk.passages import Passage

MAX_NAMED = 10  # files that one text can name
_COLUMNS = "m.seq, m.id, f.id, f.name"
_PASSAGES_OF_FILE = "SELECT id FROM passages WHERE message = ? AND file = ? ORDER BY id"
_WITHOUT_FOLDERS = "substr(f.name, length(rtrim(f.name, replace(f.name, '/', ''))) + 1)"
_VISIBLE = "m.seq = f.message AND NOT m.hidden"


@dataclass(frozen=True)
class StoredFile:
    """With neither passages nor a reason, only its name is known, or its pictures are yet to be read."""

    message: str
    id: str
    name: str
    passages: list[Passage]  # from its start to its end
    skipped: SkipReason | None  # `files.WHY_SKIPPED` words it for a model
    unread: int  # pages or parts that the passages lack: over the limit, or pictures that no model has read


def of_message(db: Database, message: str) -> list[StoredFile]:
    query = f"SELECT {_COLUMNS} FROM messages m JOIN files f ON {_VISIBLE} WHERE m.id = ? ORDER BY f.rowid"
    with db.lock:
        return [_stored(db, *row) for row in db.rows(query, message)]


def named_in(db: Database, text: str) -> list[StoredFile]:
    """The files whose name stands in the text, whatever its case, newest first. Folders may be left out."""
    typed = as_typed(text)
    with db.lock:
        rows = db.rows(
            # CROSS fixes the join's order. SQLite would walk every message to save sorting a few files.
            f"SELECT {_COLUMNS} FROM files f CROSS JOIN messages m ON {_VISIBLE} "
            f"WHERE instr(?, as_typed({_WITHOUT_FOLDERS})) ORDER BY m.time DESC, m.seq DESC",
            typed,
        )
        named = [row for row in rows if _stands_alone(as_typed(row["name"]), typed)] or [
            row for row in rows if _stands_alone(as_typed(row["name"]).rpartition("/")[2], typed)
        ]
        return [_stored(db, *row) for row in named[:MAX_NAMED]]


def _stands_alone(name: str, text: str) -> bool:
    """Whether it is no piece of a longer name, as "plan.doc" is of "old-plan.docx". Chinese may touch it."""
    return bool(name and re.search(rf"(?<!\w)(?<!\w[.-]){re.escape(name)}(?!\.?\w)", text, re.ASCII))


def _stored(db: Database, seq: int, message: str, file_id: str, name: str) -> StoredFile:
    file = files.get(db, seq, file_id)
    ids = db.column(_PASSAGES_OF_FILE, seq, file_id)
    waiting = db.column(
        "SELECT part FROM pictures WHERE message = ? AND file = ? AND NOT described", seq, file_id
    )
    # Pixels do not last, and do not travel in an export; their part stays empty.
    empty = [part for part, section in enumerate(file.sections) if file.parts and not section.text]
    unread = file.unread + len({*waiting, *empty})
    return StoredFile(message, file_id, name, passages.fetch(db, ids), file.skipped, unread)


def in_tables(db: Database, ids: list[int]) -> set[int]:
    """Those of the passages whose page, sheet or slide has a table."""
    query = (
        "SELECT json_group_array(p.id) FROM passages p JOIN files f ON (f.message, f.id) = (p.message, file) "
        "WHERE p.id IN ? GROUP BY p.message, p.file, p.place HAVING EXISTS (SELECT 1 FROM json_each(f.parts) "
        "WHERE json_extract(value, '$[2]') AND json_extract(value, '$[1]') = coalesce(p.place, ''))"
    )
    return {passage for listed in db.column(query, ids) for passage in json.loads(listed)}


def tables(db: Database, passage: Passage) -> list[tuple[Section, list[Passage]]]:
    """The tables of a passage's file, each with its own passages."""
    with db.lock:
        if not (file := db.value("SELECT file FROM passages WHERE id = ?", passage.id)):
            return []
        sections = files.get(db, passage.seq, file).sections
        stored = iter(passages.fetch(db, db.column(_PASSAGES_OF_FILE, passage.seq, file)))
    found = [(section, list(islice(stored, len(files.pieces(section))))) for section in sections]
    return [(section, own) for section, own in found if section.header and own]


def paths_of_messages_beginning(db: Database, prefix: str) -> dict[str, str]:
    """Each path with its message's id."""
    query = (
        "SELECT path, id FROM document_paths JOIN messages ON seq = message "
        "WHERE id >= ?1 AND id < ?1 || char(0x10FFFF) ORDER BY path"
    )
    return dict(map(tuple, db.rows(query, prefix)))


def add_path(db: Database, path: str, message: str, stamp: str | None = None) -> bool:
    """False if the path has a document already, or there is no such message."""
    query = "INSERT OR IGNORE INTO document_paths SELECT ?, seq, ? FROM messages WHERE id = ? RETURNING 1"
    return bool(db.value(query, path, stamp, message))


def set_path(
    db: Database, path: str, message: str, *, former: Sequence[str] = (), stamp: str | None = None
) -> None:
    """Record that a path holds this document now, and that the `former` paths no longer do."""
    with db.transaction():
        db.run("DELETE FROM document_paths WHERE path IN ?", [path, *former])
        add_path(db, path, message, stamp)


def stamps(db: Database) -> dict[str, str | None]:
    """How the file at each path stood when it was read."""
    return dict(map(tuple, db.rows("SELECT path, stamp FROM document_paths")))


def paths_without_text(db: Database) -> dict[str, str]:
    """The paths of the documents of which nothing was read, each with the reason."""
    rows = db.rows(
        "SELECT path, (SELECT skipped FROM files f WHERE f.message = d.message) FROM document_paths d "
        "WHERE NOT EXISTS (SELECT 1 FROM passages p WHERE p.message = d.message AND kind = 'file')"
    )
    return {path: files.WHY_SKIPPED.get(why, "only pictures, which `lore notes` reads") for path, why in rows}
