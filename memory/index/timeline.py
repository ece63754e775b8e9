"""The shape of a channel's conversation, as arrays: who spoke when, to whom and in which thread. No text."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.language import names
from memory.store.database import Database, Ids
from memory.store.talk import keywords, outline, passages, people
from memory.store.talk.outline import Outline

Columns = dict[str, NDArray[Any]]

LOAD_BATCH = 20_000
# After this much quiet, the next message outside a thread starts a new conversation.
SILENCE = 3 * 3600
NOBODY, NAMELESS = 0, -1
ALONE = -1  # the stream of files, notes and facts, which have no neighbours
# Lore's replies and the questions put to it echo every later question, and are no evidence.
LORE_TRUST, ASKING_TRUST = 0.4, 0.5
# How people decide, promise, or report something done. The keyword index adds the words' other forms.
SETTLING = (
    *("decide", "decision", "agree", "consensus", "conclude", "settled", "let's"),
    *("i'll", "i will", "i can", "we'll", "we will"),
    *("done", "merged", "resolved", "finished", "approved", "confirmed", "cancelled"),
    *("决定", "结论", "同意", "确定", "我来", "负责", "完成", "搞定", "解决", "取消"),
)

_COLUMNS = np.dtype(
    [
        ("id", "i8"),
        ("stream", "i4"),  # 0 for the channel itself, or a thread's code
        ("time", "f8"),
        ("author", "i4"),
        ("addressee", "i4"),
        ("parent", "i8"),  # the passage that it replies to, its thread's root, a note's source, or 0
        ("key", "i8"),  # the hash of its message's id
        ("parent_key", "i8"),
        ("size", "f4"),
        ("trust", "f4"),
        ("question", "?"),
        ("dated", "?"),
        ("links", "?"),
        ("fact", "?"),
        ("derived", "?"),  # a note or a fact
        ("settles", "?"),
    ]
)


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
        """The place of each passage, or -1 for one that is gone or newer than the timeline."""
        return self._places[np.minimum(ids, len(self._places) - 1)]

    def known_places(self, ids: Ids) -> NDArray[np.intp]:
        places = self.places(ids)
        return places[places >= 0]

    def extend(self, db: Database) -> None:
        batches, loaded = [], self._loaded
        while rows := outline.after(db, loaded, LOAD_BATCH):
            batches.append(np.array([self._row(row) for row in rows], _COLUMNS))
            loaded = rows[-1].id
        if batches:
            new = _columns(np.concatenate(batches))
            if (trusted := new["trust"] == 1).any():  # often there is only the question itself
                settling = keywords.holding_any(db, SETTLING, self._loaded)
                new["settles"] = trusted & np.isin(new["id"], settling)
            self._loaded = loaded
            self._insert(new)
        self._name(people.roster(db))

    def prune(self, db: Database) -> Ids:
        """Drop the passages that have been deleted, and return their ids."""
        alive = np.isin(self.id, passages.all_ids(db))
        gone = self.id[~alive]
        self._hold({name: column[alive] for name, column in self._columns.items()})
        return gone

    def _row(self, passage: Outline) -> tuple[object, ...]:
        spoken = passage.kind == "message"
        asks = spoken and passage.asks_lore and passage.question
        return (
            passage.id,
            self.code(passage.thread) if spoken else ALONE,
            passage.time,
            self.code(passage.author),
            self.code(passage.addressee),
            passage.parent or 0,
            hash(passage.message) if spoken else 0,
            hash(passage.parent_message) if passage.parent_message else 0,
            passage.size,
            LORE_TRUST if passage.role == "lore" else ASKING_TRUST if asks else 1.0,
            passage.question,
            passage.dated,
            passage.links,
            passage.kind == "fact",
            passage.kind not in ("message", "file"),
            False,  # the keyword index knows
        )

    def _name(self, roster: str) -> None:
        """Code each author's first name as addressees are coded. Apart from the rows, since it can change."""
        if roster != self._roster:
            named = {
                self.code(who): self.code(names.first_name(name)) for who, name in json.loads(roster).items()
            }
            self._roster, self._names = roster, np.full(len(self._codes) + 1, NAMELESS, np.int32)
            self._names[list(named)] = list(named.values())
        self.name = self._names.take(self.author, mode="clip")

    def _insert(self, new: Columns) -> None:
        """Merge new rows into place.

        Every question brings a row, so those already held are not sorted again.
        """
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
        self.links, self.settles, self.derived = columns["links"], columns["settles"], columns["derived"]
        self._places = np.full(self._loaded + 2, -1, np.intp)
        self._places[self.id] = np.arange(len(self))
        self.parent = self.places(columns["parent"])
        self.citing = np.flatnonzero(self.derived & (self.parent >= 0))  # the notes and facts with a source
        self.noted = np.zeros(len(self), np.bool_)
        self.noted[self.parent[self.citing]] = True
        self.typical_size = float(self.size.mean()) if len(self) else 1.0
        self._divide(columns["stream"])

    def _divide(self, stream: NDArray[np.int32]) -> None:
        """Find the conversations: a thread is one, and the channel's own talk has one after each silence."""
        quiet, begins = np.ones(len(self), np.bool_), stream != ALONE
        quiet[1:], begins[1:] = np.diff(self.time) > SILENCE, stream[1:] != stream[:-1]
        breaks = (quiet & (stream == 0)) | (stream == ALONE) | begins
        self.conversation = np.cumsum(breaks, dtype=np.int32)
        firsts = np.flatnonzero(begins & (stream > 0) & (self.parent >= 0))
        self.first_reply = np.full(len(self), -1, np.int32)
        self.first_reply[self.parent[firsts]] = firsts
        self.opens = np.where(begins, stream == 0, quiet & (stream != ALONE)) | (self.first_reply >= 0)


def _columns(rows: NDArray[np.void]) -> Columns:
    return {name: rows[name] for name in _COLUMNS.names or ()}


def _order(columns: Columns) -> NDArray[np.complex128]:
    """Sort keys for stream and time, as complex numbers, which sort by one part and then the other."""
    return columns["stream"] + 1j * columns["time"]


def _adopt(old: Columns, new: Columns) -> None:
    """Link held replies to parents among the new rows.

    A root can come after its replies: in a backfill, or as a new passage once it is edited.
    """
    replies = np.flatnonzero(old["parent_key"])
    keys, firsts = np.unique(new["key"], return_index=True)
    nearest = np.searchsorted(keys, old["parent_key"][replies]).clip(max=len(keys) - 1)
    found = keys[nearest] == old["parent_key"][replies]
    old["parent"][replies[found]] = new["id"][firsts[nearest[found]]]
