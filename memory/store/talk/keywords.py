"""The keyword index: which passages hold a stem, and where. A deleted passage leaves it by a trigger."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

from memory.language import terms
from memory.store.database import Database, Ids, id_array

POSITIONS = 256  # a stem's position is counted modulo this, which is enough to tell what follows what
STEMS_AT_ONCE = 2000  # so that no writer waits long

# As blobs, since the stemmer may cut a character in two.
_LISTING = f"""
    SELECT CAST(group_concat(term, ' ') AS BLOB), group_concat(uses), group_concat(listed) FROM (
        SELECT term, count(*) AS uses, group_concat(doc * {POSITIONS} + offset % {POSITIONS}) AS listed
        FROM stems WHERE term > CAST(? AS TEXT) GROUP BY term LIMIT ?
    )
"""
_scratch_lock = threading.Lock()


class Listing(NamedTuple):
    """A part of the index, in the order of its stems' bytes."""

    stems: list[bytes]
    counts: Ids  # of each stem's uses
    uses: Ids  # each is its passage's id times `POSITIONS`, plus its position


def add(db: Database, passage: int, text: str) -> None:
    """Index a passage's text, and its thread's title."""
    title = db.value("SELECT title FROM passages p JOIN messages ON seq = p.message WHERE p.id = ?", passage)
    indexed = f"{terms.indexed(text)} {terms.titled(terms.indexed(title))}" if title else terms.indexed(text)
    db.run("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", passage, indexed)


def whole(db: Database) -> Iterator[Listing]:
    last = b""
    while True:
        with db.lock:  # the table lasts only as long as the connection
            db.run("CREATE VIRTUAL TABLE IF NOT EXISTS temp.stems USING fts5vocab (main, keywords, instance)")
            listing = _listing(*db.rows(_LISTING, last, STEMS_AT_ONCE)[0])
        yield listing
        if len(listing.stems) < STEMS_AT_ONCE:
            return
        last = listing.stems[-1]


def after(db: Database, passage: int) -> Listing:
    """The index of the passages with a higher id."""
    rows = db.rows("SELECT rowid, terms FROM keywords WHERE rowid > ?", passage)
    with _indexing(map(tuple, rows)) as scratch:
        return _listing(*scratch.execute(_LISTING, (b"", -1)).fetchone())


def stems_of(texts: Sequence[str]) -> list[list[bytes]]:
    """Each text's stems, in order."""
    found: list[list[bytes]] = [[] for _ in texts]
    with _indexing(enumerate(texts)) as scratch:
        for number, stem in scratch.execute("SELECT doc, CAST(term AS BLOB) FROM stems ORDER BY offset"):
            found[number].append(stem)
    return found


def holding_any(db: Database, wordings: Iterable[str], after: int) -> Ids:
    """The passages with a higher id that hold any of the wordings."""
    found = "SELECT group_concat(rowid) FROM keywords WHERE keywords MATCH ? AND rowid > ?"
    return id_array(db.value(found, " OR ".join(map(terms.match, wordings)), after))


def holding_phrase(db: Database, phrase: str) -> Ids:
    """The passages that hold a phrase, whatever its case and spacing. The index knows only its stems."""
    if stems := " AND ".join(map(terms.match, terms.query_terms(phrase))):
        likely, key = "id IN (SELECT rowid FROM keywords WHERE keywords MATCH ?)", stems
    else:
        likely, key = "instr(text, ?)", phrase.strip()
    found = f"SELECT group_concat(id) FROM passages WHERE {likely} AND instr(as_typed(text), ?)"
    return id_array(db.value(found, key, terms.as_typed(phrase)))


def merge_segments(db: Database) -> None:
    """Rewrite the index, since deleted terms linger in its old segments."""
    db.run("INSERT INTO keywords (keywords) VALUES ('optimize')")


def _listing(stems: bytes | None, counts: str | None, uses: str | None) -> Listing:
    return Listing(stems.split(b" ") if stems else [], id_array(counts), id_array(uses))


@contextmanager
def _indexing(texts: Iterable[tuple[int, str]]) -> Iterator[sqlite3.Connection]:
    """A connection whose `stems` are those of the texts. SQLite offers its stemmer only through a table."""
    with _scratch_lock:
        scratch = _scratch()
        try:
            scratch.executemany("INSERT INTO texts (rowid, terms) VALUES (?, ?)", texts)
            yield scratch
        finally:
            scratch.rollback()


@cache
def _scratch() -> sqlite3.Connection:
    scratch = sqlite3.connect(":memory:", check_same_thread=False)
    scratch.executescript("""
        PRAGMA temp_store = MEMORY;
        CREATE VIRTUAL TABLE texts USING fts5 (terms, tokenize = 'porter unicode61', content = '');
        CREATE VIRTUAL TABLE stems USING fts5vocab (texts, instance);
    """)
    return scratch
