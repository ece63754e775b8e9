"""The erasure ledger. It only ever grows, so two copies merge by union."""

from collections.abc import Iterable

from memory.records import LedgerEntry, Mark
from memory.store.database import Database, moment

# These hold whenever they were written, so a retried event needs no second entry.
_TIMELESS = (Mark.MESSAGE, Mark.THREAD, Mark.FILE, Mark.PIN, Mark.DISMISSAL)


class Ledger:
    def __init__(self, db: Database) -> None:
        self._db = db

    def record(self, entries: Iterable[LedgerEntry]) -> None:
        with self._db.transaction():
            for entry in entries:
                self._db.run(
                    "INSERT OR IGNORE INTO ledger (channel, mark, target, time) SELECT ?1, ?2, ?3, ?4 "
                    "WHERE NOT EXISTS "
                    "(SELECT 1 FROM ledger WHERE ?5 AND target = ?3 AND mark = ?2 AND channel = ?1)",
                    *(entry.channel or "", entry.mark, entry.target, entry.time),
                    entry.mark in _TIMELESS,
                )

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
        return {
            row["number"]: LedgerEntry(
                Mark(row["mark"]), row["channel"] or None, row["target"], moment(row["time"])
            )
            for row in rows
        }

    def opted_out(self, author: str) -> bool:
        latest = self._db.value(
            "SELECT mark FROM ledger WHERE target = ? AND mark IN (?, ?) ORDER BY time DESC, number DESC",
            *(author, Mark.OPT_OUT, Mark.OPT_IN),
        )
        return bool(latest == Mark.OPT_OUT)
