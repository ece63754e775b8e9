"""Reading one page or thread of a platform's history, and bringing the store in line with it."""

from asyncio import to_thread
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial

from adapters.platform import Page, Platform, Posted, ThreadHead, Unreadable
from bot.alerts import Alerts
from bot.sync.intake import Intake
from memory.api import ChannelMemory, ChannelRecord, Memory
from memory.language.masking import mask
from memory.records import Role

ACTIVE_THREAD = timedelta(days=2)  # one as fresh as this is read again, for its edits and deletes


@dataclass
class Walk:
    """A position in a channel's history, going from new to old, and what was seen on the way."""

    reached: datetime
    cursor: str | None = None
    named: set[str] = field(default_factory=set)  # the threads
    met_posts: bool = False  # outside threads, of which a forum has none


class HistoryReader:
    def __init__(
        self,
        memory: Memory,
        platform: Platform,
        intake: Intake,
        alert: Alerts,
        settled: Callable[[], datetime],
    ) -> None:
        """`settled` gives the time before which every message is sure to be in the platform's history."""
        self._memory = memory
        self._platform = platform
        self._intake = intake
        self._alert = alert
        self._settled = settled
        self._latest_read: dict[tuple[int, str], str | None] = {}

    async def next_page(
        self, record: ChannelRecord, walk: Walk, synced_until: datetime | None
    ) -> tuple[Page, list[Posted]]:
        """The page, and the posts of its threads. With `synced_until`, quiet threads are skipped."""
        page = await self._platform.history(record.info.id, walk.cursor)
        await self._take(record, page.posts, page.posts, None, walk.reached)
        in_threads: list[Posted] = []
        for thread in await to_thread(self._threads_to_read, record, page, synced_until):
            in_threads += await self.thread(record, thread)
        walk.cursor = page.older
        walk.reached = min([walk.reached, *(post.message.time for post in page.posts)])
        walk.named |= {head.id for head in page.threads}
        walk.met_posts |= bool(page.posts)
        return page, in_threads

    async def thread(
        self, record: ChannelRecord, thread: str, *, after: str | None = None, urgent: bool = False
    ) -> Sequence[Posted]:
        until = self._settled()
        posts = await self._platform.thread(record.info.id, thread, after=after, urgent=urgent)
        await self._take_thread(record, thread, posts, until, whole=after is None)
        return posts

    async def probe_unnamed(self, record: ChannelRecord, walk: Walk, last: Page) -> None:
        """Look for the stored threads that the walk should have met, and did not."""
        channel, everything = self._memory.channel(record), last.hides_nothing and not last.older
        since = None if everything else walk.reached
        stored = await to_thread(channel.threads, since, forum=everything and not walk.met_posts)
        await self.probe(record, (thread for thread in stored if thread not in walk.named))

    async def probe(self, record: ChannelRecord, threads: Iterable[str]) -> None:
        """Read stored threads that no page lists. If one has no replies left, it was deleted."""
        until, emptied, rootless = self._settled(), [], []
        for thread in threads:
            with suppress(Unreadable):  # an import can bring a thread that is closed to Lore
                posts = await self._platform.thread(record.info.id, thread)
                if any(post.message.id != thread for post in posts):
                    await self._take_thread(record, thread, posts, until, whole=True)
                else:
                    emptied.append(thread)
                    rootless += [thread] * (not posts)
        if emptied:
            channel = self._memory.channel(record)
            await self._reconcile(record, partial(channel.drop_threads, emptied, rootless, until))

    def _threads_to_read(self, record: ChannelRecord, page: Page, synced_until: datetime | None) -> list[str]:
        channel = self._memory.channel(record)
        return [
            head.id
            for head in page.threads
            if synced_until is None or self._may_have_changed(channel, head, synced_until)
        ]

    def _may_have_changed(self, channel: ChannelMemory, head: ThreadHead, synced_until: datetime) -> bool:
        if latest := channel.message(head.latest or ""):
            return latest.time > synced_until - ACTIVE_THREAD
        return head.latest is None or self._latest_read.get((channel.record.number, head.id)) != head.latest

    async def _take_thread(
        self, record: ChannelRecord, thread: str, posts: Sequence[Posted], until: datetime, *, whole: bool
    ) -> None:
        # The root comes with any part of a thread, and says nothing of the replies that were passed over.
        unbroken = [post for post in posts if whole or post.message.id != thread]
        await self._take(record, posts, unbroken, thread, until)
        if whole:
            newest = max(posts, key=lambda post: post.message.time, default=None)
            self._latest_read[record.number, thread] = newest.message.id if newest else None

    async def _take(
        self,
        record: ChannelRecord,
        posts: Sequence[Posted],
        unbroken: Sequence[Posted],
        thread: str | None,
        until: datetime,
    ) -> None:
        channel, settled = self._memory.channel(record), self._settled()
        posts = [replace(post, current=True) for post in posts]
        dated = await to_thread(lambda: [_with_edit_time(channel, post, settled) for post in posts])
        await self._intake.keep(record, dated)
        await self._reconcile(
            record, partial(channel.reconcile, [p.message for p in unbroken], thread, until)
        )
        titles = {one.thread or one.id: one.title for post in posts if (one := post.message).title}
        for root, title in titles.items():  # a thread may have been renamed while Lore was away
            await self._intake.in_turn(record, partial(channel.name_thread, root, title))
        for post in posts:
            await self._intake.read_files(record, post)

    async def _reconcile(self, record: ChannelRecord, count_hidden: Callable[[], int]) -> None:
        if await self._intake.in_turn(record, count_hidden):
            await self._alert("vanished", channel=record.info.id)


def _with_edit_time(channel: ChannelMemory, post: Posted, settled: datetime) -> Posted:
    """Give a bot's changed post an edit time, which Slack's history lacks, so that it counts as newer.

    It is just after the stored version. A clock that ran ahead would shut out every later edit.
    """
    message = post.message
    if message.author.role is not Role.BOT or message.edited:
        return post
    stored = channel.message(message.id)
    if stored and stored.version < settled and stored.text != mask(message.text):
        return replace(post, message=replace(message, edited=stored.version + timedelta(milliseconds=1)))
    return post
