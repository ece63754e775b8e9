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
from anthropic.types import Message

from bot.prices import Price, price_of
from bot.settings import Settings
from memory import spending
from memory.errors import StorageError
from memory.spending import Call, Usage
from memory.workspace import Workspace

log = logging.getLogger(__name__)

REPLY_TOKENS = 4000  # thinking included
DEADLINE = 180  # seconds; the SDK would obey any retry-after
LOOKUP_DEADLINE = 10
NEARLY_CAPPED = 0.8

_TOO_LONG = re.compile(r"too long|exceeds?\b.{0,30}\bcontext|exceed_context", re.IGNORECASE)

Reason = Literal["no_key", "key_refused", "capped", "down", "rejected", "too_long", "cannot_book"]
Write = Callable[[str], Awaitable[None]]
Alert = Callable[[str], Awaitable[None]]


class Unavailable(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason: Reason = reason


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
        key = settings.anthropic_api_key
        self._client = key and anthropic.AsyncAnthropic(
            api_key=key.get_secret_value(), base_url=settings.anthropic_base_url, open_telemetry=False
        )

    @property
    def has_key(self) -> bool:
        return bool(self._client)

    async def call(self, request: Request, write: Write | None = None) -> Message:
        """Streams the text to `write`, if given. Raises `Unavailable`."""
        if not self._client:
            raise Unavailable("no_key")
        booking = await self._book(request)
        effort = {"effort": "low"} if self.price.effort else {}
        parameters = {"model": self.model, "max_tokens": REPLY_TOKENS, **request.parameters}
        if config := effort | parameters.pop("output_config", {}):
            parameters["output_config"] = config
        begun = False
        try:
            async with asyncio.timeout(DEADLINE):
                if write is None:
                    message: Message = await self._client.messages.create(**parameters)
                else:
                    async with self._client.messages.stream(**parameters) as stream:
                        async for event in stream:
                            begun = True
                            if event.type == "text":
                                await write(event.text)
                        if not begun:
                            raise Unavailable("down")
                        message = await stream.get_final_message()
        except (anthropic.APIError, TimeoutError, Unavailable) as error:
            if not begun:  # or else the bill is unknown, and the booking stands
                await self._settle(booking, Usage())
            raise await self._explained(error) from None
        await self._settle(booking, usage_of(message))
        return message

    async def count(self, parameters: dict[str, Any]) -> int | None:
        """None where the server has no such route."""
        with suppress(anthropic.APIError, TimeoutError):
            async with asyncio.timeout(LOOKUP_DEADLINE):
                if self._client:
                    client = self._client.with_options(max_retries=0)
                    counted = await client.messages.count_tokens(model=self.model, **parameters)
                    return getattr(counted, "input_tokens", None)
        return None

    async def window(self) -> int | None:
        """How many tokens the model takes, by the server's own account. Raises `Unavailable`."""
        if not self._client:
            raise Unavailable("no_key")
        try:
            async with asyncio.timeout(LOOKUP_DEADLINE):
                info = await self._client.with_options(max_retries=0).models.retrieve(self.model)
        except (anthropic.APIError, TimeoutError) as error:
            raise Unavailable(_reason(error)) from None
        return getattr(info, "max_input_tokens", None)

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    async def _book(self, request: Request) -> int:
        call = Call(self._workspace.clock(), request.purpose, request.channel, self.model)
        at_most = self.price.of(Usage(cache_write=request.tokens, output=REPLY_TOKENS))
        try:
            booking = await to_thread(spending.reserve, self._workspace.db, call, at_most, self._cap)
        except StorageError:
            raise Unavailable("cannot_book") from None
        if booking is None:
            if request.purpose in (spending.ANSWER, spending.FOLLOW_UP):
                await self._alert("cap_near")
            raise Unavailable("capped")
        return booking

    async def _settle(self, booking: int, usage: Usage) -> None:
        db = self._workspace.db
        with suppress(StorageError):  # the booking stands, which errs on the safe side
            await to_thread(spending.settle, db, booking, usage, self.price.of(usage))
            if await to_thread(spending.spent, db, self._workspace.clock()) >= self._cap * NEARLY_CAPPED:
                await self._alert("cap_near")

    async def _explained(self, error: Exception) -> Unavailable:
        reason = _reason(error)
        # The error's own words may quote the prompt.
        log.warning("A call to %s failed: %s (%s).", self.model, reason, type(error).__name__)
        if reason == "key_refused":
            await self._alert("key_refused")
        return Unavailable(reason)


def usage_of(message: Message) -> Usage:
    billed = message.usage
    cached = billed.cache_read_input_tokens or 0, billed.cache_creation_input_tokens or 0
    return Usage(billed.input_tokens or 0, billed.output_tokens or 0, *cached)


def _reason(error: Exception) -> Reason:
    if not isinstance(error, anthropic.APIStatusError):
        return "down"
    if error.status_code in (401, 402, 403):
        return "key_refused"
    if error.status_code == 413 or (error.status_code == 400 and _TOO_LONG.search(error.message)):
        return "too_long"
    return "rejected" if error.status_code in (400, 404, 422) else "down"
