"""Passages: the pieces of messages, files, notes and facts that are searched and put in prompts."""

import math
from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import StrEnum
from itertools import chain, zip_longest
from sqlite3 import Row
from typing import NamedTuple

from memory.language import terms
from memory.language.splitting import PASSAGE_BYTES, split
from memory.records import Author, Role
from memory.store.database import Database, Ids, id_array, moment
from memory.store.provenance import Seen
from memory.store.talk import keywords, vectors

# How many passages of each sort are read where no question narrows them. It bounds the work.
DEPTH = 600
_NEWEST = "ORDER BY m.time DESC LIMIT ?"
_BETWEEN_MEMBERS = "m.role != 'lore' AND NOT m.asks"
_MATCHING = "p.id IN (SELECT rowid FROM keywords WHERE keywords MATCH ?)"
_ANOTHER_PIECE = "EXISTS (SELECT 1 FROM passages q WHERE +q.message = p.message AND q.kind = 'message' AND"
# A message's words, with those of its files that are short, as an image's description is.
# A file of many passages is ruled out first, or its whole text would be read once for each of them.
_SAID = (
    "CASE WHEN p.kind = 'message' THEN 1 WHEN EXISTS (SELECT 1 FROM passages q "
    "WHERE q.id IN (p.id - 20, p.id + 20) AND +q.message = p.message AND q.file = p.file) THEN 0 "
    f"ELSE length(CAST(f.text AS BLOB)) <= {PASSAGE_BYTES} END"
)
# Whether a later message shares a namesake of the file `f` of the message `m`. What is pasted into Slack or
# Discord gets a name such as image.png, message.txt or Untitled, which says nothing of its contents.
_REPLACED = (
    "CASE WHEN f.name LIKE '%.%' AND f.name NOT LIKE 'image.%' AND f.name NOT IN ('message.txt', '-.txt') "
    "THEN EXISTS (SELECT 1 FROM files n CROSS JOIN messages l ON l.seq = n.message "
    "WHERE n.name = f.name COLLATE NOCASE AND n.id != f.id AND l.time > m.time AND NOT l.hidden) END"
)


class Kind(StrEnum):
    MESSAGE = "message"
    FILE = "file"
    FACT = "fact"
    # The points of an episode's summary. Each is tied to the message that it cites.
    TOPIC = "topic"
    NEED = "need"
    DECISION = "decision"
    QUESTION = "question"
    DONE = "done"
    NEWS = "news"
    OPEN_COMMITMENT = "open commitment"
    CLOSED_COMMITMENT = "closed commitment"


# Ten times as fast as calling the enum.
_KINDS, _ROLES = {kind.value: kind for kind in Kind}, {role.value: role for role in Role}
_TALK = frozenset([Kind.MESSAGE, Kind.FILE])


class Passage(NamedTuple):
    """A piece of text with its message's author and place.

    It is a tuple, which is quick to make: each question reads hundreds.
    """

    channel: int
    id: int  # within its channel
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
    revision: int  # of its message
    title: str | None  # of its thread
    reactions: str | None  # as JSON: a list of [emoji, count]
    place: str | None  # within its file
    thread: str | None
    previous: int | None  # the `seq` of the message before it in its thread, or else outside threads
    cut_before: bool  # its message's words begin in another passage
    cut_after: bool
    replaced: bool | None  # a file of the same name was shared later

    def __hash__(self) -> int:
        return self.id

    @property
    def key(self) -> tuple[int, int]:
        """Identifies it across channels, even after its text was shortened."""
        return self.channel, self.id

    @property
    def within(self) -> str | None:
        """Its file and its place there, as a citation gives them."""
        return ", ".join(filter(None, [self.file_name, self.place])) or None

    @property
    def is_note(self) -> bool:
        return self.kind not in _TALK

    @property
    def seen(self) -> Seen:
        """What a model has seen, once it is shown this."""
        return (
            Seen(passages=frozenset([self.id]))
            if self.is_note
            else Seen(frozenset([(self.seq, self.revision)]))
        )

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
    place: str | None = None,
    embed: bool = True,
) -> None:
    """Store a text as passages, findable by keyword at once. The vectors follow in the background."""
    for piece in split(text):
        traits = terms.addressee(piece), terms.is_question(piece), terms.names_a_time(piece)
        passage = db.value(
            "INSERT INTO passages "
            "(kind, message, file, episode, fact, addressee, question, dated, text, place, embedded) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            *(kind, message, file, episode, fact, *traits, piece, place, 0 if embed else vectors.NEVER),
        )
        keywords.add(db, passage, piece)


def delete_of_messages(db: Database, seqs: list[int]) -> None:
    """Delete the passages of the messages' text and files, and leave the notes that cite them."""
    db.run("DELETE FROM passages WHERE message IN ? AND episode IS NULL", seqs)


def delete(db: Database, ids: list[int]) -> None:
    db.run("DELETE FROM passages WHERE id IN ?", ids)


def notes_that_saw(db: Database, seq: int) -> list[Passage]:
    return _select(db, "p.episode IN (SELECT episode FROM inputs WHERE message = ?)", seq)


