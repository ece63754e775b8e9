"""Facts, pinned and extracted.

Facts that replace or repeat each other share a topic. Which is current follows from their
times alone, so it does not depend on the order in which they were found, or erased.
"""

import re
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from sqlite3 import Row

from memory import passages, people, terms
from memory.database import Database, moment
from memory.passages import Kind
from memory.records import Author, Pin, Role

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
    people.meet(db, pin.author, pin.time)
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
    settle(db, [topic])


def write_extracted(db: Database, episode: int, fact: Candidate) -> int:
    """It has a topic of its own until it is joined to another fact."""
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
        (topic, sense), (former_topic, former_sense) = pair
        db.run("UPDATE facts SET topic = ? WHERE topic = ?", topic, former_topic)
        if same:
            db.run("UPDATE facts SET sense = ? WHERE topic = ? AND sense = ?", sense, topic, former_sense)
        settle(db, [topic])


def settle(db: Database, topics: Iterable[str]) -> None:
    """The latest value is current, as it was first said. Its repetitions wait behind it."""
    for topic in set(topics):
        rows = db.rows(
            "SELECT number, sense FROM facts WHERE topic = ? ORDER BY time, message, number", topic
        )
        runs = [[row["number"] for row in run] for _, run in groupby(rows, key=lambda row: row["sense"])]
        heads = [None, *(run[0] for run in runs), None]
        for earlier, (head, *repeats), later in zip(heads, runs, heads[2:], strict=False):
            update = "UPDATE facts SET replaces = ?, replaced_by = ? WHERE number = ?"
            db.run(update, earlier, later, head)
            for repeat in repeats:
                db.run(update, earlier, head, repeat)


def select(db: Database, clause: str, *parameters: object) -> list[Fact]:
    """`clause` may speak of the fact `f`."""
    rows = db.rows(
        "SELECT f.*, a.name, a.role, m.id AS source, m.url, old.value AS earlier FROM facts f "
        "JOIN people a ON a.id = f.author LEFT JOIN messages m ON m.seq = f.message "
        f"LEFT JOIN facts old ON old.number = f.replaces WHERE {clause}",
        *parameters,
    )
    return [_fact(row) for row in rows]


def get(db: Database, number: int) -> Fact | None:
    return next(iter(select(db, "f.number = ?", number)), None)


def pinned(db: Database, pin: str) -> Fact | None:
    return next(iter(select(db, "f.pin = ?", pin)), None)


def current(db: Database, limit: int, offset: int = 0) -> list[Fact]:
    """Pinned facts, then standing constraints, then the rest; the newest first in each."""
    order = "f.pin IS NULL, NOT f.standing, f.time DESC"
    return select(db, f"f.replaced_by IS NULL ORDER BY {order} LIMIT ? OFFSET ?", limit, offset)


def count(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM facts WHERE replaced_by IS NULL"))


def behind(db: Database, passage_ids: Sequence[int]) -> list[Fact]:
    """What is current on the topics of these passages, in their order."""
    numbers = db.column(
        "SELECT now.number FROM json_each(?) hit JOIN passages p ON p.id = hit.value "
        "JOIN facts found ON found.number = p.fact "
        "CROSS JOIN facts now ON now.topic = found.topic AND +now.replaced_by IS NULL ORDER BY hit.key",
        list(passage_ids),
    )
    return [fact for number in dict.fromkeys(numbers) if (fact := get(db, number))]


def with_repetitions(db: Database, number: int) -> list[Fact]:
    return select(db, "f.sense = (SELECT sense FROM facts WHERE number = ?)", number)


def pins(db: Database) -> list[Pin]:
    found = select(db, "f.pin IS NOT NULL ORDER BY f.number")
    return [Pin(fact.pin, fact.author, fact.time, fact.statement, fact.number) for fact in found if fact.pin]


def last_number(db: Database) -> int:
    return db.value("SELECT seq FROM sqlite_sequence WHERE name = 'facts'") or 0


def quote_in(text: str, value: str) -> range | None:
    start = text.find(value)
    return range(start, start + len(value)) if value and start >= 0 else None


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
