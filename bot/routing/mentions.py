"""Answering a member who has addressed Lore."""

from asyncio import CancelledError, timeout, to_thread
from contextlib import suppress
from dataclasses import replace

from adapters.platform import Mention, PlatformError, Posted, Reply, Words
from bot.answering.asking import AnswerTarget, Asked, Asking, question_from
from bot.answering.citations import without_citations
from bot.answering.reach import AccessEnded
from bot.languages import Languages
from bot.sync.history import HistorySync
from bot.sync.intake import Intake
from memory.api import ChannelMemory, ChannelRecord, Memory, Question
from memory.errors import StorageError

APOLOGY_SECONDS = 5  # a shutdown waits for it


class Mentions:
    def __init__(
        self, memory: Memory, asking: Asking, intake: Intake, history: HistorySync, languages: Languages
    ) -> None:
        self._memory = memory
        self._asking = asking
        self._intake = intake
        self._history = history
        self._languages = languages

    async def understand(self, record: ChannelRecord, post: Posted, mention: Mention) -> Asked | None:
        """None if that fails. `answer` then tries again, and tells the member."""
        with suppress(PlatformError, StorageError):
            if post.message.thread:  # prompts are built from the store alone
                await self._history.read_thread(record, post.message.thread, once=True)
        with suppress(AccessEnded, StorageError):
            question = await to_thread(_question, self._memory.channel(record), post, mention)
            return await self._asking.understand(question, await self._target(record, post))
        return None

    async def answer(
        self, record: ChannelRecord, post: Posted, mention: Mention, asked: Asked | None
    ) -> None:
        reply, channel, dm = await mention.reply(), self._memory.channel(record), record.info.kind == "dm"
        target = replace(await self._target(record, post), write=reply.write, take_back=reply.take_back)
        say = target.say
        try:
            with suppress(PlatformError, StorageError):
                await self._intake.read_files(record, post)
                await self._intake.wait_for_new_files(record)
            question = await to_thread(_question, channel, post, mention)
            if not asked or question.text != mention.words.text:  # it was edited meanwhile
                asked = await self._asking.understand(question, target)
            answered = await self._asking.answer_asked(asked, target)
            backfilling = not dm and await to_thread(self._history.backfilling, channel)
        except AccessEnded as refusal:
            await _apologise(reply, say(refusal.notice))
            return
        except (CancelledError, Exception) as error:
            notice = say("interrupted" if isinstance(error, CancelledError) else "failed")
            # No erasure would find half an answer, so none may keep another channel's words.
            await _apologise(reply, notice, take_back=not (dm or (asked and asked.scope.records == [record])))
            raise
        for notice in filter(None, [say("still_reading") if backfilling else None, answered.remark]):
            await reply.write(f"\n\n{notice}")
        answer, posted = answered.answer, None
        try:
            posted = await reply.finish(answer.sources, answered.buttons)
        finally:  # its drafts stand even if it could not be finished
            if not dm:
                await self._asking.note_posted(answered, record, posted.id if posted else None, reply.parts)
        if not answered.record.across and question.text == await to_thread(
            _as_it_stands, channel, post, mention
        ):
            await to_thread(
                channel.admit_reply, replace(posted, text=without_citations(answer.text)), answer.live
            )

    async def _target(self, record: ChannelRecord, post: Posted) -> AnswerTarget:
        dm = record.info.kind == "dm"
        say = await self._languages.of(post.message.author.id) if dm else self._languages.public
        return AnswerTarget(record, say, private=dm)


async def _apologise(reply: Reply, notice: str, *, take_back: bool = False) -> None:
    with suppress(PlatformError, TimeoutError):
        async with timeout(APOLOGY_SECONDS):
            if take_back:
                await reply.take_back()
            await reply.write(f"\n\n{notice}")
            await reply.finish([])


def _question(channel: ChannelMemory, post: Posted, mention: Mention) -> Question:
    message, text = post.message, _as_it_stands(channel, post, mention)
    words = mention.words if text == mention.words.text else Words(text)
    return replace(
        question_from(words, message.author, dm=post.channel.kind == "dm"),
        message=message.id,
        thread=message.thread,
        reply_to=message.reply_to,
        brings_files=bool(message.files),
    )


def _as_it_stands(channel: ChannelMemory, post: Posted, mention: Mention) -> str:
    """The question's present words.

    It may have been edited or deleted since its event, and then the old ones are erased.
    """
    if channel.was_deleted(post.message.id):
        return ""
    stored = channel.message(post.message.id)
    return stored.text if stored and stored.version > post.message.version else mention.words.text
