"""The keyword index: which passages hold a term. A deleted passage leaves it by a trigger."""

import numpy as np

from memory.language import terms
from memory.store.database import Database, Ids, id_array


def add(db: Database, passage: int, text: str) -> None:
    db.run("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", passage, terms.indexed(text))


def newest_holding(db: Database, term: str, limit: int) -> Ids:
    newest = "SELECT rowid FROM keywords WHERE keywords MATCH ? ORDER BY rowid DESC LIMIT ?"
    return id_array(db.value(f"SELECT group_concat(rowid) FROM ({newest})", terms.match(term), limit))


def newest_with_phrase(db: Database, phrase: str, limit: int) -> Ids:
    """The passages that hold a phrase, whatever its case and spacing. The index knows only its stems."""
    if stems := " AND ".join(map(terms.match, terms.query_terms(phrase))):
        likely, key = "id IN (SELECT rowid FROM keywords WHERE keywords MATCH ?)", stems
    else:
        likely, key = "instr(text, ?)", phrase.strip()
    rows = db.rows(f"SELECT id, text FROM passages WHERE {likely} ORDER BY id DESC LIMIT ?", key, limit)
    wanted = terms.as_typed(phrase)
    return np.array([passage for passage, text in rows if wanted in terms.as_typed(text)], np.int64)


def merge_segments(db: Database) -> None:
    """Rewrite the index, since deleted terms linger in its old segments."""
    db.run("INSERT INTO keywords (keywords) VALUES ('optimize')")
