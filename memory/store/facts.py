"""Facts, pinned and extracted. `topics` says which of them are current."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from sqlite3 import Row

from memory.language import terms
from memory.records import Author, Pin, Role
from memory.store import passages, people, topics
from memory.store.database import Database, moment
from memory.store.passages import Kind
from memory.store.provenance import Seen

# "name = value", but not the "=" of an address or a comparison.
_NAMED = re.compile(r"((?:(?!://)[^=＝\n]){1,60}?)\s*(?<![<>!])[=＝](?!=)\s*(\S.*)", re.DOTALL)


@dataclass(frozen=True)
class Fact:
    channel: int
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
    seen: Seen = field(compare=False)  # by whoever is shown it, with the value that it replaced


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
    topics.relink_topics(db, [topic])


def write_extracted(db: Database, episode: int, fact: Candidate, quote: range) -> int:
    """Store a fact and return its number. One that is found again has its former number and links."""
    seq = db.value("SELECT seq FROM messages WHERE id = ?", fact.message)
    former = db.value(
        "SELECT fact FROM quotes WHERE message = ?1 AND start < ?3 AND stop > ?2 "
        "AND NOT EXISTS (SELECT 1 FROM facts WHERE number = fact) "
        "ORDER BY abs(start - ?2) + abs(stop - ?3), fact",
        *(seq, quote.start, quote.stop),
    )
    number: int = db.value(
        "INSERT INTO facts (number, episode, message, author, time, subject, value, resolved, statement, "
        "standing, topic, sense) SELECT ?, ?, seq, author, time, ?, ?, ?, ?, ?, '', '' FROM messages "
        "WHERE seq = ? RETURNING number",
        *(former, episode, fact.subject, fact.value, fact.resolved, fact.statement, fact.standing, seq),
    )
    db.run(
        "INSERT INTO quotes VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET start = ?3, stop = ?4",
        *(number, seq, quote.start, quote.stop),
    )
    passages.add(db, Kind.FACT, fact.statement, fact=number)
    topics.regroup(db, [number])
    return number


def move_quotes(db: Database, message: str, old: str, new: str) -> None:
    """Follow an edit: a value that still stands keeps its fact's number, and any other loses it."""
    query = "SELECT fact, start, stop FROM quotes JOIN messages ON seq = message WHERE id = ?"
    for fact, start, stop in db.rows(query, message):
        if quote := quote_in(new, old[start:stop]):
            db.run("UPDATE quotes SET start = ?, stop = ? WHERE fact = ?", quote.start, quote.stop, fact)
        else:
            db.run("DELETE FROM quotes WHERE fact = ?", fact)


def delete(db: Database, numbers: list[int]) -> None:
    """Delete facts for good, with their links."""
    db.run("DELETE FROM quotes WHERE fact IN ?", numbers)
    db.run("DELETE FROM facts WHERE number IN ?", numbers)


def get(db: Database, number: int) -> Fact | None:
    return next(iter(_select(db, "f.number = ?", number)), None)


def pinned(db: Database, pin: str) -> Fact | None:
    return next(iter(_select(db, "f.pin = ?", pin)), None)


def current(db: Database, limit: int, offset: int = 0) -> list[Fact]:
    """Pinned facts, then standing constraints, then the rest; the newest first in each."""
    order = "f.pin IS NULL, NOT f.standing, f.time DESC"
    return _select(db, f"f.replaced_by IS NULL ORDER BY {order} LIMIT ? OFFSET ?", limit, offset)


def newest(db: Database, since: datetime, limit: int) -> list[Fact]:
    """The current facts from a time on, pinned ones first."""
    clause = "f.replaced_by IS NULL AND f.time >= ? ORDER BY f.pin IS NULL, f.time DESC LIMIT ?"
    return _select(db, clause, since, limit)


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
    return _select(db, "(f.topic, f.sense) = (SELECT topic, sense FROM facts WHERE number = ?)", number)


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


def numbers_up_to(db: Database, time: datetime) -> list[int]:
    return db.column("SELECT number FROM facts WHERE time <= ?", time)


def numbers_about(db: Database, subjects: list[str], limit: int) -> list[int]:
    """The newest current, extracted facts with any of these subjects."""
    return db.column(
        "SELECT number FROM facts WHERE pin IS NULL AND replaced_by IS NULL "
        "AND casefold(subject) IN ? ORDER BY time DESC LIMIT ?",
        *([subject.casefold() for subject in subjects], limit),
    )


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
        "SELECT f.*, a.name, a.role, m.id AS source, m.url, old.value AS earlier, "
        "(SELECT json_group_array(id) FROM passages WHERE fact IN (f.number, f.replaces)) AS shown "
        "FROM facts f "
        "JOIN people a ON a.id = f.author LEFT JOIN messages m ON m.seq = f.message "
        f"LEFT JOIN facts old ON old.number = f.replaces WHERE {clause}",
        *parameters,
    )
    return [_fact(db.channel, row) for row in rows]


def _fact(channel: int, row: Row) -> Fact:
    return Fact(
        channel=channel,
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
        seen=Seen(passages=frozenset(json.loads(row["shown"]))),
    )
