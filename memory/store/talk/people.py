"""The people of one channel, under their newest names."""

import json
from collections.abc import Mapping
from datetime import datetime

from memory.records import Author
from memory.store.database import Database


def upsert(db: Database, author: Author, time: datetime) -> None:
    """Store the author, or their newer name.

    A name that is only the id, as when a platform could not look it up, replaces no other. A post through an
    app makes nobody a bot.
    """
    db.run(
        "INSERT INTO people VALUES (?1, ?2, ?3, ?4) "
        "ON CONFLICT DO UPDATE SET name = ?2, role = iif(?3 = 'bot', role, ?3), named = ?4 "
        "WHERE ?4 >= named AND ?5",
        *(author.id, author.name, author.role, time, author.name.casefold() != _bare(author.id)),
    )


def rename(db: Database, author: Author, time: datetime) -> None:
    db.run(
        "UPDATE people SET name = ?1, named = ?2 WHERE id = ?3 AND name != ?1", author.name, time, author.id
    )


def names(db: Database) -> Mapping[str, str]:
    """Everyone's name by id, in the order they were met, without Lore."""
    known: Mapping[str, str] = json.loads(roster(db))
    return known


def roster(db: Database) -> str:
    """The names as one text, which is quick to read and can key a cache."""
    return str(db.value("SELECT json_group_object(id, name) FROM people WHERE role != 'lore'"))


def is_lore(db: Database, author: str) -> bool:
    return bool(db.value("SELECT 1 FROM people WHERE id = ? AND role = 'lore'", author))


def called(db: Database, name: str) -> list[str]:
    """The ids of those whom an id, with or without its platform, or a whole name stands for."""
    known, bare = names(db), name.removeprefix("@").casefold()
    if name in known:
        return [name]
    return [author for author, their in known.items() if bare in (their.casefold(), _bare(author))]


def delete_unreferenced(db: Database) -> None:
    db.run(
        "DELETE FROM people WHERE NOT EXISTS (SELECT 1 FROM messages WHERE author = people.id) "
        "AND NOT EXISTS (SELECT 1 FROM facts WHERE author = people.id)"
    )


def _bare(author: str) -> str:
    return author.partition(":")[2].casefold()
