"""A row for each of a channel's answers: its ratings, the facts that it cited, and whether it is a gap."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from datetime import datetime, timedelta
from sqlite3 import Row
from typing import NamedTuple

from memory.language.terms import fold, query_terms
from memory.records import Author, Message, Role, Source
from memory.store.database import Database, moment
from memory.store.marks import ALWAYS, NEVER

# Outside a thread, and in reply to nothing, "that" means an answer no older than this.
STILL_MEANT = timedelta(hours=1)
TURNS = 4  # before a question, which is as many as its reading is shown
FEW_TERMS = 2  # a question with more names its own subject, even if it holds an "it"
_POINTS_BACK = re.compile(r"\b(?:it|its|that|this|they|them|those|he|she)\b|[它他她这這那]", re.I | re.ASCII)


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
    wants_a_person: bool  # an automatic answer did not help its asker
    askers: tuple[Author, ...]  # the newest first
    follows: str  # the earlier message that says what it is about, if it needs one


class Meant(NamedTuple):
    """The answer that a remark is about."""

    number: int
    question: str  # the id of its message
    follows: str | None  # the id of the message that the question follows on from
    facts: list[int]  # that it cited


def add(
    db: Database,
    time: datetime,
    question: str | None,
    cited: Sequence[Source] | None,
    *,
    unanswered: bool,
    closed: bool,
    searches: Sequence[str] = (),
) -> int:
    """Count an answer, and return its number. `question` is the id of a message, which may not be kept.

    Only with what it `cited` can it be corrected. A `closed` one never shows as a gap. The `searches` of its
    reading are not stored: they only show which earlier message the question follows on from.
    """
    facts = facts_behind(db, cited or ())
    insert = (
        "INSERT INTO answers (time, question, unanswered, closed, facts, follows) VALUES "
        "(?, (SELECT seq FROM messages WHERE id = ?), ?, ?, ?, (SELECT seq FROM messages WHERE id = ?)) "
        "RETURNING number"
    )
    follows = question and _followed(db, question, searches)
    return int(
        db.value(insert, time, question, unanswered, closed, None if cited is None else facts, follows)
    )


def facts_behind(db: Database, cited: Sequence[Source]) -> list[int]:
    """A message stands for the facts that were found in it, and a pin is known by its time."""
    query = (
        "SELECT number FROM facts WHERE message = (SELECT seq FROM messages WHERE id = ?1) "
        "UNION SELECT number FROM facts WHERE ?1 IS NULL AND pin IS NOT NULL AND time = ?2"
    )
    return [number for source in cited for number in db.column(query, source.id, source.time)]


def _followed(db: Database, question: str, searches: Sequence[str]) -> str | None:
    """The turn from which the reading took the question's subject, or else the last one before an "it".

    A subject recurs in the searches, unlike a synonym that some other turn happens to hold.
    """
    turns = db.rows(
        """
        SELECT m.id, m.text, q.text AS asked, coalesce(q.thread, q.reply_to) AS anchor
        FROM messages q JOIN messages m ON m.seq IN (
            SELECT seq FROM messages WHERE id IN (q.thread, q.reply_to)
            UNION ALL SELECT seq FROM messages WHERE thread = q.thread AND time < q.time
            UNION ALL SELECT seq FROM messages
                WHERE q.thread IS NULL AND +thread IS NULL AND time >= q.time - ?2 AND time < q.time
        ) WHERE q.id = ?1 AND m.role != 'lore' AND NOT m.hidden AND m.text != q.text
        ORDER BY m.id IS q.reply_to DESC, m.time DESC LIMIT ?3
        """,
        *(question, STILL_MEANT.total_seconds(), TURNS),
    )
    if not turns:
        return None
    asked = turns[0]["asked"]
    own = query_terms(asked)
    added = Counter(term for search in searches for term in query_terms(search) if term not in own)
    lent = Counter({turn["id"]: sum(added[term] for term in query_terms(turn["text"])) for turn in turns})
    [(best, weight)] = lent.most_common(1)
    points_back = _POINTS_BACK.search(asked) and (weight or turns[0]["anchor"] or len(own) <= FEW_TERMS)
    return best if weight > 1 or points_back else None


def rate(db: Database, answer: int, ballot: str, *, helpful: bool) -> bool:
    """Cast or change a vote. False if there is no such answer."""
    insert = "INSERT OR REPLACE INTO ratings SELECT number, ?, ? FROM answers WHERE number = ? RETURNING 1"
    return bool(db.value(insert, ballot, helpful, answer))


def tally(db: Database, start: datetime = NEVER, end: datetime = ALWAYS) -> Tally:
    """A rating counts for the time of its answer."""
    query = (
        "SELECT count(DISTINCT number), total(helpful), total(NOT helpful) "
        "FROM answers LEFT JOIN ratings ON answer = number WHERE time >= ? AND time < ? "
        "AND auto IS NOT 'silent'"
    )
    return Tally(*map(int, db.rows(query, start, end)[0]))


def gaps(db: Database) -> list[Gap]:
    """Newest first. Votes outweigh the lack of a source, which general knowledge does not need."""
    rows = db.rows(
        "SELECT a.number, m.text, a.time, m.url, m.author, p.name, m.role, a.auto, "
        "coalesce((SELECT text FROM messages WHERE seq = a.follows AND NOT hidden), '') AS follows, "
        "(SELECT total(iif(helpful, 1, -1)) FROM ratings WHERE answer = a.number) AS votes "
        "FROM answers a JOIN messages m ON m.seq = a.question JOIN people p ON p.id = m.author "
        "WHERE NOT (m.hidden OR a.closed) AND (votes < 0 OR votes = 0 AND a.unanswered) "
        "ORDER BY a.number DESC"
    )
    alike: dict[str, list[Row]] = defaultdict(list)
    for row in rows:  # the same "why did it move?" may be about two things
        about = row["follows"] if _POINTS_BACK.search(row["text"]) else ""
        alike["".join(filter(str.isalnum, fold(about + row["text"])))].append(row)
    return [_gap(repeats) for repeats in alike.values()]


def close(db: Database, answer: int) -> Gap | None:
    """Keep an answer from being a gap. If it is one, its repeats close too, and only one caller gets it."""
    with db.transaction():
        gap = next((one for one in gaps(db) if answer in one.numbers), None)
        db.run("UPDATE answers SET closed = 1 WHERE number IN ?", list(gap.numbers) if gap else [answer])
        return gap


def _gap(repeats: list[Row]) -> Gap:
    newest, numbers = repeats[0], tuple(row["number"] for row in repeats)
    rated_down = any(row["votes"] < 0 for row in repeats)
    askers = tuple(
        {row["author"]: Author(row["author"], row["name"], Role(row["role"])) for row in repeats}.values()
    )
    return Gap(
        numbers,
        newest["text"],
        moment(newest["time"]),
        newest["url"],
        rated_down,
        any(row["auto"] == "answered" for row in repeats),
        askers,
        newest["follows"],
    )


def meant_by(db: Database, remark: Message) -> Meant | None:
    """The answer that a remark replies to or else follows."""
    rows = db.rows(
        """
        SELECT number, id, (SELECT id FROM messages WHERE seq = follows AND NOT hidden), facts,
            id IS (SELECT reply_to FROM messages WHERE id = ?1 AND role = 'lore') AS replied_to
        FROM answers JOIN messages m ON seq = question
        WHERE facts IS NOT NULL AND (replied_to OR iif(?2 IS NULL, m.time > ?3, ?2 IN (id, thread)))
        ORDER BY replied_to DESC, m.time DESC, number DESC LIMIT 1
        """,
        *(remark.reply_to or remark.thread, remark.thread, remark.time - STILL_MEANT),
    )
    return next((Meant(row[0], row[1], row[2], json.loads(row["facts"])) for row in rows), None)
