"""Claude as the note-taking model. Memory calls it from a worker thread."""

import asyncio
from concurrent.futures import CancelledError
from dataclasses import replace

from bot.model.claude import Claude, Request
from bot.model.endings import Ending, FailsAlone, Rejected, Unavailable
from bot.model.requests import Conversation
from memory.api import BadReply, Declined, NoteRequest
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
        # Pictures count their own failures.
        explain_faults = not isinstance(request.content, Picture)
        prepared = request_for(request, self._channel, backlog=self._backlog)
        call = self._claude.call(replace(prepared, explain_faults=explain_faults))
        try:
            reply = asyncio.run_coroutine_threadsafe(call, self._loop).result()
        except Rejected as error:
            raise Declined(f"the request was {error}") from None
        except FailsAlone:
            raise BadReply("the server fails on this request alone") from None
        except CancelledError:  # Lore is shutting down
            raise Unavailable(Ending.DOWN) from None
        if reply.stop_reason == "refusal":
            raise Declined("the model declined")
        if reply.stop_reason != "end_turn":
            raise BadReply(f"the reply ended with {reply.stop_reason}")
        return reply.text


def request_for(request: NoteRequest, channel: str, *, backlog: bool = False) -> Request:
    given, count = request.content, Factors().count
    size = picture_tokens(given) if isinstance(given, Picture) else count(given)
    conversation = Conversation.asking(request.instructions, given)
    tokens = int(size + count(request.instructions)) + SCHEMA_TOKENS
    return Request(request.purpose, channel, tokens, conversation, request.shape, backlog)
