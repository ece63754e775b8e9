"""The erasure ledger. It only ever grows, so two copies merge by union."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from memory.database import Database, moment
from memory.records import Erasure, Mark

NEVER = datetime.min.replace(tzinfo=UTC)
ALWAYS = datetime.max.replace(tzinfo=UTC)


class Ledger:
    def __init__(self, db: Database) -> None:
        self._db = db

    def record(self, erasures: Iterable[Erasure]) -> None:
        with self._db.transaction():
            for erasure in erasures:
                self._db.run(
                    "INSERT OR IGNORE INTO ledger (channel, mark, target, time) VALUES (?, ?, ?, ?)",
                    *(erasure.channel or "", erasure.mark, erasure.target, erasure.time),
                )

    def entries(self, channel: int | None = None, after: int = 0) -> dict[int, Erasure]:
        """By number: all entries, or those that bear on one channel."""
        bearing = "channel IN (SELECT id FROM channel_ids WHERE channel = ?2 UNION SELECT '')"
        scope = bearing if channel else "?2 IS NULL"
        rows = self._db.rows(
            f"SELECT * FROM ledger WHERE number > ?1 AND {scope} ORDER BY number", after, channel
        )
        return {
            row["number"]: Erasure(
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


@dataclass
class Marks:
    """One channel's entries, folded into the questions that the gate asks."""

    seen: int = 0
    _latest: dict[tuple[Mark, str], datetime] = field(default_factory=dict)
    _switches: list[tuple[datetime, Mark]] = field(default_factory=list)
    _dismissed: dict[str, list[range]] = field(default_factory=lambda: defaultdict(list))

    def add(self, number: int, erasure: Erasure) -> None:
        self.seen = number
        if erasure.mark in (Mark.STOP, Mark.START):
            self._switches = sorted([*self._switches, (erasure.time, erasure.mark)])
        elif erasure.mark is Mark.DISMISSAL:
            message, start, end = erasure.target.rsplit(":", 2)
            self._dismissed[message].append(range(int(start), int(end)))
        else:
            key = erasure.mark, erasure.target
            self._latest[key] = max(erasure.time, self.time(*key))

    def has(self, mark: Mark, target: str | None) -> bool:
        return (mark, target) in self._latest

    def time(self, mark: Mark, target: str = "") -> datetime:
        return self._latest.get((mark, target), NEVER)

    def erased_until(self, author: str) -> datetime:
        """Nothing that the author wrote up to this time may be kept."""
        erased = self.time(Mark.AUTHOR, author)
        if not self.has(Mark.OPT_OUT, author):
            return erased
        opted_in = self.time(Mark.OPT_IN, author)
        return max(erased, opted_in) if opted_in > self.time(Mark.OPT_OUT, author) else ALWAYS

    def stopped_at(self, time: datetime) -> bool:
        return next((mark for at, mark in reversed(self._switches) if at <= time), None) is Mark.STOP

    def dismisses(self, message: str, quote: range) -> bool:
        spans = self._dismissed.get(message, [])
        return any(span.start < quote.stop and quote.start < span.stop for span in spans)
