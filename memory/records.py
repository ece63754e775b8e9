"""The plain records that cross between packages. Times are timezone-aware."""

import hashlib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import IntEnum, StrEnum
from typing import Literal

# Slack's own limit is 40,000. Anything longer belongs in a file.
MAX_MESSAGE_CHARS = 200_000
UNNAMED_CHANNEL = "private-channel"  # stands for a name that not every reader of a message may know
IMPORTED_DOCUMENT = "document-"  # begins the id of the message that stands for one
ON_FILE = "file:"  # begins the `reply_to` of a comment on a file

Clock = Callable[[], datetime]  # in the workspace's time zone
StrategyName = Literal["turns", "tokens", "summary", "importance", "vector", "full"]
SkipReason = Literal["too_large", "unsupported", "damaged", "password", "empty", "media", "unfetched"]


class Role(StrEnum):
    MEMBER = "member"
    OUTSIDER = "outsider"  # from another organisation
    BOT = "bot"
    LORE = "lore"


@dataclass(frozen=True)
class Author:
    id: str  # with its platform: "slack:U1", "discord:42", "local:mei"
    name: str
    role: Role = Role.MEMBER
    # May not know the workspace's other channels. As the platform last said, and never stored.
    guest: bool = field(default=False, compare=False)
    zone: str | None = field(default=None, compare=False)  # their profile's, where the platform has one

    def speaking_as(self, name: str) -> "Author":
        """One of the people who share this webhook or bridge. The name is hashed, since ids hold no text."""
        digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
        return Author(f"{self.id}~{digest}", name, self.role)


def account_of(author: str) -> str:
    """The id of the webhook or bridge behind a speaker's id. Any other id stands for itself."""
    return re.sub(r"~[0-9a-f]{8}$", "", author)


@dataclass(frozen=True)
class ChannelInfo:
    id: str  # with its platform, as an author's
    name: str
    kind: Literal["public", "private", "dm"] = "public"
    shared: bool = False  # with another organisation


LIBRARY = ChannelInfo("library:files", "library")  # the channel that follows a folder of documents


class ReachLevel(IntEnum):
    """How far a channel's words may be used. Each level includes those before it. The numbers are stored."""

    CHANNEL = 0
    WORKSPACE = 1  # also in private answers to its readers
    OPEN = 2  # also in answers that are posted where everyone may read it


@dataclass(frozen=True)
class Picture:
    """An image that is ready for a model: a scaled JPEG."""

    data: bytes
    width: int
    height: int


@dataclass(frozen=True)
class Section:
    """A page, sheet, slide or table of a file, or all of a file that has no such parts."""

    text: str = ""
    place: str = ""  # as a citation gives it: "page 3", "sheet Budget", "slide 2"
    header: str = ""  # a table's column names, which `text` leaves out and each of its passages repeats
    picture: Picture | None = None  # for a model to read: a photo, a scanned page, a screenshot's strip


@dataclass(frozen=True)
class Document:
    """What was read from a file."""

    sections: tuple[Section, ...]
    unread: int = 0  # parts left out: hidden ones, pictures, attachments, and scanned pages over the limit


@dataclass(frozen=True)
class Part:
    """Where a section begins in a file's text."""

    start: int = 0  # in characters
    place: str = ""
    table: bool = False  # its first line is its header


@dataclass(frozen=True)
class File:
    id: str
    name: str
    text: str = ""  # its contents once read, with what a model read in its pictures
    parts: tuple[Part, ...] = ()  # none for plain text
    unread: int = 0  # as a document's
    skipped: SkipReason | None = None

    @property
    def sections(self) -> list[Section]:
        """The text, cut into its parts. One whose picture is yet to be read may be empty."""
        parts, found = self.parts or (Part(),), []
        cuts = [0, *(part.start for part in parts[1:]), None]
        for part, start, stop in zip(parts, cuts, cuts[1:], strict=False):
            text = self.text[start:stop].lstrip("\n") if self.parts else self.text
            header, _, rows = text.partition("\n") if part.table else ("", "", text)
            found.append(Section(rows, part.place, header))
        return found

    def holding(self, sections: Iterable[Section]) -> "File":
        """This file with the sections as its text and parts."""
        text, parts = "", []
        for section in sections:
            parts.append(Part(len(text), section.place, bool(section.header)))
            words = "\n".join(filter(None, (section.header, section.text)))
            text += f"\n\n{words}" if text and words else words
        return replace(self, text=text, parts=() if parts == [Part()] else tuple(parts))


@dataclass(frozen=True)
class Message:
    id: str  # the platform's own
    author: Author
    time: datetime
    text: str
    edited: datetime | None = None
    thread: str | None = None  # the id of its thread's root; None on the root itself
    reply_to: str | None = None
    url: str | None = None
    files: tuple[File, ...] = ()
    forwards: tuple[str, ...] = ()  # the ids of the authors whose words it forwards
    title: str | None = None  # the name of the thread that it is in
    preview: str = ""  # the titles and descriptions of the web pages that it links to; no edit brings them
    reactions: tuple[tuple[str, int], ...] | None = None  # each emoji with its count; None if not told
    deleted_files: tuple[str, ...] = ()  # the ids of those that the platform lists as deleted

    @property
    def version(self) -> datetime:
        return self.edited or self.time


@dataclass(frozen=True)
class PinSource:
    """A message whose words a pin holds."""

    message: str
    author: str
    url: str | None = None


@dataclass(frozen=True)
class Pin:
    """A fact from /remember. Its id follows it through exports; its number is for people."""

    id: str
    author: Author
    time: datetime
    text: str
    number: int | None = None
    sources: tuple[PinSource, ...] = ()


class Mark(StrEnum):
    """The kinds of ledger entry, with what `target` and `time` mean for each."""

    MESSAGE = "message"  # the message `target`
    VERSION = "version"  # versions of the message `target` from before `time`
    THREAD = "thread"  # replies in the thread `target`
    FILE = "file"  # the file `target`
    PIN = "pin"  # the pinned fact, the offer of one or the instructions with the id `target`
    DISMISSAL = "dismissal"  # facts that quote `target`: "<message id>:<start>:<end>", in characters
    DETAIL = "detail"  # a replaced title, preview or file text. `target` is "<message id>:<digest>"
    WORDS = "words"  # what was said up to `time` and holds the words whose fingerprint is `target`
    OWN = "own"  # `target` is Lore's own id, so its posts from imports are old answers
    AUTHOR = "author"  # what the author `target` wrote up to `time`
    ALL = "all"  # everything up to `time`
    EXPIRY = "expiry"  # messages from before `time`
    OPT_OUT = "opt_out"  # the author `target` asked at `time` not to be kept
    OPT_IN = "opt_in"
    STOP = "stop"  # Lore stopped listening at `time`
    START = "start"


@dataclass(frozen=True)
class LedgerEntry:
    """One entry of the ledger: ids and times, never text."""

    mark: Mark
    channel: str | None  # None stands for every channel
    target: str
    time: datetime


@dataclass(frozen=True)
class Source:
    """What an answer cites: a message, or a pinned fact, which has no id."""

    author: str
    time: datetime  # in the workspace's time zone
    id: str | None = None
    url: str | None = None
    channel: str | None = None  # its name, where an answer draws on several
    place: str | None = None  # within a file: "report.pdf, page 3"
