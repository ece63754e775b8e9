"""A help channel's switch, and the rows of `answers` for questions that did not mention Lore."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from memory.records import Message, Source
from memory.store.database import Database, moment
from memory.store.derived.answers import facts_behind
from memory.store.talk import messages, vectors

COMPARED = 2000  # the newest questions; each is compared with every other
SAME_QUESTION = 0.9  # as a cosine. Lower, and "the wifi password" falls in with "reset my password"


@dataclass(frozen=True)
class Switch:
    on: bool
    changed: datetime


@dataclass(frozen=True)
class AutoTally:
    questions: int
    answered: int
    solved: int


@dataclass(frozen=True)
class Frequent:
    numbers: tuple[int, ...]  # of the rows for each time that it was asked, newest first
    text: str  # its most typical wording


def switch(db: Database) -> Switch | None:
    rows = db.rows("SELECT is_on, changed FROM auto_switch")
    return next((Switch(bool(on), moment(changed)) for on, changed in rows), None)


def is_on(db: Database) -> bool:
    return bool(db.value("SELECT is_on FROM auto_switch"))


def set_switch(db: Database, changed: datetime, *, on: bool) -> None:
    db.run("INSERT OR REPLACE INTO auto_switch VALUES (1, ?, ?)", on, changed)


def add(db: Database, time: datetime, question: str) -> int:
    """Count a question, so far as one that Lore was silent on, and return its number."""
    insert = (
        "INSERT INTO answers (time, question, unanswered, auto) "
        "VALUES (?, (SELECT seq FROM messages WHERE id = ?), 0, 'silent') RETURNING number"
    )
    return int(db.value(insert, time, question))


def mark_answered(db: Database, number: int, cited: Sequence[Source]) -> None:
    """With the facts that it cited, so that it can be corrected. A button may have been pressed already."""
    update = "UPDATE answers SET auto = iif(auto = 'silent', 'answered', auto), facts = ? WHERE number = ?"
    db.run(update, facts_behind(db, cited), number)


def mark_solved(db: Database, number: int) -> None:
    db.run("UPDATE answers SET auto = 'solved', unanswered = 0 WHERE number = ?", number)


def open_gap(db: Database, number: int) -> None:
    db.run("UPDATE answers SET auto = 'answered', unanswered = 1, closed = 0 WHERE number = ?", number)


def close_gap(db: Database, number: int) -> None:
    """The question still counts among the frequent ones, which only a pin or an admin's skip ends."""
    db.run("UPDATE answers SET unanswered = 0 WHERE number = ?", number)


def gap_of(db: Database, question: str) -> int | None:
    """The number of the gap that was opened for a message, if it is still open."""
    query = "SELECT number FROM answers JOIN messages ON seq = question WHERE id = ? AND auto NOT NULL"
    number: int | None = db.value(f"{query} AND unanswered AND NOT closed", question)
    return number


def question(db: Database, number: int) -> Message | None:
    query = "SELECT id FROM answers JOIN messages ON seq = question WHERE number = ? AND auto NOT NULL"
    return messages.get(db, db.value(query, number) or "")


def has_reply(db: Database, question: str) -> bool:
    """Whether a person has written in its thread, or in reply to it."""
    query = "SELECT 1 FROM messages WHERE (thread = ?1 OR reply_to = ?1) AND role IN ('member', 'outsider')"
    return bool(db.value(query, question))


def repliers(db: Database, conversations: list[str]) -> list[tuple[str, str]]:
    """Each member's id and name, once for each of the conversations that they replied in and did not open."""
    rows = db.rows(
        "SELECT DISTINCT root.id, people.id, people.name FROM messages root "
        "JOIN messages m ON m.thread = root.id OR m.reply_to = root.id JOIN people ON people.id = m.author "
        "WHERE root.id IN ? AND m.author != root.author AND m.role = 'member' AND NOT (m.hidden OR m.asks)",
        conversations,
    )
    return [(person, name) for _, person, name in rows]


def tally(db: Database) -> AutoTally:
    query = "SELECT count(auto), total(auto != 'silent'), total(auto = 'solved') FROM answers"
    return AutoTally(*map(int, db.rows(query)[0]))


def frequent(db: Database) -> list[Frequent]:
    """The questions that came up more than once, in whatever words, the commonest first."""
    rows = db.rows(
        "SELECT a.number, m.text, v.vector FROM answers a "
        "JOIN messages m ON m.seq = a.question JOIN vectors v "
        "ON v.passage = (SELECT min(id) FROM passages WHERE message = m.seq AND kind = 'message') "
        "WHERE a.auto NOT NULL AND NOT (a.closed OR m.hidden) ORDER BY a.number DESC LIMIT ?",
        COMPARED,
    )
    if not rows:
        return []
    meanings, found = vectors.matrix([row["vector"] for row in rows]), []
    alike = meanings @ meanings.T >= SAME_QUESTION
    while len(same := np.flatnonzero(alike[typical := int(alike.sum(axis=1).argmax())])) > 1:
        alike[same], alike[:, same] = False, False
        found.append(Frequent(tuple(rows[one]["number"] for one in same), rows[typical]["text"]))
    return found


def repeats_of(db: Database, number: int) -> tuple[int, ...]:
    """The numbers of the frequent question that this is one of, if any."""
    return next((one.numbers for one in frequent(db) if number in one.numbers), ())
