"""Reminders. Each points into the message that asked for it and holds no text, so no erasure can miss it."""

from dataclasses import dataclass, replace
from datetime import datetime
from sqlite3 import Row

from memory.language.schedules import Schedule
from memory.store.database import Database, moment
from memory.store.workspace.digests import schedule_from, stored_turns


@dataclass(frozen=True)
class Reminder:
    channel: int
    message: str
    person: str  # who wrote that message
    version: datetime  # of the message, in which the quote is counted
    quote: tuple[int, int]
    made: datetime
    due: datetime | None  # None once it is sent or cancelled. The row stays, so that no restore revives it
    schedule: Schedule  # with no turns, unless it repeats


class ReminderTimes:
    def __init__(self, db: Database) -> None:
        self._db = db

    def pending(self, person: str) -> list[Reminder]:
        """The soonest first."""
        return self._select("person = ? AND due IS NOT NULL ORDER BY due", person)

    def in_channel(self, channel: int) -> list[Reminder]:
        return self._select("channel = ? ORDER BY made", channel)

    def add(self, one: Reminder) -> bool:
        """Store a reminder, or how much further it has got elsewhere. False if that is no news."""
        return bool(
            self._db.value(
                "INSERT INTO reminders SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9 WHERE NOT EXISTS "
                "(SELECT 1 FROM ledger WHERE target = ?3 AND mark = 'opt_out' AND time >= ?7) "
                "ON CONFLICT DO UPDATE SET due = ?8 WHERE due < coalesce(?8, due + 1) RETURNING 1",
                *(one.channel, one.message, one.person, one.version, *one.quote, one.made, one.due),
                stored_turns(one.schedule),
            )
        )

    def move(self, one: Reminder, due: datetime | None) -> bool:
        """Give it another time, or end it. False if its time is no longer the one that `one` has."""
        update = "UPDATE reminders SET due = ? WHERE channel = ? AND message = ? AND due IS ? RETURNING 1"
        return bool(self._db.value(update, due, one.channel, one.message, one.due))

    def cancel(self, one: Reminder) -> None:
        self._db.run(
            "UPDATE reminders SET due = NULL WHERE channel = ? AND message = ?", one.channel, one.message
        )

    def merge(self, backup: "ReminderTimes") -> None:
        """Adopt a backup's reminders, from the channels that are known here."""
        for number, channel in backup._db.rows("SELECT number, id FROM channels"):
            if here := self._db.value("SELECT channel FROM channel_ids WHERE id = ?", channel):
                for one in backup.in_channel(number):
                    self.add(replace(one, channel=here))

    def _select(self, clause: str, *parameters: object) -> list[Reminder]:
        return list(map(_reminder, self._db.rows(f"SELECT * FROM reminders WHERE {clause}", *parameters)))


def _reminder(row: Row) -> Reminder:
    channel, message, person, version, start, stop, made, due, turns = row
    times = moment(made), moment(due) if due else None
    return Reminder(channel, message, person, moment(version), (start, stop), *times, schedule_from(turns))
