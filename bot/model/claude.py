"""Calls to Claude. Each is booked against the cap before it is made, and then recorded as it was billed."""

import logging
from asyncio import to_thread
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from bot.model.endings import Ending, StreamFailed, Unavailable
from bot.model.replies import ModelReply, Write
from bot.prices import Price, price_of
from bot.settings import Settings
from memory.api import Memory, ModelCall, Usage
from memory.errors import StorageError

if TYPE_CHECKING:
    from bot.model.sdk import SdkClient

log = logging.getLogger(__name__)

REPLY_TOKENS = 4000  # thinking included
NEARLY_CAPPED = 0.8

Alert = Callable[[str], Awaitable[None]]


@dataclass(frozen=True)
class Request:
    purpose: str
    channel: str
    tokens: int  # as counted here
    parameters: dict[str, Any]
    shape: type[BaseModel] | None = None  # of a reply that must be JSON


class Claude:
    """One model. `alert` hears of what an admin should know."""

    def __init__(self, model: str, settings: Settings, memory: Memory, alert: Alert) -> None:
        self.model = model
        self.price: Price = price_of(model, settings.lore_prices)
        self._settings = settings
        self._cap = settings.lore_monthly_cap_usd
        self._memory = memory
        self._alert = alert
        self._client: SdkClient | None = None

    @property
    def has_key(self) -> bool:
        return bool(self._settings.anthropic_api_key)

    async def call(self, request: Request, write: Write | None = None) -> ModelReply:
        """Make one request, and stream its text to `write` if that is given. Raises `Unavailable`."""
        client, booking = self._keyed(), await self._book(request)
        effort = {"output_config": {"effort": "low"}} if self.price.effort else {}
        parameters = {"max_tokens": REPLY_TOKENS, **effort, **request.parameters}
        try:
            reply = await client.stream(parameters, request.shape, write)
        except Unavailable as failure:
            if not isinstance(failure, StreamFailed):
                await self._record_bill(booking, Usage())
            log.warning("A call to %s failed: %s.", self.model, failure)
            if failure.reason is Ending.KEY_REFUSED:
                await self._alert("key_refused")
            raise
        await self._record_bill(booking, reply.usage)
        return reply

    async def count(self, text: str) -> int | None:
        """The text's tokens, or None where the server has no such route."""
        return await self._keyed().count(text)

    async def window(self) -> int | None:
        """How many tokens the model takes, by the server's own account. Raises `Unavailable`."""
        return await self._keyed().window()

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    def _keyed(self) -> "SdkClient":
        """The client, made on first use, since the SDK and the certificates take a while to load."""
        if not (key := self._settings.anthropic_api_key):
            raise Unavailable(Ending.NO_KEY)
        if not self._client:
            from bot.model.sdk import SdkClient

            self._client = SdkClient(self.model, key.get_secret_value(), self._settings.anthropic_base_url)
        return self._client

    async def _book(self, request: Request) -> int:
        call = ModelCall(self._memory.clock(), request.purpose, request.channel, self.model)
        at_most = self.price.of(Usage(cache_write=request.tokens, output=REPLY_TOKENS))
        try:
            booking = await to_thread(self._memory.spending.reserve, call, at_most, self._cap)
        except StorageError:
            raise Unavailable(Ending.CANNOT_BOOK) from None
        if booking is None:
            if not call.is_note:
                await self._alert("cap_near")
            raise Unavailable(Ending.CAPPED)
        return booking

    async def _record_bill(self, booking: int, usage: Usage) -> None:
        spending = self._memory.spending
        with suppress(StorageError):  # the booking stands, which errs on the safe side
            await to_thread(spending.record_bill, booking, usage, self.price.of(usage))
            if await to_thread(spending.spent, self._memory.clock()) >= self._cap * NEARLY_CAPPED:
                await self._alert("cap_near")
