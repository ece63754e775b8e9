"""One channel's ledger entries in RAM, indexed for the gate."""

import re
from bisect import insort
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from memory.records import Clock, LedgerEntry, Mark, account_of

NEVER = datetime.min.replace(tzinfo=UTC)
ALWAYS = datetime.max.replace(tzinfo=UTC)


CLOCK_SKEW = timedelta(hours=1)  # how far another machine's clock may be ahead, and still be believed
_UP_TO_A_TIME = (Mark.ALL, Mark.AUTHOR, Mark.EXPIRY)
_FINGERPRINT = re.compile(r"[1-9][0-9]{0,5}:[0-9a-f]+:[0-9a-f]+")
_QUOTE = re.compile(r"(.+):([0-9]{1,9}):([0-9]{1,9})", re.DOTALL)


def dismissal(channel: str, message: str, quote: range, time: datetime) -> LedgerEntry:
    """The entry that dismisses the facts which quote these characters of a message."""
    return LedgerEntry(Mark.DISMISSAL, channel, f"{message}:{quote.start}:{quote.stop}", time)


def is_misdated(entry: LedgerEntry, now: datetime) -> bool:
    """Whether an entry erases all up to a time that has not come, as a wrong clock makes them."""
    return entry.mark in _UP_TO_A_TIME and entry.time > now + CLOCK_SKEW


class Marks:
    """What the ledger forbids. A mark that is dated in the future is ignored, unless it is an opt-out."""

    def __init__(self, clock: Clock) -> None:
        self.seen = 0  # the number of the last entry that was added
        self.kinds: set[Mark] = set()
        self._clock = clock
        self._words: list[LedgerEntry] = []
        self._times: dict[tuple[Mark, str], list[datetime]] = {}
        # Stops and starts under "", and opt-outs and opt-ins under their author. As they were recorded.
        self._switches: dict[str, list[LedgerEntry]] = defaultdict(list)
        self._dismissed: dict[str, list[range]] = defaultdict(list)

    def add(self, number: int, entry: LedgerEntry) -> None:
        self.seen = number
        self.kinds.add(entry.mark)
        match entry.mark:
            case Mark.WORDS:
                if _FINGERPRINT.fullmatch(entry.target):
                    self._words.append(entry)
            case Mark.STOP | Mark.START:
                self._switches[""].append(entry)
            case Mark.OPT_OUT | Mark.OPT_IN:
                self._switches[entry.target].append(entry)
            case Mark.DISMISSAL:
                if quote := _QUOTE.fullmatch(entry.target):  # an import can bring any target
                    self._dismissed[quote[1]].append(range(int(quote[2]), int(quote[3])))
            case _:
                insort(self._times.setdefault((entry.mark, entry.target), []), entry.time)

    def has(self, mark: Mark, target: str | None) -> bool:
        return (mark, target) in self._times

    def time(self, mark: Mark, target: str = "") -> datetime:
        """The time of the latest such mark."""
        if not (times := self._times.get((mark, target))):
            return NEVER
        horizon = self._clock() + CLOCK_SKEW if mark in _UP_TO_A_TIME else ALWAYS
        return next((time for time in reversed(times) if time <= horizon), NEVER)

    def erased_until(self, author: str) -> datetime:
        """The time up to which nothing by the author may be kept. A bridge's mark covers its speakers."""
        until = NEVER
        for time, mark in self._in_order(author):
            if mark is Mark.OPT_OUT:
                until = ALWAYS
            elif until is ALWAYS:
                until = time
        account = account_of(author)
        return max(
            until, self.time(Mark.AUTHOR, author), self.erased_until(account) if account != author else NEVER
        )

    def stopped_at(self, time: datetime) -> bool:
        earlier = (mark for switched, mark in reversed(self._in_order("")) if switched <= time)
        return next(earlier, None) is Mark.STOP

    def fingerprints(self, said: datetime = NEVER) -> list[str]:
        """The fingerprints of the words that were forgotten at or after a time."""
        return [entry.target for entry in self._words if said <= entry.time]

    def dismissed(self, message: str) -> list[range]:
        return self._dismissed.get(message, [])

    def dismisses(self, message: str, quote: range) -> bool:
        return any(span.start < quote.stop and quote.start < span.stop for span in self.dismissed(message))

    def _in_order(self, key: str) -> list[tuple[datetime, Mark]]:
        """The switches by time. An opt-out from the future counts as made before the next one recorded."""
        if key not in self._switches:
            return []
        dated: list[tuple[datetime, Mark]] = []
        now = self._clock()
        for switch in reversed(self._switches[key]):
            if switch.time <= now + CLOCK_SKEW:
                dated.append((switch.time, switch.mark))
            elif switch.mark is Mark.OPT_OUT:
                dated.append((dated[-1][0] if dated else now, switch.mark))
        dated.reverse()  # equal times keep the order in which they were recorded
        return sorted(dated, key=lambda switch: switch[0])
