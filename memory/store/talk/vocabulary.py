"""The stems that a keyword index knows, as hashes, with how many passages hold each."""

import sqlite3
import threading
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from memory.store.database import Database

_lock = threading.Lock()


def whole(db: Database) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    with db.lock:  # the table lasts only as long as the connection
        db.run("CREATE VIRTUAL TABLE IF NOT EXISTS temp.stems USING fts5vocab (main, keywords, row)")
        # As blobs, since the stemmer may cut a character in two.
        listed = "SELECT CAST(group_concat(term, ' ') AS BLOB), group_concat(doc) FROM temp.stems"
        stems, counts = db.rows(listed)[0]
    hashes = np.fromiter(map(hash, stems.split(b" ") if stems else ()), np.int64)
    return hashes, np.fromstring(counts or "", np.int32, sep=",")


def after(db: Database, passage: int, last: int) -> list[int]:
    """The stems of the passages up to `last`, once for each that holds them."""
    texts = db.column("SELECT terms FROM keywords WHERE rowid > ? AND rowid <= ?", passage, last)
    return [stem for stems in stems_of(texts) for stem in stems]


def stems_of(texts: Sequence[str]) -> list[set[int]]:
    """Each text's stems. SQLite offers its stemmer only through a table."""
    found: list[set[int]] = [set() for _ in texts]
    for place, stem in _stemmed(enumerate(texts)):
        found[place].add(hash(stem))
    return found


def _stemmed(texts: Iterable[tuple[int, str]]) -> list[tuple[int, bytes]]:
    with _lock:
        scratch = _scratch()
        try:
            scratch.executemany("INSERT INTO texts (rowid, terms) VALUES (?, ?)", texts)
            return scratch.execute("SELECT doc, CAST(term AS BLOB) FROM stems").fetchall()
        finally:
            scratch.rollback()


@cache
def _scratch() -> sqlite3.Connection:
    scratch = sqlite3.connect(":memory:", check_same_thread=False)
    scratch.executescript("""
        CREATE VIRTUAL TABLE texts USING fts5 (terms, tokenize = 'porter unicode61', content = '');
        CREATE VIRTUAL TABLE stems USING fts5vocab (texts, instance);
    """)
    return scratch
