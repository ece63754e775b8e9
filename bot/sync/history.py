"""When to read a platform's history: the backfill, what was missed while away, and the slow sweep."""

import asyncio
import logging
from asyncio import to_thread
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from time import monotonic

from cachetools import FIFOCache

from adapters.platform import Archived, Platform, PlatformError, Posted, PutOut, Unreadable, owns
from bot.alerts import Alerts
from bot.sync.history_reader import ACTIVE_THREAD, HistoryReader, Walk
from bot.sync.intake import Intake
from bot.timings import Timings
from memory.api import AT_ONCE, ChannelMemory, ChannelRecord, Job, Memory, Presence, ScanPosition, SyncState
from memory.errors import StorageError

log = logging.getLogger(__name__)

UNREADABLE_PAUSE = 3600  # seconds; refused requests count against a platform's limits
REMEMBERED_THREADS = 1000  # in which somebody has asked, and which need not be read again
SWEEP_EVERY = timedelta(days=3)
# After a restart or a longer break than this, the reading goes on past the gap, for edits, deletes and late
# replies. Slack shows those only on the page of their thread's root, and resends what a short break lost.
SHORT_BREAK = timedelta(minutes=2)
LOOK_BACK, LOOK_BACK_PAGES = timedelta(days=365), 100
# A dead connection is noticed well within this.
UNNOTICED = timedelta(minutes=10)
STILL_WORTH_ANSWERING = timedelta(hours=1)
DM_STILL_WORTH_ANSWERING = timedelta(days=3)  # where nobody else will have answered

Step = Callable[[ChannelRecord, ChannelMemory], Awaitable[None]]


@dataclass
class _Gap:
    """The reading of what was missed while Lore was away, and how far it has come."""

    until: datetime
    walk: Walk
    pages_left: int  # to read past the gap itself


