"""Reading a platform's history: the backfill, what was missed while away, and the slow sweep."""

import asyncio
import logging
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from adapters.platform import Page, Platform, PlatformError, Posted, ThreadHead, Unreadable, owns
from bot.alerts import Alerts
from bot.chat.intake import Intake
from memory.api import ChannelMemory, ChannelRecord, Memory, ScanPosition
from memory.errors import StorageError
from memory.language.masking import mask
from memory.records import Role

log = logging.getLogger(__name__)

PAUSE = 20  # seconds between the sweep's pages, and before a failed read is tried again
UNREADABLE_PAUSE = timedelta(hours=1)  # refused requests count against a platform's limits
SWEEP_EVERY = timedelta(days=3)
# Past the gap itself, a catch-up looks this much further for edits, deletes and late replies.
LOOK_BACK, LOOK_BACK_PAGES = timedelta(days=60), 10
ACTIVE_THREAD = timedelta(days=2)
# A message this new may be missing from a listing that was begun before it, or by another clock.
IN_FLIGHT = timedelta(seconds=30)
# A dead connection is noticed well within this.
UNNOTICED = timedelta(minutes=10)
STILL_WORTH_ANSWERING = timedelta(hours=1)

Job = Callable[[ChannelRecord, ChannelMemory], Awaitable[None]]


@dataclass
class _Gap:
    """How far a catch-up has come."""

    until: datetime
    reached: datetime
    cursor: str | None = None
    pages_past: int = 0  # past the gap itself


