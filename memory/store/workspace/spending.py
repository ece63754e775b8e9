"""The record of model calls, which is also what holds the monthly cap, and each model's token factors."""

from collections import Counter
from dataclasses import astuple, dataclass
from datetime import datetime
from enum import Enum, auto

from memory.language.tokens import Factors
from memory.store.database import Database

ANSWER, FURTHER_REQUEST = "answer", "follow-up"  # a question's first request, and any further one
READING, DIGEST, THOROUGH = "reading", "digest", "thorough"
CHECK = "check"  # whether the server takes requests at all
AUTO_READING, AUTO_ANSWER = _AUTO = "auto reading", "auto answer"  # of a help channel's messages
_NOT_NOTES = (ANSWER, FURTHER_REQUEST, READING, DIGEST, THOROUGH, CHECK, *_AUTO)
_SUMMARY = "summary"

# Of the cap. What lies between the two is kept for current talk and summaries.
NOTES_SHARE, BACKLOG_SHARE = 0.25, 0.2
# What help channels may use, and the end of the cap, which they leave to those who ask Lore.
AUTO_SHARE, KEPT_FOR_MENTIONS = 0.25, 0.2


class Limit(Enum):
    """What a call would have exceeded."""

    CAP = auto()
    NOTES = auto()
    BACKLOG = auto()
    AUTO = auto()


@dataclass(frozen=True)
class Usage:
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write


@dataclass(frozen=True)
class ModelCall:
    time: datetime
    purpose: str
    channel: str
    model: str
    backlog: bool = False

    @property
    def is_note(self) -> bool:
        return self.purpose not in _NOT_NOTES


@dataclass(frozen=True)
class Total:
    channel: str
    purpose: str
    calls: int
    usage: Usage
    usd: float


def month_start(now: datetime) -> datetime:
    return now.replace(day=1, hour=0, minute=0, second=0, microsecond=0)


class Spending:
    def __init__(self, db: Database) -> None:
        self._db = db

    def reserve(self, call: ModelCall, at_most: float, cap: float) -> int | Limit:
        """Book a call at the most that it can cost, if the cap allows. A crash leaves it booked."""
        with self._db.transaction():
            left = self.left(call.time, cap)
            if at_most > left[Limit.CAP]:
                return Limit.CAP
            limit = Limit.BACKLOG if call.backlog and call.purpose != _SUMMARY else Limit.NOTES
            if call.is_note and at_most > left[limit]:
                return limit
            if call.purpose in _AUTO and at_most > left[Limit.AUTO]:
                return Limit.AUTO
            insert = "INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, 0, 0, 0, 0, ?) RETURNING number"
            return int(self._db.value(insert, call.time, call.purpose, call.channel, call.model, at_most))

    def left(self, now: datetime, cap: float) -> dict[Limit, float]:
        """What may still be spent this month under each limit."""
        sums = "total(usd), total(usd * (purpose NOT IN ?)), total(usd * (purpose IN ?))"
        query = f"SELECT {sums} FROM calls WHERE time >= ?"
        spent, on_notes, on_auto = self._db.rows(query, list(_NOT_NOTES), list(_AUTO), month_start(now))[0]
        for_auto = min(cap * (1 - KEPT_FOR_MENTIONS) - spent, cap * AUTO_SHARE - on_auto)
        shares = {Limit.NOTES: NOTES_SHARE, Limit.BACKLOG: BACKLOG_SHARE}
        for_notes = {limit: min(cap - spent, cap * share - on_notes) for limit, share in shares.items()}
        return {Limit.CAP: cap - spent, Limit.AUTO: for_auto} | for_notes

    def record_bill(self, booking: int, usage: Usage, usd: float) -> None:
        billed = "input = ?, output = ?, cache_read = ?, cache_write = ?, usd = ?"
        self._db.run(f"UPDATE calls SET {billed} WHERE number = ?", *astuple(usage), usd, booking)

    def spent(self, now: datetime) -> float:
        return float(self._db.value("SELECT total(usd) FROM calls WHERE time >= ?", month_start(now)))

    def between(self, start: datetime, end: datetime, channels: list[int]) -> float:
        """What was spent on the channels, under any of their ids."""
        ids = "SELECT id FROM channel_ids WHERE channel_ids.channel IN ?"
        query = f"SELECT total(usd) FROM calls WHERE time >= ? AND time < ? AND channel IN ({ids})"
        return float(self._db.value(query, start, end, channels))

    def totals(self, now: datetime) -> list[Total]:
        rows = self._db.rows(
            "SELECT channel, purpose, count(*), sum(usd), "
            "sum(input), sum(output), sum(cache_read), sum(cache_write) "
            "FROM calls WHERE time >= ? GROUP BY channel, purpose ORDER BY 4 DESC",
            month_start(now),
        )
        return [
            Total(channel, purpose, calls, Usage(*tokens), usd)
            for channel, purpose, calls, usd, *tokens in rows
        ]

    def question_sizes(self, limit: int) -> list[int]:
        """The prompt tokens of the latest questions, oldest first."""
        size = "input + cache_read + cache_write"
        query = f"SELECT {size} FROM calls WHERE purpose = ? AND {size} > 0 ORDER BY number DESC LIMIT ?"
        return self._db.column(query, ANSWER, limit)[::-1]

    def factors(self, model: str) -> Factors | None:
        return next(
            (Factors(*row) for row in self._db.rows("SELECT cjk, other FROM factors WHERE model = ?", model)),
            None,
        )

    def keep_factors(self, model: str, learned: Factors) -> None:
        self._db.run("INSERT OR REPLACE INTO factors VALUES (?, ?, ?)", model, learned.cjk, learned.other)

    def merge(self, backup: "Spending") -> None:
        """Add a backup's calls that are missing here, so that the month's cap holds after a restore."""
        query = "SELECT time, purpose, channel, model, input, output, cache_read, cache_write, usd FROM calls"
        known = Counter(call[:4] for call in self._db.rows(query))
        for call in backup._db.rows(f"{query} ORDER BY number"):
            known[call[:4]] -= 1
            if known[call[:4]] < 0:
                self._db.run("INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *call)
