"""Calls to Claude. Each is booked against the cap before it is made, and settled from its bill."""

import asyncio
import logging
import re
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import anthropic
from anthropic.lib.streaming import AsyncMessageStream
from anthropic.types import Message

from bot.prices import Price, price_of
from bot.settings import Settings
from memory import spending
from memory.errors import StorageError
from memory.scribe import Unreachable
from memory.spending import Call, Usage
from memory.workspace import Workspace

log = logging.getLogger(__name__)

REPLY_TOKENS = 4000  # thinking included
# In seconds. The SDK would obey any retry-after, while a member waits.
START_DEADLINE, REPLY_DEADLINE, LOOKUP_DEADLINE = 60, 180, 10
NEARLY_CAPPED = 0.8

_TOO_LONG = re.compile(r"too long|exceeds?\b.{0,30}\bcontext|exceed_context", re.IGNORECASE)
# The SDK raises ValueError for an event or a tool call that is not JSON.
_FAILURES = (anthropic.APIError, TimeoutError, EOFError, ValueError)

Reason = Literal["no_key", "key_refused", "capped", "down", "rejected", "too_long", "cannot_book"]
Write = Callable[[str], Awaitable[None]]
Alert = Callable[[str], Awaitable[None]]


class Unavailable(Unreachable):
    def __init__(self, reason: Reason) -> None:
        self.reason: Reason = reason


class Rejected(Unavailable):
    """The server will not take this request, though it may take others."""


@dataclass(frozen=True)
class Request:
    purpose: str
    channel: str
    tokens: int  # as counted here
    parameters: dict[str, Any]


class Claude:
    """One model. `alert` hears of what an admin should know."""

    def __init__(self, model: str, settings: Settings, workspace: Workspace, alert: Alert) -> None:
        self.model = model
        self.price: Price = price_of(model, settings.lore_prices)
        self._cap = settings.lore_monthly_cap_usd
        self._workspace = workspace
        self._alert = alert
        self._key = settings.anthropic_api_key
        self._base_url = settings.anthropic_base_url
        self._client: anthropic.AsyncAnthropic | None = None

    @property
    def has_key(self) -> bool:
        return bool(self._key)

    async def call(self, request: Request, write: Write | None = None) -> Message:
        """Streams the text to `write`, if given. Raises `Unavailable`."""
        client, booking = self._keyed(), await self._book(request)
        stream = None
        try:
            async with (
                asyncio.timeout(START_DEADLINE) as deadline,
                client.messages.stream(**self._parameters(request)) as stream,
            ):
                deadline.reschedule(asyncio.get_running_loop().time() + REPLY_DEADLINE)
                message = await _received(stream, write)
        except _FAILURES as error:
            if stream is None:  # or else the bill is unknown, and the booking stands
                await self._settle(booking, Usage())
            raise await self._reported(error) from None
        await self._settle(booking, usage_of(message))
        return message

    async def count(self, text: str) -> int | None:
        """None where the server has no such route."""
        with suppress(*_FAILURES):
            async with asyncio.timeout(LOOKUP_DEADLINE):
                messages = self._keyed().with_options(max_retries=0).messages
                counted = await messages.count_tokens(
                    model=self.model, messages=[{"role": "user", "content": text}]
                )
                return getattr(counted, "input_tokens", None)
        return None

    async def window(self) -> int | None:
        """How many tokens the model takes, by the server's own account. Raises `Unavailable`."""
        try:
            async with asyncio.timeout(LOOKUP_DEADLINE):
                info = await self._keyed().with_options(max_retries=0).models.retrieve(self.model)
        except _FAILURES as error:
            # A server without this route, such as llama.cpp's, may still know the model.
            if isinstance(error, anthropic.NotFoundError) and await self.count("Hello"):
                return None
            raise _explained(error) from None
        return getattr(info, "max_input_tokens", None)

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    def _keyed(self) -> anthropic.AsyncAnthropic:
        """Made on first use, since loading the certificates takes a while."""
        if not self._key:
            raise Unavailable("no_key")
        self._client = self._client or anthropic.AsyncAnthropic(
            api_key=self._key.get_secret_value(), base_url=self._base_url, open_telemetry=False
        )
        return self._client

    def _parameters(self, request: Request) -> dict[str, Any]:
        parameters = {"model": self.model, "max_tokens": REPLY_TOKENS, **request.parameters}
        if self.price.effort:
            parameters["output_config"] = {"effort": "low", **parameters.get("output_config", {})}
        return parameters

    async def _book(self, request: Request) -> int:
        call = Call(self._workspace.clock(), request.purpose, request.channel, self.model)
        at_most = self.price.of(Usage(cache_write=request.tokens, output=REPLY_TOKENS))
        try:
            booking = await to_thread(spending.reserve, self._workspace.db, call, at_most, self._cap)
        except StorageError:
            raise Unavailable("cannot_book") from None
        if booking is None:
            if not call.is_note:
                await self._alert("cap_near")
            raise Unavailable("capped")
        return booking

    async def _settle(self, booking: int, usage: Usage) -> None:
        db = self._workspace.db
        with suppress(StorageError):  # the booking stands, which errs on the safe side
            await to_thread(spending.settle, db, booking, usage, self.price.of(usage))
            if await to_thread(spending.spent, db, self._workspace.clock()) >= self._cap * NEARLY_CAPPED:
                await self._alert("cap_near")

    async def _reported(self, error: Exception) -> Unavailable:
        failure = _explained(error)
        # The error's own words may quote the prompt.
        log.warning("A call to %s failed: %s (%s).", self.model, failure.reason, type(error).__name__)
        if failure.reason == "key_refused":
            await self._alert("key_refused")
        return failure


def usage_of(message: Message) -> Usage:
    billed = message.usage
    cached = billed.cache_read_input_tokens or 0, billed.cache_creation_input_tokens or 0
    return Usage(billed.input_tokens or 0, billed.output_tokens or 0, *cached)


async def _received(stream: AsyncMessageStream[Any], write: Write | None) -> Message:
    """The SDK takes a stream that closes early, or a page that is no stream, for a success."""
    message = None
    async for event in stream:
        if event.type == "text" and write:
            await write(event.text)
        elif event.type == "message_delta":
            message = stream.current_message_snapshot
    if message is None or message.stop_reason is None:
        raise EOFError
    return message


def _explained(error: Exception) -> Unavailable:
    if not isinstance(error, anthropic.APIStatusError):
        return Unavailable("down")
    status = error.status_code
    if status in (401, 402, 403) or "spend_limit" in (error.error_code or ""):
        return Unavailable("key_refused")
    if status in (400, 413, 422):
        return Rejected("too_long" if status == 413 or _TOO_LONG.search(error.message) else "rejected")
    return Unavailable("rejected" if status == 404 else "down")
