"""Finding facts by their words or their topic, for people to read. Each function returns their numbers."""

from memory.language import terms
from memory.store.database import Database


def current_with(db: Database, words: str) -> list[int]:
    """The current facts that hold every word, as it is or by its stem. Pins first, and then the newest.

    Hyphens do not count, so that "wifi" finds "Wi-Fi".
    """
    stems = " AND ".join(map(terms.match, terms.query_terms(words))) or '""'
    return db.column(
        """
        SELECT number FROM facts WHERE replaced_by IS NULL AND (
            NOT EXISTS (
                SELECT 1 FROM json_each(?1) word WHERE NOT instr(
                    replace(as_typed(subject || ' ' || statement), '-', ''), replace(word.value, '-', '')
                )
            ) OR number IN (
                SELECT fact FROM passages WHERE id IN (SELECT rowid FROM keywords WHERE keywords MATCH ?2)
            )
        ) ORDER BY pin IS NULL, NOT standing, time DESC
        """,
        *(terms.as_typed(words).split(), stems),
    )


def on_topic_of(db: Database, number: int) -> list[int]:
    """A fact, with those that it repeats or has replaced."""
    query = "SELECT number FROM facts WHERE topic = (SELECT topic FROM facts WHERE number = ?)"
    return db.column(query, number)
