"""One channel's ledger entries in RAM, folded into the questions that the gate asks."""

import re
from bisect import insort
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime

from memory.records import LedgerEntry, Mark

NEVER = datetime.min.replace(tzinfo=UTC)
ALWAYS = datetime.max.replace(tzinfo=UTC)


_QUOTE = re.compile(r"(.+):([0-9]{1,9}):([0-9]{1,9})", re.DOTALL)


def dismissal(channel: str, message: str, quote: range, time: datetime) -> LedgerEntry:
    """The entry that dismisses the facts which quote these characters of a message."""
    return LedgerEntry(Mark.DISMISSAL, channel, f"{message}:{quote.start}:{quote.stop}", time)


@dataclass
class Marks:
    seen: int = 0  # the number of the last entry that was added
    _latest: dict[tuple[Mark, str], datetime] = field(default_factory=dict)
    # Stops and starts under "", and opt-outs and opt-ins under their author. In time order.
    _switches: dict[str, list[LedgerEntry]] = field(default_factory=lambda: defaultdict(list))
    _dismissed: dict[str, list[range]] = field(default_factory=lambda: defaultdict(list))

    def add(self, number: int, entry: LedgerEntry) -> None:
        self.seen = number
        match entry.mark:
            case Mark.STOP | Mark.START:
                insort(self._switches[""], entry, key=lambda switch: switch.time)
            case Mark.OPT_OUT | Mark.OPT_IN:
                insort(self._switches[entry.target], entry, key=lambda switch: switch.time)
            case Mark.DISMISSAL:
                if quote := _QUOTE.fullmatch(entry.target):  # an import can bring any target
                    self._dismissed[quote[1]].append(range(int(quote[2]), int(quote[3])))
            case _:
                key = entry.mark, entry.target
                self._latest[key] = max(entry.time, self.time(*key))

    def has(self, mark: Mark, target: str | None) -> bool:
        return (mark, target) in self._latest

    def time(self, mark: Mark, target: str = "") -> datetime:
        return self._latest.get((mark, target), NEVER)

    def erased_until(self, author: str) -> datetime:
        """The time up to which nothing that the author wrote may be kept."""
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
