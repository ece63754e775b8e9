"""When each digest is due, and how far it has got."""

import json
from dataclasses import dataclass, replace
from datetime import datetime, time
from sqlite3 import Row

from memory.language.schedules import Schedule
from memory.store.database import Database, moment

MAX_FAILURES = 3  # in a row, after which no more is paid for digests that nobody gets

Recipient = int | str  # a channel's number, or a person's id

_FOR = "channel IS ?1 AND person IS ?2"
_ON = (
    f"turns IS NOT NULL AND failures < {MAX_FAILURES} AND NOT EXISTS "
    "(SELECT 1 FROM ledger WHERE target = person AND mark = 'opt_out' AND time >= changed)"
)


@dataclass(frozen=True)
class ScheduledDigest:
    recipient: Recipient
    schedule: Schedule  # with no turns once it is off
    changed: datetime
    tried: datetime
    covered: datetime
    failures: int = 0
    channels: tuple[str, ...] = ()  # the ids of those that a person's is limited to
    zone: str | None = None  # of the admin who set a channel's

    def is_due(self, now: datetime) -> bool:
        """`now` is in the digest's zone."""
        return self.schedule.next(self.tried.astimezone(now.tzinfo)).timestamp() <= now.timestamp()


class DigestSchedules:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, recipient: Recipient) -> ScheduledDigest | None:
        rows = self._db.rows(f"SELECT * FROM digests WHERE {_FOR} AND {_ON}", *_key(recipient))
        return _digest(rows[0]) if rows else None

    def set(
        self,
        recipient: Recipient,
        schedule: Schedule,
        now: datetime,
        channels: tuple[str, ...] = (),
        zone: str | None = None,
    ) -> None:
        """A first digest covers a whole day or week. After a change, the next goes on from the last."""
        with self._db.transaction():
            old = self.of(recipient)
            covered = min(old.covered, now) if old else schedule.latest(now)
            self._write(ScheduledDigest(recipient, schedule, now, now, covered, 0, channels, zone))

    def end(self, recipient: Recipient, now: datetime) -> None:
        self._write(ScheduledDigest(recipient, Schedule(frozenset()), now, now, now))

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

    def saved(self) -> dict[Recipient, ScheduledDigest]:
        """Every digest, ended ones too."""
        every = map(_digest, self._db.rows("SELECT * FROM digests ORDER BY channel, person"))
        return {digest.recipient: digest for digest in every}

    def adopt(self, saved: ScheduledDigest) -> bool:
        """Take a digest from elsewhere. False if the one here was changed or tried as late or later."""
        newer = f"SELECT 1 FROM digests WHERE {_FOR} AND (changed, tried) >= (?3, ?4)"
        with self._db.transaction():
            if news := not self._db.value(newer, *_key(saved.recipient), saved.changed, saved.tried):
                self._write(saved)
            return news

    def merge(self, backup: "DigestSchedules") -> None:
        """Adopt a backup's schedules, for people and for the channels that are known here."""
        for recipient, saved in backup.saved().items():
            channel = backup._db.value("SELECT id FROM channels WHERE number = ?", _key(recipient)[0])
            here = self._db.value("SELECT channel FROM channel_ids WHERE id = ?", channel)
            if isinstance(recipient, str) or here:
                self.adopt(replace(saved, recipient=here or recipient))

    def _write(self, one: ScheduledDigest) -> None:
        self._db.run(
            "INSERT OR REPLACE INTO digests (channel, person, changed, tried, covered, failures, turns, "
            "channels, zone) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(*_key(one.recipient), one.changed, one.tried, one.covered, one.failures),
            *(stored_turns(one.schedule), json.dumps(one.channels), one.zone),
        )


def stored_turns(schedule: Schedule) -> str | None:
    turns = sorted((day, at.hour * 60 + at.minute) for day, at in schedule.turns)
    return json.dumps(turns) if turns else None


def schedule_from(turns: str | None) -> Schedule:
    return Schedule(frozenset((day, time(*divmod(minute, 60))) for day, minute in json.loads(turns or "[]")))


def _key(recipient: Recipient) -> tuple[int | None, str | None]:
    return (recipient, None) if isinstance(recipient, int) else (None, recipient)


def _digest(row: Row) -> ScheduledDigest:
    times = moment(row["changed"]), moment(row["tried"]), moment(row["covered"])
    rest = row["failures"], tuple(json.loads(row["channels"])), row["zone"]
    return ScheduledDigest(row["channel"] or row["person"], schedule_from(row["turns"]), *times, *rest)
