"""Sending the digests that are due on one platform: a channel's in that channel, and a person's by DM."""

import asyncio
import logging
from asyncio import to_thread
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta

from adapters.platform import Access, Card, Platform, PlatformError, owns
from bot.answering.answerer import Answerer
from bot.chat.languages import Languages
from bot.chat.reach import AccessEnded, Reach
from memory.api import ChannelRecord, Memory, Question
from memory.api.digests import Recipient, Schedule
from memory.errors import StorageError
from memory.records import Author, Role

log = logging.getLogger(__name__)

ROUND = 20  # seconds between looks at the schedules
SYNC_PATIENCE = timedelta(minutes=15)  # after downtime, for what was missed to be fetched
EMPTY_ROUNDS = 15  # before a person counts as in no channel, since a failed look-up looks the same
_NOBODY = Author("", "Lore", Role.LORE)  # who asks for a channel's digest


class DigestSender:
    def __init__(
        self, memory: Memory, platform: Platform, answerer: Answerer, reach: Reach, languages: Languages
    ) -> None:
        self._memory = memory
        self._schedules = memory.digests.schedules
        self._platform = platform
        self._answerer = answerer
        self._reach = reach
        self._languages = languages
        self._last_away = memory.clock()
        self._empty_rounds: Counter[Schedule] = Counter()

    async def run(self) -> None:
        while True:
            if self._platform.alive:
                with suppress(StorageError):  # the other workers report it
                    await self.send_due()
            else:
                self._last_away = self._memory.clock()
            await asyncio.sleep(ROUND)

    async def send_due(self) -> None:
        """A digest is claimed once it is written, so that a shutdown before that does not lose it."""
        for due in await to_thread(self._due_here):
            now = self._memory.clock()
            try:
                await self._attend(due, now)
            except AccessEnded:
                continue  # the next round leaves that channel out
            except Exception:
                log.exception("A digest failed.")
                if await to_thread(self._schedules.claim, due, now):
                    await to_thread(self._schedules.record_failure, due)

    def _due_here(self) -> list[Schedule]:
        due = self._schedules.due(self._memory.clock())
        return [one for one in due if owns(self._platform, self._address(one.recipient))]

    def _address(self, recipient: Recipient) -> str:
        if isinstance(recipient, str):
            return recipient
        return self._memory.channels.with_numbers([recipient])[0].info.id

    async def _attend(self, due: Schedule, now: datetime) -> None:
        records = await self._channels(due.recipient)
        self._empty_rounds[due] += 1
        if not records and isinstance(due.recipient, str) and self._empty_rounds[due] < EMPTY_ROUNDS:
            return
        del self._empty_rounds[due]
        if await to_thread(self._awaits_sync, records, now):
            return
        if not (news := await to_thread(self._memory.digests.with_news, records, due.covered)):
            await to_thread(self._schedules.claim, due, now)
            return
        card = await self._write(due, news)
        if card is not None and await to_thread(self._schedules.claim, due, now):
            await self._send(due, card, now)

    async def _channels(self, recipient: Recipient) -> list[ChannelRecord]:
        """All that a digest may draw on, as things now stand."""
        if isinstance(recipient, int):
            return [
                one
                for one in await to_thread(self._memory.channels.with_numbers, [recipient])
                if one.listening
            ]
        readable = await self._reach.readable(Author(recipient, ""))
        return [record for record, access in readable.items() if access is Access.JOINED]

    def _awaits_sync(self, records: list[ChannelRecord], now: datetime) -> bool:
        if now - self._last_away > SYNC_PATIENCE:
            return False
        with suppress(StorageError):
            times = (self._memory.channel(record).sync_state().synced_until for record in records)
            return any(time is None or time < self._last_away for time in times)
        return False

    async def _write(self, due: Schedule, news: list[ChannelRecord]) -> Card | None:
        """None if something that it saw was erased meanwhile, so that the next round writes it anew."""
        if isinstance(person := due.recipient, str):
            say, scope = await self._languages.of(person), self._memory.scope(None, news)
            name = await to_thread(self._memory.digests.name_of, person, news)
            reader = Author(person, name or "member")
        else:
            say, scope, reader = self._languages.public, self._memory.scope(news[0]), _NOBODY

        async def guard() -> None:
            if {one.number for one in news} - {one.number for one in await self._channels(due.recipient)}:
                raise AccessEnded

        task = say("digest.for_channel" if scope.here else "digest.for_person")
        question = Question(task, reader, since=due.covered, digest=True)
        answer = await self._answerer.answer(scope, question, None, say=say, guard=guard)
        if not await to_thread(scope.is_intact, answer.live.seen):
            return None
        heading = say("digest.heading", since=due.covered.astimezone(self._memory.clock().tzinfo))
        return Card(f"{heading}\n\n{answer.text}", tuple(answer.sources))

    async def _send(self, due: Schedule, card: Card, now: datetime) -> None:
        """Once only. A refusal cannot be told from a post that arrived, and a closed DM stays closed."""
        send = self._platform.whisper if isinstance(due.recipient, str) else self._platform.announce
        address = await to_thread(self._address, due.recipient)
        try:
            await send(address, card)
        except PlatformError as error:
            log.warning("Lore could not send a digest to %s: %s", address, error)
            await to_thread(self._schedules.record_failure, due)
        else:
            await to_thread(self._schedules.record_sent, due, now)
