"""Hearing a help channel: a reply to a new question if memory answers it, and otherwise silence."""

import logging
from asyncio import to_thread
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TypeVar

from cachetools import TTLCache
from pydantic import BaseModel, ValidationError

from adapters.platform import Mention, PlatformError, Posted
from bot.answering.answerer import Answer
from bot.answering.asking import Answered, AnswerTarget, question_from
from bot.answering.buttons import lasting
from bot.answering.citations import without_citations
from bot.answering.reach import AccessEnded
from bot.answering.reader import REPLY_TOKENS
from bot.call import Services
from bot.model.endings import Ending, Unavailable
from bot.model.note_taker import request_for
from memory.api import SILENCE, ChannelMemory, ChannelRecord, NoteRequest, Question, Reading, Wanted
from memory.api.help_channels import ThreadReply, reply_reading
from memory.records import Message, Role

log = logging.getLogger(__name__)

FRESH = timedelta(minutes=10)  # a question that reaches Lore later than this is left to people
MAX_REPLIED = 10_000

Shape = TypeVar("Shape", bound=BaseModel)


class Overhearing:
    def __init__(self, services: Services) -> None:
        self._services = services
        # The store alone would not do: it lacks the replies of people who opted out.
        self._replied = TTLCache[tuple[int, str], None, datetime](MAX_REPLIED, FRESH, services.memory.clock)

    async def hear(self, record: ChannelRecord, post: Posted) -> None:
        """Take any post of a channel that Lore listens to, once it is stored."""
        channel, message = self._services.memory.channel(record), post.message
        if message.author.role is Role.BOT or message.edited:
            return
        if root := message.thread or message.reply_to:
            self._replied[record.number, root] = None
            if message.author.role is Role.MEMBER and not post.mention:
                await self._close_gap(channel, root, message.id)
        elif post.opening and (stored := await to_thread(self._new_question, channel, message)):
            with suppress(AccessEnded):
                await self._answer(channel, replace(stored, author=message.author), post.opening)

    def _new_question(self, channel: ChannelMemory, message: Message) -> Message | None:
        """The message as it is stored, the first time that it comes. An opted-out person's never is."""
        if not channel.auto.is_on() or channel.clock() - message.time > FRESH:
            return None
        if not (stored := channel.message(message.id)) or not stored.text:
            return None
        first = self._services.memory.first_time(f"auto:{channel.record.number}:{message.id}")
        return stored if first else None

    async def _answer(self, channel: ChannelMemory, message: Message, opening: Mention) -> None:
        asking, target = self._services.asking, AnswerTarget(channel.record, self._services.languages.public)
        if not (question := await self._question(channel, message, opening)):
            return
        number = await to_thread(channel.auto.add, channel.clock(), message.id)
        asked = await asking.understand(question, target)
        if await to_thread(asked.scope.may_answer, question) and await self._still_open(channel, message):
            asked, answer = await asking.write_answer(asked, target)
            if _is_worth_posting(answer) and await self._still_open(channel, message):
                await self._post(channel, opening, answer, number)

    async def _question(self, channel: ChannelMemory, message: Message, opening: Mention) -> Question | None:
        """What the message asks, if the reading finds that it asks anything."""
        # An hourly limit of its own, so that a member's chatter does not use up their mentions.
        if not self._services.asking.within_limit(f"overheard {message.author.id}"):
            return None
        question = replace(
            question_from(replace(opening.words, text=message.text), message.author),
            message=message.id,
            brings_files=bool(message.files),
            overheard=True,
        )
        reading = await self._read(channel, await to_thread(channel.scope.reading_request, question), Reading)
        if not reading or reading.wanted is not Wanted.ANSWER:
            return None
        return reading.applied_to(question, channel.clock())

    async def _still_open(self, channel: ChannelMemory, message: Message) -> bool:
        """Whether the question stands as it was, nobody has replied, and Lore is still to answer here."""

        def stands() -> bool:
            record, now = self._services.memory.channels.get(channel.id), channel.message(message.id)
            wanted = record and record.listening and channel.auto.is_on()
            return bool(wanted and now and now.text == message.text and not channel.auto.has_reply(now.id))

        return await to_thread(stands) and (channel.record.number, message.id) not in self._replied

    async def _post(self, channel: ChannelMemory, opening: Mention, answer: Answer, number: int) -> None:
        services, here, say = self._services, channel.record, self._services.languages.public
        buttons = tuple(lasting(say(f"auto.{name}"), name, here, number) for name in ("solved", "person"))
        reply, posted = await opening.reply(), None
        await reply.write(f"{answer.text}\n\n{say('auto.label')}")
        try:
            posted = await reply.finish(answer.sources, buttons)
        except PlatformError:
            await services.alert("cannot_reply", channel=channel.id)
            raise
        finally:
            if reply.parts:  # some of a long answer may stand even so
                record = services.asking.recent.add(
                    answer, here, across=set(answer.live.seen) != {here.number}
                )
                answered = Answered(answer, buttons, record)
                await services.asking.note_posted(answered, here, posted.id if posted else None, reply.parts)
        await to_thread(channel.auto.mark_answered, number, answer.sources)
        await to_thread(
            channel.admit_reply, replace(posted, text=without_citations(answer.text)), answer.live
        )

    async def _close_gap(self, channel: ChannelMemory, root: str, said: str) -> None:
        """Close the gap that "Ask a person" opened, if another member's reply answers the question."""
        if not (gap := await to_thread(channel.auto.gap_of, root)):
            return
        question, reply = await to_thread(lambda: (channel.message(root), channel.message(said)))
        if not (question and reply) or reply.author.id == question.author.id:
            return
        if not self._services.asking.within_limit(f"overheard {reply.author.id}"):
            return
        reading = await self._read(channel, reply_reading(question, reply), ThreadReply)
        if reading and reading.kind == "answer":
            await to_thread(channel.auto.close_gap, gap)

    async def _read(self, channel: ChannelMemory, note: NoteRequest, shape: type[Shape]) -> Shape | None:
        """The small model's reading. Nobody waits for it, so it has no deadline."""
        request = replace(request_for(note, channel.id), reply_tokens=REPLY_TOKENS)
        with suppress(Unavailable, ValidationError):
            return shape.model_validate_json((await self._services.note_taker.try_once(request)).text)
        log.info("A message in %s was not read.", channel.id)
        return None


def _is_worth_posting(answer: Answer) -> bool:
    """A whole answer of the model's that cites more than the question's own files."""
    cites = any(source.id != answer.live.question.message for source in answer.sources)
    return answer.ending is Ending.COMPLETE and cites and SILENCE not in answer.text
