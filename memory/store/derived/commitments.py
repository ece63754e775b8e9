"""Commitments. Each one's text is a note of its episode, whose kind says whether it is still open.

Its number, and whether it is done, are kept apart from that note, so that they outlast redone notes.
"""

from collections import defaultdict
from datetime import date, datetime
from typing import NamedTuple

from memory.store.database import Database
from memory.store.derived import facts
from memory.store.talk import passages
from memory.store.talk.passages import Kind, Passage

_NOTED = (
    "FROM commitment_notes n CROSS JOIN passages p ON p.id = n.passage "
    "CROSS JOIN messages m ON m.seq = p.message"
)
_OVERLAPPING = "SELECT number FROM commitments WHERE message = ?1 AND start < ?3 AND stop > ?2"
_NEAREST_FIRST = "ORDER BY abs(start - ?2) + abs(stop - ?3), number"


class NotedCommitment(NamedTuple):
    number: int
    due: date | None
    note: Passage  # its author is the owner


def write(db: Database, episode: int, seq: int, quote: range, task: str, due: date | None) -> None:
    """Store a commitment, whose task must fit one passage. One that is found again is the same one."""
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
    passages.add(db, Kind.OPEN_COMMITMENT, task, message=seq, episode=episode)
    db.run("INSERT INTO commitment_notes SELECT ?, max(id), ? FROM passages", number, due and str(due))
    _close_if_done(db, number)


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


def newest_open(db: Database, limit: int) -> list[NotedCommitment]:
    return _open(db, "1 ORDER BY m.time DESC, p.id LIMIT ?", limit)


def open_passages(db: Database, limit: int) -> list[Passage]:
    """The notes of the newest open commitments, for a prompt."""
    return [one.note for one in newest_open(db, limit)]


def marked_done(db: Database, seqs: list[int]) -> list[Passage]:
    """The notes of those that the messages took on, and that a person has since marked as done."""
    query = "SELECT passage FROM commitments JOIN commitment_notes ON commitment = number "
    return passages.fetch(db, db.column(f"{query} WHERE marked_done AND message IN ?", seqs))


def open_before(db: Database, time: datetime, limit: int) -> list[NotedCommitment]:
    return _open(db, "m.time <= ? ORDER BY m.time DESC LIMIT ?", time, limit)


def open_in(db: Database, episode: int) -> list[NotedCommitment]:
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


def _close_if_done(db: Database, number: int) -> None:
    db.run(
        "UPDATE passages SET kind = ?2 "
        "WHERE id = (SELECT passage FROM commitment_notes WHERE commitment = ?1) "
        "AND ((SELECT marked_done FROM commitments WHERE number = ?1) "
        "OR EXISTS (SELECT 1 FROM fulfilments WHERE commitment = ?1))",
        *(number, Kind.CLOSED_COMMITMENT),
    )


def _open(db: Database, clause: str, *parameters: object) -> list[NotedCommitment]:
    query = f"SELECT n.commitment, n.due, p.id {_NOTED} WHERE p.kind = ? AND {clause}"
    rows = db.rows(query, Kind.OPEN_COMMITMENT, *parameters)
    notes = {note.id: note for note in passages.fetch(db, [row["id"] for row in rows])}
    return [
        NotedCommitment(number, date.fromisoformat(due) if due else None, notes[passage])
        for number, due, passage in rows
        if passage in notes
    ]
