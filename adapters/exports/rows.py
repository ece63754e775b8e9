"""What a reader of exports yields."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from memory.errors import LoreError
from memory.records import ChannelInfo, LedgerEntry, Message, Pin

Read = TypeVar("Read")


@dataclass(frozen=True)
class Entry:
    channel: ChannelInfo
    item: Message | Pin
    # The channel's name may stand for its id, so that another spelling of it means the same channel.
    by_name: bool = field(default=True, compare=False)
    hidden: bool = False  # kept out of answers, since its platform no longer lists it


@dataclass(frozen=True)
class Setting:
    """Something that was set for a channel or a person. Memory knows the names, and checks the values."""

    owner: ChannelInfo | str  # a channel, or a person's id
    name: str
    value: dict[str, Any]
    by_name: bool = field(default=True, compare=False)  # as an entry's
    file: str = field(default="", compare=False)  # where it was read


@dataclass(frozen=True)
class Skipped:
    reason: str  # reads well after a count: "join notices and the like"


@dataclass(frozen=True)
class Broken:
    """A file or an entry that could not be read. The rows after it still can."""

    file: str
    problem: str  # a sentence with the place, the cause and the fix


Row = Entry | Setting | LedgerEntry | Skipped | Broken


def until_broken(file: str, rows: Iterator[Read]) -> Iterator[Read | Broken]:
    """The rows of a file, and in place of any error that ends them, what it said."""
    try:
        yield from rows
    except LoreError as error:
        yield Broken(file, str(error))
