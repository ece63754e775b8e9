"""Reading a platform's history: the backfill, what was missed while away, and the slow sweep."""

import asyncio
import logging
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from adapters.platform import Page, Platform, PlatformError, Posted, ThreadHead, Unreadable
from bot.alerts import Alerts
from bot.intake import Intake
from memory import absence, messages
from memory.channel import Channel
from memory.database import moment
from memory.errors import StorageError
from memory.workspace import Listing, Workspace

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


def backfilling(channel: Channel) -> bool:
    return channel.get("heard") is not None and channel.get("swept") is None


class History:
    """Its progress is in each channel's file: `heard` is the time up to which nothing was missed."""

    def __init__(self, workspace: Workspace, platform: Platform, intake: Intake, alert: Alerts) -> None:
        self.on_missed: Callable[[Posted], object] = lambda post: None
        self._workspace = workspace
        self._platform = platform
        self._intake = intake
        self._alert = alert
        self._wake = asyncio.Event()
        self._caught_up: set[int] = set()
        self._resting: dict[int, datetime] = {}
        self._latest_read: dict[tuple[int, str], str | None] = {}
        self._connection = 0

    def reconnected(self) -> None:
        self._connection += 1
        self._caught_up.clear()
        self._resting.clear()
        self._wake.set()

    def begin(self, listing: Listing) -> None:
        """See to a channel that was just started."""
        self._caught_up.discard(listing.number)
        self._resting.pop(listing.number, None)
        self._wake.set()

    async def run(self) -> None:
        """Gaps come first, then backfills a page at a time in turn, and the sweep when idle."""
        while True:
            try:
                async with asyncio.timeout(PAUSE):
                    await self._wake.wait()
            except TimeoutError:
                await self.sweep()
            self._wake.clear()
            await self._each(self._catch_up)
            await self._each(self._backfill)

    async def sweep(self) -> None:
        await self._each(self._sweep)

    async def read_thread(self, listing: Listing, thread: str, *, once: bool = False) -> Sequence[Posted]:
        if once and (listing.number, thread) in self._latest_read:
            return []
        until = self._workspace.clock() - IN_FLIGHT
        posts = await self._platform.thread(listing.info.id, thread)
        await self._take(listing, posts, thread, until)
        newest = max(posts, key=lambda post: post.message.time, default=None)
        self._latest_read[listing.number, thread] = newest.message.id if newest else None
        return posts

    async def _each(self, job: Callable[[Listing, Channel], Awaitable[None]]) -> None:
        now, listings = self._workspace.clock(), []
        with suppress(StorageError):
            listings = await to_thread(self._workspace.listings) if self._platform.alive else []
        for listing in listings:
            ours = listing.listening and listing.info.id.startswith(f"{self._platform.name}:")
            if not ours or self._resting.get(listing.number, now) > now:
                continue
            try:
                await job(listing, self._workspace.handle(listing))
            except Unreadable:
                self._resting[listing.number] = now + UNREADABLE_PAUSE
                await self._alert("unreadable", channel=listing.info.id)
            except Exception as error:
                self._resting[listing.number] = now + timedelta(seconds=PAUSE)
                expected = isinstance(error, PlatformError | StorageError)
                log.warning(
                    "Reading %s failed. %s", listing.info.id, error if expected else "", exc_info=not expected
                )

    async def _catch_up(self, listing: Listing, channel: Channel) -> None:
        if listing.number in self._caught_up:
            return
        connection, began = self._connection, self._workspace.clock()
        if (last := await to_thread(channel.get, "heard")) is not None:  # or else the backfill sees to it
            heard, cursor, until, past_the_gap = moment(last), None, began - IN_FLIGHT, 0
            while True:
                page, until = await self._read_page(listing, cursor, until, heard)
                past_the_gap += until < heard
                if not (cursor := page.older) or past_the_gap > LOOK_BACK_PAGES or until < heard - LOOK_BACK:
                    break
        await to_thread(channel.set, heard=began - IN_FLIGHT)
        if connection == self._connection:
            self._caught_up.add(listing.number)

    async def _backfill(self, listing: Listing, channel: Channel) -> None:
        if await to_thread(backfilling, channel):
            await self._turn_page(listing, channel)
            self._wake.set()

    async def _sweep(self, listing: Listing, channel: Channel) -> None:
        now = self._workspace.clock()
        heard, swept = await to_thread(lambda: (channel.get("heard"), channel.get("swept")))
        if listing.number in self._caught_up and self._platform.alive and now - moment(heard) > 2 * UNNOTICED:
            await to_thread(channel.set, heard=now - UNNOTICED)
        if swept is not None and now - moment(swept) > SWEEP_EVERY:
            await self._turn_page(listing, channel)

    async def _turn_page(self, listing: Listing, channel: Channel) -> None:
        now = self._workspace.clock()
        cursor, reached = await to_thread(lambda: (channel.get("cursor"), channel.get("reached")))
        page, oldest = await self._read_page(
            listing, cursor, moment(reached) if cursor else now - IN_FLIGHT, None
        )
        progress = {"reached": oldest} if page.older else {"reached": None, "swept": now}
        await to_thread(channel.set, cursor=page.older, **progress)

    async def _read_page(
        self, listing: Listing, cursor: str | None, until: datetime, heard: datetime | None
    ) -> tuple[Page, datetime]:
        """The page, and the time that it reaches back to. With `heard`, quiet threads are skipped."""
        page = await self._platform.history(listing.info.id, cursor)
        channel = await self._take(listing, page.posts, None, until)
        posts = list(page.posts)
        for head in page.threads:
            if heard is None or await to_thread(self._may_have_changed, channel, head, heard):
                posts += await self.read_thread(listing, head.id)
        if heard is not None:
            since = max(heard, self._workspace.clock() - STILL_WORTH_ANSWERING)
            for post in sorted(posts, key=lambda post: post.message.time):
                if post.mention and post.message.time > since:
                    self.on_missed(post)
        return page, min([until, *(post.message.time for post in page.posts)])

    def _may_have_changed(self, channel: Channel, head: ThreadHead, heard: datetime) -> bool:
        if latest := messages.get(channel.db, head.latest or ""):
            return latest.time > heard - ACTIVE_THREAD
        return head.latest is None or self._latest_read.get((channel.number, head.id)) != head.latest

    async def _take(
        self, listing: Listing, posts: Sequence[Posted], thread: str | None, until: datetime
    ) -> Channel:
        channel = await self._intake.keep(listing, posts)
        if await to_thread(absence.reconcile, channel, [post.message for post in posts], thread, until):
            await self._alert("vanished", channel=listing.info.id)
        for post in posts:
            await self._intake.read_files(listing, post)
        return channel
