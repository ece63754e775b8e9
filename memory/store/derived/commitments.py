"""Commitments: promises and requests. Each one's text is a note, whose kind says whether it is open.

Its number, and whether it is done, are kept apart from that note, so that they outlast redone notes.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from memory.records import Author
from memory.store.database import Database
from memory.store.derived import facts
from memory.store.talk import passages
from memory.store.talk.passages import Kind, Passage

MOST = 500  # of a channel's newest open ones, among which a person's are looked for

_NOTED = (
    "FROM commitment_notes n CROSS JOIN passages p ON p.id = n.passage "
    "CROSS JOIN messages m ON m.seq = p.message "
    "LEFT JOIN people waiter ON waiter.id = (SELECT author FROM messages WHERE seq = n.answers)"
)
_OVERLAPPING = "SELECT number FROM commitments WHERE message = ?1 AND start < ?3 AND stop > ?2"
_NEAREST_FIRST = "ORDER BY abs(start - ?2) + abs(stop - ?3), number"


class Noted(NamedTuple):
    """What the notes say of a commitment."""

    task: str  # which must fit one passage
    due: date | None
    asked: Author | None = None  # for a request
    answers: int | None = None  # for a promise, the `seq` of the request that it takes on


@dataclass(frozen=True)
class Commitment:
    number: int  # stays the same when its notes are taken again
    due: date | None
    note: Passage  # a model's sentence, which names the people
    owner: Author  # who is to do it. With no id, it is whoever has the name
    waiter: Author | None  # who asked for it

    def is_owed_by(self, person: Author) -> bool:
        if self.owner.id:
            return self.owner.id == person.id
        return _goes_by(person.name, self.owner.name) and not self.is_owed_to(person)

    def is_owed_to(self, person: Author) -> bool:
        return bool(self.waiter and self.waiter.id == person.id)

    def involves(self, name: str) -> bool:
        names = [one.name for one in (self.owner, self.waiter) if one]
        return any(_goes_by(one, name) or _goes_by(name, one) for one in names)

    def is_overdue(self, today: date) -> bool:
        return bool(self.due and self.due < today)


def write(db: Database, episode: int, seq: int, quote: range, noted: Noted) -> None:
    """Store a commitment. One that is found again is the same one."""
    number = db.value(
        f"{_OVERLAPPING} AND NOT EXISTS (SELECT 1 FROM commitment_notes WHERE commitment = number) "
        f"{_NEAREST_FIRST}",
        *(seq, quote.start, quote.stop),
    )
    number = db.value(
        "INSERT INTO commitments (number, message, start, stop) VALUES (?1, ?2, ?3, ?4) "
        "ON CONFLICT DO UPDATE SET start = ?3, stop = ?4 RETURNING number",
        *(number, seq, quote.start, quote.stop),
    )
    passages.add(db, Kind.OPEN_COMMITMENT, noted.task, message=seq, episode=episode)
    asked = (noted.asked.name, noted.asked.id or None) if noted.asked else (None, None)
    db.run(
        "INSERT INTO commitment_notes SELECT ?, max(id), ?, ?, ?, ? FROM passages",
        *(number, noted.due and str(noted.due), *asked, noted.answers),
    )
    _close_if_done(db, number)
    _give_way_to_promises(db, noted.answers or seq)


def move_quotes(db: Database, message: str, old: str, new: str) -> None:
    """Follow an edit: a commitment whose words still stand stays the same one, and any other goes."""
    query = "SELECT number, start, stop FROM commitments JOIN messages ON seq = message WHERE id = ?"
    for number, start, stop in db.rows(query, message):
        if quote := facts.quote_in(new, old[start:stop]):
            db.run(
                "UPDATE commitments SET start = ?, stop = ? WHERE number = ?", quote.start, quote.stop, number
            )
        else:
            db.run("DELETE FROM commitments WHERE number = ?", number)


def mark_done(db: Database, number: int) -> bool:
    """Take a person's word that it is done. False if there is no such commitment, or it was done before."""
    news = db.value(
        "UPDATE commitments SET marked_done = 1 WHERE number = ? AND NOT marked_done "
        "RETURNING NOT EXISTS (SELECT 1 FROM fulfilments WHERE commitment = number)",
        number,
    )
    _close_if_done(db, number)
    return bool(news)


def done_quotes(db: Database) -> dict[str, list[tuple[int, int]]]:
    """By message id, where the commitments that people marked as done start and stop."""
    query = "SELECT id, start, stop FROM commitments JOIN messages ON seq = message WHERE marked_done"
    quotes = defaultdict(list)
    for message, start, stop in db.rows(f"{query} ORDER BY number"):
        quotes[message].append((start, stop))
    return quotes


