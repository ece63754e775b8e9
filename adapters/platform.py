"""The one protocol between the bot and a chat platform.

Text that goes out is untrusted Markdown: an adapter fits it to the platform's limits and
sees to it that it pings nobody, previews nothing and hides no address behind a label.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Protocol

from memory.errors import LoreError
from memory.records import Author, ChannelInfo, Message, Source


class PlatformError(LoreError):
    """One call to the platform failed, and may work later. Holds no message text."""


class Unreadable(PlatformError):
    """Lore may not read a channel, so an absence there proves nothing."""


class PutOut(Unreadable):
    """Lore is not in the channel any more, or the channel is gone."""


class Archived(PutOut):
    """Lore was put out by the channel's archiving. Its members can still read it."""


@dataclass(frozen=True)
class CommandSpec:
    """A row of the table from which commands are registered and the manifest is printed."""

    name: str  # as the bot knows it: "remember"
    typed: str  # as members type it, without the slash
    description: str
    hint: str = ""  # what may follow it; empty if nothing does
    subcommands: tuple["CommandSpec", ...] = ()
    action: str = ""  # the label under which it is also offered in every message's menu


@dataclass(frozen=True)
class Button:
    label: str
    token: str  # comes back in `Pressed`, also after a restart; at most 64 characters
    danger: bool = False
    rating: bool | None = None  # thumbs up or down, which come as a pair and take the platform's own form


@dataclass(frozen=True)
class Card:
    """The response to a command. It may be longer than one platform message."""

    text: str
    sources: tuple[Source, ...] = ()  # the text's [1], [2], ...
    buttons: tuple[Button, ...] = ()
    private: bool = False  # nobody but the caller may see it
    interim: bool = False  # a sign of life, which the next response replaces where the platform can
    settles: bool = False  # the buttons of the card that was pressed have no use any more
    # For a card that must not be lost. Where it has to go by DM for that, this is said in its place.
    sent_by_dm: str = ""


Respond = Callable[[Card], Awaitable[None]]


class Reply(Protocol):
    """An answer as it streams into the chat."""

    @property
    def parts(self) -> Sequence[str]:
        """What `Platform.retract` knows its messages by."""

    async def write(self, text: str) -> None:
        """Append text. Never waits for the platform."""

    async def take_back(self) -> None:
        """Drop all the text so far. Returns once the platform no longer shows it."""

    async def finish(self, sources: Sequence[Source], buttons: Sequence[Button] = ()) -> Message:
        """Deliver the rest, with the sources for its [1], [2], ..., and return the first message posted."""


@dataclass(frozen=True)
class Link:
    """A message that a permalink leads to."""

    channel: str  # for a message in a public thread, the id of the thread's channel where that is known
    message: str


@dataclass(frozen=True)
class Words:
    """What a member said to Lore, with its forwards and tables, readable, less the mention of Lore itself."""

    text: str
    people: tuple[Author, ...] = ()  # mentioned in it; each reads "@name" in the text
    links: tuple[Link, ...] = ()
    channels: tuple[str, ...] = ()  # the ids of those mentioned; each reads "#name" or `UNNAMED_CHANNEL`
    unnamed: tuple[str, ...] = ()  # the id behind each `UNNAMED_CHANNEL`, in order


@dataclass(frozen=True)
class Mention:
    """A message is for Lore: it mentions Lore, replies to it, or is a DM."""

    words: Words
    reply: Callable[[], Awaitable[Reply]]  # shows a sign of life, in the right thread
    respond: Respond
    responds_privately: bool = False  # whatever the card says


@dataclass(frozen=True)
class Upload:
    id: str  # of the message's `File`
    name: str
    size: int
    fetch: Callable[[], Awaitable[bytes]]
    respond: Respond  # to whoever uploaded it, where they did
    editable: bool = False  # its contents can change under the same id, as a canvas's do


