"""Claude as the note-taking model. Memory calls it from a worker thread."""

import asyncio
from concurrent.futures import CancelledError

import anthropic

from bot.claude import Claude, Rejected, Request, Unavailable
from bot.requests import image_block
from memory.records import Picture
from memory.scribe import BadReply, Dictation, Refusal
from memory.tokens import Factors, picture_tokens

SCHEMA_TOKENS = 600  # generous, since it only sizes the booking


class ClaudeScribe:
    def __init__(self, claude: Claude, channel: str) -> None:
        self._claude = claude
        self._channel = channel
        self._loop = asyncio.get_running_loop()

    def __call__(self, dictation: Dictation) -> str:
        call = self._claude.call(self._request(dictation))
        try:
            message = asyncio.run_coroutine_threadsafe(call, self._loop).result()
        except Rejected as error:
            raise Refusal(f"the request was {error.reason.replace('_', ' ')}") from None
        except CancelledError:  # Lore is shutting down
            raise Unavailable("down") from None
        if message.stop_reason == "refusal":
            raise Refusal("the model declined")
        if message.stop_reason != "end_turn":
            raise BadReply(f"the reply ended with {message.stop_reason}")
        return "".join(block.text for block in message.content if block.type == "text")

    def _request(self, dictation: Dictation) -> Request:
        given, count = dictation.content, Factors().count
        size = picture_tokens(given) if isinstance(given, Picture) else count(given)
        parameters = {
            "system": dictation.instructions,
            "messages": [
                {"role": "user", "content": [image_block(given)] if isinstance(given, Picture) else given}
            ],
            "output_config": {
                "format": {"type": "json_schema", "schema": anthropic.transform_schema(dictation.shape)}
            },
        }
        tokens = int(size + count(dictation.instructions)) + SCHEMA_TOKENS
        return Request(dictation.purpose, self._channel, tokens, parameters)
