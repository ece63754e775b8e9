"""A row for each of a channel's answers: its ratings, the facts that it cited, and whether it is a gap."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta
from sqlite3 import Row

from memory.language.terms import fold
from memory.records import Message, Source
from memory.store.database import Database, moment
from memory.store.marks import ALWAYS, NEVER

# Outside a thread, and in reply to nothing, "that" means an answer no older than this.
STILL_MEANT = timedelta(hours=1)


@dataclass(frozen=True)
class Tally:
    questions: int = 0
    helpful: int = 0
    unhelpful: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class Gap:
    """A question that memory could not answer, or whose answer was rated down, however often it was put."""

    numbers: tuple[int, ...]  # of its answers, newest first
    text: str
    time: datetime
    url: str | None
    rated_down: bool


def add(
    db: Database,
    time: datetime,
    question: str | None,
    cited: Sequence[Source] | None,
    *,
    unanswered: bool,
    closed: bool,
) -> int:
    """Count an answer, and return its number. `question` is the id of a message, which may not be kept.

    Only with what it `cited` can it be corrected. A `closed` one never shows as a gap.
    """
    facts_in = (  # a message stands for the facts that were found in it, and a pin is known by its time
        "SELECT number FROM facts WHERE message = (SELECT seq FROM messages WHERE id = ?1) "
        "UNION SELECT number FROM facts WHERE ?1 IS NULL AND pin IS NOT NULL AND time = ?2"
    )
    facts = [number for source in cited or () for number in db.column(facts_in, source.id, source.time)]
    insert = (
        "INSERT INTO answers (time, question, unanswered, closed, facts) "
        "VALUES (?, (SELECT seq FROM messages WHERE id = ?), ?, ?, ?) RETURNING number"
    )
    return int(db.value(insert, time, question, unanswered, closed, None if cited is None else facts))


def rate(db: Database, answer: int, ballot: str, *, helpful: bool) -> bool:
    """Cast or change a vote. False if there is no such answer."""
    insert = "INSERT OR REPLACE INTO ratings SELECT number, ?, ? FROM answers WHERE number = ? RETURNING 1"
    return bool(db.value(insert, ballot, helpful, answer))


def tally(db: Database, start: datetime = NEVER, end: datetime = ALWAYS) -> Tally:
    """A rating counts for the time of its answer."""
    query = (
        "SELECT count(DISTINCT number), total(helpful), total(NOT helpful) "
        "FROM answers LEFT JOIN ratings ON answer = number WHERE time >= ? AND time < ?"
    )
    return Tally(*map(int, db.rows(query, start, end)[0]))


def gaps(db: Database) -> list[Gap]:
    """Newest first. Votes outweigh the lack of a source, which general knowledge does not need."""
    rows = db.rows(
        "SELECT a.number, m.text, a.time, m.url, "
        "(SELECT total(iif(helpful, 1, -1)) FROM ratings WHERE answer = a.number) AS votes "
        "FROM answers a JOIN messages m ON m.seq = a.question "
        "WHERE NOT (m.hidden OR a.closed) AND (votes < 0 OR votes = 0 AND a.unanswered) "
        "ORDER BY a.number DESC"
    )
    alike: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        alike["".join(filter(str.isalnum, fold(row["text"])))].append(row)
    return [_gap(repeats) for repeats in alike.values()]


def close(db: Database, gap: Gap) -> None:
    db.run("UPDATE answers SET closed = 1 WHERE number IN ?", list(gap.numbers))


def _gap(repeats: list[Row]) -> Gap:
    newest, numbers = repeats[0], tuple(row["number"] for row in repeats)
    rated_down = any(row["votes"] < 0 for row in repeats)
    return Gap(numbers, newest["text"], moment(newest["time"]), newest["url"], rated_down)


def meant_by(db: Database, remark: Message) -> tuple[str, list[int]] | None:
    """The question, and the cited facts, of the answer that a remark replies to or else follows."""
    rows = db.rows(
        """
        SELECT id, facts, id IS (SELECT reply_to FROM messages WHERE id = ?1 AND role = 'lore') AS replied_to
        FROM answers JOIN messages m ON seq = question
        WHERE facts IS NOT NULL AND (replied_to OR iif(?2 IS NULL, m.time > ?3, ?2 IN (id, thread)))
        ORDER BY replied_to DESC, m.time DESC, number DESC LIMIT 1
        """,
        *(remark.reply_to or remark.thread, remark.thread, remark.time - STILL_MEANT),
    )
    return next(((question, json.loads(cited)) for question, cited, _ in rows), None)
