"""Facts, pinned and extracted.

Facts that replace or repeat each other share a topic. Which is current follows from their
times alone, so it does not depend on the order in which they were found, or erased.
"""

import re
import uuid
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby, takewhile
from sqlite3 import Row

from memory.language import terms
from memory.records import Author, Pin, Role
from memory.store import passages, people
from memory.store.database import Database, moment
from memory.store.passages import Kind

# "name = value", but not the "=" of an address or a comparison.
_NAMED = re.compile(r"((?:(?!://)[^=＝\n]){1,60}?)\s*(?<![<>!])[=＝](?!=)\s*(\S.*)", re.DOTALL)


@dataclass(frozen=True)
class Fact:
    number: int
    statement: str
    subject: str
    value: str
    resolved: str | None  # the date that the value means
    author: Author
    time: datetime
    pin: str | None
    message: str | None  # the source of an extracted fact
    url: str | None
    replaces: int | None
    earlier: str | None  # the value that it replaced
    current: bool


@dataclass(frozen=True)
class Candidate:
    """A fact that a model found, whose value stands in its source."""

    message: str
    subject: str
    value: str
    resolved: str | None
    statement: str
    standing: bool


def write_pin(db: Database, pin: Pin) -> None:
    people.upsert(db, pin.author, pin.time)
    named = _NAMED.fullmatch(pin.text)
    subject, value = (named[1].strip(), named[2]) if named else ("", pin.text)
    topic = f"name:{' '.join(terms.fold(subject).split())}" if subject else pin.id
    unused = pin.number is not None and pin.number > last_number(db)
    number = db.value(
        "INSERT INTO facts (number, pin, author, time, subject, value, statement, standing, topic, sense) "
        "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 0, ?8, ?2) RETURNING number",
        *(pin.number if unused else None, pin.id, pin.author.id, pin.time, subject, value, pin.text, topic),
    )
    passages.add(db, Kind.FACT, pin.text, fact=number)
    relink_topics(db, [topic])


def write_extracted(db: Database, episode: int, fact: Candidate) -> int:
    """Store a fact and return its number. It has a topic of its own until it is joined to another."""
    number: int = db.value(
        "INSERT INTO facts (episode, message, author, time, subject, value, resolved, statement, standing, "
        "topic, sense) SELECT ?1, seq, author, time, ?2, ?3, ?4, ?5, ?6, ?7, ?7 FROM messages WHERE id = ?8 "
        "RETURNING number",
        *(episode, fact.subject, fact.value, fact.resolved, fact.statement, fact.standing),
        *(uuid.uuid4().hex, fact.message),
    )
    passages.add(db, Kind.FACT, fact.statement, fact=number)
    return number


def join(db: Database, one: int, other: int, *, same: bool) -> None:
    """Record that two extracted facts repeat each other (`same`) or else compete, if both still exist."""
    pair = db.rows("SELECT topic, sense FROM facts WHERE number IN (?, ?) AND pin IS NULL", one, other)
    if len(pair) == 2:
        (topic, value_group), (former_topic, former_group) = pair
        db.run("UPDATE facts SET topic = ? WHERE topic = ?", topic, former_topic)
        if same:
            db.run(
                "UPDATE facts SET sense = ? WHERE topic = ? AND sense = ?", value_group, topic, former_group
            )
        relink_topics(db, [topic])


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


def delete(db: Database, numbers: list[int]) -> None:
    relink_topics(db, db.column("DELETE FROM facts WHERE number IN ? RETURNING topic", numbers))


def get(db: Database, number: int) -> Fact | None:
    return next(iter(_select(db, "f.number = ?", number)), None)


def pinned(db: Database, pin: str) -> Fact | None:
    return next(iter(_select(db, "f.pin = ?", pin)), None)


def current(db: Database, limit: int, offset: int = 0) -> list[Fact]:
    """Pinned facts, then standing constraints, then the rest; the newest first in each."""
    order = "f.pin IS NULL, NOT f.standing, f.time DESC"
    return _select(db, f"f.replaced_by IS NULL ORDER BY {order} LIMIT ? OFFSET ?", limit, offset)


