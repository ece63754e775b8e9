"""Private answers that drew on other channels. They are never stored, and stay in RAM for follow-ups."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from memory.api.scope import Scope, Seen

TURNS = 3
KEPT = timedelta(hours=1)


@dataclass(frozen=True)
class Turn:
    time: datetime
    question: str
    answer: str
    seen: Mapping[int, Seen]  # by channel, with all that the turns before it saw


class PrivateTurns:
    def __init__(self) -> None:
        self._turns: dict[tuple[str, str], list[Turn]] = {}  # by asker and place

    def usable(self, asker: str, place: str, scope: Scope, now: datetime) -> list[Turn]:
        """The latest turns, less those that saw erased text or a channel outside the scope. This blocks."""
        readable = {record.number for record in scope.records}
        turns = self._turns.pop((asker, place), [])
        return [
            one
            for one in turns
            if now - one.time < KEPT and one.seen.keys() <= readable and scope.is_intact(one.seen)
        ]

    def keep(self, asker: str, place: str, earlier: list[Turn], new: Turn) -> None:
        for key, turns in list(self._turns.items()):
            if new.time - turns[-1].time >= KEPT:
                self._turns.pop(key, None)
        self._turns[asker, place] = [*earlier, new][-TURNS:]

    def drop(self, asker: str) -> None:
        for key in [key for key in self._turns if key[0] == asker]:
            self._turns.pop(key, None)
