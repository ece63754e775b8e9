"""Whether one channel's answers help: how many there were, their ratings and cost, and the gaps."""

from datetime import datetime

from memory.store.derived import answers
from memory.store.derived.answers import Gap, Tally
from memory.store.marks import ALWAYS, NEVER
from memory.store.workspace.registry import ChannelRecord
from memory.workspace import Workspace

__all__ = ["Feedback", "Gap", "Tally"]


class Feedback:
    def __init__(self, workspace: Workspace, record: ChannelRecord) -> None:
        self._workspace = workspace
        self._record = record
        self._db = workspace.channel_skipping_erasures(record).db  # for what reads no text

    def count_answer(self, question: str | None, *, unanswered: bool) -> int:
        """Returns its number. Only with the id of its `question`, stored here, can it become a gap."""
        return answers.add(self._db, self._workspace.clock(), question, unanswered=unanswered)

    def rate(self, answer: int, ballot: str, *, helpful: bool) -> bool:
        """Cast or change a vote. False if there is no such answer."""
        return answers.rate(self._db, answer, ballot, helpful=helpful)

    def tally(self, start: datetime = NEVER, end: datetime = ALWAYS) -> Tally:
        return answers.tally(self._db, start, end)

    def gaps(self) -> list[Gap]:
        return answers.gaps(self._workspace.channel(self._record).db)

    def close(self, gap: Gap) -> None:
        answers.close(self._db, gap)
