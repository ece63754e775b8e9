"""The path that each imported document was read from. Formats 1 and 2 kept none."""

from memory.store.database import Database


def of_messages_beginning(db: Database, prefix: str) -> dict[str, str]:
    """Each path with its message's id."""
    query = (
        "SELECT path, id FROM document_paths JOIN messages ON seq = message "
        "WHERE id >= ?1 AND id < ?1 || char(0x10FFFF) ORDER BY path"
    )
    return dict(map(tuple, db.rows(query, prefix)))


def add(db: Database, path: str, message: str) -> bool:
    """False if the path has a document already, or there is no such message."""
    query = "INSERT OR IGNORE INTO document_paths SELECT ?, seq FROM messages WHERE id = ? RETURNING 1"
    return bool(db.value(query, path, message))


def delete(db: Database, paths: list[str]) -> None:
    db.run("DELETE FROM document_paths WHERE path IN ?", paths)
