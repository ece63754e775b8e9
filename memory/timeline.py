"""The shape of a channel's conversation, as arrays: who spoke when, to whom and in which thread. No text."""

import json
from sqlite3 import Row
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory import people
from memory.database import Database
from memory.vectors import Ids

Columns = dict[str, NDArray[Any]]

LOAD_BATCH = 20_000
# After this much quiet, the next message outside a thread starts a new conversation.
SILENCE = 3 * 3600
NOBODY, NAMELESS = 0, -1
ALONE = -1  # the stream of files, notes and facts, which have no neighbours
# Lore's replies and the questions put to it echo every later question, and are no evidence.
LORE_TRUST, ASKING_TRUST = 0.4, 0.5

_COLUMNS = np.dtype(
    [
        ("id", "i8"),
        ("stream", "i4"),  # 0 for the channel itself, or a thread's code
        ("time", "f8"),
        ("author", "i4"),
        ("addressee", "i4"),
        ("parent", "i8"),  # the passage that it replies to, or its thread's root, or 0
        ("key", "i8"),  # the hash of its message's id
        ("parent_key", "i8"),
        ("size", "f4"),
        ("trust", "f4"),
        ("question", "?"),
        ("dated", "?"),
        ("fact", "?"),
    ]
)
_QUERY = """
    SELECT p.id, p.kind, m.thread, coalesce(m.time, 0), m.author, a.role, p.addressee,
        m.id, coalesce(m.reply_to, m.thread),
        (SELECT min(q.id) FROM messages r JOIN passages q ON q.message = r.seq
         WHERE r.id = coalesce(m.reply_to, m.thread) AND p.kind = 'message'),
        length(CAST(p.text AS BLOB)), m.asks, p.question, p.dated
    FROM passages p LEFT JOIN messages m ON m.seq = p.message LEFT JOIN people a ON a.id = m.author
    WHERE p.id > ? ORDER BY p.id LIMIT ?
"""


class Timeline:
    """One row for each passage, by stream and then by time. A row's number is its place."""

    def __init__(self) -> None:
        self._codes: dict[str | None, int] = {None: NOBODY}
        self._loaded = 0
        self._roster = ""
        self._hold(_columns(np.empty(0, _COLUMNS)))

    def __len__(self) -> int:
        return len(self.id)

    def code(self, name: str | None) -> int:
        return self._codes.setdefault(name, len(self._codes))

    def places(self, ids: Ids) -> NDArray[np.intp]:
        """-1 for a passage that is gone, or newer than the timeline."""
        return self._places[np.minimum(ids, len(self._places) - 1)]

    def extend(self, db: Database) -> None:
        batches, loaded = [], self._loaded
        while rows := db.rows(_QUERY, loaded, LOAD_BATCH):
            batches.append(np.array([self._row(row) for row in rows], _COLUMNS))
            loaded = rows[-1][0]
        if batches:
            self._loaded = loaded
            self._insert(_columns(np.concatenate(batches)))
        self._name(people.roster(db))

    def prune(self, db: Database) -> Ids:
        """Drop the passages that have been deleted, and return their ids."""
        alive = np.isin(self.id, id_array(db.value("SELECT group_concat(id) FROM passages")))
        gone = self.id[~alive]
        self._hold({name: column[alive] for name, column in self._columns.items()})
        return gone

    def _row(self, row: Row) -> tuple[object, ...]:
        (
            number,
            kind,
            thread,
            time,
            author,
            role,
            addressee,
            own,
            answers,
            parent,
            size,
            asks,
            question,
            dated,
        ) = row
        spoken = kind == "message"
        trust = LORE_TRUST if role == "lore" else ASKING_TRUST if spoken and asks and question else 1.0
        where = number, self.code(thread) if spoken else ALONE, time
        links = parent or 0, hash(own) if spoken else 0, hash(answers) if spoken and answers else 0
        return (
            *where,
            self.code(author),
            self.code(addressee),
            *links,
            size,
            trust,
            question,
            dated,
            kind == "fact",
        )

    def _name(self, roster: str) -> None:
        """Each author's first name, coded as addressees are. Apart from the rows, since it can change."""
        if roster != self._roster:
            named = {
                self.code(who): self.code(people.first_name(name)) for who, name in json.loads(roster).items()
            }
            self._roster, self._names = roster, np.full(len(self._codes) + 1, NAMELESS, np.int32)
            self._names[list(named)] = list(named.values())
        self.name = self._names.take(self.author, mode="clip")

    def _insert(self, new: Columns) -> None:
        """Every question brings a row, so those already held are not sorted again."""
        old = self._columns
        _adopt(old, new)
        order = np.argsort(_order(new), kind="stable")
        places = np.searchsorted(_order(old), _order(new)[order], side="right")
        self._hold({name: np.insert(old[name], places, new[name][order]) for name in old})

    def _hold(self, columns: Columns) -> None:
        self._columns = columns
        self.id, self.time, self.size = columns["id"], columns["time"], columns["size"]
        self.author, self.addressee, self.trust = columns["author"], columns["addressee"], columns["trust"]
        self.question, self.dated, self.fact = columns["question"], columns["dated"], columns["fact"]
        self._places = np.full(self._loaded + 2, -1, np.intp)
        self._places[self.id] = np.arange(len(self))
        self.parent = self.places(columns["parent"])
        stream = columns["stream"]
        quiet = (stream == 0) & (np.diff(self.time, prepend=-np.inf) > SILENCE)
        breaks = quiet | (stream == ALONE) | (np.diff(stream, prepend=ALONE) != 0)
        self.conversation = np.cumsum(breaks, dtype=np.int32)
        self.opens = breaks & (stream == 0)
        self.typical_size = float(self.size.mean()) if len(self) else 1.0


def _columns(rows: NDArray[np.void]) -> Columns:
    return {name: rows[name] for name in _COLUMNS.names or ()}


def _order(columns: Columns) -> NDArray[np.complex128]:
    """Complex numbers sort by one part and then the other."""
    return columns["stream"] + 1j * columns["time"]


def _adopt(old: Columns, new: Columns) -> None:
    """A root can come after its replies: in a backfill, or as a new passage once it is edited."""
    replies = np.flatnonzero(old["parent_key"])
    keys, firsts = np.unique(new["key"], return_index=True)
    nearest = np.searchsorted(keys, old["parent_key"][replies]).clip(max=len(keys) - 1)
    found = keys[nearest] == old["parent_key"][replies]
    old["parent"][replies[found]] = new["id"][firsts[nearest[found]]]


def id_array(listed: str | None) -> Ids:
    """From SQLite's `group_concat`, which hands over many ids far faster than rows do."""
    return np.fromstring(listed or "", np.int64, sep=",")
