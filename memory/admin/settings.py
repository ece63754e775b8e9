"""What an export carries besides messages, pins and erasures, and how each kind joins what is stored.

To carry one more, write a `ChannelSetting` and list it in `BEFORE_MESSAGES` or `AFTER_MESSAGES`,
or a `PersonalSetting` and list it in `PERSONAL`.
Class names may change. A `name` and its fields are in users' files, so they may not.
"""

from abc import abstractmethod
from collections.abc import Iterator
from datetime import UTC, datetime, time
from typing import Annotated, ClassVar, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, BaseModel, Field

from memory.erasure import applying
from memory.language.schedules import EVERY_DAY, MAX_TIMES, Schedule
from memory.records import MAX_MESSAGE_CHARS
from memory.store.derived import auto_answers, commitments, instructions, summary
from memory.store.marks import CLOCK_SKEW
from memory.store.talk import documents, messages
from memory.store.workspace.digests import DigestSchedules, Recipient, ScheduledDigest
from memory.store.workspace.registry import ChannelRecord, ClosedChannels, EnrolmentState, Presence
from memory.store.workspace.reminders import Reminder, ReminderTimes
from memory.teaching import pins
from memory.workspace import Workspace

_Time = Annotated[AwareDatetime, Field(ge=datetime.fromtimestamp(0, UTC))]
_Count = Annotated[int, Field(ge=0, lt=2**31)]
_Weekday = Annotated[int, Field(ge=0, le=6)]
_Turns = Annotated[list[tuple[_Weekday, time]], Field(max_length=7 * MAX_TIMES)]


class NamedSetting(BaseModel, frozen=True):
    name: ClassVar[str]


class PersonalSetting(NamedSetting, frozen=True):
    @classmethod
    @abstractmethod
    def of_people(cls, workspace: Workspace) -> dict[str, Self]: ...

    @abstractmethod
    def adopt_for(self, workspace: Workspace, person: str) -> bool: ...


class ChannelSetting(NamedSetting, frozen=True):
    restricts: ClassVar[bool] = False  # who may read the channel, so it goes wherever any message goes

    @classmethod
    @abstractmethod
    def stored(cls, workspace: Workspace, record: ChannelRecord) -> Iterator[Self]: ...

    @abstractmethod
    def adopt(self, workspace: Workspace, record: ChannelRecord) -> bool:
        """Store it, unless it was changed, ended or erased since. Returns whether that changed anything."""


class MessageSetting(ChannelSetting, frozen=True):
    message: str


class Closed(ChannelSetting, frozen=True):
    """`/lore reach off`. Being open is not carried, so no import can open a channel."""

    name = "closed"
    restricts = True

    @classmethod
    def stored(cls, workspace: Workspace, record: ChannelRecord) -> Iterator[Self]:
        if record.number in ClosedChannels(workspace.db).numbers():
            yield cls()

    def adopt(self, workspace: Workspace, record: ChannelRecord) -> bool:
        was_open = not any(self.stored(workspace, record))
        ClosedChannels(workspace.db).close(record.number)
        return was_open


class Gone(ChannelSetting, frozen=True):
    """The channel was deleted on its platform, or Lore was removed from it."""

    name = "gone"
    restricts = True
    presence: Literal["removed", "deleted"]

    @classmethod
    def stored(cls, workspace: Workspace, record: ChannelRecord) -> Iterator[Self]:
        if record.presence in (Presence.REMOVED, Presence.DELETED):
            yield cls.model_validate({"presence": record.presence.value})

    def adopt(self, workspace: Workspace, record: ChannelRecord) -> bool:
        # Of a channel that this Lore has been in, the platform's word counts.
        if news := record.enrolment is EnrolmentState.IMPORTED and record.presence is Presence.PRESENT:
            workspace.channels.update(record, presence=Presence(self.presence))
        return news


class InstructionsSetting(ChannelSetting, frozen=True):
    """An empty text says that the channel's instructions ended."""

    name = "instructions"
    id: str
    time: _Time
    text: Annotated[str, Field(max_length=MAX_MESSAGE_CHARS)]

    @classmethod
    def stored(cls, workspace: Workspace, record: ChannelRecord) -> Iterator[Self]:
        db = workspace.channel(record).db
        if given := instructions.get(db):
            yield cls(id=given.id, time=given.time, text=given.text)
        elif ended := instructions.last_change(db):
            yield cls(id="", time=ended, text="")

    def adopt(self, workspace: Workspace, record: ChannelRecord) -> bool:
        return _has_come(self.time, workspace) and pins.adopt_instructions(
            workspace.channel(record), self.id, self.time, self.text
        )


class Auto(ChannelSetting, frozen=True):
    """`/lore auto on` or `off`."""

    name = "auto"
    on: bool
    changed: _Time

    @classmethod
    def stored(cls, workspace: Workspace, record: ChannelRecord) -> Iterator[Self]:
        if switch := auto_answers.switch(workspace.channel(record).db):
            yield cls(on=switch.on, changed=switch.changed)

    def adopt(self, workspace: Workspace, record: ChannelRecord) -> bool:
        newer = all(self.changed > own.changed for own in self.stored(workspace, record))
        if news := newer and _has_come(self.changed, workspace):
            auto_answers.set_switch(workspace.channel(record).db, self.changed, on=self.on)
        return news


