"""When each digest is due, and how far it has got."""

from dataclasses import dataclass
from datetime import datetime, time
from sqlite3 import Row
from typing import NamedTuple

from memory.language.schedules import Schedule
from memory.store.database import Database, moment

MAX_FAILURES = 3  # in a row, after which no more is paid for digests that nobody gets

Recipient = int | str  # a channel's number, or a person's id

_FOR = "channel IS ?1 AND person IS ?2"
_ON = (
    f"minute IS NOT NULL AND failures < {MAX_FAILURES} AND NOT EXISTS "
    "(SELECT 1 FROM ledger WHERE target = person AND mark = 'opt_out' AND time >= changed)"
)


@dataclass(frozen=True)
class ScheduledDigest:
    recipient: Recipient
    schedule: Schedule
    tried: datetime
    covered: datetime
    failures: int

    def is_due(self, now: datetime) -> bool:
        return self.schedule.latest(now) > self.tried


class SavedDigest(NamedTuple):
    """All that is stored for one recipient, as a backup or an export holds it."""

    schedule: Schedule | None  # None once it is off
    changed: datetime
    tried: datetime
    covered: datetime
    failures: int


class DigestSchedules:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, recipient: Recipient) -> ScheduledDigest | None:
        rows = self._db.rows(f"SELECT * FROM digests WHERE {_FOR} AND {_ON}", *_key(recipient))
        return _digest(rows[0]) if rows else None

    def set(self, recipient: Recipient, schedule: Schedule, now: datetime) -> None:
        """A first digest covers a whole day or week. After a change, the next goes on from the last."""
        with self._db.transaction():
            old = self.of(recipient)
            covered = min(old.covered, now) if old else schedule.latest(now)
            self._write(recipient, SavedDigest(schedule, now, now, covered, 0))

    def end(self, recipient: Recipient, now: datetime) -> None:
        self._write(recipient, SavedDigest(None, now, now, now, 0))

    def claim(self, due: ScheduledDigest, now: datetime) -> bool:
        """Take a digest's turn, before it is sent. False if it was taken, changed or ended meanwhile."""
        with self._db.transaction():
            if free := self.of(due.recipient) == due:
                self._db.run(f"UPDATE digests SET tried = ?3 WHERE {_FOR}", *_key(due.recipient), now)
            return free

    def record_sent(self, due: ScheduledDigest, until: datetime) -> None:
        self._db.run(
            f"UPDATE digests SET covered = ?3, failures = 0 WHERE {_FOR}", *_key(due.recipient), until
        )

    def record_failure(self, due: ScheduledDigest) -> None:
        """What the digest held is left for the next."""
        self._db.run(f"UPDATE digests SET failures = failures + 1 WHERE {_FOR}", *_key(due.recipient))

    def saved(self) -> dict[Recipient, SavedDigest]:
        """Every digest, ended ones too."""
        return {
            row["channel"] or row["person"]: SavedDigest(
                None if row["minute"] is None else _schedule(row),
                moment(row["changed"]),
                moment(row["tried"]),
                moment(row["covered"]),
                row["failures"],
            )
            for row in self._db.rows("SELECT * FROM digests ORDER BY channel, person")
        }

    def adopt(self, recipient: Recipient, saved: SavedDigest) -> bool:
        """Take a digest from elsewhere. False if the one here was changed or tried as late or later."""
        newer = f"SELECT 1 FROM digests WHERE {_FOR} AND (changed, tried) >= (?3, ?4)"
        with self._db.transaction():
            if news := not self._db.value(newer, *_key(recipient), saved.changed, saved.tried):
                self._write(recipient, saved)
            return news

    def merge(self, backup: "DigestSchedules") -> None:
        """Adopt a backup's schedules, for people and for the channels that are known here."""
        for recipient, saved in backup.saved().items():
            channel = backup._db.value("SELECT id FROM channels WHERE number = ?", _key(recipient)[0])
            here = self._db.value("SELECT channel FROM channel_ids WHERE id = ?", channel)
            if isinstance(recipient, str) or here:
                self.adopt(here or recipient, saved)

    def _write(self, recipient: Recipient, saved: SavedDigest) -> None:
        schedule, *progress = saved
        when = (schedule.at.hour * 60 + schedule.at.minute, schedule.weekday) if schedule else (None, None)
        insert = "INSERT OR REPLACE INTO digests VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        self._db.run(insert, *_key(recipient), *when, *progress)


def _key(recipient: Recipient) -> tuple[int | None, str | None]:
    return (recipient, None) if isinstance(recipient, int) else (None, recipient)


def _schedule(row: Row) -> Schedule:
    return Schedule(time(*divmod(row["minute"], 60)), row["weekday"])


def _digest(row: Row) -> ScheduledDigest:
    times = moment(row["tried"]), moment(row["covered"])
    return ScheduledDigest(row["channel"] or row["person"], _schedule(row), *times, row["failures"])
