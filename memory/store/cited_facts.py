"""Which facts each answer cited, so that anybody can correct it later. It holds no text."""

import json
from collections.abc import Sequence
from datetime import timedelta

from memory.records import Message, Source
from memory.store.database import Database

# Outside a thread, and in reply to nothing, "that" means an answer no older than this.
STILL_MEANT = timedelta(hours=1)


def write(db: Database, question: str, sources: Sequence[Source]) -> None:
    """A cited message stands for the facts that were found in it. A pin is known by its time."""
    query = (
        "SELECT number FROM facts WHERE message = (SELECT seq FROM messages WHERE id = ?1) "
        "UNION SELECT number FROM facts WHERE ?1 IS NULL AND pin IS NOT NULL AND time = ?2"
    )
    cited = [number for source in sources for number in db.column(query, source.id, source.time)]
    db.run("INSERT OR REPLACE INTO cited_facts SELECT seq, ? FROM messages WHERE id = ?", cited, question)


def meant_by(db: Database, remark: Message) -> tuple[str, list[int]] | None:
    """The question, and the cited facts, of the answer that a remark replies to or else follows."""
    rows = db.rows(
        """
        SELECT id, facts, id IS (SELECT reply_to FROM messages WHERE id = ?1 AND role = 'lore') AS replied_to
        FROM cited_facts JOIN messages ON seq = question
        WHERE replied_to OR iif(?2 IS NULL, time > ?3, ?2 IN (id, thread))
        ORDER BY replied_to DESC, time DESC, seq DESC LIMIT 1
        """,
        *(remark.reply_to or remark.thread, remark.thread, remark.time - STILL_MEANT),
    )
    return next(((question, json.loads(cited)) for question, cited, _ in rows), None)
