"""The erasure ledger. It only ever grows, so two copies merge by union."""

import re
from bisect import insort
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from memory.database import Database, moment
from memory.records import Erasure, Mark

NEVER = datetime.min.replace(tzinfo=UTC)
ALWAYS = datetime.max.replace(tzinfo=UTC)

# These hold whenever they were written, so a retried event needs no second entry.
_TIMELESS = (Mark.MESSAGE, Mark.THREAD, Mark.FILE, Mark.PIN, Mark.DISMISSAL)
_QUOTE = re.compile(r"(.+):([0-9]{1,9}):([0-9]{1,9})", re.DOTALL)


def dismissal(channel: str, message: str, quote: range, time: datetime) -> Erasure:
    return Erasure(Mark.DISMISSAL, channel, f"{message}:{quote.start}:{quote.stop}", time)


class Ledger:
    def __init__(self, db: Database) -> None:
        self._db = db

    def record(self, erasures: Iterable[Erasure]) -> None:
        with self._db.transaction():
            for erasure in erasures:
                self._db.run(
                    "INSERT OR IGNORE INTO ledger (channel, mark, target, time) SELECT ?1, ?2, ?3, ?4 "
                    "WHERE NOT EXISTS "
                    "(SELECT 1 FROM ledger WHERE ?5 AND target = ?3 AND mark = ?2 AND channel = ?1)",
                    *(erasure.channel or "", erasure.mark, erasure.target, erasure.time),
                    erasure.mark in _TIMELESS,
                )

    def repeat(self, channel: str, under: str) -> None:
        """Give a channel id's entries new numbers, so that whoever now has the id `under` reads them."""
        self._db.run(
            "INSERT OR REPLACE INTO ledger (channel, mark, target, time) "
            "SELECT ?, mark, target, time FROM ledger WHERE channel = ? ORDER BY number",
            *(under, channel),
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
    # Stops and starts under "", and opt-outs and opt-ins under their author. In time order.
    _switches: dict[str, list[Erasure]] = field(default_factory=lambda: defaultdict(list))
    _dismissed: dict[str, list[range]] = field(default_factory=lambda: defaultdict(list))

    def add(self, number: int, erasure: Erasure) -> None:
        self.seen = number
        match erasure.mark:
            case Mark.STOP | Mark.START:
                insort(self._switches[""], erasure, key=lambda switch: switch.time)
            case Mark.OPT_OUT | Mark.OPT_IN:
                insort(self._switches[erasure.target], erasure, key=lambda switch: switch.time)
            case Mark.DISMISSAL:
                if quote := _QUOTE.fullmatch(erasure.target):  # an import can bring any target
                    self._dismissed[quote[1]].append(range(int(quote[2]), int(quote[3])))
            case _:
                key = erasure.mark, erasure.target
                self._latest[key] = max(erasure.time, self.time(*key))

    def has(self, mark: Mark, target: str | None) -> bool:
        return (mark, target) in self._latest

    def time(self, mark: Mark, target: str = "") -> datetime:
        return self._latest.get((mark, target), NEVER)

    def erased_until(self, author: str) -> datetime:
        """Nothing that the author wrote up to this time may be kept."""
        until = NEVER
        for switch in self._switches.get(author, []):
            if switch.mark is Mark.OPT_OUT:
                until = ALWAYS
            elif until is ALWAYS:
                until = switch.time
        return max(until, self.time(Mark.AUTHOR, author))

    def stopped_at(self, time: datetime) -> bool:
        earlier = (switch.mark for switch in reversed(self._switches[""]) if switch.time <= time)
        return next(earlier, None) is Mark.STOP

    def dismissed(self, message: str) -> list[range]:
        return self._dismissed.get(message, [])

    def dismisses(self, message: str, quote: range) -> bool:
        return any(span.start < quote.stop and quote.start < span.stop for span in self.dismissed(message))
