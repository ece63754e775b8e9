"""The shape of the conversation, as arrays: who spoke when, to whom and in which thread. No text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.language import names
from memory.store.database import Database
from memory.store.talk import keywords, outline, passages, people
from memory.store.talk.outline import Outline
from memory.store.talk.vectors import Floats

Columns = dict[str, NDArray[Any]]
Places = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]

LOAD_BATCH = 250  # rows; holding thousands at once would set off full garbage collections
TOP_SAMPLE = 20  # times as many scores as are wanted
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
        ("id", "i4"),
        ("stream", "i4"),  # 0 for the channel itself, or a thread's code
        ("time", "f8"),
        ("author", "i4"),
        ("addressee", "i4"),
        ("parent", "i4"),  # the passage that it replies to, its thread's root, a note's source, or 0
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


@dataclass(frozen=True, eq=False)
class Timeline:
    """One row for each passage, by channel, by stream and then by time. A row's number is its place."""

    id: Places
    time: NDArray[np.float64]
    size: Floats  # in bytes
    trust: Floats
    author: Places  # these three are codes
    name: Places  # its author's first name
    addressee: Places
    conversation: Places  # these three are places, or -1. A conversation is known by its first
    parent: Places
    first_reply: Places
    question: Flags
    dated: Flags
    links: Flags
    settles: Flags
    opens: Flags
    fact: Flags
    derived: Flags

    @classmethod
    def joined(cls, parts: Sequence["Timeline"]) -> "Timeline":
        if len(parts) < 2:
            return parts[0] if parts else TimelineLoader().timeline
        columns = {
            one.name: np.concatenate([getattr(part, one.name) for part in parts]) for one in fields(cls)
        }
        sizes = np.array([len(part) for part in parts], np.int32)
        starts = (sizes.cumsum(dtype=np.int32) - sizes).repeat(sizes)
        for name in ("conversation", "parent", "first_reply"):
            np.add(columns[name], starts, out=columns[name], where=columns[name] >= 0)
        return cls(**columns)

    def __len__(self) -> int:
        return len(self.id)

    @cached_property
    def replies(self) -> Places:
        return np.flatnonzero(self.parent >= 0)

    @cached_property
    def roots(self) -> Places:
        return np.flatnonzero(self.first_reply >= 0)

    @cached_property
    def citing(self) -> Places:
        """The notes and facts that have a source."""
        return self.replies[self.derived[self.replies]]

    @cached_property
    def typical_size(self) -> float:
        return float(self.size.mean()) if len(self) else 1.0

    @cached_property
    def newest(self) -> float:
        return float(self.time.max(initial=0))


def code(name: str | None) -> int:
    """A number for an author's id or a name, which is the same in every channel."""
    return NOBODY if name is None else 1 + hash(name) % (2**31 - 1)


def places_of(ids: Places, places: Places) -> Places:
    """The place of each passage, or -1 for one that is gone or newer than the timeline."""
    return places.take(ids, mode="clip")


def top(scores: Floats, limit: int, among: Flags | None = None) -> Places:
    """Where the highest scores above 0 are, in no order."""
    among = np.ones(len(scores), np.bool_) if among is None else among
    # The best of a sample give a floor, which spares sorting a million scores.
    step = max(1, len(scores) // (TOP_SAMPLE * limit))
    sample = scores[::step] * among[::step]
    floor = np.sort(sample)[-limit] if len(sample) > limit else 0
    places = np.flatnonzero(among & (scores >= floor if floor > 0 else scores > 0))
    return places if len(places) <= limit else places[np.argpartition(-scores[places], limit)[:limit]]


class TimelineLoader:
    """Keeps one channel's timeline up to date. Each change makes a new one, so a search needs no lock."""

    def __init__(self) -> None:
        self.last = 0  # the highest id that was loaded
        self._streams: dict[str | None, int] = {None: 0}
        self._roster = "{}"
        self._hold(_columns(np.empty(0, _COLUMNS)))

    def extend(self, db: Database) -> None:
        batches, last, columns = [], self.last, self._columns
        while rows := outline.after(db, last, LOAD_BATCH):
            batches.append(np.array([self._row(row) for row in rows], _COLUMNS))
            last = rows[-1].id
        if batches:
            new = _columns(np.concatenate(batches))
            if (trusted := new["trust"] == 1).any():  # often there is only the question itself
                new["settles"] = trusted & np.isin(new["id"], keywords.holding_any(db, SETTLING, self.last))
            columns = _merged(columns, new)
        if (roster := people.roster(db)) != self._roster or batches:
            self.last, self._roster = last, roster
            self._hold(columns)

    def prune(self, db: Database) -> Places:
        """Drop the passages that have been deleted, and return their ids."""
        alive = np.isin(self.timeline.id, passages.all_ids(db))
        gone = self.timeline.id[~alive]
        self._hold({name: column[alive] for name, column in self._columns.items()})
        return gone

    def _row(self, passage: Outline) -> tuple[object, ...]:
        spoken = passage.kind == "message"
        asks = spoken and passage.asks_lore and passage.question
        return (
            passage.id,
            self._streams.setdefault(passage.thread, len(self._streams)) if spoken else ALONE,
            passage.time,
            code(passage.author),
            code(passage.addressee),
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

    def _hold(self, columns: Columns) -> None:
        self._columns = columns
        self.places: Places = np.full(self.last + 2, -1, np.int32)  # by id
        self.places[columns["id"]] = np.arange(len(columns["id"]))
        parent = places_of(columns["parent"], self.places)
        found = columns | _conversations(columns["stream"], columns["time"], parent)
        found |= {"parent": parent, "name": _first_names(self._roster, columns["author"])}
        self.timeline = Timeline(**{one.name: found[one.name] for one in fields(Timeline)})


def _first_names(roster: str, authors: Places) -> Places:
    """Each row's author's first name, coded as addressees are. Apart from the rows, since it can change."""
    named = [(code(who), code(names.first_name(name))) for who, name in json.loads(roster).items()]
    known, firsts = np.array(sorted([(NOBODY, NAMELESS), *named]), np.int32).T
    at = known.searchsorted(authors).clip(max=len(known) - 1)
    return np.where(known[at] == authors, firsts[at], np.int32(NAMELESS))


def _conversations(stream: Places, time: NDArray[np.float64], parent: Places) -> Columns:
    """A thread is one conversation, and the channel's own talk has one after each silence."""
    quiet, begins = np.ones(len(stream), np.bool_), stream != ALONE
    quiet[1:], begins[1:] = np.diff(time) > SILENCE, stream[1:] != stream[:-1]
    breaks = (quiet & (stream == 0)) | (stream == ALONE) | begins
    firsts = np.flatnonzero(begins & (stream > 0) & (parent >= 0))
    first_reply = np.full(len(stream), -1, np.int32)
    first_reply[parent[firsts]] = firsts
    return {
        "conversation": np.maximum.accumulate(np.arange(len(stream), dtype=np.int32) * breaks),
        "first_reply": first_reply,
        "opens": np.where(begins, stream == 0, quiet & (stream != ALONE)) | (first_reply >= 0),
    }


def _merged(old: Columns, new: Columns) -> Columns:
    """Every question brings a row, so those already held are not sorted again."""
    _adopt(old, new)
    order = np.argsort(_order(new), kind="stable")
    places = np.searchsorted(_order(old), _order(new)[order], side="right")
    return {name: np.insert(old[name], places, new[name][order]) for name in old}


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
