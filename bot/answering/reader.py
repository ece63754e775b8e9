"""Having the small model read a question, while its own words are searched."""

import logging
from asyncio import create_task, to_thread, wait_for
from dataclasses import replace

from pydantic import ValidationError

from bot.model.claude import Claude, Request
from bot.model.endings import Unavailable
from bot.model.note_taker import request_for
from bot.timings import Timings
from memory.api import Question, Reading
from memory.api.scope import Scope

log = logging.getLogger(__name__)

REPLY_TOKENS = 500


class QuestionReader:
    def __init__(self, claude: Claude, timings: Timings) -> None:
        self._claude = claude
        self._timings = timings

    async def read(self, scope: Scope, question: Question) -> Reading | None:
        """None if there is no reading to be had in time, which leaves an ordinary question."""
        if not (self._claude.has_key and question.text.strip()):
            return None
        self._claude.load_sdk()
        request = await to_thread(lambda: request_for(scope.reading_request(question), scope.booked_under))
        reading = create_task(self.ask(request))
        try:
            if not scope.must_load:  # or else a "thanks" would wait for seconds
                await to_thread(scope.prepare, question)
            return await wait_for(reading, self._timings.reading)
        except TimeoutError:
            log.warning("%s did not read a question in time.", self._claude.model)
            return None
        finally:
            reading.cancel()

    async def ask(self, request: Request) -> Reading | None:
        request = replace(request, reply_tokens=REPLY_TOKENS)
        try:
            return Reading.model_validate_json((await self._claude.try_once(request)).text)
        except (Unavailable, ValidationError) as error:  # the latter would quote the reply
            log.info("A question was not read: %s.", error if isinstance(error, Unavailable) else "bad reply")
            return None
