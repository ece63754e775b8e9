"""The keyword index: which passages hold a term. A deleted passage leaves it by a trigger."""

from collections.abc import Iterable

import numpy as np

from memory.language import terms
from memory.store.database import Database, Ids, id_array


def add(db: Database, passage: int, text: str) -> None:
    """Index a passage's text, and its thread's title."""
    title = db.value("SELECT title FROM passages p JOIN messages ON seq = p.message WHERE p.id = ?", passage)
    indexed = f"{terms.indexed(text)} {terms.titled(terms.indexed(title))}" if title else terms.indexed(text)
    db.run("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", passage, indexed)


def newest_holding(db: Database, wanted: Iterable[str], limit: int) -> list[Ids]:
    """For each term, the passages that hold it."""
    return _newest(db, [terms.match(term) for term in wanted], limit)


def newest_titled(db: Database, wanted: Iterable[str], limit: int) -> list[Ids]:
    """For each term, the passages whose thread's title holds it."""
    return _newest(db, [terms.titled(terms.match(term)) for term in wanted], limit)


def holding_any(db: Database, wordings: Iterable[str], after: int) -> Ids:
    """The passages with a higher id that hold any of the wordings."""
    found = "SELECT group_concat(rowid) FROM keywords WHERE keywords MATCH ? AND rowid > ?"
    return id_array(db.value(found, " OR ".join(map(terms.match, wordings)), after))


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


def _newest(db: Database, matches: list[str], limit: int) -> list[Ids]:
    newest = "SELECT rowid FROM keywords WHERE keywords MATCH each.value ORDER BY rowid DESC LIMIT ?"
    query = f"SELECT (SELECT group_concat(rowid) FROM ({newest})) FROM json_each(?) each ORDER BY each.key"
    return [id_array(listed) for listed in db.column(query, limit, matches)]
