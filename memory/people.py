"""The people of one channel, under their newest names."""

from datetime import datetime

from memory.database import Database
from memory.records import Author


def meet(db: Database, author: Author, time: datetime) -> None:
    db.run(
        "INSERT INTO people VALUES (?1, ?2, ?3, ?4) "
        "ON CONFLICT DO UPDATE SET name = ?2, role = ?3, named = ?4 WHERE ?4 >= named",
        *(author.id, author.name, author.role, time),
    )


def rename(db: Database, author: Author, time: datetime) -> None:
    db.run("UPDATE people SET name = ?1, named = ?2 WHERE id = ?3 AND name != ?1", author.name, time, author.id)


def names(db: Database) -> dict[str, str]:
    """By id, in the order they were met, without Lore."""
    return {author: name for author, name in db.rows("SELECT id, name FROM people WHERE role != 'lore'")}  # noqa: C416


def called(db: Database, name: str) -> list[str]:
    """The ids of those whom an id, with or without its platform, or a whole name stands for."""
    known, bare = names(db), name.removeprefix("@").casefold()
    if name in known:
        return [name]
    return [author for author, their in known.items() if bare in (their.casefold(), _bare(author))]


def forget_the_silent(db: Database) -> None:
    db.run(
        "DELETE FROM people WHERE NOT EXISTS (SELECT 1 FROM messages WHERE author = people.id) "
        "AND NOT EXISTS (SELECT 1 FROM facts WHERE author = people.id)"
    )


def _bare(author: str) -> str:
    return author.partition(":")[2].casefold()
