"""What an export carries besides messages, pins and erasures, and how each kind joins what is stored.

To carry one more, write a `ChannelSetting` and list it in `BEFORE_MESSAGES` or `AFTER_MESSAGES`.
Class names may change. A `name` and its fields are in users' files, so they may not.
"""

from abc import abstractmethod
from collections.abc import Iterator
from datetime import UTC, datetime, time
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AwareDatetime, BaseModel, Field

from memory.erasure import applying
from memory.language.schedules import Schedule
from memory.records import MAX_MESSAGE_CHARS
from memory.store.derived import auto_answers, commitments, instructions, summary
from memory.store.marks import CLOCK_SKEW
from memory.store.talk import documents, messages
from memory.store.workspace.digests import DigestSchedules, Recipient, SavedDigest
from memory.store.workspace.registry import ChannelRecord, ClosedChannels, EnrolmentState, Presence
from memory.teaching import pins
from memory.workspace import Workspace

_Time = Annotated[AwareDatetime, Field(ge=datetime.fromtimestamp(0, UTC))]
_Count = Annotated[int, Field(ge=0, lt=2**31)]


class ChannelSetting(BaseModel, frozen=True):
    name: ClassVar[str]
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


class Digest(ChannelSetting, frozen=True):
    """A channel's or a person's schedule, with how far it has got, so that no digest is sent twice."""

    name = "digest"
    at: time | None  # None once it is off
    weekday: Annotated[int, Field(ge=0, le=6)] | None = None
    changed: _Time
    tried: _Time
    covered: _Time
    failures: _Count = 0

    @classmethod
    def stored(cls, workspace: Workspace, record: ChannelRecord) -> Iterator[Self]:
        if saved := DigestSchedules(workspace.db).saved().get(record.number):
            yield cls.of(saved)

    @classmethod
    def of(cls, saved: SavedDigest) -> Self:
        schedule, changed, tried, covered, failures = saved
        at, weekday = (schedule.at, schedule.weekday) if schedule else (None, None)
        return cls(at=at, weekday=weekday, changed=changed, tried=tried, covered=covered, failures=failures)

    def adopt(self, workspace: Workspace, record: ChannelRecord) -> bool:
        return self.adopt_for(workspace, record.number)

    def adopt_for(self, workspace: Workspace, recipient: Recipient) -> bool:
        schedule = None if self.at is None else Schedule(self.at, self.weekday)
        saved = SavedDigest(schedule, self.changed, self.tried, self.covered, self.failures)
        return _has_come(self.changed, workspace) and DigestSchedules(workspace.db).adopt(recipient, saved)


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
AFTER_MESSAGES: tuple[type[MessageSetting], ...] = (Done, DocumentPath)
KINDS = {kind.name: kind for kind in (*BEFORE_MESSAGES, *AFTER_MESSAGES)}


def _has_come(moment: datetime, workspace: Workspace) -> bool:
    """A setting from a wrong clock would outrank every later change."""
    return moment <= workspace.clock() + CLOCK_SKEW
