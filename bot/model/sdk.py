"""The only module that imports `anthropic`, which takes a second and so waits until there is a key to use."""

import asyncio
import re
from contextlib import suppress
from typing import Any

import anthropic
from anthropic.lib.streaming import AsyncMessageStream
from anthropic.types import Message
from pydantic import BaseModel

from bot.model.endings import Ending, Rejected, StreamFailed, Unavailable
from bot.model.replies import ModelReply, Write
from memory.api import ToolCall, Usage

# In seconds. The SDK would obey any retry-after, while a member waits.
START_DEADLINE, REPLY_DEADLINE, LOOKUP_DEADLINE = 60, 180, 10

_TOO_LONG = re.compile(r"too long|exceeds?\b.{0,30}\bcontext|exceed_context", re.IGNORECASE)
# The SDK raises ValueError for an event or a tool call that is not JSON.
_FAILURES = (anthropic.APIError, TimeoutError, EOFError, ValueError)


class SdkClient:
    """Calls to one model. Each raises `Unavailable` in place of the SDK's errors."""

    def __init__(self, model: str, key: str, base_url: str) -> None:
        self._model = model
        self._client = anthropic.AsyncAnthropic(api_key=key, base_url=base_url, open_telemetry=False)

    async def stream(
        self, parameters: dict[str, Any], shape: type[BaseModel] | None, write: Write | None
    ) -> ModelReply:
        if shape:
            form = {"type": "json_schema", "schema": anthropic.transform_schema(shape)}
            parameters = parameters | {
                "output_config": {**parameters.get("output_config", {}), "format": form}
            }
        stream = None
        try:
            async with (
                asyncio.timeout(START_DEADLINE) as deadline,
                self._client.messages.stream(model=self._model, **parameters) as stream,
            ):
                deadline.reschedule(asyncio.get_running_loop().time() + REPLY_DEADLINE)
                return _reply(await _received(stream, write))
        except _FAILURES as error:
            failure = _explained(error)
            raise (failure if stream is None else StreamFailed(failure.reason)) from None

    async def count(self, text: str) -> int | None:
        """The text's tokens, or None where the server has no such route."""
        with suppress(*_FAILURES):
            async with asyncio.timeout(LOOKUP_DEADLINE):
                counted = await self._client.with_options(max_retries=0).messages.count_tokens(
                    model=self._model, messages=[{"role": "user", "content": text}]
                )
                return getattr(counted, "input_tokens", None)
        return None

    async def window(self) -> int | None:
        """How many tokens the model takes, by the server's own account."""
        try:
            async with asyncio.timeout(LOOKUP_DEADLINE):
                info = await self._client.with_options(max_retries=0).models.retrieve(self._model)
        except _FAILURES as error:
            # A server without this route, such as llama.cpp's, may still know the model.
            if isinstance(error, anthropic.NotFoundError) and await self.count("Hello"):
                return None
            raise _explained(error) from None
        return getattr(info, "max_input_tokens", None)

    async def close(self) -> None:
        await self._client.close()


async def _received(stream: AsyncMessageStream[Any], write: Write | None) -> Message:
    """Read a stream to its end. The SDK would take an early close, or a page of HTML, for a success."""
    message = None
    async for event in stream:
        if event.type == "text" and write:
            await write(event.text)
        elif event.type == "message_delta":
            message = stream.current_message_snapshot
    if message is None or message.stop_reason is None:
        raise EOFError
    return message


def _reply(message: Message) -> ModelReply:
    billed, blocks = message.usage, message.content
    cached = billed.cache_read_input_tokens or 0, billed.cache_creation_input_tokens or 0
    return ModelReply(
        text="".join(block.text for block in blocks if block.type == "text"),
        stop_reason=message.stop_reason or "",
        usage=Usage(billed.input_tokens or 0, billed.output_tokens or 0, *cached),
        tool_calls=[ToolCall(one.id, one.name, one.input) for one in blocks if one.type == "tool_use"],
        blocks=[one for one in blocks if one.type != "text" or one.text.strip()],  # blank text is refused
    )


def _explained(error: Exception) -> Unavailable:
    if not isinstance(error, anthropic.APIStatusError):
        return Unavailable(Ending.DOWN)
    status = error.status_code
    if status in (401, 402, 403) or "spend_limit" in (error.error_code or ""):
        return Unavailable(Ending.KEY_REFUSED)
    if status in (400, 413, 422):
        return Rejected(
            Ending.TOO_LONG if status == 413 or _TOO_LONG.search(error.message) else Ending.REJECTED
        )
    return Unavailable(Ending.REJECTED if status == 404 else Ending.DOWN)