def count(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM facts WHERE replaced_by IS NULL"))


def current_for_passages(db: Database, passage_ids: Sequence[int]) -> list[Fact]:
    """What is current on the topics of these passages, in their order."""
    numbers = db.column(
        "SELECT now.number FROM json_each(?) hit JOIN passages p ON p.id = hit.value "
        "JOIN facts found ON found.number = p.fact "
        "CROSS JOIN facts now ON now.topic = found.topic AND +now.replaced_by IS NULL ORDER BY hit.key",
        list(passage_ids),
    )
    return [fact for number in dict.fromkeys(numbers) if (fact := get(db, number))]


def with_repetitions(db: Database, number: int) -> list[Fact]:
    return _select(db, "f.sense = (SELECT sense FROM facts WHERE number = ?)", number)


def fetch(db: Database, numbers: list[int]) -> list[Fact]:
    return _select(db, "f.number IN ? ORDER BY f.number", numbers)


def from_messages(db: Database, seqs: list[int]) -> list[Fact]:
    return _select(db, "f.message IN ?", seqs)


def holding(db: Database, text: str) -> list[Fact]:
    """Those whose statement or subject holds the words, whatever the case, spacing or style of quote."""
    clause = "instr(as_typed(f.statement), ?1) OR instr(as_typed(f.subject), ?1)"
    return _select(db, clause, terms.as_typed(text))


def all_pinned(db: Database) -> list[Fact]:
    return _select(db, "f.pin IS NOT NULL ORDER BY f.number")


def numbers_from_episodes(db: Database, episodes: list[int]) -> list[int]:
    return db.column("SELECT number FROM facts WHERE episode IN ?", episodes)


def numbers_up_to(db: Database, time: datetime) -> list[int]:
    return db.column("SELECT number FROM facts WHERE time <= ?", time)


def numbers_about(db: Database, subjects: list[str], limit: int) -> list[int]:
    """The newest current, extracted facts with any of these subjects."""
    return db.column(
        "SELECT number FROM facts WHERE pin IS NULL AND replaced_by IS NULL "
        "AND casefold(subject) IN ? ORDER BY time DESC LIMIT ?",
        *([subject.casefold() for subject in subjects], limit),
    )


def heir(db: Database, number: int, doomed: Container[int]) -> Fact | None:
    """What would be current on a fact's topic without the doomed ones."""
    rows = db.rows(
        "SELECT number, sense AS value_group FROM facts "
        "WHERE topic = (SELECT topic FROM facts WHERE number = ?) "
        "ORDER BY time DESC, message DESC, number DESC",
        number,
    )
    left = [row for row in rows if row["number"] not in doomed]
    latest = list(takewhile(lambda row: row["value_group"] == left[0]["value_group"], left))
    return get(db, latest[-1]["number"]) if latest else None


def pins(db: Database) -> list[Pin]:
    found = all_pinned(db)
    return [Pin(fact.pin, fact.author, fact.time, fact.statement, fact.number) for fact in found if fact.pin]


def last_number(db: Database) -> int:
    return db.last_numbers().get("facts", 0)


def quote_in(text: str, value: str) -> range | None:
    start = text.find(value)
    return range(start, start + len(value)) if value and start >= 0 else None


def _select(db: Database, clause: str, *parameters: object) -> list[Fact]:
    rows = db.rows(
        "SELECT f.*, a.name, a.role, m.id AS source, m.url, old.value AS earlier FROM facts f "
        "JOIN people a ON a.id = f.author LEFT JOIN messages m ON m.seq = f.message "
        f"LEFT JOIN facts old ON old.number = f.replaces WHERE {clause}",
        *parameters,
    )
    return [_fact(row) for row in rows]


def _fact(row: Row) -> Fact:
    return Fact(
        number=row["number"],
        statement=row["statement"],
        subject=row["subject"],
        value=row["value"],
        resolved=row["resolved"],
        author=Author(row["author"], row["name"], Role(row["role"])),
        time=moment(row["time"]),
        pin=row["pin"],
        message=row["source"],
        url=row["url"],
        replaces=row["replaces"],
        earlier=row["earlier"],
        current=row["replaced_by"] is None,
    )
