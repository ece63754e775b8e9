"""Sending the digests that are due on one platform: a channel's in that channel, and a person's by DM."""

import asyncio
import logging
from asyncio import to_thread
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta

from adapters.platform import Access, Card, Platform, PlatformError, Rights, owns
from bot.answering.answerer import Answer, Answerer
from bot.answering.reach import AccessEnded, Reach
from bot.languages import Languages
from bot.model.endings import Ending
from bot.notices import Notices
from memory.api import ChannelRecord, Memory, Question
from memory.api.digests import Recipient, Schedule
from memory.errors import StorageError
from memory.records import Author, Role

log = logging.getLogger(__name__)

ROUND = 20  # seconds between looks at the schedules
LANES = 8  # digests that are written at a time: a hundred must not take an hour
SYNC_PATIENCE = timedelta(minutes=15)  # after downtime, for what was missed to be fetched
# While Claude is down a digest is tried again, and after that much it quotes.
OUTAGE_PAUSE, OUTAGE_PATIENCE = timedelta(minutes=5), timedelta(hours=1)

_NOBODY = Author("", "Lore", Role.LORE)  # who asks for a channel's digest
_PASSING = (Ending.DOWN, Ending.BROKEN_OFF)
_AS_GOOD_AS_IT_GETS = (Ending.COMPLETE, Ending.CUT_OFF, Ending.NO_KEY)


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
        self._outages: dict[Recipient, list[datetime]] = {}  # when each digest has met one

    async def run(self) -> None:
        while True:
            if self._platform.alive:
                with suppress(StorageError):  # the other workers report it
                    await self.send_due()
            else:
                self._last_away = self._memory.clock()
            await asyncio.sleep(ROUND)

    async def send_due(self) -> None:
        lanes = asyncio.Semaphore(LANES)

        async def attend(due: Schedule) -> None:
            async with lanes:
                now = self._memory.clock()
                try:
                    await self._attend(due, now)
                except (AccessEnded, PlatformError):
                    return  # the next round asks again, and leaves out what may no longer be read
                except Exception:
                    log.exception("A digest failed.")
                    if await to_thread(self._schedules.claim, due, now):
                        await to_thread(self._schedules.record_failure, due)

        await asyncio.gather(*map(attend, await to_thread(self._due_here)))

    def _due_here(self) -> list[Schedule]:
        """The channels' come first, since they need no look-up."""
        due = sorted(
            self._schedules.due(self._memory.clock()), key=lambda one: isinstance(one.recipient, str)
        )
        return [one for one in due if owns(self._platform, self._address(one.recipient))]

    def _address(self, recipient: Recipient) -> str:
        if isinstance(recipient, str):
            return recipient
        return self._memory.channels.with_numbers([recipient])[0].info.id

    async def _attend(self, due: Schedule, now: datetime) -> None:
        """A digest is claimed once it is written, so that a shutdown before that does not lose it."""
        outages = self._outages.get(due.recipient, [])
        if outages and now < outages[-1] + OUTAGE_PAUSE:
            return
        records = await self._channels(due.recipient)
        if await to_thread(self._awaits_sync, records, now):
            return
        if not (news := await to_thread(self._memory.digests.with_news, records, due.covered)):
            self._outages.pop(due.recipient, None)
            await to_thread(self._schedules.claim, due, now)
            return
        say = (
            await self._languages.of(due.recipient)
            if isinstance(due.recipient, str)
            else self._languages.public
        )
        answer = await self._write(due, news, say)
        if answer.ending in _PASSING and now < min(outages, default=now) + OUTAGE_PATIENCE:
            self._outages[due.recipient] = [*outages, now]
            return
        self._outages.pop(due.recipient, None)
        if await to_thread(self._schedules.claim, due, now):
            heading = say("digest.heading", since=due.covered.astimezone(now.tzinfo))
            card = Card(f"{heading}\n\n{answer.text}", tuple(answer.sources))
            await self._send(due, card, now if answer.ending in _AS_GOOD_AS_IT_GETS else due.covered)

    async def _channels(self, recipient: Recipient) -> list[ChannelRecord]:
        """All that a digest may draw on, as things now stand."""
        if isinstance(recipient, int):
            found = await to_thread(self._memory.channels.with_numbers, [recipient])
            return [one for one in found if one.listening]
        readable = await self._reach.readable(Author(recipient, ""), background=True)
        return [record for record, access in readable.items() if access is Access.JOINED]

    def _awaits_sync(self, records: list[ChannelRecord], now: datetime) -> bool:
        if now - self._last_away > SYNC_PATIENCE:
            return False
        with suppress(StorageError):
            times = (self._memory.channel(one).sync_state().synced_until for one in records if one.listening)
            return any(time is None or time < self._last_away for time in times)
        return False

    async def _write(self, due: Schedule, news: list[ChannelRecord], say: Notices) -> Answer:
        async def still_listening(shown: Collection[int] = ()) -> None:
            if not await self._channels(due.recipient):
                raise AccessEnded

        if isinstance(person := due.recipient, str):
            name = await to_thread(self._memory.digests.name_of, person, news)
            guest = await self._platform.rights(news[0].info.id, person) is Rights.GUEST
            reader, scope = Author(person, name or "member", guest=guest), self._memory.scope(None, news)
            task, guard = say("digest.for_person"), self._reach.guard(reader, scope, background=True)
        else:
            reader, scope = _NOBODY, self._memory.scope(news[0])
            task, guard = say("digest.for_channel"), still_listening
        question = Question(task, reader, since=due.covered, digest=True)
        return await self._answerer.answer(scope, question, None, say=say, guard=guard)

    async def _send(self, due: Schedule, card: Card, covered: datetime) -> None:
        """Once only. A refusal cannot be told from a post that arrived, and a closed DM stays closed."""
        send = self._platform.whisper if isinstance(due.recipient, str) else self._platform.announce
        address = await to_thread(self._address, due.recipient)
        try:
            await send(address, card)
        except PlatformError as error:
            log.warning("Lore could not send a digest to %s: %s", address, error)
            await to_thread(self._schedules.record_failure, due)
        else:
            await to_thread(self._schedules.record_sent, due, covered)