@dataclass(frozen=True)
class Posted:
    """A new or edited message, Lore's own included. It may arrive twice, late or out of order.

    Its text is readable, and a mention of Lore reads "@Lore". Join notices and the like never come.
    """

    channel: ChannelInfo
    message: Message
    mention: Mention | None = None
    uploads: tuple[Upload, ...] = ()
    follow_up: Mention | None = None  # how to answer a person's message in a thread that is no mention
    # How to answer a person's top-level message or forum post that is no mention, with no sign of life.
    opening: Mention | None = None
    current: bool = False  # it is the whole message as it now stands, so what it lacks was removed

    def unaddressed(self) -> "Posted":
        """The post as it comes up again, as with a link's preview, when it must not be answered twice."""
        return replace(self, mention=None, follow_up=None, opening=None)


@dataclass(frozen=True)
class Deleted:
    channel: str
    ids: tuple[str, ...]


@dataclass(frozen=True)
class ThreadDeleted:
    channel: str
    thread: str


@dataclass(frozen=True)
class ThreadNamed:
    channel: str
    thread: str
    title: str


@dataclass(frozen=True)
class Reacted:
    """A reaction's count changed. Each change comes once, and names nobody."""

    channel: str
    message: str
    emoji: str | None  # as in `Message.reactions`; None for all of them
    change: int | None  # 1 or -1; None when it was cleared


@dataclass(frozen=True)
class FileDeleted:
    file: str


@dataclass(frozen=True)
class FileChanged:
    """An editable file has new contents."""

    upload: Upload
    channels: tuple[str, ...]  # where it is shared


@dataclass(frozen=True)
class Invited:
    """Someone added Lore to a channel. Only where that is a deliberate act: Slack."""

    channel: ChannelInfo


@dataclass(frozen=True)
class Removed:
    """Lore is no longer in a channel, or the channel was deleted or archived."""

    channel: str
    deleted: bool = False
    archived: bool = False


@dataclass(frozen=True)
class ChannelChanged:
    """A channel has a new name, privacy, sharing or id."""

    channel: ChannelInfo
    former_id: str | None = None


@dataclass(frozen=True)
class Renamed:
    """Someone has a new name in every channel."""

    author: Author


@dataclass(frozen=True)
class Connected:
    """The connection is new, so events may have been missed."""

    lore: str  # its own id on the platform
    channels: tuple[ChannelInfo, ...] = ()  # as they now stand, where the platform tells that unasked


@dataclass(frozen=True)
class Command:
    """A slash command, already acknowledged. A subcommand is the first of its words."""

    channel: ChannelInfo
    caller: Author
    name: str  # its `CommandSpec.name`
    words: Words
    respond: Respond


@dataclass(frozen=True)
class Picked:
    """A command's action was chosen in a message's menu. Only the caller sees the response."""

    post: Posted
    caller: Author
    name: str  # its `CommandSpec.name`
    respond: Respond


@dataclass(frozen=True)
class Pressed:
    """A button was pressed. Only the caller sees the response.

    It replaces the button's card if that was private too, and never an answer that `Reply` posted.
    """

    caller: Author
    token: str
    respond: Respond
    public_card: str | None = None  # what `Platform.revise` knows the card by, if others see it too


Event = (
    Posted
    | Deleted
    | ThreadDeleted
    | ThreadNamed
    | Reacted
    | FileDeleted
    | FileChanged
    | Invited
    | Removed
    | ChannelChanged
    | Renamed
    | Connected
    | Command
    | Picked
    | Pressed
)
# Takes as long as the work does, answers included, so each event needs a task of its own.
Handler = Callable[[Event], Awaitable[None]]


@dataclass(frozen=True)
class ThreadHead:
    id: str
    latest: str | None  # the id of its newest reply, if the platform tells


@dataclass(frozen=True)
class Page:
    """An unbroken stretch of a channel's messages outside threads, newest first."""

    posts: tuple[Posted, ...]
    threads: tuple[ThreadHead, ...]  # the pages together name every thread of the channel
    older: str | None  # the next page's cursor, which outlasts a restart; None at the end
    hides_nothing: bool = False  # or else the oldest messages may only be out of sight, as on a free plan


class Rights(Enum):
    ADMIN = auto()
    MEMBER = auto()
    GUEST = auto()  # or from another organisation: never an admin


