"""When somebody took part in a channel."""

from datetime import datetime

from memory.store.database import Database, moment

OPENING_CHARS = 200


def latest_by(db: Database, author: str, limit: int) -> list[tuple[datetime, str]]:
    """The time and the opening of the author's newest messages to anyone but Lore."""
    query = (
        "SELECT time, substr(text, 1, ?) FROM messages WHERE author = ? AND NOT asks "
        "ORDER BY time DESC LIMIT ?"
    )
    return [(moment(time), text) for time, text in db.rows(query, OPENING_CHARS, author, limit)]
