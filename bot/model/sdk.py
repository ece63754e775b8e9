"""The only module that imports `anthropic`, which takes a second and so waits until there is a key to use."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import anthropic
from anthropic.lib.streaming import AsyncMessageStream
from anthropic.types import Message
from pydantic import BaseModel

from bot.model.endings import Ending, Rejected, StreamFailed, Unavailable
from bot.model.replies import ModelListing, ModelReply, Write
from bot.model.requests import THINKING
from bot.timings import Timings
from memory.api import ToolCall, Usage
from memory.language.tokens import Factors

# In seconds. The SDK would obey any retry-after, while a member waits.
REPLY_DEADLINE, LOOKUP_DEADLINE = 360, 10
TOKENS_PER_SECOND = 60  # of thinking, which is billed though it is not streamed
SAID_CHARS = 400

_TOO_LONG = re.compile(r"(prompt|input) is too long|exceeds?\b.{0,30}\bcontext|exceed_context", re.IGNORECASE)
_BY_STATUS = {
    400: Ending.REJECTED,
    401: Ending.KEY_REFUSED,
    402: Ending.REJECTED_ALL,
    403: Ending.KEY_REFUSED,
    404: Ending.UNKNOWN_MODEL,
    413: Ending.TOO_LONG,
    422: Ending.REJECTED,
}
# The SDK raises ValueError for an event or a tool call that is not JSON.
_FAILURES = (anthropic.APIError, TimeoutError, EOFError, ValueError)


class SdkClient:
    """Calls to one model. Each raises `Unavailable` in place of the SDK's errors."""

    def __init__(self, model: str, key: str, base_url: str, workspace: str | None, timings: Timings) -> None:
        self._timings = timings
        self._model = model
        self._client = anthropic.AsyncAnthropic(
            api_key=key,
            base_url=base_url,
            default_headers={"anthropic-workspace-id": workspace} if workspace else None,
            open_telemetry=False,
        )

    async def stream(
        self, parameters: dict[str, Any], shape: type[BaseModel] | None, write: Write
    ) -> ModelReply:
        parameters = parameters | {"model": self._model}
        if shape:
            form = {"type": "json_schema", "schema": anthropic.transform_schema(shape)}
            parameters = parameters | {
                "output_config": {**parameters.get("output_config", {}), "format": form}
            }
        reading = None
        try:
            async with (
                asyncio.timeout(self._timings.stream_start) as deadline,
                self._client.messages.stream(**parameters) as stream,
            ):
                deadline.reschedule(asyncio.get_running_loop().time() + REPLY_DEADLINE)
                reading = _Reading(parameters["max_tokens"])
                return _reply(await reading.to_end(stream, write))
        except _FAILURES as error:
            raise (reading.failure(error) if reading else _explained(error)) from None

    async def count(self, text: str) -> int | None:
        """The text's tokens, or None where the server has no such route."""
        with suppress(*_FAILURES):
            async with asyncio.timeout(LOOKUP_DEADLINE):
                counted = await self._client.with_options(max_retries=0).messages.count_tokens(
                    model=self._model, messages=[{"role": "user", "content": text}]
                )
                return getattr(counted, "input_tokens", None)
        return None

    async def listing(self) -> ModelListing:
        try:
            async with asyncio.timeout(LOOKUP_DEADLINE):
                info = await self._client.with_options(max_retries=0).models.retrieve(self._model)
        except _FAILURES as error:
            # A server without this route, such as llama.cpp's, may still know the model.
            if isinstance(error, anthropic.NotFoundError) and await self.count("Hello"):
                return ModelListing()
            raise _explained(error) from None
        return ModelListing(
            *(getattr(info, name, None) for name in ("max_input_tokens", "lifecycle", "retires_at"))
        )

    async def close(self) -> None:
        await self._client.close()


class _Reading:
    """One stream, and how far it came."""

    def __init__(self, max_tokens: int) -> None:
        self._max_tokens = max_tokens
        self._began = time.monotonic()
        self._message: Message | None = None

    async def to_end(self, stream: AsyncMessageStream[Any], write: Write) -> Message:
        """The whole reply. The SDK would take an early close, or a page of HTML, for a success."""
        async for event in stream:
            if self._message or event.type == "message_start":
                self._message = stream.current_message_snapshot
            if event.type == "text":
                await write(event.text)
        if self._message is None or self._message.stop_reason is None:
            raise EOFError
        return self._message

    def failure(self, error: Exception) -> StreamFailed:
        kind = error.type if isinstance(error, anthropic.APIStatusError) else None
        overloaded = kind in ("overloaded_error", "api_error")
        if not self._message or (overloaded and not self._message.content):
            return StreamFailed(_said(error), Usage(), overloaded=overloaded)
        so_far = _reply(self._message)
        output = max(Factors().count(so_far.text), (time.monotonic() - self._began) * TOKENS_PER_SECOND)
        likely = replace(so_far.usage, output=min(round(output), self._max_tokens))
        return StreamFailed(_said(error), likely, overloaded=overloaded)


def _reply(message: Message) -> ModelReply:
    billed, blocks = message.usage, message.content
    cached = billed.cache_read_input_tokens or 0, billed.cache_creation_input_tokens or 0
    return ModelReply(
        text="".join(block.text for block in blocks if block.type == "text"),
        stop_reason=message.stop_reason or "",
        usage=Usage(billed.input_tokens or 0, billed.output_tokens or 0, *cached),
        tool_calls=[ToolCall(one.id, one.name, one.input) for one in blocks if one.type == "tool_use"],
        blocks=[one for one in blocks if one.type != "text" or one.text.strip()],  # blank text is refused
        thought=any(one.type in THINKING for one in blocks),
        refusal_category=message.stop_details.category if message.stop_details else None,
        us_only=billed.inference_geo == "us",
    )


def _explained(error: Exception) -> Unavailable:
    if not isinstance(error, anthropic.APIStatusError):
        return Unavailable(Ending.DOWN)
    reason = _BY_STATUS.get(error.status_code, Ending.DOWN)
    if "spend_limit" in (error.error_code or ""):
        reason = Ending.REJECTED_ALL
    elif reason is Ending.REJECTED and _TOO_LONG.search(error.message):
        reason = Ending.TOO_LONG
    kind = Rejected if reason in (Ending.REJECTED, Ending.TOO_LONG) else Unavailable
    failure = kind(reason, _said(error))
    failure.server_failed = 500 <= error.status_code < 529  # which is an overload
    return failure


def _said(error: Exception) -> str:
    words = (error.api_message or error.message) if isinstance(error, anthropic.APIStatusError) else ""
    return " ".join(words.split())[:SAID_CHARS]
