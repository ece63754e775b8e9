"""The shape of a channel's conversation, as arrays: who spoke when, to whom and in which thread. No text."""

from sqlite3 import Row

import numpy as np
from numpy.typing import NDArray

from memory import people
from memory.database import Database
from memory.vectors import Ids

LOAD_BATCH = 20_000
# After this much quiet, the next message outside a thread starts a new conversation.
SILENCE = 3 * 3600
NOBODY = 0
ALONE = -1  # the stream of files, notes and facts, which have no neighbours
# Lore's replies and the questions put to it echo every later question, and are no evidence.
LORE_TRUST, ASKING_TRUST = 0.4, 0.5

_COLUMNS = np.dtype(
    [
        ("id", "i8"),
        ("stream", "i4"),  # 0 for the channel itself, or a thread's code
        ("time", "f8"),
        ("author", "i4"),
        ("name", "i4"),  # the author's first name, coded as addressees are
        ("addressee", "i4"),
        ("parent", "i8"),  # the passage that it replies to, or its thread's root, or 0
        ("size", "f4"),
        ("trust", "f4"),
        ("question", "?"),
        ("dated", "?"),
        ("fact", "?"),
    ]
)
_QUERY = """
    SELECT p.id, p.kind, m.thread, coalesce(m.time, 0), m.author, a.name, a.role, p.addressee,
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
        self._arrange(np.empty(0, _COLUMNS))

    def __len__(self) -> int:
        return len(self._rows)

    def code(self, name: str | None) -> int:
        return self._codes.setdefault(name, len(self._codes))

    def places(self, ids: Ids) -> NDArray[np.intp]:
        """-1 for a passage that is gone, or newer than the timeline."""
        return self._places[np.minimum(ids, len(self._places) - 1)]

    def extend(self, db: Database) -> None:
        batches = [self._rows]
        while rows := db.rows(_QUERY, self._loaded, LOAD_BATCH):
            batches.append(np.array([self._row(row) for row in rows], _COLUMNS))
            self._loaded = rows[-1][0]
        if len(batches) > 1:
            # As raw bytes, since numpy copies records a field at a time.
            self._arrange(np.concatenate([batch.view(np.uint8) for batch in batches]).view(_COLUMNS))

    def prune(self, db: Database) -> Ids:
        """Drop the passages that have been deleted, and return their ids."""
        alive = np.isin(self.id, id_array(db.value("SELECT group_concat(id) FROM passages")))
        gone = self.id[~alive]
        self._arrange(self._rows[alive])
        return gone

    def _row(self, row: Row) -> tuple[object, ...]:
        number, kind, thread, time, author, name, role, addressee, parent, size, asks, question, dated = row
        spoken = kind == "message"
        trust = LORE_TRUST if role == "lore" else ASKING_TRUST if spoken and asks and question else 1.0
        stream = self.code(thread) if spoken else ALONE
        speaker = self.code(author), self.code(name and people.first_name(name)), self.code(addressee)
        return number, stream, time, *speaker, parent or 0, size, trust, question, dated, kind == "fact"

    def _arrange(self, rows: NDArray[np.void]) -> None:
        # Complex numbers sort by one part and then the other, and fast when nearly in order.
        order = np.argsort(rows["stream"] + 1j * rows["time"], kind="stable")
        self._rows = rows = rows.view(f"V{_COLUMNS.itemsize}").take(order).view(_COLUMNS)
        self.id, self.time, self.size = (np.ascontiguousarray(rows[name]) for name in ("id", "time", "size"))
        self.author, self.trust = np.ascontiguousarray(rows["author"]), np.ascontiguousarray(rows["trust"])
        self.name, self.addressee = rows["name"], rows["addressee"]
        self.question, self.dated, self.fact = rows["question"], rows["dated"], rows["fact"]
        self._places = np.full(self._loaded + 2, -1, np.intp)
        self._places[self.id] = np.arange(len(rows))
        self.parent = self.places(rows["parent"])
        stream = rows["stream"]
        quiet = (stream == 0) & (np.diff(self.time, prepend=-np.inf) > SILENCE)
        breaks = quiet | (stream == ALONE) | (np.diff(stream, prepend=ALONE) != 0)
        self.conversation = np.cumsum(breaks, dtype=np.int32)
        self.opens = breaks & (stream == 0)
        self.typical_size = float(self.size.mean()) if len(rows) else 1.0


def id_array(listed: str | None) -> Ids:
    """From SQLite's `group_concat`, which hands over many ids far faster than rows do."""
    return np.fromstring(listed or "", np.int64, sep=",")
