"""What Lore does with each event of one platform."""

import asyncio
import logging
from asyncio import to_thread
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from adapters import platform as events
from adapters.platform import Card, Event, Mention, Platform, PlatformError, Posted, Reply
from bot.alerts import Alerts
from bot.notices import excerpt
from bot.routing.addressed import Addressed
from bot.routing.commands_in_flight import CommandsInFlight
from bot.routing.router import CommandRouter
from bot.sync.enrolment import Enrolment, untold
from bot.sync.history import HistorySync
from bot.sync.intake import Intake
from bot.sync.once import OnceOnly
from bot.timings import Timings
from memory.api import ChannelMemory, ChannelRecord, Memory, Presence
from memory.errors import StorageError
from memory.records import Author, LedgerEntry, Mark, Role

log = logging.getLogger(__name__)

MAX_HELD = 20_000  # events; the history has whatever is beyond that


class Listener:
    def __init__(
        self,
        memory: Memory,
        platform: Platform,
        enrolment: Enrolment,
        intake: Intake,
        history: HistorySync,
        addressed: Addressed,
        router: CommandRouter,
        alert: Alerts,
        missed: asyncio.Queue[Posted],
        timings: Timings,
    ) -> None:
        self.platform = platform
        self.history = history
        self.connected = False  # ever
        self._memory = memory
        self._enrolment = enrolment
        self._intake = intake
        self._addressed = addressed
        self._router = router
        self._alert = alert
        self._timings = timings
        self._tasks: set[asyncio.Task[None]] = set()
        self._held: deque[Event] = deque(maxlen=MAX_HELD)
        self._commands = CommandsInFlight(timings)
        self._once = OnceOnly(memory)
        self._closing = False
        self._missed = missed

    @property
    def idle(self) -> bool:
        """Whether every event that the platform has received so far is dealt with."""
        return self.platform.idle and self._missed.empty() and not self._tasks

    def problems(self) -> list[str]:
        name, count = self.platform.name, max(len(self._held), 1)  # one may be out for another try
        held = [f"{count} events from {name} wait for the disk"] * self.history.events_waiting
        return [f"{name} is not connected"] * (not self.platform.alive) + held

    async def handle(self, event: Event) -> None:
        await asyncio.shield(self._begin(event))

    async def drain(self) -> None:
        """Finish what is in flight. Mentions from now on are found and answered after the restart."""
        self._closing = True
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=self._timings.shutdown_grace)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def answer_missed(self) -> None:
        """Handle the mentions that the sync finds, as if they had just come."""
        while True:
            self._begin(await self._missed.get())

    async def retry_held(self) -> None:
        """Try again what the disk has refused, and the greetings that a channel has."""
        await asyncio.gather(self._retry_events(), self._retry_greetings())

    async def _retry_greetings(self) -> None:
        while True:
            await asyncio.sleep(self._timings.greeting_retry)
            with suppress(StorageError):
                for record in await self._enrolment.tell_untold() if self.platform.alive else ():
                    await self._report_untold(record)

    async def _retry_events(self) -> None:
        while True:
            await asyncio.sleep(self._timings.disk_retry)
            if self._held:
                count = len(self._held)
                for _ in range(count):
                    await self._guarded(self._held.popleft())
                self.history.events_waiting = bool(self._held)
                if count == MAX_HELD and not self._held:
                    self.history.reconnected(lost_events=True)

    def _begin(self, event: Event) -> asyncio.Task[None]:
        task = asyncio.create_task(self._guarded(event))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _guarded(self, event: Event) -> None:
        try:
            await self._dispatch(event)
        except StorageError as error:
            self._held.append(event)
            self.history.events_waiting = True
            await self._alert("storage", str(error))
        except PlatformError as error:
            log.warning("%s", error)
        except Exception:
            log.exception("Handling a %s event failed.", type(event).__name__)

    async def _dispatch(self, event: Event) -> None:
        match event:
            case Posted():
                await self._posted(event)
            case events.Deleted(channel, ids):
                await self._erase(channel, Mark.MESSAGE, ids)
            case events.ThreadDeleted(channel, thread):
                await self._erase(channel, Mark.THREAD, (thread,))
            case events.ThreadNamed(channel, thread, title):
                await self._write(channel, lambda memory: memory.name_thread(thread, title))
            case events.Reacted(channel, message, emoji, change):
                await self._write(channel, lambda memory: memory.count_reaction(message, emoji, change))
            case events.FileDeleted(file):
                await self._erase(None, Mark.FILE, (file,))
            case events.Invited(info):
                await self._report_untold(await self._enrolment.invited(info))
            case events.FileChanged(upload, channels):
                await self._file_changed(upload, channels)
            case events.Removed():
                await self._removed(event)
            case events.ChannelChanged(info, former_id):
                await self._enrolment.changed(info, former_id)
            case events.Renamed(author):
                await self._rename(author)
            case events.Connected():
                await self._reconnected(event)
            case events.Command(info, caller, name, words, respond):
                with self._commands.running(info.id):
                    await self._router.run(info, caller, name, words, respond)
            case events.Picked(post, caller, name, respond):
                await self._router.pick(post, caller, name, respond)
            case events.Pressed(caller, token, respond, public_card):
                await self._router.press(caller, token, respond, public_card)

    async def _posted(self, post: Posted) -> None:
        if post.message.author.role is Role.LORE:  # or else a warning to an admin would start their DM
            return
        heard = partial(self._enrolment.heard_in, post.channel, speaker=post.message.author.id)
        if post.mention and self._router.typed_in(post.mention.words):
            with self._commands.running(post.channel.id):
                await self._take(await heard(), post)
            return
        record = await heard()
        if post.mention and not (record and (record.listening or untold(record))):
            await self._commands.finished(post.channel.id)
            record = await self._enrolment.record(post.channel)
        await self._take(record, post)

    async def _take(self, record: ChannelRecord | None, post: Posted) -> None:
        await self._report_untold(record)
        try:
            if record and (record.listening or await self._edits_a_kept_message(record, post)):
                await self._intake.keep(record, [post])
        finally:  # a full disk is no reason to stay silent
            mention = post.mention or await self._addressed.follow_up(record, post)
            if mention and not self._closing and await self._first_time(record, post):
                await self._answer(record, post, mention)
        if record and record.listening:
            await self._intake.read_files(record, post)
            if not self._closing:
                await self._addressed.overhearing.hear(record, post)

    async def _answer(self, record: ChannelRecord | None, post: Posted, mention: Mention) -> None:
        async def reply() -> Reply:
            try:
                return await mention.reply()
            except PlatformError:
                await self._alert("cannot_reply", channel=post.channel.id)
                await self._explain("cannot_reply", post, mention)
                raise

        if record and untold(record) and not self._router.typed_in(mention.words):
            await self._explain("untold", post, mention)
        else:
            await self._addressed.handle(record, post, replace(mention, reply=reply))

    async def _explain(self, notice: str, post: Posted, mention: Mention) -> None:
        """Say why there is no answer. Privately, which needs no right to post in the channel."""
        text = self._enrolment.say(notice, channel=excerpt(post.channel.name, 80))
        await mention.respond(Card(text, private=True))

    async def _report_untold(self, record: ChannelRecord | None) -> None:
        if record and untold(record):
            await self._alert("untold", channel=record.info.id)

    async def _edits_a_kept_message(self, record: ChannelRecord, post: Posted) -> bool:
        channel = self._memory.channel(record)
        return bool(post.message.edited and await to_thread(channel.message, post.message.id))

    async def _first_time(self, record: ChannelRecord | None, post: Posted) -> bool:
        """True once for a message, though it comes again with each retry, edit and sync."""
        # A channel has no number before it is started, and its id can change afterwards.
        places = [post.channel.id, record.number] if record else [post.channel.id]
        return await self._once.first_time([f"mention:{place}:{post.message.id}" for place in places])

    async def _erase(self, channel: str | None, mark: Mark, targets: tuple[str, ...]) -> None:
        """Record deletes, even where nothing is stored yet, since one can overtake its message."""
        now = self._memory.clock()
        known = await to_thread(self._memory.channels.get, channel or "")
        if known or channel is None or self.platform.by_invitation:
            await to_thread(self._memory.record, [LedgerEntry(mark, channel, one, now) for one in targets])

    async def _write(self, channel: str, write: Callable[[ChannelMemory], None]) -> None:
        record = await to_thread(self._memory.channels.get, channel)
        if record and record.listening:
            await self._intake.in_turn(record, partial(write, self._memory.channel(record)))

    async def _rename(self, author: Author) -> None:
        await to_thread(self._memory.zones.update, author)
        for record in await to_thread(self._memory.channels.all):
            with suppress(StorageError):
                await self._intake.in_turn(record, partial(self._memory.channel(record).rename, author))

    async def _file_changed(self, upload: events.Upload, channels: tuple[str, ...]) -> None:
        for channel in channels:
            if (record := await to_thread(self._memory.channels.get, channel)) and record.listening:
                await self._intake.read_again(record, upload)

    async def _removed(self, event: events.Removed) -> None:
        record = await to_thread(self._memory.channels.get, event.channel)
        if not record or record.presence is Presence.DELETED:
            return
        if event.archived and record.presence is not Presence.PRESENT:
            return  # archiving does not bring back a channel that Lore was taken out of
        presence = (
            Presence.DELETED if event.deleted else Presence.ARCHIVED if event.archived else Presence.REMOVED
        )
        await to_thread(self._memory.channels.update, record, presence=presence)
        if event.deleted:
            await self._alert("deleted", channel=event.channel)

    async def _reconnected(self, event: events.Connected) -> None:
        self.connected = True
        log.info("Connected to %s.", self.platform.name)
        self.history.hold()  # a channel may have been shared with outsiders meanwhile
        try:
            for info in event.channels:
                await self._enrolment.changed(info, None)
            await self._enrolment.reconnected()
        finally:
            self.history.reconnected()
        await to_thread(self._memory.record, [LedgerEntry(Mark.OWN, None, event.lore, self._memory.clock())])
        await self.history.find_first_dms()
