"""Calls to Claude. Each is booked against the cap before it is made, and then recorded as it was billed."""

import logging
from asyncio import sleep, to_thread
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from pydantic import BaseModel

from bot.model.endings import Ending, FailsAlone, Rejected, StreamFailed, Unavailable
from bot.model.replies import ModelListing, ModelReply, Write
from bot.model.requests import GREETING, Conversation
from bot.model.shown_text import ShownText
from bot.prices import US_ONLY, Price, price_of
from bot.settings import Settings
from bot.timings import Timings
from memory.api import ANSWER, CHECK, FURTHER_REQUEST, Limit, Memory, ModelCall, Usage
from memory.errors import StorageError

if TYPE_CHECKING:
    from bot.model.sdk import SdkClient

log = logging.getLogger(__name__)

REPLY_TOKENS = 4000  # thinking included
LONG_REPLY_TOKENS = 16_000  # for a second try, where thinking used those up
CHECK_TOKENS = 16
NEARLY_CAPPED = 0.8

_FINAL_REFUSAL = "reasoning_extraction"  # the category that Anthropic says not to take to another model
# What only an admin can mend, and the alert for each.
_BLOCKS = {
    Ending.KEY_REFUSED: "key_refused",
    Ending.REJECTED_ALL: "rejected_all",
    Ending.UNKNOWN_MODEL: "unknown_model",
}
_LIMITS = {
    Limit.CAP: (Ending.CAPPED, "cap_near"),
    Limit.AUTO: (Ending.CAPPED, "auto_capped"),
    Limit.NOTES: (Ending.CAPPED, "notes_capped"),
    Limit.BACKLOG: (Ending.BACKLOG_CAPPED, "backlog_capped"),
}

Alert = Callable[[str], Awaitable[None]]


@dataclass(frozen=True)
class Request:
    purpose: str
    channel: str
    tokens: int  # as counted here
    conversation: Conversation
    shape: type[BaseModel] | None = None  # of a reply that must be JSON
    backlog: bool = False  # notes on old talk, which leave a reserve for current talk
    reply_tokens: int = REPLY_TOKENS
    explain_faults: bool = False  # whether to find out if a server error is an outage or due to this request

    def again(self) -> "Request":
        """The request for a further try, booked so that a question counts once."""
        return replace(self, purpose=FURTHER_REQUEST) if self.purpose == ANSWER else self


