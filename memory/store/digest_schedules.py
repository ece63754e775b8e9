"""When each digest is due, and how far it has got."""

from dataclasses import dataclass
from datetime import datetime, time
from sqlite3 import Row

from memory.language.rhythms import Rhythm
from memory.store.database import Database, moment

MAX_FAILURES = 3  # in a row, after which no more is paid for digests that nobody gets

Recipient = int | str  # a channel's number, or a person's id

_FOR = "channel IS ?1 AND person IS ?2"
_ON = (
    f"minute IS NOT NULL AND failures < {MAX_FAILURES} AND NOT EXISTS "
    "(SELECT 1 FROM ledger WHERE target = person AND mark = 'opt_out' AND time >= changed)"
)


@dataclass(frozen=True)
class Schedule:
    recipient: Recipient
    rhythm: Rhythm
    tried: datetime
    covered: datetime
    failures: int


class DigestSchedules:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, recipient: Recipient) -> Schedule | None:
        rows = self._db.rows(f"SELECT * FROM digests WHERE {_FOR} AND {_ON}", *_key(recipient))
        return _schedule(rows[0]) if rows else None

    def due(self, now: datetime) -> list[Schedule]:
        schedules = map(_schedule, self._db.rows(f"SELECT * FROM digests WHERE {_ON}"))
        return [one for one in schedules if one.rhythm.latest(now) > one.tried]

    def set(self, recipient: Recipient, rhythm: Rhythm, now: datetime) -> None:
        """A first digest covers a whole day or week. After a change, the next goes on from the last."""
        with self._db.transaction():
            old = self.of(recipient)
            covered = min(old.covered, now) if old else rhythm.latest(now)
            self._db.run(
                "INSERT OR REPLACE INTO digests VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6, 0)",
                *(*_key(recipient), rhythm.at.hour * 60 + rhythm.at.minute, rhythm.weekday, now, covered),
            )

    def end(self, recipient: Recipient, now: datetime) -> None:
        self._db.run(f"UPDATE digests SET minute = NULL, changed = ?3 WHERE {_FOR}", *_key(recipient), now)

    def claim(self, due: Schedule, now: datetime) -> bool:
        """Take a digest's turn, before it is sent. False if it was taken, changed or ended meanwhile."""
        with self._db.transaction():
            if free := self.of(due.recipient) == due:
                self._db.run(f"UPDATE digests SET tried = ?3 WHERE {_FOR}", *_key(due.recipient), now)
            return free

    def record_sent(self, due: Schedule, until: datetime) -> None:
        self._db.run(
            f"UPDATE digests SET covered = ?3, failures = 0 WHERE {_FOR}", *_key(due.recipient), until
        )

    def record_failure(self, due: Schedule) -> None:
        """What the digest held is left for the next."""
        self._db.run(f"UPDATE digests SET failures = failures + 1 WHERE {_FOR}", *_key(due.recipient))

    def merge(self, backup: "DigestSchedules") -> None:
        """Take a backup's schedules, for the channels that are known here, unless they were changed since."""
        for row in backup._db.rows("SELECT d.*, id FROM digests d LEFT JOIN channels ON number = channel"):
            channel = self._db.value("SELECT channel FROM channel_ids WHERE id = ?", row["id"])
            newer = f"SELECT 1 FROM digests WHERE {_FOR} AND (changed, tried) >= (?3, ?4)"
            key = channel, row["person"]
            if any(key) and not self._db.value(newer, *key, row["changed"], row["tried"]):
                self._db.run(
                    "INSERT OR REPLACE INTO digests VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *key, *row[2:-1]
                )


def _key(recipient: Recipient) -> tuple[int | None, str | None]:
    return (recipient, None) if isinstance(recipient, int) else (None, recipient)


def _schedule(row: Row) -> Schedule:
    rhythm = Rhythm(time(*divmod(row["minute"], 60)), row["weekday"])
    times = moment(row["tried"]), moment(row["covered"])
    return Schedule(row["channel"] or row["person"], rhythm, *times, row["failures"])
