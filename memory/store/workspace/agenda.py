"""What background work is due, so that an idle channel's file is never opened.

A writer adds its jobs before it commits, and a worker takes a job before it looks. So neither a
crash nor a write in mid-job loses one.
"""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

from memory.records import Clock
from memory.store.database import Database, moment
from memory.store.marks import CLOCK_SKEW

AT_ONCE = moment(0)

JobKey = int | str  # whom a job is for: a channel's number, or a person's id


class Job(StrEnum):
    EMBED = "embed"
    NOTES = "notes"
    BACKLOG = "backlog"  # notes on older talk
    PURGE = "purge"  # with applying the ledger, and erasing bots' earlier versions
    AGE = "age"
    SYNC = "sync"
    DIGEST = "digest"
    REMINDER = "reminder"
    STALE_PINS = "stale_pins"  # telling admins of the pins that later talk contradicts
    TAKE_BACK = "take_back"  # the answers in other channels that cite what was erased in this one
    LIBRARY = "library"  # keyed by the library's id, since it has no number until it has a file


class Agenda:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock

    def add(self, key: JobKey, jobs: Iterable[Job], due: datetime = AT_ONCE) -> None:
        """Have the jobs done by `due` at the latest. This writes only if that is news."""
        query = "SELECT job FROM agenda WHERE job IN ? AND key = ? AND due <= ? AND NOT taken"
        jobs = list(jobs)
        if news := set(jobs) - set(self._db.column(query, jobs, key, due)):
            self._db.run(
                "INSERT INTO agenda (job, key, due, planned) SELECT value, ?2, ?3, ?4 FROM json_each(?1) "
                "WHERE 1 ON CONFLICT DO UPDATE SET due = min(due, ?3), planned = ?4, taken = 0",
                *(list(news), key, due, self._clock()),
            )

    def add_for_ids(self, ids: list[str] | None, job: Job) -> None:
        """Have a job done at once in the channels with these ids, or else in all."""
        self._db.run(
            "INSERT INTO agenda (job, key) SELECT ?1, channel FROM channel_ids "
            "WHERE ?2 IS NULL OR id IN ?2 ON CONFLICT DO UPDATE SET due = 0, taken = 0",
            *(job, ids),
        )

    def follow_setting(self, job: Job, setting: str) -> None:
        """Have a job done everywhere if the setting that it depends on has changed."""
        with self._db.transaction():
            if self._db.value("SELECT setting FROM job_settings WHERE job = ?", job) != setting:
                self._db.run("INSERT OR REPLACE INTO job_settings VALUES (?, ?)", job, setting)
                self._db.run("UPDATE agenda SET due = 0 WHERE job = ?", job)
                self.add_for_ids(None, job)

    def due(self, job: Job) -> list[JobKey]:
        """For whom a job is due, or was planned by a clock that has since been set back. Channels first."""
        now = self._clock()
        query = "SELECT key FROM agenda WHERE job = ? AND (due <= ? OR planned > ?) ORDER BY typeof(key), due"
        return self._db.column(query, job, now, now + CLOCK_SKEW)

    def take(self, key: JobKey, job: Job) -> None:
        self._db.run("UPDATE agenda SET taken = 1 WHERE job = ? AND key = ? AND NOT taken", job, key)

    def finish(self, key: JobKey, job: Job, again: datetime | None) -> None:
        """Say when a taken job is next due, if ever. One that was added again meanwhile stays due."""
        taken = "WHERE job = ?1 AND key = ?2 AND taken"
        if again is None:
            self._db.run(f"DELETE FROM agenda {taken}", job, key)
        elif again > AT_ONCE:
            update = f"UPDATE agenda SET due = ?3, planned = ?4, taken = 0 {taken}"
            self._db.run(update, job, key, again, self._clock())