class Digest(ChannelSetting, PersonalSetting, frozen=True):
    """A channel's or a person's schedule, with how far it has got, so that no digest is sent twice."""

    name = "digest"
    at: time | None  # with `weekday`, a schedule that has no `turns`. None if it has, and once it is off
    weekday: _Weekday | None = None
    turns: _Turns = []
    channels: tuple[str, ...] = ()
    zone: str | None = None
    changed: _Time
    tried: _Time
    covered: _Time
    failures: _Count = 0

    @classmethod
    def stored(cls, workspace: Workspace, record: ChannelRecord) -> Iterator[Self]:
        if saved := DigestSchedules(workspace.db).saved().get(record.number):
            yield cls._of(saved)

    @classmethod
    def of_people(cls, workspace: Workspace) -> dict[str, Self]:
        saved = DigestSchedules(workspace.db).saved()
        return {person: cls._of(one) for person, one in saved.items() if isinstance(person, str)}

    @classmethod
    def _of(cls, saved: ScheduledDigest) -> Self:
        return cls.model_validate(vars(saved) | {"at": None, "turns": sorted(saved.schedule.turns)})

    def adopt(self, workspace: Workspace, record: ChannelRecord) -> bool:
        return self.adopt_for(workspace, record.number)

    def adopt_for(self, workspace: Workspace, person: Recipient) -> bool:
        days = EVERY_DAY if self.weekday is None else [self.weekday]
        schedule = Schedule(frozenset(self.turns)) if self.at is None else Schedule.of(self.at, days)
        progress = self.changed, self.tried, self.covered, self.failures
        saved = ScheduledDigest(person, schedule, *progress, self.channels, self.zone)
        return _has_come(self.changed, workspace) and DigestSchedules(workspace.db).adopt(saved)


class TimeZone(PersonalSetting, frozen=True):
    name = "timezone"
    zone: ZoneInfo
    changed: _Time

    @classmethod
    def of_people(cls, workspace: Workspace) -> dict[str, Self]:
        return {
            person: cls(zone=ZoneInfo(zone), changed=time) for person, zone, time in workspace.zones.saved()
        }

    def adopt_for(self, workspace: Workspace, person: str) -> bool:
        return _has_come(self.changed, workspace) and workspace.zones.set(person, self.zone.key, self.changed)


class ReminderSetting(MessageSetting, frozen=True):
    """It is for its message's author, so no file can have anyone else reminded."""

    name = "reminder"
    version: _Time
    quote: tuple[_Count, _Count]
    made: _Time
    due: _Time | None
    turns: _Turns = []

    @classmethod
    def stored(cls, workspace: Workspace, record: ChannelRecord) -> Iterator[Self]:
        for one in ReminderTimes(workspace.db).in_channel(record.number):
            yield cls.model_validate(vars(one) | {"turns": sorted(one.schedule.turns)})

    def adopt(self, workspace: Workspace, record: ChannelRecord) -> bool:
        if not (message := messages.get(workspace.channel(record).db, self.message)):
            return False
        asked = record.number, message.id, message.author.id, self.version, self.quote
        reminder = Reminder(*asked, self.made, self.due, Schedule(frozenset(self.turns)))
        return _has_come(self.made, workspace) and ReminderTimes(workspace.db).add(reminder)


class Done(MessageSetting, frozen=True):
    """A message's commitments that a person marked as done. They close when its notes are taken."""

    name = "done"
    version: _Time  # of the message, in which the quotes are counted
    quotes: list[tuple[_Count, _Count]]

    @classmethod
    def stored(cls, workspace: Workspace, record: ChannelRecord) -> Iterator[Self]:
        db = workspace.channel(record).db
        for one, quotes in commitments.done_quotes(db).items():
            if message := messages.get(db, one):
                yield cls(message=one, version=message.version, quotes=quotes)

    def adopt(self, workspace: Workspace, record: ChannelRecord) -> bool:
        with applying.after_ledger(channel := workspace.channel(record)):
            message = messages.get(channel.db, self.message)
            if not message or message.version != self.version:
                return False
            if news := commitments.mark_quotes_done(channel.db, self.message, self.quotes):
                summary.mark_outdated(channel.db)
            return news


class DocumentPath(MessageSetting, frozen=True):
    """Where an imported document was read from, so that its next version still replaces it."""

    name = "document"
    path: str

    @classmethod
    def stored(cls, workspace: Workspace, record: ChannelRecord) -> Iterator[Self]:
        for path, message in documents.paths_of_messages_beginning(workspace.channel(record).db, "").items():
            yield cls(message=message, path=path)

    def adopt(self, workspace: Workspace, record: ChannelRecord) -> bool:
        return documents.add_path(workspace.channel(record).db, self.path, self.message)


# An import that is interrupted must not leave a closed channel's messages in an open one.
BEFORE_MESSAGES: tuple[type[ChannelSetting], ...] = (Closed, Gone, InstructionsSetting, Auto, Digest)
AFTER_MESSAGES: tuple[type[MessageSetting], ...] = (Done, ReminderSetting, DocumentPath)
PERSONAL: tuple[type[PersonalSetting], ...] = (TimeZone, Digest)
KINDS: dict[str, type[NamedSetting]] = {
    kind.name: kind for kind in (*BEFORE_MESSAGES, *AFTER_MESSAGES, *PERSONAL)
}


def _has_come(moment: datetime, workspace: Workspace) -> bool:
    """A setting from a wrong clock would outrank every later change."""
    return moment <= workspace.clock() + CLOCK_SKEW