class HistorySync:
    """Reads one platform's history. Mentions that were missed are put in `missed`."""

    def __init__(
        self, memory: Memory, platform: Platform, intake: Intake, alert: Alerts, missed: asyncio.Queue[Posted]
    ) -> None:
        self._missed = missed
        self._memory = memory
        self._platform = platform
        self._intake = intake
        self._alert = alert
        self._wake = asyncio.Event()
        self._caught_up: set[int] = set()
        self._gaps: dict[int, _Gap] = {}
        self._resting: dict[int, datetime] = {}
        self._latest_read: dict[tuple[int, str], str | None] = {}
        self._held = True

    def hold(self) -> None:
        """Read nothing more until `reconnected`."""
        self._held = True

    def reconnected(self) -> None:
        self._held = False
        self._caught_up.clear()
        self._gaps.clear()
        self._resting.clear()
        self._wake.set()

    def begin(self, record: ChannelRecord) -> None:
        """See to a channel that was just started."""
        self._caught_up.discard(record.number)
        self._gaps.pop(record.number, None)
        self._resting.pop(record.number, None)
        self._wake.set()

    def backfilling(self, channel: ChannelMemory) -> bool:
        return owns(self._platform, channel.id) and channel.sync_state().last_full_scan is None

    async def run(self) -> None:
        """Catch up and backfill, a page of each channel in turn so that none waits for a long one.

        Sweep when idle.
        """
        while True:
            try:
                async with asyncio.timeout(PAUSE):
                    await self._wake.wait()
            except TimeoutError:
                await self._each(self._sweep)
            self._wake.clear()
            await self._each(self._catch_up)
            await self._each(self._backfill)

    async def read_thread(
        self, record: ChannelRecord, thread: str, *, once: bool = False
    ) -> Sequence[Posted]:
        if once and (record.number, thread) in self._latest_read:
            return []
        until = self._memory.clock() - IN_FLIGHT
        posts = await self._platform.thread(record.info.id, thread)
        await self._take(record, posts, thread, until)
        newest = max(posts, key=lambda post: post.message.time, default=None)
        self._latest_read[record.number, thread] = newest.message.id if newest else None
        return posts

    async def _each(self, job: Job) -> None:
        with suppress(StorageError):
            for record in await to_thread(self._memory.channels.all):
                if self._may_read(record) and (rest := await self._attempt(job, record)):
                    self._resting[record.number] = self._memory.clock() + rest

    def _may_read(self, record: ChannelRecord) -> bool:
        now = self._memory.clock()
        ours = record.listening and owns(self._platform, record.info.id)
        return (
            ours and self._platform.alive and not self._held and self._resting.get(record.number, now) <= now
        )

    async def _attempt(self, job: Job, record: ChannelRecord) -> timedelta | None:
        """How long to leave the channel alone, if the job failed."""
        try:
            await job(record, self._memory.channel(record))
            return None
        except Unreadable:
            await self._alert("unreadable", channel=record.info.id)
            return UNREADABLE_PAUSE
        except (PlatformError, StorageError) as error:
            log.warning("Reading %s failed. %s", record.info.id, error)
        except Exception:
            log.exception("Reading %s failed.", record.info.id)
        return timedelta(seconds=PAUSE)

    async def _catch_up(self, record: ChannelRecord, channel: ChannelMemory) -> None:
        if record.number in self._caught_up:
            return
        until = self._memory.clock() - IN_FLIGHT
        gap = self._gaps.setdefault(record.number, _Gap(until, reached=until))
        state = await to_thread(channel.sync_state)
        # With no such time, the backfill sees to everything.
        if state.synced_until is None or not await self._read_gap_page(record, gap, state.synced_until):
            await to_thread(channel.save_sync_state, replace(state, synced_until=gap.until))
            if self._gaps.pop(record.number, None):  # or else another opened meanwhile
                self._caught_up.add(record.number)
        self._wake.set()

    async def _read_gap_page(self, record: ChannelRecord, gap: _Gap, synced_until: datetime) -> bool:
        """Read the gap's next page, and say whether to go on."""
        page, gap.reached = await self._read_page(record, gap.cursor, gap.reached, synced_until)
        gap.cursor = page.older
        gap.pages_past += gap.reached < synced_until
        return (
            bool(page.older) and gap.pages_past <= LOOK_BACK_PAGES and gap.reached >= synced_until - LOOK_BACK
        )

    async def _backfill(self, record: ChannelRecord, channel: ChannelMemory) -> None:
        if record.number in self._caught_up and await to_thread(self.backfilling, channel):
            await self._scan_next_page(record, channel)
            self._wake.set()

    async def _sweep(self, record: ChannelRecord, channel: ChannelMemory) -> None:
        now, state = self._memory.clock(), await to_thread(channel.sync_state)
        if (
            record.number in self._caught_up
            and state.synced_until
            and now - state.synced_until > 2 * UNNOTICED
        ):
            await to_thread(channel.save_sync_state, replace(state, synced_until=now - UNNOTICED))
        if state.last_full_scan and now - state.last_full_scan > SWEEP_EVERY:
            await self._scan_next_page(record, channel)

    async def _scan_next_page(self, record: ChannelRecord, channel: ChannelMemory) -> None:
        now, state = self._memory.clock(), await to_thread(channel.sync_state)
        at = state.scan_position
        page, oldest = await self._read_page(
            record, at.cursor if at else None, at.reached if at else now - IN_FLIGHT, None
        )
        if page.older:
            state = replace(state, scan_position=ScanPosition(page.older, oldest))
        else:
            state = replace(state, scan_position=None, last_full_scan=now)
        await to_thread(channel.save_sync_state, state)

    async def _read_page(
        self, record: ChannelRecord, cursor: str | None, until: datetime, synced_until: datetime | None
    ) -> tuple[Page, datetime]:
        """The page, and the time that it reaches back to. With `synced_until`, quiet threads are skipped."""
        page = await self._platform.history(record.info.id, cursor)
        channel = await self._take(record, page.posts, None, until)
        posts = list(page.posts)
        for thread in await to_thread(self._threads_to_read, channel, page, synced_until):
            posts += await self.read_thread(record, thread)
        if synced_until is not None:
            since = max(synced_until, self._memory.clock() - STILL_WORTH_ANSWERING)
            for post in sorted(posts, key=lambda post: post.message.time):
                if post.mention and post.message.time > since:
                    self._missed.put_nowait(post)
        return page, min([until, *(post.message.time for post in page.posts)])

    def _threads_to_read(
        self, channel: ChannelMemory, page: Page, synced_until: datetime | None
    ) -> list[str]:
        if synced_until is not None:
            return [head.id for head in page.threads if self._may_have_changed(channel, head, synced_until)]
        # A root whose replies are all deleted no longer shows that it had any.
        answered = channel.with_replies([post.message.id for post in page.posts])
        return list(dict.fromkeys([*(head.id for head in page.threads), *answered]))

    def _may_have_changed(self, channel: ChannelMemory, head: ThreadHead, synced_until: datetime) -> bool:
        if latest := channel.message(head.latest or ""):
            return latest.time > synced_until - ACTIVE_THREAD
        return head.latest is None or self._latest_read.get((channel.record.number, head.id)) != head.latest

    async def _take(
        self, record: ChannelRecord, posts: Sequence[Posted], thread: str | None, until: datetime
    ) -> ChannelMemory:
        channel, lately = (
            self._memory.channel(record),
            self._memory.clock() - IN_FLIGHT,
        )
        await self._intake.keep(record, await to_thread(lambda: [_dated(channel, p, lately) for p in posts]))
        if await to_thread(channel.reconcile, [post.message for post in posts], thread, until):
            await self._alert("vanished", channel=record.info.id)
        for post in posts:
            await self._intake.read_files(record, post)
        return channel


def _dated(channel: ChannelMemory, post: Posted, time: datetime) -> Posted:
    """Give a bot's changed post an edit time.

    Slack's history has none, and then it would not count as newer.
    """
    message = post.message
    if message.author.role is not Role.BOT or message.edited:
        return post
    stored = channel.message(message.id)
    if stored and stored.version < time and stored.text != mask(message.text):
        return replace(post, message=replace(message, edited=time))
    return post