class Access(Enum):
    """How someone comes to read a channel."""

    JOINED = auto()  # it is one of their channels
    OPEN = auto()  # they are not in it, and may read it all the same
    INSIDE = auto()  # only while they are there: its age gate is one that Lore cannot check


@dataclass(frozen=True)
class Audience:
    """Everyone who can read what is posted in a channel."""

    full_members: bool = False  # no guest or outsider is among them
    may_read: frozenset[str] = frozenset()  # the channels whose history all of them may read


@dataclass(frozen=True)
class Finding:
    """One line of `lore doctor`."""

    subject: str
    problem: str | None = None  # the cause and the fix, in one sentence
    advice: str | None = None  # what could be better, where nothing is wrong


class Platform(Protocol):
    """Ids carry their platform, both ways. Calls wait out rate limits and raise `PlatformError`."""

    name: str  # the prefix of its ids
    by_invitation: bool  # Lore hears only the channels that it was invited to
    speakers_may_read: bool  # whoever can write in a channel can read its history too

    @property
    def alive(self) -> bool:
        """Whether the connection is up, and has been heard from lately."""

    @property
    def idle(self) -> bool:
        """Whether every event that has arrived has been handled."""

    @property
    def audience_changes(self) -> int:
        """A count of the events after which `audience` may give another answer."""

    async def run(self, handle: Handler) -> None:
        """Deliver events until cancelled, reconnecting through outages.

        Raises `LoreError` for what only the operator can mend, such as a bad token.
        """

    async def rights(self, channel: str, author: str) -> Rights:
        """Asked of the platform each time, never cached."""

    async def access(
        self, author: str, channels: Sequence[str], *, background: bool = False
    ) -> Mapping[str, Access]:
        """Those of the channels whose history the author may read now. Never cached.

        Raises `PlatformError` if the platform is too busy to say, which is not the same as no. A look-up in
        the `background` leaves a rate limit to waiting members, and finds only `JOINED` channels.
        """

    async def audience(self, channel: str, others: Sequence[str]) -> Audience:
        """Who reads a channel now, and which of the others they may all read. Doubt means no.

        Raises `PlatformError` if the platform does not say within seconds.
        """

    async def server_of(self, channel: str) -> str | None:
        """What channels with the same admins have in common. None where the platform has only one set."""

    async def parent_of(self, channel: str) -> str | None:
        """The channel that a private thread belongs to."""

    async def name_of(self, author: str, channel: str) -> str | None:
        """The name that a mention of the author bears in the channel, if it can be found."""

    async def language(self, author: str) -> str | None:
        """The author's language tag, such as "zh-CN", if the platform has told it. Never raises."""

    async def invitations(self) -> Sequence[ChannelInfo]:
        """The channels for which `Invited` would have come."""

    async def direct_conversations(self) -> Sequence[ChannelInfo]:
        """Lore's DMs, as far as the platform lists them."""

    async def history(self, channel: str, cursor: str | None) -> Page:
        """The newest page, or the one at `cursor`. Raises `Unreadable`."""

    async def thread(
        self, channel: str, thread: str, *, after: str | None = None, urgent: bool = False
    ) -> Sequence[Posted]:
        """A thread's root, if it still stands, and its replies: all, or those after the one with this id.

        Reads of history are paced, so that a rate limit is left for one that is `urgent`, for which
        a member waits. That one fails after a few seconds. Raises `Unreadable`.
        """

    async def announce(self, channel: str, card: Card) -> None:
        """Post a notice for the whole channel."""

    async def retract(self, channel: str, parts: Sequence[str], notice: str) -> None:
        """Put a notice in a posted answer's place, or else delete it. Raises `Unreadable` if Lore may not."""

    async def admins(self) -> Sequence[str]:
        """The admins that the platform lets Lore list."""

    async def whisper(self, author: str, card: Card) -> str:
        """Send a direct message. Returns what `revise` knows it by."""

    async def revise(self, message: str, text: str) -> None:
        """Put a short text in the place of a card and its buttons."""


def owns(platform: Platform, qualified_id: str) -> bool:
    """Whether a channel or a person is on this platform."""
    return qualified_id.startswith(f"{platform.name}:")
