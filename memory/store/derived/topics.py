"""The links between facts, and the topics that follow from them.

A link says that two extracted facts repeat or replace each other. Linked facts share a topic, and those that
repeat each other share a value group (the column `sense`). Which is current follows from their times alone,
so it does not depend on the order in which they were found or erased. Pins share a topic by their name.
"""

from collections.abc import Container, Iterable
from itertools import groupby

from memory.store.database import Database

# A fact is also linked to this many others of the topic with its own subject, so that erasing
# one value in the middle does not make an outdated one current.
SAME_SUBJECT_LINKS = 3
RECURRING_DAYS = 3  # a topic that is stated on so many days is one that the channel keeps coming back to


def link(db: Database, one: int, other: int, *, same: bool) -> None:
    """Record that two extracted facts repeat each other (`same`) or else compete, if both still exist."""
    pairs = db.rows(
        "SELECT kin.number, ?3 AND kin.sense = other.sense FROM facts one, facts other "
        "JOIN facts kin ON kin.topic = other.topic AND kin.number != one.number "
        "WHERE one.number = ?1 AND other.number = ?2 AND one.pin IS NULL AND other.pin IS NULL "
        "AND (kin.number = ?2 OR casefold(kin.subject) = casefold(one.subject)) "
        "ORDER BY kin.number != ?2, kin.time DESC LIMIT ?4",
        *(one, other, same, 1 + SAME_SUBJECT_LINKS),
    )
    for kin, repeats in pairs:
        db.run(
            "INSERT INTO fact_links VALUES (?1, ?2, ?3), (?2, ?1, ?3) "
            "ON CONFLICT DO UPDATE SET same = max(same, ?3)",
            *(one, kin, repeats),
        )
    regroup(db, [one] if pairs else [])


def regroup(db: Database, numbers: Iterable[int]) -> None:
    """Work out anew the topic, the value groups and the current fact around each of these extracted facts."""
    left, topics = set(numbers), []
    while left:
        members = _reached(db, left.pop(), same_only=False)
        left -= members
        topics.append(topic := f"fact:{min(members)}")
        db.run("UPDATE facts SET topic = ? WHERE number IN ?", topic, list(members))
        while members:
            group = _reached(db, members.pop(), same_only=True)
            members -= group
            db.run("UPDATE facts SET sense = ? WHERE number IN ?", f"fact:{min(group)}", list(group))
    relink_topics(db, topics)  # only now, since one part of a split topic keeps its name


def mend(db: Database) -> None:
    """Regroup what is left of each topic that has lost a fact, which may have been all that joined it."""
    topics = db.column("DELETE FROM stale_topics RETURNING topic")
    left = db.rows("SELECT number, pin, topic FROM facts WHERE topic IN ?", topics)
    relink_topics(db, [topic for _, pin, topic in left if pin])
    regroup(db, [number for number, pin, _ in left if not pin])


def relink_topics(db: Database, topics: Iterable[str]) -> None:
    """Recompute which fact replaces which. The first of the newest run of equal values is current."""
    for topic in set(topics):
        rows = db.rows(
            "SELECT number, sense AS value_group FROM facts WHERE topic = ? ORDER BY time, message, number",
            topic,
        )
        runs = [
            [row["number"] for row in run] for _, run in groupby(rows, key=lambda row: row["value_group"])
        ]
        heads = [None, *(run[0] for run in runs), None]
        for earlier, (head, *repeats), later in zip(heads, runs, heads[2:], strict=False):
            update = "UPDATE facts SET replaces = ?, replaced_by = ? WHERE number = ?"
            db.run(update, earlier, later, head)
            for repeat in repeats:
                db.run(update, earlier, head, repeat)
        _weigh(db, topic)


def current_without(db: Database, number: int, doomed: Container[int]) -> list[int]:
    """What would become current on a fact's topic if the doomed facts were erased."""
    query = "SELECT number, replaced_by FROM facts WHERE topic = (SELECT topic FROM facts WHERE number = ?)"
    rows = db.rows(query, number)
    if not (replaced := [one for one, later in rows if later and one not in doomed]):
        return []
    with db.transaction():
        db.run("SAVEPOINT trial")
        try:
            db.run("DELETE FROM facts WHERE number IN ?", [one for one, _ in rows if one in doomed])
            mend(db)
            return db.column("SELECT number FROM facts WHERE number IN ? AND replaced_by IS NULL", replaced)
        finally:
            db.run("ROLLBACK TO trial")
            db.run("RELEASE trial")


def _weigh(db: Database, topic: str) -> None:
    """Note when a topic was last stated, if it recurs or somebody told it to Lore."""
    db.run(
        "UPDATE facts SET prominent = (SELECT max(f.time) FROM facts f JOIN messages m ON m.seq = f.message "
        "WHERE f.topic = ?1 GROUP BY f.topic "
        "HAVING count(DISTINCT CAST(f.time / 86400 AS INTEGER)) >= ?2 OR max(m.asks)) WHERE topic = ?1",
        *(topic, RECURRING_DAYS),
    )


def _reached(db: Database, start: int, *, same_only: bool) -> set[int]:
    """The stored facts that links lead to from one, and itself."""
    query = """
        WITH RECURSIVE reached (fact) AS (
            SELECT ? UNION SELECT other FROM reached JOIN fact_links ON one = fact
            JOIN facts ON number = other WHERE same >= ?
        ) SELECT fact FROM reached
    """
    return set(db.column(query, start, same_only))
