"""From a question to an answer with sources. When Claude cannot give one, memory is quoted."""

from asyncio import to_thread
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from bot.answering.answer_text import AnswerText
from bot.answering.channel_names import hiding_from
from bot.answering.delivery import Deliveries, Delivery, Guard, TakeBack, unguarded
from bot.model.calibration import TokenCalibrator
from bot.model.claude import REPLY_TOKENS, Claude, Request
from bot.model.endings import Ending, Unavailable
from bot.model.replies import ModelReply, Write
from bot.model.requests import Conversation
from bot.notices import Notices
from memory.api import (
    ANSWER,
    AUTO_ANSWER,
    DIGEST,
    FURTHER_REQUEST,
    TOOL_ALLOWANCE,
    Budget,
    Coverage,
    LivePrompt,
    Prompt,
    Question,
    ToolRunner,
    Usage,
    check_budget,
    fits,
)
from memory.api.scope import Scope, Seen
from memory.errors import LoreError
from memory.records import Source

ATTEMPTS = 4  # at a prompt that the server finds too long, or that an erasure overtakes
OVERHEARD_TOKENS = 5000  # of a prompt in a help channel: most end in silence, and the tools can find more
LONG_ANSWER = 1000  # tokens
_BY_STOP_REASON = {
    "end_turn": Ending.COMPLETE,
    "refusal": Ending.REFUSED_MIDWAY,
    "max_tokens": Ending.CUT_OFF,
    "model_context_window_exceeded": Ending.CUT_OFF,
}


@dataclass(frozen=True)
class Answer:
    text: str
    sources: list[Source]
    ending: Ending
    live: LivePrompt
    coverage: Coverage | None  # None if the model saw all that is asked about, or gave no answer
    cited: list[dict[int, Seen]]  # what stands behind each source

    @property
    def wants_thorough_pass(self) -> bool:
        coverage = self.coverage
        return bool(coverage and coverage.kind != "findings" and coverage.shown < coverage.total)

    @property
    def prompt(self) -> Prompt:
        return self.live.prompt


class Answerer:
    def __init__(self, claude: Claude, calibrator: TokenCalibrator, budget: Budget, notices: Notices) -> None:
        self.deliveries = Deliveries()
        self._claude = claude
        self._calibrator = calibrator
        self._budget = budget
        self._notices = notices
        check_budget(budget)
        check_window(budget, claude.model, claude.price.window)

    @property
    def likely_usd(self) -> float:
        """Of a long answer to a full prompt."""
        return self._claude.price.of(Usage(input=self._budget.tokens, output=LONG_ANSWER))

    @property
    def booked_usd(self) -> float:
        """The room that its request needs under the cap."""
        return self._claude.price.of(Usage(cache_write=self._budget.tokens, output=REPLY_TOKENS))

    async def answer(
        self,
        scope: Scope,
        question: Question,
        write: Write | None,
        *,
        take_back: TakeBack | None = None,
        withheld: Ending | None = None,
        say: Notices | None = None,
        guard: Guard = unguarded,
        earlier_seen: Sequence[Mapping[int, Seen]] = (),
    ) -> Answer:
        """Answer with Claude's words, or else by quoting. Raises what `guard` does.

        `withheld` is a reason not to ask Claude. `earlier_seen` is what the question's earlier turns drew on.
        """
        budget = replace(self._budget, factors=await self._calibrator.prepared())
        if question.overheard and fits(
            smaller := replace(budget, tokens=min(budget.tokens, OVERHEARD_TOKENS))
        ):
            budget = smaller
        live = await to_thread(scope.prompt, question, budget)
        live.earlier_seen = earlier_seen
        hide = hiding_from(question.asker, (record.info.name for record in scope.records))
        self.deliveries.add(delivery := Delivery(live, guard, write, take_back))
        for attempt in count(1):
            await to_thread(live.refresh)  # composing takes seconds where the index must first be loaded
            text = AnswerText(say or self._notices, delivery.write, hide)
            ending = withheld or await self._converse(scope, live, text, delivery)
            last = attempt >= ATTEMPTS
            shrunk = ending is Ending.TOO_LONG and not last and await to_thread(live.shrink)
            if not shrunk and (withheld or ending is not Ending.OVERTAKEN) and await delivery.clear():
                break
            await delivery.start_over()
            withheld = withheld or (Ending.OVERTAKEN if last else None)
        coverage = await to_thread(lambda: live.prompt.coverage) if ending.answered else None
        await text.conclude(live.prompt, ending, coverage)
        return Answer(text.text, text.citations.sources, ending, live, coverage, text.citations.seen)

    async def _converse(self, scope: Scope, live: LivePrompt, text: AnswerText, delivery: Delivery) -> Ending:
        """One request, and another for each round of tools that the model asks for."""
        prompt, tools = live.prompt, await to_thread(live.tools)
        conversation = Conversation.about(
            replace(prompt, stable=text.hide(prompt.stable), body=text.hide(prompt.body))
        )
        while True:
            await delivery.before_request()
            written = len(text.text)
            try:
                reply = await self._request(scope, live, tools, conversation, text)
            except Unavailable as error:
                return error.reason
            if reply.stop_reason != "tool_use":
                return _ending(reply, wrote=len(text.text) > written)
            found = await to_thread(tools.round, reply.tool_calls, reply.usage.output)
            results = {call: text.hide(result) for call, result in found.items()}
            if not await to_thread(live.is_intact):
                return Ending.OVERTAKEN  # the old prompt must not be sent again
            if results:
                conversation = replace(conversation.with_results(reply, results), tools_off=tools.over)
            elif reply.thought and not conversation.tools_off:
                conversation = replace(conversation, tools_off=True)  # thinking used up the room for results
            else:
                return Ending.EMPTY

    async def _request(
        self,
        scope: Scope,
        live: LivePrompt,
        tools: ToolRunner,
        conversation: Conversation,
        text: AnswerText,
    ) -> ModelReply:
        prompt, first = live.prompt, not (tools.rounds or conversation.tools_off)
        purpose = DIGEST if live.question.digest else ANSWER if first else FURTHER_REQUEST
        purpose = AUTO_ANSWER if live.question.overheard else purpose
        request = Request(purpose, scope.booked_under, prompt.tokens + tools.spent, conversation)
        async with text.streaming(prompt.renderer) as write:
            reply = await self._claude.call(request, write)
        if purpose == ANSWER:
            await self._calibrator.follow(prompt, reply.usage.prompt, self._budget.tokens)
        return reply


def check_window(budget: Budget, model: str, window: int | None) -> None:
    if window and budget.tokens + REPLY_TOKENS + TOOL_ALLOWANCE > window:
        raise LoreError(
            f"{model} takes {window:,} tokens, of which the reply and further searches need "
            f"{REPLY_TOKENS + TOOL_ALLOWANCE:,}. Set LORE_BUDGET or --budget to what is left, or less."
        )


def _ending(reply: ModelReply, *, wrote: bool) -> Ending:
    """How a last reply ended. Only one that did so of its own accord passes for a whole answer."""
    if not wrote:
        return Ending.REFUSED if reply.stop_reason == "refusal" else Ending.EMPTY
    return _BY_STOP_REASON.get(reply.stop_reason, Ending.BROKEN_OFF)
