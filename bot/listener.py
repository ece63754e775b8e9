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
from bot.deeds import Deeds
from bot.enrolment import Enrolment
from bot.history import History
from bot.intake import Intake
from bot.mentions import Mentions
from bot.notices import Notices
from memory import messages, people
from memory.errors import StorageError
from memory.records import Author, Erasure, Mark, Role
from memory.workspace import Listing, Presence, Workspace

log = logging.getLogger(__name__)

RETRY = 10  # seconds between attempts to store what a full disk refused
MAX_HELD = 20_000  # events; the history has whatever is beyond that
GRACE = 60  # seconds for answers in flight, at a shutdown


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
        self._deeds = Deeds(workspace)
        self._closing = False
        history.on_missed = self._begin

    async def handle(self, event: Event) -> None:
        await asyncio.shield(self._begin(event))

    async def drain(self) -> None:
        """Finish what is in flight. Mentions from now on are found and answered after the restart."""
        self._closing = True
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=GRACE)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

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
                await self._enrolment.invited(info)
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
        if post.message.author.role is Role.LORE:  # or else a warning to an admin would start their DM
            return
        listing = await self._enrolment.heard_in(post.channel)
        try:
            if listing and (listing.listening or await self._edits_a_kept_message(listing, post)):
                await self._intake.keep(listing, [post])
        finally:  # a full disk is no reason to stay silent
            if post.mention and not self._closing and await self._first_time(listing, post):
                await self._addressed(listing, post, post.mention)
        if listing and listing.listening and not post.mention:
            await self._read_files(listing, post)

    async def _read_files(self, listing: Listing, post: Posted) -> None:
        notices = await self._intake.read_files(listing, post)
        if (
            notices
            and post.message.author.role is not Role.BOT
            and await self._first_time(listing, post, "files")
        ):
            await post.uploads[0].respond(Card("\n".join(notices)))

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

    async def _first_time(self, listing: Listing | None, post: Posted, deed: str = "mention") -> bool:
        """A message comes twice, is retried, and comes again with every edit and every sync."""
        # A channel has no number before it is started, and its id can change afterwards.
        places = [post.channel.id, listing.number] if listing else [post.channel.id]
        return await self._deeds.first_time([f"{deed}:{place}:{post.message.id}" for place in places])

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
        log.info("Connected to %s.", self.platform.name)
        self.history.hold()  # a channel may have been shared with outsiders meanwhile
        try:
            for info in await self.platform.invitations():
                await self._enrolment.heard_in(info)
        finally:
            self.history.reconnected()
