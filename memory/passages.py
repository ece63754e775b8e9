"""Passages: the pieces of messages, files, notes and facts that are searched and put in prompts."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import StrEnum
from itertools import chain, zip_longest
from sqlite3 import Row
from typing import NamedTuple

from memory import terms
from memory.database import LISTED, Database, moment
from memory.records import Author, Role

# In UTF-8 bytes, which follow tokens more evenly across scripts than characters do.
# A longer passage blurs its vector and wastes the prompt; a shorter one loses its context.
PASSAGE_BYTES = 1200
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"\n", r"[.!?]\s|[。！？；]", r"[\s，]")]
MATCHING = "p.id IN (SELECT rowid FROM keywords WHERE keywords MATCH ?)"
# A message's words, with those of its files that are short, as an image's description is.
_SAID = f"(p.kind = 'message' OR length(CAST(f.text AS BLOB)) <= {PASSAGE_BYTES})"


class Kind(StrEnum):
    MESSAGE = "message"
    FILE = "file"
    FACT = "fact"
    # The points of an episode's summary. Each is tied to the message that it cites.
    TOPIC = "topic"
    NEED = "need"
    DECISION = "decision"
    QUESTION = "question"


class Passage(NamedTuple):
    """A tuple, which is quick to make: each question reads hundreds."""

    id: int
    kind: Kind
    text: str
    message: str
    author: Author
    time: datetime
    seq: int
    parent: str | None  # the message that it replies to, or else its thread's root
    url: str | None
    file_name: str | None
    asks_lore: bool

    def __hash__(self) -> int:
        return self.id

    @property
    def is_note(self) -> bool:
        return self.kind not in (Kind.MESSAGE, Kind.FILE)

    @property
    def order(self) -> tuple[datetime, int, int]:
        return self.time, self.seq, self.id


def add(
    db: Database,
    kind: Kind,
    text: str,
    *,
    message: int | None = None,
    file: str | None = None,
    episode: int | None = None,
    fact: int | None = None,
) -> None:
    """Findable by keyword at once. The vectors follow in the background."""
    for piece in split(text):
        traits = terms.addressee(piece), terms.is_question(piece), terms.names_a_time(piece)
        passage = db.value(
            "INSERT INTO passages (kind, message, file, episode, fact, addressee, question, dated, text) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            *(kind, message, file, episode, fact, *traits, piece),
        )
        db.run("INSERT INTO keywords (rowid, terms) VALUES (?, ?)", passage, terms.indexed(piece))


def split(text: str) -> Iterator[str]:
    """Pieces of about equal size, cut at the most natural place near each end."""
    size = len(text.encode())
    target = math.ceil(size / math.ceil(size / PASSAGE_BYTES)) if size else 0
    start = 0
    while start < len(text):
        piece = text[start : start + PASSAGE_BYTES].encode()[:PASSAGE_BYTES].decode(errors="ignore")
        if start + len(piece) < len(text):
            piece = piece[: _cut(piece, len(piece) * target // PASSAGE_BYTES)]
        start += len(piece)
        if piece.strip():
            yield piece.strip()


def _cut(piece: str, ideal: int) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(piece, ideal * 2 // 3)]:
            return min(ends, key=lambda end: abs(end - ideal))
    return len(piece)


def select(db: Database, clause: str, *parameters: object) -> list[Passage]:
    """`clause` may speak of the passage `p` and its message `m`."""
    rows = db.rows(
        "SELECT p.id, p.kind, p.text, m.id, m.author, a.name, a.role, m.time, m.seq, "
        "coalesce(m.reply_to, m.thread), m.url, f.name, m.asks AND p.question "
        "FROM passages p JOIN messages m ON m.seq = p.message JOIN people a ON a.id = m.author "
        f"LEFT JOIN files f ON f.message = p.message AND f.id = p.file WHERE {clause}",
        *parameters,
    )
    return [_passage(row) for row in rows]


def fetch(db: Database, ids: Sequence[int]) -> list[Passage]:
    """In the order given, less those that have been erased."""
    found = {p.id: p for p in select(db, f"p.id {LISTED}", list(ids))}
    return [found[passage] for passage in ids if passage in found]


def latest(db: Database, thread: str | None, limit: int) -> list[Passage]:
    """The newest talk in a thread, or else outside threads, newest first."""
    newest = "SELECT seq FROM messages WHERE thread IS ? AND NOT hidden ORDER BY time DESC, seq DESC LIMIT ?"
    return select(
        db, f"m.seq IN ({newest}) AND {_SAID} ORDER BY m.time DESC, m.seq DESC, p.id", thread, limit
    )


def of_message(db: Database, message: str) -> list[Passage]:
    return select(db, "m.id = ? AND p.episode IS NULL ORDER BY p.id", message)


def around(db: Database, passage: Passage, reach: int) -> list[Passage]:
    """What stands before and after a passage in its file or thread, nearest first."""
    if passage.kind is Kind.FILE:
        clause = "m.seq = ?1 AND p.kind = 'file' AND abs(p.id - ?2) <= ?3 ORDER BY abs(p.id - ?2)"
        return select(db, clause, passage.seq, passage.id, reach)
    thread = db.value("SELECT thread FROM messages WHERE seq = ?", passage.seq)
    near = "p.kind = 'message' AND m.thread IS ?1 AND m.time"
    before = select(db, f"{near} < ?2 ORDER BY m.time DESC LIMIT ?3", thread, passage.time, reach)
    after = select(db, f"{near} >= ?2 ORDER BY m.time LIMIT ?3", thread, passage.time, reach + 1)
    replies = select(db, f"{near} >= ?2 ORDER BY m.time LIMIT ?3", passage.message, passage.time, reach)
    root = of_message(db, thread) if thread else []
    return in_turn(root, after, replies, before)


def in_turn(*rankings: list[Passage]) -> list[Passage]:
    """The first of each, then the second of each, and so on, with no passage twice."""
    return list(dict.fromkeys(filter(None, chain(*zip_longest(*rankings)))))


def distinct(ranked: list[Passage]) -> list[Passage]:
    """The first with each text."""
    firsts: dict[str, Passage] = {}
    return [passage for passage in ranked if firsts.setdefault(passage.text, passage) is passage]


def _passage(row: Row) -> Passage:
    number, kind, text, message, author, name, role, time, seq, parent, url, file_name, asks = row
    speaker = Author(author, name, Role(role))
    return Passage(
        number, Kind(kind), text, message, speaker, moment(time), seq, parent, url, file_name, bool(asks)
    )
