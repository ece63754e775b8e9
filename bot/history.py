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
from bot.intake import Intake
from memory import absence, messages
from memory.channel import Channel
from memory.database import moment
from memory.errors import StorageError
from memory.masking import mask
from memory.records import Role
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

Job = Callable[[Listing, Channel], Awaitable[None]]


@dataclass
class _Gap:
    """How far a catch-up has come."""

    until: datetime
    reached: datetime
    cursor: str | None = None
    pages_past: int = 0  # past the gap itself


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

    def begin(self, listing: Listing) -> None:
        """See to a channel that was just started."""
        self._caught_up.discard(listing.number)
        self._gaps.pop(listing.number, None)
        self._resting.pop(listing.number, None)
        self._wake.set()

    def backfilling(self, channel: Channel) -> bool:
        return owns(self._platform, channel.id) and channel.get("swept") is None

    async def run(self) -> None:
        """Channels take turns, a page each, so that none waits for a long one. The sweep runs when idle."""
        while True:
            try:
                async with asyncio.timeout(PAUSE):
                    await self._wake.wait()
            except TimeoutError:
                await self._each(self._sweep)
            self._wake.clear()
            await self._each(self._catch_up)
            await self._each(self._backfill)

    async def read_thread(self, listing: Listing, thread: str, *, once: bool = False) -> Sequence[Posted]:
        if once and (listing.number, thread) in self._latest_read:
            return []
        until = self._workspace.clock() - IN_FLIGHT
        posts = await self._platform.thread(listing.info.id, thread)
        await self._take(listing, posts, thread, until)
        newest = max(posts, key=lambda post: post.message.time, default=None)
        self._latest_read[listing.number, thread] = newest.message.id if newest else None
        return posts

    async def _each(self, job: Job) -> None:
        with suppress(StorageError):
            for listing in await to_thread(self._workspace.listings):
                if self._may_read(listing) and (rest := await self._attempt(job, listing)):
                    self._resting[listing.number] = self._workspace.clock() + rest

    def _may_read(self, listing: Listing) -> bool:
        now = self._workspace.clock()
        ours = listing.listening and owns(self._platform, listing.info.id)
        return (
            ours and self._platform.alive and not self._held and self._resting.get(listing.number, now) <= now
        )

    async def _attempt(self, job: Job, listing: Listing) -> timedelta | None:
        """How long to leave the channel alone, if the job failed."""
        try:
            await job(listing, self._workspace.handle(listing))
            return None
        except Unreadable:
            await self._alert("unreadable", channel=listing.info.id)
            return UNREADABLE_PAUSE
        except (PlatformError, StorageError) as error:
            log.warning("Reading %s failed. %s", listing.info.id, error)
        except Exception:
            log.exception("Reading %s failed.", listing.info.id)
        return timedelta(seconds=PAUSE)

    async def _catch_up(self, listing: Listing, channel: Channel) -> None:
        if listing.number in self._caught_up:
            return
        until = self._workspace.clock() - IN_FLIGHT
        gap = self._gaps.setdefault(listing.number, _Gap(until, reached=until))
        heard = await to_thread(channel.get, "heard")  # with none, the backfill sees to everything
        if heard is None or not await self._narrow(listing, gap, moment(heard)):
            await to_thread(channel.set, heard=gap.until)
            if self._gaps.pop(listing.number, None):  # or else another opened meanwhile
                self._caught_up.add(listing.number)
        self._wake.set()

    async def _narrow(self, listing: Listing, gap: _Gap, heard: datetime) -> bool:
        """Read the gap's next page, and say whether to go on."""
        page, gap.reached = await self._read_page(listing, gap.cursor, gap.reached, heard)
        gap.cursor = page.older
        gap.pages_past += gap.reached < heard
        return bool(page.older) and gap.pages_past <= LOOK_BACK_PAGES and gap.reached >= heard - LOOK_BACK

    async def _backfill(self, listing: Listing, channel: Channel) -> None:
        if listing.number in self._caught_up and await to_thread(self.backfilling, channel):
            await self._turn_page(listing, channel)
            self._wake.set()

    async def _sweep(self, listing: Listing, channel: Channel) -> None:
        now = self._workspace.clock()
        heard, swept = await to_thread(lambda: (channel.get("heard"), channel.get("swept")))
        if listing.number in self._caught_up and now - moment(heard) > 2 * UNNOTICED:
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
        for thread in await to_thread(self._threads_to_read, channel, page, heard):
            posts += await self.read_thread(listing, thread)
        if heard is not None:
            since = max(heard, self._workspace.clock() - STILL_WORTH_ANSWERING)
            for post in sorted(posts, key=lambda post: post.message.time):
                if post.mention and post.message.time > since:
                    self.on_missed(post)
        return page, min([until, *(post.message.time for post in page.posts)])

    def _threads_to_read(self, channel: Channel, page: Page, heard: datetime | None) -> list[str]:
        if heard is not None:
            return [head.id for head in page.threads if self._may_have_changed(channel, head, heard)]
        # A root whose replies are all deleted no longer shows that it had any.
        answered = absence.with_replies(channel, [post.message.id for post in page.posts])
        return list(dict.fromkeys([*(head.id for head in page.threads), *answered]))

    def _may_have_changed(self, channel: Channel, head: ThreadHead, heard: datetime) -> bool:
        if latest := messages.get(channel.db, head.latest or ""):
            return latest.time > heard - ACTIVE_THREAD
        return head.latest is None or self._latest_read.get((channel.number, head.id)) != head.latest

    async def _take(
        self, listing: Listing, posts: Sequence[Posted], thread: str | None, until: datetime
    ) -> Channel:
        channel, lately = self._workspace.handle(listing), self._workspace.clock() - IN_FLIGHT
        await self._intake.keep(listing, await to_thread(lambda: [_dated(channel, p, lately) for p in posts]))
        if await to_thread(absence.reconcile, channel, [post.message for post in posts], thread, until):
            await self._alert("vanished", channel=listing.info.id)
        for post in posts:
            await self._intake.read_files(listing, post)
        return channel


def _dated(channel: Channel, post: Posted, time: datetime) -> Posted:
    """Slack's history gives a bot's update no edit time, without which it would not count as newer."""
    message = post.message
    if message.author.role is not Role.BOT or message.edited:
        return post
    stored = messages.get(channel.db, message.id)
    if stored and stored.version < time and stored.text != mask(message.text):
        return replace(post, message=replace(message, edited=time))
    return post
