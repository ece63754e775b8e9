"""One use of a command or a lasting button, what it can work with, and what comes of it."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from adapters.platform import Button, Card, Platform, Posted, Respond, Rights, Words
from bot.alerts import Alerts, qualified
from bot.answering.asking import AnswerTarget, Asking
from bot.answering.reach import Reach
from bot.languages import Languages
from bot.model.claude import Claude
from bot.notices import Notices
from bot.settings import Settings
from bot.sync.enrolment import Enrolment
from bot.sync.history import HistorySync
from memory.api import ChannelMemory, ChannelRecord, Memory, Reading
from memory.errors import StorageError
from memory.records import Author, ChannelInfo, Role, Source

T = TypeVar("T")


@dataclass(frozen=True)
class Services:
    """What serves one platform."""

    memory: Memory
    settings: Settings
    platform: Platform
    languages: Languages
    alert: Alerts
    enrolment: Enrolment
    history: HistorySync
    reach: Reach
    asking: Asking
    note_taker: Claude

    async def is_admin(self, person: str, channel: ChannelInfo) -> bool:
        """Asks the platform anew each time."""
        rights = await self.platform.rights(channel.id, person)
        listed = person in map(qualified, self.settings.lore_admins)
        return rights is Rights.ADMIN or (rights is Rights.MEMBER and listed)


class CommandRefused(Exception):
    """Ends a command with the notice that it names."""

    def __init__(self, notice: str, **values: object) -> None:
        self.notice = notice
        self.values = values


@dataclass(frozen=True)
class Choice:
    """A button for the caller alone, which lives a short while in RAM, and what pressing it does."""

    label: str
    then: Callable[[], Awaitable["CommandResult"]]
    danger: bool = False
    slow: bool = False  # so a press is met with a sign of life


@dataclass(frozen=True)
class CommandResult:
    text: str
    sources: tuple[Source, ...] = ()
    choices: tuple[Choice, ...] = ()
    private: bool = False
    buttons: tuple[Button, ...] = ()  # lasting ones: see `Press`
    channels: tuple[str, ...] = ()  # the names of those that it mentions and that its caller may read
    paid: bool = False  # a model wrote it
    slow: bool = False  # its caller is not expected to have waited for it
    settles: bool = False  # the card whose button was pressed loses its buttons


@dataclass(frozen=True)
class _Action:
    services: Services
    caller: Author
    say: Notices  # in the caller's language, where only the caller reads the result
    respond: Respond

    async def show_life(self) -> None:
        """Say that the result will take a while."""
        await self.respond(Card(self.say("working"), private=True, interim=True))

    async def is_admin_in(self, channel: ChannelInfo) -> bool:
        return self.caller.role is Role.MEMBER and await self.services.is_admin(self.caller.id, channel)

    async def require_reader_of(self, record: ChannelRecord) -> None:
        """For what is shown after the caller may have left the channel, as when a button is pressed."""
        if not await self.services.reach.may_read(self.caller, record):
            raise CommandRefused("no_access")


@dataclass(frozen=True)
class CommandCall(_Action):
    channel: ChannelInfo
    words: Words
    post: Posted | None = None  # the message in which it was typed
    picked: Posted | None = None  # the message in whose menu it was chosen
    reading: Reading | None = None  # of the plain words in which it was asked for

    async def require_admin(self) -> None:
        if not await self.is_admin_in(self.channel):
            raise CommandRefused("admins_only")

    async def private_target(self) -> AnswerTarget:
        """For an answer that only the caller reads. A sign of life goes where the answer can replace it."""
        record = await self.services.enrolment.record(self.channel)
        return AnswerTarget(record, self.say, private=True, show_life=None if self.post else self.show_life)

    async def here(self, *, listening: bool = False) -> ChannelMemory:
        """This channel's memory, if it has any and, where that is asked for, Lore listens to it."""
        record = await self.services.enrolment.record(self.channel)
        if not record or (listening and not record.listening):
            raise CommandRefused("not_started")
        return self.services.memory.channel(record)

    async def readable_here(self) -> ChannelMemory:
        """This channel's memory, for showing its text to the caller."""
        channel = await self.here()
        await self.services.reach.scope_here(self.caller, channel.record)
        return channel

    async def channels_by_dm(self) -> list[ChannelRecord]:
        """In a DM, all else that the caller's answers may draw on, by name. Anywhere else, nothing."""
        if self.channel.kind != "dm":
            return []
        scope = await self.services.reach.private_scope(self.caller, None)
        return sorted(scope.records, key=lambda record: record.info.name.casefold())

    async def administered(self, records: Sequence[ChannelRecord]) -> list[ChannelRecord]:
        """Those of which the caller is an admin. One look-up serves a whole server."""
        servers = {record: await self.services.platform.server_of(record.info.id) for record in records}
        samples = {server: record for record, server in servers.items()}
        admin = {server: await self.is_admin_in(record.info) for server, record in samples.items()}
        return [record for record in records if admin[servers[record]]]

    async def read_each(
        self, records: Sequence[ChannelRecord], read: Callable[[ChannelMemory], T]
    ) -> tuple[dict[ChannelRecord, T], list[str]]:
        """What each channel gives, and a line to show if some among several are damaged."""
        found = {}
        for record in records:
            try:
                found[record] = await to_thread(read, self.services.memory.channel(record))
            except StorageError:
                if len(records) == 1:
                    raise
        missing = len(records) - len(found)
        return found, [self.say("status.unread", count=missing)] * bool(missing)


@dataclass(frozen=True)
class Press(_Action):
    """A press of a lasting button. Anyone who sees it may press it, at any later time.

    Its token is "<name>:<channel number>:<argument>", which `bot.answering.buttons.lasting` makes.
    """

    number: int
    argument: str
    public_card: str | None = None  # as in `Pressed`

    async def channel(self) -> ChannelMemory:
        """The memory of the button's channel, if the caller may read it now."""
        found = await to_thread(self.services.memory.channels.with_numbers, [self.number])
        if not found:
            raise CommandRefused("button.expired")
        await self.require_reader_of(found[0])
        return self.services.memory.channel(found[0])


Handler = Callable[[CommandCall], Awaitable[CommandResult]]
PlainWordsHandler = Callable[
    [CommandCall], Awaitable[CommandResult | None]
]  # None: it is a question after all
PressHandler = Callable[[Press], Awaitable[CommandResult]]