class Claude:
    """One model. `alert` hears of what an admin should know."""

    def __init__(
        self, model: str, settings: Settings, memory: Memory, alert: Alert, timings: Timings
    ) -> None:
        self.model = model
        self.fallback: Claude | None = None  # is asked what this model refuses
        self._list_price = price_of(model, settings.lore_prices)
        self.price: Price = self._list_price  # with any surcharge that the latest reply had
        self._settings = settings
        self._cap = settings.lore_monthly_cap_usd
        self._memory = memory
        self._alert = alert
        self._timings = timings
        self._client: SdkClient | None = None
        self._blocked: tuple[datetime, Ending] | None = None

    @property
    def has_key(self) -> bool:
        return bool(self._settings.anthropic_api_key)

    @property
    def is_refused(self) -> bool:
        """Whether the server has refused the key, the account or the model, and taken no call since."""
        return self._blocked is not None

    async def left_usd(self) -> float:
        """What is left of this month's cap."""
        return self._cap - await to_thread(self._memory.spending.spent, self._memory.clock())

    async def call(self, request: Request, write: Write | None = None) -> ModelReply:
        """Get one reply, and stream its text to `write`. A remark before a tool call is left out.

        Raises `Unavailable`, which is `Rejected` or `FailsAlone` only where the request itself is at fault.
        """
        self._sdk()  # having no key is no failure to log
        shown, fallback = ShownText(write), self.fallback
        try:
            if fallback and request.conversation.handed_to == fallback.model:
                reply = await fallback._ask(request, shown)  # it took over in an earlier round of tools
            else:
                reply = await self._ask_with_fallback(request, shown)
            if reply.tool_calls:
                shown.drop_held()
            return reply
        finally:
            await shown.end()

    async def try_once(self, request: Request) -> ModelReply:
        """One attempt with no fallback, for a reply that is useless if late. Raises `Unavailable`."""
        return await self._send(request, ShownText(None))

    def load_sdk(self) -> None:
        """Do now what makes a first call slow, so that it does not count against a deadline."""
        self._sdk()

    async def check(self) -> None:
        """Send the smallest of messages, which alone shows that the account can pay. Raises `Unavailable`."""
        await self._send(
            Request(CHECK, "", CHECK_TOKENS, GREETING, reply_tokens=CHECK_TOKENS), ShownText(None)
        )

    async def count(self, text: str) -> int | None:
        """The text's tokens, or None where the server has no such route."""
        return await self._sdk().count(text)

    async def listing(self) -> ModelListing:
        """What the server says of the model. Raises `Unavailable`."""
        return await self._sdk().listing()

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    def _sdk(self) -> "SdkClient":
        """The client, made on first use, since the SDK and the certificates take a while to load."""
        if not (key := self._settings.anthropic_api_key):
            raise Unavailable(Ending.NO_KEY)
        if not self._client:
            from bot.model.sdk import SdkClient

            address, workspace = self._settings.anthropic_base_url, self._settings.anthropic_workspace_id
            self._client = SdkClient(self.model, key.get_secret_value(), address, workspace, self._timings)
        return self._client

    def _refuse_notes_if_blocked(self, request: Request) -> None:
        if self._blocked and (call := self._model_call(request)).is_note:
            since, reason = self._blocked
            if since <= call.time < since + timedelta(seconds=self._timings.blocked_notes):
                raise Unavailable(reason)

    async def _ask_with_fallback(self, request: Request, shown: ShownText) -> ModelReply:
        """Ask the fallback once what this model refuses, since harmless talk can trip a classifier.

        The fallback goes on from any text that was shown. If it cannot be asked, the refusal stands, except
        in an outage: that is raised, so that notes are tried again later.
        """
        reply, fallback = await self._ask(request, shown), self.fallback
        if not fallback or reply.stop_reason != "refusal" or reply.refusal_category == _FINAL_REFUSAL:
            return reply
        shown.drop_held()
        handed_over = replace(request.again(), conversation=request.conversation.for_model(fallback.model))
        try:
            second = await fallback._ask(handed_over, shown)
        except Unavailable as failure:
            if failure.reason is Ending.DOWN:
                raise
            return reply
        # The caller sizes its next prompts by this count, and the fallback may count differently.
        usage = replace(reply.usage, output=second.usage.output)
        return replace(second, usage=usage, taken_over_by=fallback.model)

    async def _ask(self, request: Request, shown: ShownText) -> ModelReply:
        """This model's reply. Failures and refusals are logged, and an admin hears of what they can mend."""
        self._refuse_notes_if_blocked(request)
        try:
            reply = await self._send_and_diagnose(request, shown)
        except Unavailable as failure:
            log.warning("A call to %s failed: %s.", self.model, failure)
            if cause := _BLOCKS.get(failure.reason):
                self._blocked = self._memory.clock(), failure.reason
                await self._alert(cause)
            raise
        self._blocked = None
        if reply.stop_reason == "refusal":
            category = reply.refusal_category or "none given"
            log.warning("%s refused a request (%s). Category: %s.", self.model, request.purpose, category)
        return reply

    async def _send_and_diagnose(self, request: Request, shown: ShownText) -> ModelReply:
        """After a failure, send the request without its chat. If that works, retry once.

        The status does not say who is at fault: an empty balance and a bad picture both get a 400. If the
        request fails without its chat too, it is the account or the server. If only the retry fails, it is
        this request.
        """
        try:
            return await self._send_with_longer_retry(request, shown)
        except Unavailable as failure:
            rejected = failure.reason is Ending.REJECTED
            if not (rejected or (request.explain_faults and failure.server_failed)):
                raise
        # If episodes' schema breaks the server, that is an outage. A rarer schema must not stop all notes.
        shape = request.shape if rejected or request.purpose == "episode" else None
        probe = replace(request, purpose=CHECK, conversation=request.conversation.without_chat(), shape=shape)
        try:
            await self._send_through_overload(probe, ShownText(None))
        except Rejected as failure:
            raise Unavailable(Ending.REJECTED_ALL, failure.said) from None
        try:
            return await self._send_with_longer_retry(request, shown)
        except Unavailable as failure:
            if failure.server_failed and not rejected:
                raise FailsAlone(failure.reason, failure.said) from None
            raise

    async def _send_with_longer_retry(self, request: Request, shown: ShownText) -> ModelReply:
        """Try again with a longer reply where thinking used up the first."""
        reply = await self._send_through_overload(request, shown)
        if reply.stop_reason != "max_tokens" or not reply.thought or shown.text:
            return reply
        shown.drop_held()
        with suppress(Rejected):  # the model may not allow so long a reply
            roomier = replace(request.again(), reply_tokens=LONG_REPLY_TOKENS)
            reply = await self._send_through_overload(roomier, shown)
        return reply

    async def _send_through_overload(self, request: Request, shown: ShownText) -> ModelReply:
        """Try again after an overload inside a stream, which the SDK does not."""
        waits = iter(self._timings.overload_waits)
        while True:
            rest = request.conversation.continuing(shown.text) if shown.text.strip() else request.conversation
            try:
                return await self._send(replace(request, conversation=rest), shown)
            except StreamFailed as failure:
                if not failure.overloaded or (wait := next(waits, None)) is None:
                    raise
            shown.drop_held()
            await sleep(wait)

    async def _send(self, request: Request, shown: ShownText) -> ModelReply:
        client, booking = self._sdk(), await self._book(request)
        effort = {"output_config": {"effort": "low"}} if self.price.effort else {}
        parameters = {"max_tokens": request.reply_tokens, **effort, **request.conversation.parameters()}
        try:
            reply = await client.stream(parameters, request.shape, shown.feed)
        except Unavailable as failure:
            likely = failure.likely if isinstance(failure, StreamFailed) else Usage()
            await self._record_bill(booking, Usage(), self.price.of(likely))
            raise
        self.price = self._list_price.times(US_ONLY) if reply.us_only else self._list_price
        await self._record_bill(booking, reply.usage, self.price.of(reply.usage))
        return reply

    def _model_call(self, request: Request) -> ModelCall:
        return ModelCall(self._memory.clock(), request.purpose, request.channel, self.model, request.backlog)

    async def _book(self, request: Request) -> int:
        call = self._model_call(request)
        at_most = self.price.of(Usage(cache_write=request.tokens, output=request.reply_tokens))
        try:
            booking = await to_thread(self._memory.spending.reserve, call, at_most, self._cap)
        except StorageError:
            raise Unavailable(Ending.CANNOT_BOOK) from None
        if isinstance(booking, Limit):
            reason, cause = _LIMITS[booking]
            await self._alert(cause)
            raise Unavailable(reason)
        return booking

    async def _record_bill(self, booking: int, usage: Usage, usd: float) -> None:
        spending = self._memory.spending
        with suppress(StorageError):  # the booking stands, which errs on the safe side
            await to_thread(spending.record_bill, booking, usage, usd)
            if await to_thread(spending.spent, self._memory.clock()) >= self._cap * NEARLY_CAPPED:
                await self._alert("cap_near")


def configured_models(
    settings: Settings, memory: Memory, alert: Alert, timings: Timings
) -> tuple[Claude, Claude]:
    """The model that answers, and the one that takes notes. If they differ, each is the other's fallback."""
    answering = Claude(settings.lore_model, settings, memory, alert, timings)
    note_taking = Claude(settings.lore_notes_model, settings, memory, alert, timings)
    if answering.model != note_taking.model:
        answering.fallback, note_taking.fallback = note_taking, answering
    return answering, note_taking
