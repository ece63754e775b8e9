"""The keyword index: which passages hold a term. A deleted passage leaves it by a trigger."""

from memory.language import terms
from memory.store.database import Database, Ids, id_array


def add(db: Database, passage: int, text: str) -> None:
    db.run("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", passage, terms.indexed(text))


def newest_holding(db: Database, term: str, limit: int) -> Ids:
    newest = "SELECT rowid FROM keywords WHERE keywords MATCH ? ORDER BY rowid DESC LIMIT ?"
    return id_array(db.value(f"SELECT group_concat(rowid) FROM ({newest})", terms.match(term), limit))


def merge_segments(db: Database) -> None:
    """Rewrite the index, since deleted terms linger in its old segments."""
    db.run("INSERT INTO keywords (keywords) VALUES ('optimize')")
