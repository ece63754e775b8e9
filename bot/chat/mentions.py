"""Answering a member who has addressed Lore."""

import re
from asyncio import CancelledError, timeout, to_thread
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from adapters.platform import Mention, PlatformError, Posted, Reply
from bot.answering.citations import without_citations
from bot.chat.asking import Asking
from bot.chat.intake import Intake
from bot.chat.sync import HistorySync
from bot.notices import Notices
from memory.api import ChannelMemory, ChannelRecord, Memory, Question
from memory.errors import StorageError
from memory.language.periods import periods_in

DEFAULT_ABSENCE = timedelta(days=7)  # for a catch-up of someone who has never written
APOLOGY_SECONDS = 5  # a shutdown waits for it
_ASKS_TO_CATCH_UP = re.compile(
    r"\bcatch me up\b|\bwhat (?:did|have) i miss|我(?:错过|漏掉)了什么", re.IGNORECASE
)


class Mentions:
    def __init__(
        self, memory: Memory, asking: Asking, intake: Intake, history: HistorySync, notices: Notices
    ) -> None:
        self._memory = memory
        self._asking = asking
        self._intake = intake
        self._history = history
        self._say = notices

    async def answer(self, record: ChannelRecord, post: Posted, mention: Mention) -> None:
        reply = await mention.reply()
        try:
            channel = self._memory.channel(record)
            notices = await self._gather(record, post)
            question = await to_thread(_question, channel, post, mention)
            answer = await self._asking.ask(channel, question, reply.write)
            if record.info.kind != "dm" and await to_thread(self._history.backfilling, channel):
                notices.append(self._say("still_reading"))
        except CancelledError:
            await self._apologise(reply, "interrupted")
            raise
        except Exception:
            await self._apologise(reply, "failed")
            raise
        for notice in notices:
            await reply.write(f"\n\n{notice}")
        posted = replace(await reply.finish(answer.sources), text=without_citations(answer.text))
        if question.text == await to_thread(_as_it_stands, channel, post, mention):
            await to_thread(channel.admit_reply, posted, answer.live)

    async def _gather(self, record: ChannelRecord, post: Posted) -> list[str]:
        """Bring the question's thread and files into the store, from which alone prompts are built."""
        notices = []
        with suppress(PlatformError, StorageError):
            # Before the thread, whose reading would take these files too and drop their notices.
            notices += await self._intake.read_files(record, post)
            if post.message.thread:
                await self._history.read_thread(record, post.message.thread, once=True)
        return notices

    async def _apologise(self, reply: Reply, notice: str) -> None:
        with suppress(PlatformError, TimeoutError):
            async with timeout(APOLOGY_SECONDS):
                await reply.write(f"\n\n{self._say(notice)}")
                await reply.finish([])


def catch_up_since(channel: ChannelMemory, asker: str, text: str) -> datetime:
    """The time that the text names, or else when the asker last wrote."""
    now = channel.clock()
    named = [period.start for period in periods_in(text, now)]
    return min(named, default=channel.last_spoke(asker) or now - DEFAULT_ABSENCE)


def _question(channel: ChannelMemory, post: Posted, mention: Mention) -> Question:
    message, text = post.message, _as_it_stands(channel, post, mention)
    since = catch_up_since(channel, message.author.id, text) if _ASKS_TO_CATCH_UP.search(text) else None
    dm = post.channel.kind == "dm"
    return Question(text, message.author, message.id, message.thread, message.reply_to, dm, since)


def _as_it_stands(channel: ChannelMemory, post: Posted, mention: Mention) -> str:
    """The question's present words.

    It may have been edited or deleted since its event, and then the old ones are erased.
    """
    if channel.was_deleted(post.message.id):
        return ""
    stored = channel.message(post.message.id)
    return stored.text if stored and stored.version > post.message.version else mention.words.text
