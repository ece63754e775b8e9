"""The erasure ledger. It only ever grows, so two copies merge by union."""

from collections.abc import Iterable
from sqlite3 import Row

from memory.records import Clock, LedgerEntry, Mark
from memory.store.database import Database, moment
from memory.store.marks import ALWAYS, CLOCK_SKEW, Marks, is_misdated
from memory.store.workspace.agenda import Agenda, Job

# These hold whenever they were written, so a retried event needs no second entry.
_TIMELESS = (Mark.MESSAGE, Mark.THREAD, Mark.FILE, Mark.PIN, Mark.DISMISSAL, Mark.OWN)


class Ledger:
    def __init__(self, db: Database, agenda: Agenda, clock: Clock) -> None:
        self._db = db
        self._agenda = agenda
        self._clock = clock

    def record(self, entries: Iterable[LedgerEntry]) -> None:
        """Add the entries that are not misdated, and have their channels purged."""
        entries = [
            entry for entry in entries if not is_misdated(entry, self._clock()) and self._is_news(entry)
        ]
        named = [entry.channel for entry in entries if entry.channel]
        with self._db.transaction():
            self._agenda.add_for_ids(named if len(named) == len(entries) else None, Job.PURGE)
            for entry in entries:
                self._db.run(
                    "INSERT OR IGNORE INTO ledger (channel, mark, target, time) VALUES (?, ?, ?, ?)",
                    *(entry.channel or "", entry.mark, entry.target, entry.time),
                )

    def _is_news(self, entry: LedgerEntry) -> bool:
        known = "SELECT 1 FROM ledger WHERE target = ? AND mark = ? AND channel = ?"
        return not (
            entry.mark in _TIMELESS and self._db.value(known, entry.target, entry.mark, entry.channel or "")
        )

    def delete_future_expiries(self) -> None:
        """Drop the expiries that a wrong clock made, or they would be obeyed once their date came."""
        where, horizon = "WHERE target = '' AND mark = 'expiry' AND time > ?", self._clock() + CLOCK_SKEW
        if self._db.value(f"SELECT 1 FROM ledger {where}", horizon):
            self._db.run(f"DELETE FROM ledger {where}", horizon)

    def repeat(self, channel: str, under: str) -> None:
        """Give a channel id's entries new numbers, so that whoever now has the id `under` reads them."""
        self._db.run(
            "INSERT OR REPLACE INTO ledger (channel, mark, target, time) "
            "SELECT ?, mark, target, time FROM ledger WHERE channel = ? ORDER BY number",
            *(under, channel),
        )

    def entries(self, channel: int | None = None, after: int = 0) -> dict[int, LedgerEntry]:
        """All entries, or those that bear on one channel, by their numbers."""
        bearing = "channel IN (SELECT id FROM channel_ids WHERE channel = ?2 UNION SELECT '')"
        scope = bearing if channel else "?2 IS NULL"
        rows = self._db.rows(
            f"SELECT * FROM ledger WHERE number > ?1 AND {scope} ORDER BY number", after, channel
        )
        return {row["number"]: _entry(row) for row in rows}

    def opted_out(self, author: str) -> bool:
        marks = Marks(self._clock)
        query = "SELECT * FROM ledger WHERE target = ? AND mark IN ('opt_out', 'opt_in') ORDER BY number"
        for row in self._db.rows(query, author):
            marks.add(row["number"], _entry(row))
        return marks.erased_until(author) is ALWAYS


def _entry(row: Row) -> LedgerEntry:
    return LedgerEntry(Mark(row["mark"]), row["channel"] or None, row["target"], moment(row["time"]))
