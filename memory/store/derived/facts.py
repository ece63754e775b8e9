"""Facts, pinned and extracted. `topics` says which of them are current."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from sqlite3 import Row

from memory.language import terms
from memory.language.literal import comparable
from memory.records import Author, Pin, Role
from memory.store.database import Database, moment
from memory.store.derived import pin_sources, topics
from memory.store.provenance import Seen
from memory.store.talk import passages, people
from memory.store.talk.passages import Kind

# "name = value", but not the "=" of an address or a comparison.
_OPINION = re.compile(
    r"\b(?:thinks?|thought|believes?|feels?|suggest(?:s|ed)|propos(?:es|ed)|recommend(?:s|ed)|argue[sd]|opinion"
    r"|would (?:like|prefer|rather)|(?:said|says|asks)(?! (?:that )?(?:s?he|they|his|her|their)\b))\b"
    r"|认为|觉得|建议|提议",
    re.IGNORECASE,
)
PROMINENT_FOR = timedelta(days=180)  # of the channel's life, since the topic was last stated
# "name = value", but not the "=" of an address or a comparison. A question may be a longer name.
_NAMED = re.compile(
    r"([^\n]{1,300}?[?？](?= = )|(?:(?!://)[^=＝\n]){1,60}?)\s*(?<![<>!])[=＝](?!=)\s*(\S.*)", re.DOTALL
)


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
    disputed_by: int | None = field(compare=False)  # for a pin, the last word on its subject if that differs
    seen: Seen = field(compare=False)  # by whoever is shown it, with the value that it replaced


@dataclass(frozen=True)
class Candidate:
    """A fact that a model found, whose value stands in its source."""

    message: str
    quote: range
    subject: str
    value: str
    resolved: str | None
    statement: str
    standing: bool


def topic_named_in(text: str) -> str | None:
    """What all pins of "name = value" with this name share."""
    named = _NAMED.fullmatch(text)
    return f"name:{' '.join(terms.fold(named[1]).split())}" if named and named[1].strip() else None


def write_pin(db: Database, pin: Pin) -> None:
    people.upsert(db, pin.author, pin.time)
    named = _NAMED.fullmatch(pin.text)
    subject, value = (named[1].strip(), named[2]) if named else ("", pin.text)
    topic = topic_named_in(pin.text) or pin.id
    unused = pin.number is not None and pin.number > last_number(db)
    number = db.value(
        "INSERT INTO facts (number, pin, author, time, subject, value, statement, standing, topic, sense) "
        "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 0, ?8, ?2) RETURNING number",
        *(pin.number if unused else None, pin.id, pin.author.id, pin.time, subject, value, pin.text, topic),
    )
    passages.add(db, Kind.FACT, pin.text, fact=number)
    pin_sources.add(db, number, pin.sources)
    topics.relink_topics(db, [topic])


def write_extracted(db: Database, episode: int, fact: Candidate) -> None:
    """Store a fact. One that is found again has its former number and links."""
    seq, quote = db.value("SELECT seq FROM messages WHERE id = ?", fact.message), fact.quote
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


def key(db: Database, limit: int) -> list[Fact]:
    """What every prompt starts with: pins, constraints, and what recurs or was told to Lore itself."""
    newest = "f.replaced_by IS NULL AND {} ORDER BY {} DESC LIMIT ?".format
    pins = _select(db, newest("f.pin > ''", "+f.time"), limit)
    standing = _select(db, newest("f.standing", "f.time"), limit)
    constraints = [fact for fact in standing if not _OPINION.search(fact.statement)]
    lately = f"f.prominent >= (SELECT max(time) FROM messages) - {PROMINENT_FOR.total_seconds()}"
    prominent = _select(db, newest(lately, "f.prominent"), limit)
    return list(dict.fromkeys([*_with_disputes(db, pins), *constraints, *prominent]))[:limit]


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
    return _with_disputes(db, [fact for number in dict.fromkeys(numbers) if (fact := get(db, number))])


def record_check(db: Database, pin: int, fact: int, *, agrees: bool) -> None:
    """Note whether a fact agrees with a pin, if both still exist and the fact came later."""
    db.run(
        "INSERT OR REPLACE INTO pin_checks SELECT pin.number, said.number, ?3 FROM facts pin, facts said "
        "WHERE pin.number = ?1 AND said.number = ?2 AND said.time > pin.time",
        *(pin, fact, agrees),
    )


def disputes(db: Database) -> list[tuple[Fact, Fact]]:
    """Each current pin that later talk contradicts, with what was said."""
    checked = _select(db, "f.replaced_by IS NULL AND f.number IN (SELECT pin FROM pin_checks)")
    return [(pin, said) for pin in checked if pin.disputed_by and (said := get(db, pin.disputed_by))]


def _with_disputes(db: Database, found: list[Fact]) -> list[Fact]:
    """Follow each pin with what contradicts it, so that no prompt holds the pin alone."""
    return [one for fact in found for one in (fact, fact.disputed_by and get(db, fact.disputed_by)) if one]


def with_repetitions(db: Database, number: int) -> list[Fact]:
    return _select(db, "(f.topic, f.sense) = (SELECT topic, sense FROM facts WHERE number = ?)", number)


def fetch(db: Database, numbers: list[int]) -> list[Fact]:
    return _select(db, "f.number IN ? ORDER BY f.number", numbers)


def of_episode(db: Database, episode: int) -> list[Fact]:
    return _select(db, "f.episode = ? ORDER BY f.time, f.number", episode)


def from_messages(db: Database, seqs: list[int]) -> list[Fact]:
    return _select(db, "f.message IN ?", seqs)


def behind(db: Database, passage_ids: Sequence[int], message: str | None) -> list[Fact]:
    """Those that a cited line stands for: the ones that it shows, and the ones found in its message."""
    clause = (
        "f.number IN (SELECT fact FROM passages WHERE id IN ? "
        "UNION SELECT number FROM facts WHERE message = (SELECT seq FROM messages WHERE id = ?))"
    )
    return _select(db, clause, list(passage_ids), message)


def holding(db: Database, text: str) -> list[Fact]:
    """Those whose statement or subject holds the words."""
    clause = "instr(comparable(f.statement), ?1) OR instr(comparable(f.subject), ?1)"
    return _select(db, clause, comparable(text))


def all_pinned(db: Database) -> list[Fact]:
    return _select(db, "f.pin IS NOT NULL ORDER BY f.number")


def numbers_up_to(db: Database, time: datetime) -> list[int]:
    return db.column("SELECT number FROM facts WHERE time <= ?", time)


def numbers_about(db: Database, subject: str, but: list[int], limit: int) -> list[int]:
    """The newest current, extracted facts with this subject."""
    return db.column(
        "SELECT number FROM facts WHERE subject = ? COLLATE NOCASE AND +pin IS NULL "
        "AND +replaced_by IS NULL AND number NOT IN ? ORDER BY time DESC LIMIT ?",
        *(subject, but, limit),
    )


def numbers_with_term(db: Database, term: str, limit: int) -> list[int]:
    """The facts that were stored last, of those that hold a keyword."""
    return db.column(
        "SELECT fact FROM keywords CROSS JOIN passages ON id = keywords.rowid "
        "WHERE keywords MATCH ? AND fact IS NOT NULL ORDER BY keywords.rowid DESC LIMIT ?",
        *(terms.match(term), limit),
    )


def last_numbers(db: Database, limit: int) -> list[int]:
    return db.column("SELECT number FROM facts ORDER BY number DESC LIMIT ?", limit)


def pins(db: Database) -> list[Pin]:
    found = all_pinned(db)
    return [
        Pin(f.pin, f.author, f.time, f.statement, f.number, pin_sources.of(db, f.number))
        for f in found
        if f.pin
    ]


def last_number(db: Database) -> int:
    return db.last_numbers().get("facts", 0)


def quote_in(text: str, value: str) -> range | None:
    start = text.find(value)
    return range(start, start + len(value)) if value and start >= 0 else None


def _select(db: Database, clause: str, *parameters: object) -> list[Fact]:
    rows = db.rows(
        "SELECT f.*, a.name, a.role, m.id AS source, old.value AS earlier, "
        "coalesce(m.url, (SELECT url FROM pin_sources WHERE fact = f.number ORDER BY rowid)) AS url, "
        "(SELECT iif(agrees, NULL, fact) FROM pin_checks c JOIN facts said ON said.number = c.fact "
        "WHERE c.pin = f.number ORDER BY said.time DESC, agrees DESC LIMIT 1) AS disputed_by, "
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
        disputed_by=row["disputed_by"],
        seen=Seen(passages=frozenset(json.loads(row["shown"]))),
    )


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
