"""What Lore does with each event of one platform."""

import asyncio
import logging
from asyncio import to_thread
from collections import deque
from contextlib import suppress

from adapters import platform as events
from adapters.platform import Card, Event, Mention, Platform, PlatformError, Posted
from bot.alerts import Alerts
from bot.commands.desk import Desk
from bot.enrolment import Enrolment
from bot.history import History
from bot.intake import Intake
from bot.mentions import Mentions
from bot.notices import Notices
from memory import messages, people
from memory.errors import StorageError
from memory.records import Author, Erasure, Mark
from memory.workspace import Listing, Presence, Workspace

log = logging.getLogger(__name__)

RETRY = 10  # seconds between attempts to store what a full disk refused
MAX_HELD = 20_000  # events; the history has whatever is beyond that
REMEMBERED_DEEDS = 10_000


class Listener:
    def __init__(
        self,
        workspace: Workspace,
        platform: Platform,
        enrolment: Enrolment,
        intake: Intake,
        history: History,
        mentions: Mentions,
        desk: Desk,
        alert: Alerts,
        notices: Notices,
    ) -> None:
        self.platform = platform
        self.history = history
        self.connected = False  # ever
        self._workspace = workspace
        self._enrolment = enrolment
        self._intake = intake
        self._mentions = mentions
        self._desk = desk
        self._alert = alert
        self._say = notices
        self._tasks: set[asyncio.Task[None]] = set()
        self._held: deque[Event] = deque(maxlen=MAX_HELD)
        self._deeds: dict[str, None] = {}
        self._closing = False
        history.on_missed = self._begin

    async def handle(self, event: Event) -> None:
        await asyncio.shield(self._begin(event))

    async def drain(self) -> None:
        """Finish what is in flight. Mentions from now on are found and answered after the restart."""
        self._closing = True
        if self._tasks:
            await asyncio.wait(self._tasks)

    async def retry_held(self) -> None:
        while True:
            await asyncio.sleep(RETRY)
            if self._held:
                count = len(self._held)
                for _ in range(count):
                    await self._guarded(self._held.popleft())
                if count == MAX_HELD and not self._held:
                    self.history.reconnected()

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
            case events.FileDeleted(file):
                await self._erase(None, Mark.FILE, (file,))
            case events.Invited(info):
                self.history.begin(await self._enrolment.invited(info))
            case events.Removed(channel, deleted):
                await self._removed(channel, deleted)
            case events.ChannelChanged(info, former_id):
                await self._enrolment.changed(info, former_id)
            case events.Renamed(author):
                await to_thread(self._rename, author)
            case events.Connected():
                await self._reconnected()
            case events.Command(info, caller, name, words, respond):
                await self._desk.run(info, caller, name, words, respond)
            case events.Pressed(caller, token, respond):
                await self._desk.press(caller, token, respond)

    async def _posted(self, post: Posted) -> None:
        listing = await self._enrolment.heard_in(post.channel)
        try:
            if listing and (listing.listening or await self._edits_a_kept_message(listing, post)):
                await self._intake.keep(listing, [post])
        finally:  # a full disk is no reason to stay silent
            if post.mention and not self._closing and await self._first_time(post):
                await self._addressed(listing, post, post.mention)
        if listing and listing.listening and not post.mention:
            for notice in await self._intake.read_files(listing, post):
                await self.platform.announce(listing.info.id, notice)

    async def _addressed(self, listing: Listing | None, post: Posted, mention: Mention) -> None:
        if typed := self._desk.typed_in(mention.words):
            await self._desk.run(post.channel, post.message.author, *typed, mention.respond)
        elif not listing or not listing.listening:
            await mention.respond(Card(self._say("not_started")))
        elif not self._workspace.handle(listing).marks.has(Mark.MESSAGE, post.message.id):
            await self._mentions.answer(listing, post, mention)

    async def _edits_a_kept_message(self, listing: Listing, post: Posted) -> bool:
        db = self._workspace.handle(listing).db
        return post.message.edited is not None and await to_thread(messages.exists, db, post.message.id)

    async def _first_time(self, post: Posted) -> bool:
        """A mention comes twice, is retried, and comes again with every edit."""
        deed = f"mention:{post.channel.id}:{post.message.id}"
        if deed in self._deeds:
            return False
        self._deeds[deed] = None
        if len(self._deeds) > REMEMBERED_DEEDS:
            del self._deeds[next(iter(self._deeds))]
        with suppress(StorageError):
            return await to_thread(self._workspace.first_time, deed)
        return True

    async def _erase(self, channel: str | None, mark: Mark, targets: tuple[str, ...]) -> None:
        """Marked even where nothing is stored yet, since a delete can overtake its message."""
        now = self._workspace.clock()
        known = await to_thread(self._workspace.listing, channel or "")
        if known or channel is None or self.platform.by_invitation:
            await to_thread(self._workspace.erase, [Erasure(mark, channel, one, now) for one in targets])

    async def _removed(self, channel: str, deleted: bool) -> None:
        listing = await to_thread(self._workspace.listing, channel)
        if listing and listing.presence is not Presence.DELETED:
            await to_thread(
                self._workspace.update, listing, presence=Presence.DELETED if deleted else Presence.REMOVED
            )
            if deleted:
                await self._alert("deleted", channel=channel)

    def _rename(self, author: Author) -> None:
        for listing in self._workspace.listings():
            with suppress(StorageError):
                people.rename(self._workspace.handle(listing).db, author, self._workspace.clock())

    async def _reconnected(self) -> None:
        self.connected = True
        self.history.reconnected()
        log.info("Connected to %s.", self.platform.name)
        for info in await self.platform.invitations():
            listing = await to_thread(self._workspace.listing, info.id)
            invited = await self._enrolment.invited(info)
            if not (listing and listing.listening):
                self.history.begin(invited)
