"""The thorough pass: the note-taking model reads all that a question is about, several parts at a time."""

import asyncio
import math
from asyncio import to_thread
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta

from bot.answering.answerer import Answerer
from bot.answering.delivery import Guard
from bot.model.claude import REPLY_TOKENS, Claude
from bot.model.endings import Ending, Unavailable
from bot.model.estimates import thorough_usd
from bot.model.note_taker import request_for
from bot.notices import Notices
from memory.api import BadReply, Question, Usage
from memory.api.scope import Scope
from memory.thorough import MAX_PARTS, PART_LINES, PassPart, PassPlan

READERS = 6  # at a time: quicker, against a small account's rate limit
PATIENCE = 6  # failed parts, after which a pass that mostly fails is given up
# Any other failure would meet every further part too.
_OF_ONE_PART = (Ending.EMPTY, Ending.REJECTED, Ending.TOO_LONG, Ending.DOWN)


class PassRefused(Exception):
    """A pass cannot begin or go on, for the reason that a notice gives."""

    def __init__(self, notice: str, **values: object) -> None:
        self.notice = notice
        self.values = values


@dataclass(frozen=True)
class Estimate:
    plan: PassPlan
    usd: float  # with the answer, rounded up to a cent

    def quote(self, say: Notices) -> str:
        return say("thorough.offer", what=self.extent(say), usd=self.usd)

    def extent(self, say: Notices) -> str:
        plan, period = self.plan, self.plan.period
        if plan.unread:
            return say("thorough.document_unread", size=plan.size, unread=plan.unread)
        if plan.of_document or not period:
            return say("thorough.document" if plan.of_document else "thorough.talk", size=plan.size)
        return say(
            "thorough.period", size=plan.size, first=period.start, last=period.end - timedelta.resolution
        )


class ThoroughPass:
    def __init__(self, reader: Claude, answerer: Answerer) -> None:
        self._reader = reader
        self._answerer = answerer

    async def estimate(self, scope: Scope, question: Question) -> Estimate:
        """What would be read, and its likely cost. No model is called. Raises `PassRefused`."""
        if not self._reader.has_key:
            raise PassRefused("thorough.no_key")
        plan = await to_thread(scope.plan_thorough_pass, question)
        if not plan.parts:
            raise PassRefused("thorough.nothing")
        if len(plan.parts) > MAX_PARTS:
            raise PassRefused("thorough.too_much", most=MAX_PARTS * PART_LINES)
        reading, price = thorough_usd(plan, self._reader.price), self._reader.price
        usd = math.ceil(100 * (reading + self._answerer.likely_usd)) / 100
        # A call is booked at the most that it can cost, and the last ones must still find room.
        booked = min(READERS, len(plan.parts)) * price.of(Usage(output=REPLY_TOKENS))
        left = await self._reader.left_usd()
        if reading + max(booked, self._answerer.booked_usd) > left:
            raise PassRefused("thorough.capped", usd=usd, left=max(0, left))
        return Estimate(plan, usd)

    async def read(
        self, plan: PassPlan, guard: Guard, advance: Callable[[], None] = lambda: None
    ) -> Question:
        """The question with its findings. `guard` runs before each request, and may raise.

        Raises `Unavailable` if no part could be read.
        """
        waiting, failures, done = deque(plan.parts), list[Ending](), 0

        async def reader() -> None:
            nonlocal done
            try:
                while waiting:
                    if not (failure := await self._read(plan, waiting.popleft(), guard)):
                        done += 1
                    else:
                        failures.append(failure)
                        if failure not in _OF_ONE_PART or len(failures) >= max(PATIENCE, done):
                            return
                    advance()
            finally:
                waiting.clear()  # what ends one reader ends all, once their calls in flight are billed

        for ended in await asyncio.gather(*(reader() for _ in range(READERS)), return_exceptions=True):
            if ended:
                raise ended
        if not done:
            raise Unavailable(failures[-1])
        await require_asked(plan)
        return replace(plan.question, findings=plan.findings(len(plan.parts) - done))

    async def _read(self, plan: PassPlan, part: PassPart, guard: Guard) -> Ending | None:
        """Why the part could not be read, if so."""
        await guard()
        await require_asked(plan)
        try:
            if request := await to_thread(plan.request, part):
                reply = await self._reader.call(request_for(request.note, request.booked_under))
                plan.take(part, request, reply.text)
        except BadReply:
            return Ending.EMPTY
        except Unavailable as error:
            return error.reason
        return None


async def require_asked(plan: PassPlan) -> None:
    if not await to_thread(plan.is_still_asked):
        raise PassRefused("thorough.question_gone")