def covered(db: Database) -> list[datetime]:
    """The times of the first message and of the last, if there is any."""
    ends = (
        db.value(f"SELECT time FROM messages WHERE NOT hidden ORDER BY time {way} LIMIT 1")
        for way in ("ASC", "DESC")
    )
    return [moment(time) for time in ends if time is not None]


def all_ids(db: Database) -> Ids:
    return id_array(db.value("SELECT group_concat(id) FROM passages"))


def fetch(db: Database, ids: Sequence[int]) -> list[Passage]:
    """The passages with these ids, in the order given. Erased ones are left out."""
    found = {p.id: p for p in _select(db, "p.id IN ?", list(ids))}
    return [found[passage] for passage in ids if passage in found]


def latest(db: Database, thread: str | None, limit: int) -> list[Passage]:
    """The newest talk in a thread, or else outside threads, newest first."""
    newest = "SELECT seq FROM messages WHERE thread IS ? AND NOT hidden ORDER BY time DESC, seq DESC LIMIT ?"
    return _select(
        db, f"m.seq IN ({newest}) AND {_SAID} ORDER BY m.time DESC, m.seq DESC, p.id", thread, limit
    )


def of_message(db: Database, message: str) -> list[Passage]:
    return _select(db, "m.id = ? AND p.episode IS NULL ORDER BY p.id", message)


def of_episode(db: Database, episode: int, *, own: bool) -> list[Passage]:
    """The talk that an episode's notes are on, or else its context."""
    listed = "m.seq IN (SELECT message FROM inputs WHERE episode = ? AND own = ?)"
    return _select(db, f"{listed} AND p.kind = 'message' ORDER BY p.id", episode, own)


def newest_notes(db: Database, limit: int, since: float = -math.inf) -> list[Passage]:
    return _select(db, "p.episode IS NOT NULL AND m.time >= ? ORDER BY m.time DESC LIMIT ?", since, limit)


def newest_talk(db: Database, since: datetime, limit: int = DEPTH) -> list[Passage]:
    """What members said to each other, and not to Lore."""
    return _select(db, f"m.time >= ? AND {_BETWEEN_MEMBERS} AND p.kind = 'message' {_NEWEST}", since, limit)


def newest_talk_holding(db: Database, words: Iterable[str], since: float, limit: int) -> list[Passage]:
    """What members said to each other with any of the words."""
    clause = f"{_MATCHING} AND {_BETWEEN_MEMBERS} AND p.kind = 'message' AND m.time >= ? {_NEWEST}"
    return _select(db, clause, " OR ".join(map(terms.match, words)), since, limit)


def newest_concerning(db: Database, person: Author, since: datetime, limit: int) -> list[Passage]:
    """What others said that names the person, or replies to them."""
    name = terms.match(next(iter(terms.query_terms(person.name)), ""))
    answers = "coalesce(m.reply_to, m.thread) IN (SELECT id FROM messages WHERE author = ?)"
    clause = f"m.time >= ? AND {_BETWEEN_MEMBERS} AND m.author != ? AND ({_MATCHING} OR {answers}) {_NEWEST}"
    return _select(db, clause, since, person.id, name, person.id, limit)


def in_turn(*rankings: list[Passage]) -> list[Passage]:
    """The first of each, then the second of each, and so on, with no passage twice."""
    return list(dict.fromkeys(filter(None, chain(*zip_longest(*rankings)))))


def distinct(ranked: list[Passage]) -> list[Passage]:
    """The first passage with each text."""
    firsts: dict[str, Passage] = {}
    return [passage for passage in ranked if firsts.setdefault(passage.text, passage) is passage]


def _select(db: Database, clause: str, *parameters: object) -> list[Passage]:
    rows = db.rows(
        "SELECT p.id, p.kind, p.text, m.id, m.author, a.name, m.role, m.time, m.seq, "
        "coalesce(m.reply_to, m.thread), m.url, f.name, m.asks AND p.question, "
        "m.revision, m.title, m.reactions, p.place, m.thread, "
        "(SELECT seq FROM messages b WHERE b.thread IS m.thread AND b.time <= m.time AND NOT b.hidden "
        "AND (b.time < m.time OR b.seq < m.seq) ORDER BY b.time DESC, b.seq DESC LIMIT 1), "
        f"{_ANOTHER_PIECE} q.id = p.id - 1), {_ANOTHER_PIECE} q.id = p.id + 1), {_REPLACED} "
        "FROM passages p JOIN messages m ON m.seq = p.message JOIN people a ON a.id = m.author "
        f"LEFT JOIN files f ON f.message = p.message AND f.id = p.file WHERE {clause}",
        *parameters,
    )
    return [_passage(db.channel, row) for row in rows]


def _passage(channel: int, row: Row) -> Passage:
    number, kind, text, message, author, name, role, time, seq, parent, url, file_name, asks = row[:13]
    speaker = Author(author, name, _ROLES[role])
    return Passage(
        channel,
        number,
        _KINDS[kind],
        text,
        message,
        speaker,
        moment(time),
        seq,
        parent,
        url,
        file_name,
        bool(asks),
        *row[13:],
    )