class HistorySync:
    """Reads one platform's history. Mentions that were missed are put in `missed`."""

    def __init__(
        self,
        memory: Memory,
        platform: Platform,
        intake: Intake,
        alert: Alerts,
        missed: asyncio.Queue[Posted],
        timings: Timings,
    ) -> None:
        self.events_waiting = False  # some are not on disk yet, so a restart would lose them
        self._missed = missed
        self._memory = memory
        self._platform = platform
        self._alert = alert
        self._timings = timings
        self._reader = HistoryReader(memory, platform, intake, alert, self._settled)
        self._wake = asyncio.Event()
        self._gaps: dict[int, _Gap] = {}
        self._caught_up: set[int] = set()
        self._backfills: set[int] = set()
        self._scans: dict[int, Walk] = {}  # those that began in this process
        self._resting: dict[int, float] = {}
        self._asked_in = FIFOCache[tuple[int, str], None](REMEMBERED_THREADS)
        self._held = True
        self._gaps_unopened = False  # true from a reconnection until each channel has its gap
        self._long_break = True
        self._was_connected = False
        self.connected_since = self._last_connected = self._last_noted = memory.clock()

    def hold(self) -> None:
        """Read nothing more until `reconnected`."""
        self._held = True

    def reconnected(self, *, lost_events: bool = False) -> None:
        self._long_break |= lost_events or abs(self._memory.clock() - self._last_connected) > SHORT_BREAK
        self._held, self._gaps_unopened, self.connected_since = False, True, self._memory.clock()
        self._caught_up.clear()
        self._resting.clear()
        self._asked_in.clear()
        self._wake.set()

    def begin(self, record: ChannelRecord) -> None:
        """Start reading a channel that Lore has just begun to listen to."""
        self._open_gap(record, look_back=True)
        self._resting.pop(record.number, None)
        self._wake.set()

    def has_gap(self, record: ChannelRecord) -> bool:
        """Whether something that was said while Lore was away may be yet to fetch."""
        return self._is_read(record) and (self._held or record.number not in self._caught_up)

    def backfilling(self, channel: ChannelMemory) -> bool:
        return owns(self._platform, channel.id) and channel.sync_state().last_full_scan is None

    async def run(self) -> None:
        """Fill gaps and backfill, a page of each channel in turn so that none waits for a long one.

        Sweep when idle.
        """
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._timings.history_pause):
                    await self._wake.wait()
            idle = not self._wake.is_set()
            self._wake.clear()
            with suppress(StorageError):
                await self._round(idle=idle)

    async def read_thread(
        self, record: ChannelRecord, thread: str, *, once: bool = False
    ) -> Sequence[Posted]:
        """Read what is not stored of a thread in which a member waits for an answer.

        With `once`, only if nobody has asked there on this connection.
        """
        if once and (record.number, thread) in self._asked_in:
            return []
        after = await to_thread(self._stored_up_to, self._memory.channel(record), thread)
        posts = await self._reader.thread(record, thread, after=after, urgent=True)
        self._asked_in[record.number, thread] = None
        return posts

    async def find_first_dms(self) -> None:
        """Look for questions in the DMs that Lore has no record of, which have no gap to fill."""
        for info in await self._platform.direct_conversations():
            if not await to_thread(self._memory.channels.get, info.id):
                with suppress(Unreadable):
                    self._queue_mentions((await self._platform.history(info.id, None)).posts, AT_ONCE)

    def _stored_up_to(self, channel: ChannelMemory, thread: str) -> str | None:
        """The reply up to which a thread is stored without a hole."""
        state = self._state(channel)
        if not (state.last_full_scan and state.synced_until):
            return None
        in_step = channel.record.number in self._caught_up
        return channel.last_reply(thread, self._memory.clock() if in_step else state.synced_until)

    async def _round(self, *, idle: bool) -> None:
        """With nothing due, this is one look at the agenda, however many channels there are."""
        await self._note_connection()
        if not self._connected:
            return
        if self._gaps_unopened:
            await self._open_all_gaps()
        if idle:
            await self._each(self._sweep, await to_thread(self._memory.channels_due, Job.SYNC))
        await self._each(self._fill_gap, await self._with_gaps())
        await self._each(self._backfill, await self._records(self._backfills & self._caught_up))

    @property
    def _connected(self) -> bool:
        return self._platform.alive and not self._held

    async def _note_connection(self) -> None:
        """Now and then, record that the channels which were in step still are."""
        now, steady = self._memory.clock(), self._was_connected and self._connected
        self._was_connected = self._connected  # a socket is alive a moment before it is known to be new
        if not steady or self._gaps_unopened:
            return
        self._last_connected = now
        if abs(now - self._last_noted) > UNNOTICED and not self.events_waiting:
            self._last_noted = now
            heard = [record for record in await self._records(self._caught_up) if record.listening]
            await to_thread(self._memory.extend_synced, heard, now - UNNOTICED)

    async def _open_all_gaps(self) -> None:
        records = await to_thread(self._memory.channels.all)
        for record in filter(self._is_read, records):
            unfinished = (gap := self._gaps.get(record.number)) is not None and gap.pages_left > 0
            self._open_gap(record, look_back=self._long_break or unfinished)
        self._gaps_unopened = self._long_break = False

    def _open_gap(self, record: ChannelRecord, *, look_back: bool) -> None:
        until = self._settled()
        self._caught_up.discard(record.number)
        self._gaps[record.number] = _Gap(until, Walk(until), LOOK_BACK_PAGES if look_back else 0)

    async def _with_gaps(self) -> list[ChannelRecord]:
        """A channel that is no longer read loses its gap, and is given a new one when it starts again."""
        gaps, records = dict(self._gaps), await self._records(self._gaps)
        for record in records:
            if not self._is_read(record) and self._gaps[record.number] is gaps[record.number]:
                del self._gaps[record.number]
        return records

    async def _records(self, numbers: Iterable[int]) -> list[ChannelRecord]:
        wanted = sorted(numbers)
        return await to_thread(self._memory.channels.with_numbers, wanted) if wanted else []

    def _is_read(self, record: ChannelRecord) -> bool:
        return record.listening and record.announced and owns(self._platform, record.info.id)

    async def _each(self, step: Step, records: Iterable[ChannelRecord]) -> None:
        for record in filter(self._is_read, records):
            rested = self._resting.get(record.number, 0) <= monotonic()
            if self._connected and not self._gaps_unopened and rested:
                self._resting[record.number] = await self._attempt(step, record) + monotonic()

    async def _attempt(self, step: Step, record: ChannelRecord) -> float:
        """Run a step, and return for how many seconds to leave the channel alone."""
        try:
            await step(record, self._memory.channel(record))
            return 0
        except Archived:
            await to_thread(self._memory.channels.revise, record, partial(_with_presence, Presence.ARCHIVED))
            return 0
        except PutOut:
            await to_thread(self._memory.channels.revise, record, partial(_with_presence, Presence.REMOVED))
            await self._alert("unreadable", channel=record.info.id)
            return 0
        except Unreadable:
            await self._alert("unreadable", channel=record.info.id)
            return UNREADABLE_PAUSE
        except (PlatformError, StorageError) as error:
            log.warning("Reading %s failed. %s", record.info.id, error)
        except Exception:
            log.exception("Reading %s failed.", record.info.id)
        return self._timings.history_pause

    async def _fill_gap(self, record: ChannelRecord, channel: ChannelMemory) -> None:
        gap, state = self._gaps[record.number], await to_thread(self._state, channel)
        # A channel that was never synced has no gap, since its backfill reads everything.
        if state.synced_until is None or not await self._read_gap_page(record, gap, state):
            await to_thread(channel.save_sync_state, replace(state, synced_until=gap.until))
            if state.last_full_scan:
                await to_thread(self._memory.agenda.add, record.number, [Job.SYNC], _next_sweep(state))
            else:
                self._backfills.add(record.number)
            if self._gaps[record.number] is gap:  # or else another opened meanwhile
                del self._gaps[record.number]
                self._caught_up.add(record.number)
        self._wake.set()

    async def _read_gap_page(self, record: ChannelRecord, gap: _Gap, state: SyncState) -> bool:
        """Read the gap's next page, and say whether to go on."""
        since, before = state.synced_until or gap.until, replace(gap.walk)
        page, in_threads = await self._reader.next_page(record, gap.walk, since)
        self._queue_mentions([*page.posts, *in_threads], since)
        # A forum's pages have no times. They list the threads that were touched last first.
        past = gap.walk.reached < since or bool(page.threads and not page.posts and not in_threads)
        if page.older and (not past or (gap.pages_left > 0 and gap.walk.reached > _horizon(state, since))):
            gap.pages_left -= past
            return True
        walk, gap.walk = gap.walk, before  # so that a failure reads the last page again
        await self._reader.probe_unnamed(record, walk, page)
        return False

    def _queue_mentions(self, posts: Iterable[Posted], since: datetime) -> None:
        now, in_order = self._memory.clock(), sorted(posts, key=lambda post: post.message.time)
        for post in in_order:
            last_by_dm = post.channel.kind == "dm" and post is in_order[-1]
            worth = DM_STILL_WORTH_ANSWERING if last_by_dm else STILL_WORTH_ANSWERING
            if post.mention and post.message.time > max(since, now - worth):
                self._missed.put_nowait(post)

    async def _backfill(self, record: ChannelRecord, channel: ChannelMemory) -> None:
        state = await self._scan_next_page(record, channel)
        if state.last_full_scan:
            self._backfills.discard(record.number)
            await to_thread(self._memory.agenda.add, record.number, [Job.SYNC], _next_sweep(state))
        self._wake.set()

    async def _sweep(self, record: ChannelRecord, channel: ChannelMemory) -> None:
        if record.number not in self._caught_up or record.number in self._backfills:
            return
        await to_thread(self._memory.begin, record.number, Job.SYNC)
        state = await to_thread(self._state, channel)
        if state.last_full_scan and _next_sweep(state) <= self._memory.clock():
            state = await self._scan_next_page(record, channel)
        else:  # it is due early, as after a restore
            self.begin(record)
        await to_thread(
            self._memory.agenda.finish,
            record.number,
            Job.SYNC,
            _next_sweep(state) if state.last_full_scan else None,
        )

    async def _scan_next_page(self, record: ChannelRecord, channel: ChannelMemory) -> SyncState:
        state = await to_thread(self._state, channel)
        at, begun = state.scan_position, self._scans.get(record.number)
        walk = Walk(at.reached, at.cursor) if at else Walk(self._settled())
        if at and begun:
            walk.named, walk.met_posts = begun.named, begun.met_posts
        page, _ = await self._reader.next_page(record, walk, None)
        if begun or not at:
            self._scans[record.number] = walk
        else:  # a scan from before a restart no longer knows which threads it has met
            answered = await to_thread(
                channel.messages_with_replies, [post.message.id for post in page.posts]
            )
            await self._reader.probe(record, (thread for thread in answered if thread not in walk.named))
        if page.older:
            state = replace(state, scan_position=ScanPosition(page.older, walk.reached))
        else:
            if self._scans.pop(record.number, None):
                await self._reader.probe_unnamed(record, walk, page)
            state = replace(state, scan_position=None, last_full_scan=self._memory.clock())
        await to_thread(channel.save_sync_state, state)
        return state

    def _settled(self) -> datetime:
        return self._memory.clock() - timedelta(seconds=self._timings.in_flight)

    def _state(self, channel: ChannelMemory) -> SyncState:
        """The channel's state. A time in the future is from a wrong clock, and is moved back."""
        state, now = channel.sync_state(), self._memory.clock()
        if state.synced_until and state.synced_until > now:
            state = replace(state, synced_until=now - ACTIVE_THREAD)
        if state.last_full_scan and state.last_full_scan > now:
            state = replace(state, last_full_scan=now - SWEEP_EVERY)
        if state.scan_position and state.scan_position.reached > now:
            state = replace(state, scan_position=None)
        return state


def _next_sweep(state: SyncState) -> datetime:
    return state.last_full_scan + SWEEP_EVERY if state.last_full_scan else AT_ONCE


def _horizon(state: SyncState, since: datetime) -> datetime:
    """How far back the reading looks. What a backfill has yet to reach is left to it."""
    if state.last_full_scan:
        return since - LOOK_BACK
    return max(since - LOOK_BACK, state.scan_position.reached) if state.scan_position else since


def _with_presence(presence: Presence, record: ChannelRecord) -> ChannelRecord:
    return replace(record, presence=presence) if record.presence is Presence.PRESENT else record
