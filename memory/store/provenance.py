"""What was made from what: which messages, facts and notes each kept model call saw.

A derived text refers to its row of `derivations`, and cascades from it. So a new kind of derived
text needs only that column and a call to `record`, and no erasure code of its own.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from memory.store.database import Database


@dataclass(frozen=True)
class Seen:
    """What a model call was shown of one channel. It holds no text."""

    messages: frozenset[tuple[int, int]] = frozenset()  # each `seq` with its revision
    passages: frozenset[int] = frozenset()  # of notes and facts
    derivations: frozenset[int] = frozenset()  # such as the summary's

    def __or__(self, other: "Seen") -> "Seen":
        return union([self, other])


def union(parts: Iterable[Seen]) -> Seen:
    fields = zip(*((one.messages, one.passages, one.derivations) for one in parts), strict=True)
    return Seen(*(frozenset().union(*field) for field in fields))


def of_messages(db: Database, ids: list[str]) -> Seen:
    """The messages as they now stand. Ask before reading them, so that an edit in between is noticed."""
    return Seen(frozenset(map(tuple, db.rows("SELECT seq, revision FROM messages WHERE id IN ?", ids))))


def is_intact(db: Database, seen: Seen) -> bool:
    """Whether none of it has been erased."""
    kept = db.rows(
        "SELECT (SELECT count(*) FROM json_each(?) JOIN messages ON seq = json_extract(value, '$[0]') "
        "WHERE erased_below <= json_extract(value, '$[1]')), "
        "(SELECT count(*) FROM passages WHERE id IN ?), (SELECT count(*) FROM derivations WHERE number IN ?)",
        *(list(seen.messages), list(seen.passages), list(seen.derivations)),
    )[0]
    return tuple(kept) == (len(seen.messages), len(seen.passages), len(seen.derivations))


def record(db: Database, seen: Seen) -> int:
    """Add a derivation that saw all this, and return its number. What it saw must be intact."""
    number: int = db.value("INSERT INTO derivations DEFAULT VALUES RETURNING number")
    db.run(
        "INSERT INTO saw SELECT 'message', json_extract(value, '$[0]'), ?, min(json_extract(value, '$[1]')) "
        "FROM json_each(?) GROUP BY 2",
        *(number, list(seen.messages)),
    )
    db.run(
        """
        INSERT INTO saw (kind, source, derivation) SELECT *, ?1 FROM (
            SELECT iif(fact, 'fact', 'note'), coalesce(fact, id) FROM passages WHERE id IN ?2
            UNION SELECT 'derivation', e.derivation FROM passages p LEFT JOIN facts f ON f.number = p.fact
                JOIN episodes e ON e.number = coalesce(p.episode, f.episode) WHERE p.id IN ?2
            UNION SELECT 'derivation', derivation FROM messages WHERE seq IN ?3 AND derivation IS NOT NULL
            UNION SELECT 'derivation', value FROM json_each(?4)
        )
        """,
        *(number, list(seen.passages), [seq for seq, _ in seen.messages], list(seen.derivations)),
    )
    return number


def erase_made_from(
    db: Database,
    *,
    messages: Iterable[int] = (),
    facts: Iterable[int] = (),
    notes: Iterable[int] = (),
    derivations: Iterable[int] = (),
) -> None:
    """Delete whatever saw the facts, the notes or an erased revision of the messages, however indirectly.

    The `derivations` go themselves too.
    """
    doomed = db.column(
        """
        WITH RECURSIVE doomed (number) AS (
            SELECT saw.derivation FROM saw JOIN messages ON seq = source
                WHERE kind = 'message' AND source IN ? AND saw.revision < erased_below
            UNION SELECT derivation FROM saw WHERE kind = 'fact' AND source IN ?
            UNION SELECT derivation FROM saw WHERE kind = 'note' AND source IN ?
            UNION SELECT value FROM json_each(?)
            UNION SELECT derivation FROM doomed JOIN saw ON kind = 'derivation' AND source = number
        ) SELECT number FROM doomed
        """,
        *(list(messages), list(facts), list(notes), list(derivations)),
    )
    db.run("DELETE FROM derivations WHERE number IN ?", doomed)


def delete_unused(db: Database) -> None:
    """Drop the records whose own text is gone, and which nothing kept has seen."""
    db.run(
        "DELETE FROM derivations WHERE retired "
        "AND NOT EXISTS (SELECT 1 FROM saw WHERE kind = 'derivation' AND source = number)"
    )