def mark_quotes_done(db: Database, message: str, quotes: list[tuple[int, int]]) -> bool:
    """Mark the commitment at each quote, noted or not yet. False if all were done before."""
    seq = db.value("SELECT seq FROM messages WHERE id = ?", message)
    numbers: list[int] = []
    for start, stop in quotes:
        found = db.value(f"{_OVERLAPPING} AND number NOT IN ?4 {_NEAREST_FIRST}", seq, start, stop, numbers)
        insert = "INSERT INTO commitments (message, start, stop) VALUES (?, ?, ?) RETURNING number"
        numbers.append(found or db.value(insert, seq, start, stop))
    return sum(mark_done(db, number) for number in numbers) > 0


def fulfil(db: Database, number: int, report: int) -> bool:
    """Close a commitment for as long as the note that reports it is kept. False if either is gone."""
    linked = db.value(
        "INSERT OR IGNORE INTO fulfilments SELECT number, id FROM commitments, passages "
        "WHERE number = ? AND id = ? RETURNING 1",
        *(number, report),
    )
    _close_if_done(db, number)
    return bool(linked)


def newest_open(db: Database, limit: int) -> list[Commitment]:
    return _open(db, "1 ORDER BY m.time DESC, p.id LIMIT ?", limit)


def open_passages(db: Database, limit: int) -> list[Passage]:
    """The notes of the newest open commitments, for a prompt."""
    return [one.note for one in newest_open(db, limit)]


def concerning(db: Database, person: Author) -> list[Passage]:
    """The notes of the open ones that a person owes, and then of those that they wait for."""
    found = newest_open(db, MOST)
    owed, awaited = (
        [one.note for one in found if test(one, person)]
        for test in (Commitment.is_owed_by, Commitment.is_owed_to)
    )
    return owed + awaited


def marked_done(db: Database, seqs: list[int]) -> list[Passage]:
    """The notes of those that the messages took on, and that a person has since marked as done."""
    query = "SELECT passage FROM commitments JOIN commitment_notes ON commitment = number "
    return passages.fetch(db, db.column(f"{query} WHERE marked_done AND message IN ?", seqs))


def open_before(db: Database, time: datetime, limit: int) -> list[Commitment]:
    return _open(db, "m.time <= ? ORDER BY m.time DESC LIMIT ?", time, limit)


def open_in(db: Database, episode: int) -> list[Commitment]:
    return _open(db, "n.passage IN (SELECT id FROM passages WHERE episode = ?)", episode)


def reports_in(db: Database, episode: int) -> list[Passage]:
    """An episode's notes that a task was finished."""
    return passages.fetch(
        db, db.column("SELECT id FROM passages WHERE episode = ? AND +kind = 'done'", episode)
    )


def reports_after(db: Database, time: datetime, limit: int) -> list[Passage]:
    query = (
        "SELECT p.id FROM passages p CROSS JOIN messages m ON m.seq = p.message "
        "WHERE p.kind = 'done' AND m.time >= ? ORDER BY m.time LIMIT ?"
    )
    return passages.fetch(db, db.column(query, time, limit))


def _give_way_to_promises(db: Database, request: int) -> None:
    """Close a request for as long as the promise that takes it on is noted, so that it shows once."""
    asked = _open(db, "n.asked IS NOT NULL AND p.message = ?", request)
    promises = db.column("SELECT passage FROM commitment_notes WHERE answers = ?", request)
    for promise in passages.fetch(db, promises):
        theirs = [one for one in asked if one.is_owed_by(promise.author)]
        if len(theirs) == 1:  # of several, it is not known which
            fulfil(db, theirs[0].number, promise.id)


def _goes_by(whole: str, name: str) -> bool:
    return f"{whole.casefold()} ".startswith(f"{name.casefold().removeprefix('@')} ")


def _close_if_done(db: Database, number: int) -> None:
    db.run(
        "UPDATE passages SET kind = ?2 "
        "WHERE id = (SELECT passage FROM commitment_notes WHERE commitment = ?1) "
        "AND ((SELECT marked_done FROM commitments WHERE number = ?1) "
        "OR EXISTS (SELECT 1 FROM fulfilments WHERE commitment = ?1))",
        *(number, Kind.CLOSED_COMMITMENT),
    )


def _open(db: Database, clause: str, *parameters: object) -> list[Commitment]:
    columns = "n.commitment, n.due, p.id, n.asked, n.owner, waiter.id, waiter.name"
    query = f"SELECT {columns} {_NOTED} WHERE p.kind = ? AND {clause}"
    rows = db.rows(query, Kind.OPEN_COMMITMENT, *parameters)
    notes = {note.id: note for note in passages.fetch(db, [row[2] for row in rows])}
    found = []
    for number, due, passage, asked, owner, waiter, waiters_name in rows:
        if note := notes.get(passage):
            promised = note.author, Author(waiter, waiters_name) if waiter else None
            parties = (Author(owner or "", asked), note.author) if asked else promised
            found.append(Commitment(number, date.fromisoformat(due) if due else None, note, *parties))
    return found
