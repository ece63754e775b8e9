"""From a question to an answer with sources. When Claude cannot give one, memory is quoted."""

from asyncio import to_thread
from dataclasses import dataclass, replace
from typing import Any

from anthropic.types import Message

from bot.brief import Brief
from bot.claude import REPLY_TOKENS, Claude, Request, Unavailable, Write, usage_of
from bot.gauge import Gauge
from bot.notices import Notices
from bot.page import Page
from bot.requests import NO_MORE_TOOLS, parameters_for, tool_calls, with_results
from memory import composer
from memory.channel import Channel
from memory.errors import LoreError
from memory.prompt import Budget, Prompt
from memory.question import Question
from memory.records import Source
from memory.second_look import ALLOWANCE, SecondLook
from memory.spending import ANSWER, FOLLOW_UP

ATTEMPTS = 4  # at a prompt that the server finds too long, or that an erasure overtakes
_ENDINGS = {"refusal": "refused", "max_tokens": "cut_off", "model_context_window_exceeded": "cut_off"}


@dataclass(frozen=True)
class Answer:
    text: str
    sources: list[Source]
    prompt: Prompt
    erasures: int  # the channel's count before any of it was written


class Answerer:
    def __init__(self, claude: Claude, gauge: Gauge, budget: Budget, notices: Notices) -> None:
        self._claude = claude
        self._gauge = gauge
        self._budget = budget
        self._notices = notices
        composer.check(budget)
        check_window(budget, claude.model, claude.price.window)

    async def answer(
        self, channel: Channel, question: Question, write: Write | None, *, withheld: str | None = None
    ) -> Answer:
        """`withheld` names the notice that says why Claude is not to be asked."""
        budget = replace(self._budget, factors=await self._gauge.prepared())
        brief = await to_thread(Brief, channel, question, budget)
        page = Page(self._notices, write)
        if reason := withheld or await self._ask(brief, page):
            await to_thread(brief.refresh)
            await page.quote(brief.prompt, reason)
        if brief.prompt.clipped:
            await page.notice("clipped")
        return Answer(page.text, page.citations.sources, brief.prompt, brief.first_erasures)

    async def _ask(self, brief: Brief, page: Page) -> str | None:
        """Returns why Claude gave no answer, if it gave none."""
        for _ in range(ATTEMPTS):
            await to_thread(brief.refresh)  # composing takes seconds where the index must first be loaded
            try:
                reason = await self._converse(brief, page)
            except Unavailable as error:
                reason = error.reason
            if not (reason == "overtaken" or (reason == "too_long" and await to_thread(brief.shrink))):
                break
        return reason

    async def _converse(self, brief: Brief, page: Page) -> str | None:
        """One request, and another for each round of tools that the model asks for."""
        prompt, parameters = brief.prompt, parameters_for(brief.prompt)
        look = SecondLook(brief.channel, brief.question, prompt.script, brief.budget.factors)
        while True:
            written = len(page.text)
            message = await self._request(brief, look, parameters, page)
            if message.stop_reason != "tool_use":
                return await _conclude(message, page, wrote=len(page.text) > written)
            results = await to_thread(look.round, tool_calls(message), usage_of(message).output)
            if await to_thread(brief.refresh):
                return "overtaken"  # the old prompt must not be sent again
            if not results:
                return "empty"
            parameters = with_results(parameters, message, results) | (NO_MORE_TOOLS if look.over else {})

    async def _request(
        self, brief: Brief, look: SecondLook, parameters: dict[str, Any], page: Page
    ) -> Message:
        prompt, purpose = brief.prompt, FOLLOW_UP if look.rounds else ANSWER
        request = Request(purpose, brief.channel.id, prompt.tokens + look.spent, parameters)
        async with page.streaming(prompt.script) as write:
            message = await self._claude.call(request, write)
        if purpose == ANSWER:
            await self._gauge.follow(prompt, usage_of(message).prompt, self._budget.tokens)
        return message


def check_window(budget: Budget, model: str, window: int | None) -> None:
    if window and budget.tokens + REPLY_TOKENS + ALLOWANCE > window:
        raise LoreError(
            f"{model} takes {window:,} tokens, of which the reply and further searches need "
            f"{REPLY_TOKENS + ALLOWANCE:,}. Set LORE_BUDGET or --budget to what is left, or less."
        )


async def _conclude(message: Message, page: Page, *, wrote: bool) -> str | None:
    """Only a reply that ended of its own accord passes for a whole answer."""
    if not wrote:
        return "refused" if message.stop_reason == "refusal" else "empty"
    if message.stop_reason != "end_turn":
        await page.notice(f"ending.{_ENDINGS.get(message.stop_reason or '', 'broken')}")
    return None
