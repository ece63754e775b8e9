"""A member's question, however it was put: the hourly limit, and the account of its answer."""

from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.answering.answerer import Answer, Answerer
from bot.model.endings import Ending
from bot.model.replies import Write
from memory.api import ChannelMemory, Layer, Memory, Question
from memory.records import Source


@dataclass(frozen=True)
class Account:
    """What an answer was built from, with none of its text."""

    tokens: int
    layers: list[Layer]
    sources: list[Source]


class Asking:
    def __init__(self, memory: Memory, answerer: Answerer, per_hour: int | None) -> None:
        self.accounts: dict[tuple[int, str], Account] = {}  # by channel and asker
        self._memory = memory
        self._answerer = answerer
        self._per_hour = per_hour
        self._asked: dict[str, deque[datetime]] = defaultdict(deque)

    async def ask(self, channel: ChannelMemory, question: Question, write: Write | None) -> Answer:
        withheld = None if self._within_limit(question.asker.id) else Ending.RATE_LIMITED
        answer = await self._answerer.answer(channel.scope, question, write, withheld=withheld)
        account = Account(answer.prompt.tokens, answer.prompt.layers, answer.sources)
        self.accounts[channel.record.number, question.asker.id] = account
        return answer

    def _within_limit(self, asker: str) -> bool:
        now, times = self._memory.clock(), self._asked[asker]
        while times and now - times[0] >= timedelta(hours=1):
            times.popleft()
        if self._per_hour and len(times) >= self._per_hour:
            return False
        times.append(now)
        return True
