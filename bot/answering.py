"""From a question to an answer with sources. When Claude cannot give one, memory is quoted."""

from asyncio import to_thread
from dataclasses import dataclass, replace
from typing import Any

from anthropic.types import Message

from bot.citations import Citations
from bot.claude import REPLY_TOKENS, Claude, Request, Unavailable, Write, usage_of
from bot.gauge import Gauge
from bot.notices import Notices, excerpt
from bot.requests import parameters_for
from memory import composer
from memory.channel import Channel
from memory.errors import LoreError
from memory.facts import Fact
from memory.prompt import Budget, Prompt
from memory.question import Question
from memory.records import Source
from memory.second_look import ALLOWANCE, ROUNDS, SecondLook
from memory.spending import ANSWER, FOLLOW_UP

ATTEMPTS = 4  # at a prompt that the server finds too long, or that an erasure overtakes
SHRINK = 0.6
TOOL_FRAME = 30  # tokens around a tool's result
_ENDINGS = {"refusal": "refused", "max_tokens": "cut_off", "model_context_window_exceeded": "cut_off"}


@dataclass(frozen=True)
class Answer:
    text: str
    sources: list[Source]
    prompt: Prompt
    erasures: int  # the channel's count when the prompt was composed


class _Overtaken(Exception):
    """Text was erased between two rounds, so the prompt must not be sent again."""


class _Page:
    """The answer as it is written."""

    def __init__(self, prompt: Prompt, write: Write | None) -> None:
        self.citations = Citations(prompt.script)
        self.text = ""
        self._write = write
        self._gap = False

    async def stream(self, text: str) -> None:
        await self.add(self.citations.feed(text))

    async def add(self, text: str) -> None:
        if text := text if self.text and not self._gap else text.lstrip():
            text = "\n\n" * self._gap + text
            self.text += text
            self._gap = False
            if self._write:
                await self._write(text)

    async def paragraph(self, text: str = "") -> None:
        await self.add(self.citations.flush())
        if self.text.count("```") % 2:  # or else a notice would read as code
            await self.add("\n```")
        self._gap = bool(self.text)
        await self.add(text)


class Answerer:
    def __init__(self, claude: Claude, gauge: Gauge, budget: Budget, notices: Notices) -> None:
        self._claude = claude
        self._gauge = gauge
        self._budget = budget
        self._say = notices
        composer.check(budget)
        check_window(budget, claude.model, claude.price.window)

    async def answer(
        self, channel: Channel, question: Question, write: Write | None, *, withheld: str | None = None
    ) -> Answer:
        """`withheld` names the notice that says why Claude is not to be asked."""
        await self._gauge.prepare()
        budget = replace(self._budget, factors=self._gauge.factors)
        erasures, prompt = await to_thread(_composed, channel, question, budget)
        page = _Page(prompt, write)
        for attempts_left in reversed(range(0 if withheld else ATTEMPTS)):
            try:
                await self._converse(channel, prompt, erasures, page)
                break
            except (Unavailable, _Overtaken) as error:
                reason = error.reason if isinstance(error, Unavailable) else "overtaken"
                if reason == "too_long":
                    budget = replace(budget, tokens=int(prompt.tokens * SHRINK))
                if reason not in ("too_long", "overtaken") or not attempts_left or not composer.fits(budget):
                    withheld = reason
                    break
                erasures, prompt = await to_thread(_composed, channel, question, budget)
                page.citations.script = prompt.script
        if withheld:
            await self._quote(prompt, page, withheld)
        await page.paragraph(self._say("clipped") if prompt.clipped else "")
        return Answer(page.text, page.citations.sources, prompt, erasures)

    async def _converse(self, channel: Channel, prompt: Prompt, erasures: int, page: _Page) -> None:
        """Only ever appends to the request, since thinking blocks are bound to what came before them."""
        parameters, allowance = parameters_for(prompt), float(ALLOWANCE)
        look = SecondLook(channel, prompt.script, self._gauge.factors)
        for rounds_left in range(ROUNDS, -1, -1):
            if not rounds_left or allowance < ALLOWANCE / 10:
                parameters["tool_choice"] = {"type": "none"}
            first, before = rounds_left == ROUNDS, len(page.text)
            tokens = prompt.tokens + int(ALLOWANCE - allowance)
            request = Request(ANSWER if first else FOLLOW_UP, channel.id, tokens, parameters)
            message = await self._claude.call(request, page.stream)
            await page.add(page.citations.flush())
            if first:
                await self._gauge.follow(prompt, usage_of(message).prompt)
            if message.stop_reason != "tool_use" or "tool_choice" in parameters:
                return await self._conclude(message, prompt, page, wrote=len(page.text) > before)
            await page.paragraph()
            allowance -= usage_of(message).output
            results = await to_thread(_results, look, message, allowance / min(2, rounds_left))
            allowance -= sum(self._gauge.factors.count(result["content"]) + TOOL_FRAME for result in results)
            if await to_thread(lambda: channel.erasures) != erasures:
                raise _Overtaken
            if not results or allowance < 0:
                return await self._quote(prompt, page, "empty")
            parameters["messages"] += [message.to_param(), {"role": "user", "content": results}]
        return None

    async def _conclude(self, message: Message, prompt: Prompt, page: _Page, *, wrote: bool) -> None:
        if message.stop_reason is None:
            raise Unavailable("down")
        ending = _ENDINGS.get(message.stop_reason)
        if not wrote or message.stop_reason == "tool_use":
            await self._quote(prompt, page, "refused" if ending == "refused" else "empty", broke_off=False)
        elif ending:
            await page.paragraph(self._say(f"ending.{ending}"))

    async def _quote(self, prompt: Prompt, page: _Page, reason: str, *, broke_off: bool = True) -> None:
        if page.text and broke_off:
            await page.paragraph(self._say("ending.broken"))
        lines = [
            f"- {excerpt(item.statement if isinstance(item, Fact) else item.text)} "
            f"{page.citations.mark(prompt.script.number(item))}"
            for item in prompt.best
        ]
        lead = self._say("quoting.found" if lines else "quoting.nothing", why=self._say(f"why.{reason}"))
        await page.paragraph("\n".join([lead, *lines]))


def check_window(budget: Budget, model: str, window: int | None) -> None:
    if window and budget.tokens + REPLY_TOKENS + ALLOWANCE > window:
        raise LoreError(
            f"{model} takes {window:,} tokens, of which the reply and further searches need "
            f"{REPLY_TOKENS + ALLOWANCE:,}. Set LORE_BUDGET or --budget to what is left, or less."
        )


def _composed(channel: Channel, question: Question, budget: Budget) -> tuple[int, Prompt]:
    return channel.erasures, composer.compose(channel, question, budget)


def _results(look: SecondLook, message: Message, room: float) -> list[dict[str, Any]]:
    calls = [block for block in message.content if block.type == "tool_use"]
    return [
        {
            "type": "tool_result",
            "tool_use_id": call.id,
            "content": look.run(call.name, call.input, room / len(calls) - TOOL_FRAME),
        }
        for call in calls
    ]
