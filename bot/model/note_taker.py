"""Claude as the note-taking model. Memory calls it from a worker thread."""

import asyncio
from concurrent.futures import CancelledError
from dataclasses import replace

from bot.model.claude import Claude, Request
from bot.model.endings import Ending, Rejected, Unavailable
from bot.model.replies import ModelReply
from bot.model.requests import GREETING, image_block
from memory.api import CHECK, BadReply, Declined, NoteRequest
from memory.language.tokens import Factors, picture_tokens
from memory.records import Picture

SCHEMA_TOKENS = 600  # generous, since it only sizes the booking


class ClaudeNoteModel:
    def __init__(self, claude: Claude, channel: str, *, backlog: bool = False) -> None:
        """With `backlog`, its calls stop short of the reserve for current talk. Summaries never do."""
        self._backlog = backlog
        self._claude = claude
        self._channel = channel
        self._loop = asyncio.get_running_loop()

    def __call__(self, request: NoteRequest) -> str:
        send = self._claude.call if isinstance(request.content, Picture) else self._despite_fault
        call = send(request_for(request, self._channel, backlog=self._backlog))
        try:
            reply = asyncio.run_coroutine_threadsafe(call, self._loop).result()
        except Rejected as error:
            raise Declined(f"the request was {error}") from None
        except CancelledError:  # Lore is shutting down
            raise Unavailable(Ending.DOWN) from None
        if reply.stop_reason == "refusal":
            raise Declined("the model declined")
        if reply.stop_reason != "end_turn":
            raise BadReply(f"the reply ended with {reply.stop_reason}")
        return reply.text

    async def _despite_fault(self, request: Request) -> ModelReply:
        """Blame a request only if the server fails on it before and after it takes one without the chat.

        A fault in the form that all episodes share is an outage too. Pictures count their own failures.
        """
        if reply := await self._unless_fault(request):
            return reply
        harmless = replace(request, purpose=CHECK, parameters=request.parameters | GREETING)
        await self._claude.call(harmless if request.purpose == "episode" else replace(harmless, shape=None))
        if reply := await self._unless_fault(request):
            return reply
        raise BadReply("the server fails on this request alone")

    async def _unless_fault(self, request: Request) -> ModelReply | None:
        try:
            return await self._claude.call(request)
        except Unavailable as failure:
            if not failure.server_failed:
                raise
        return None


def request_for(request: NoteRequest, channel: str, *, backlog: bool = False) -> Request:
    given, count = request.content, Factors().count
    size = picture_tokens(given) if isinstance(given, Picture) else count(given)
    parameters = {
        "system": request.instructions,
        "messages": [
            {"role": "user", "content": [image_block(given)] if isinstance(given, Picture) else given}
        ],
    }
    tokens = int(size + count(request.instructions)) + SCHEMA_TOKENS
    return Request(request.purpose, channel, tokens, parameters, request.shape, backlog)
