"""One use of a command, and what comes of it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from adapters.platform import Words
from bot.notices import Notices
from memory.records import Author, ChannelInfo, Source


@dataclass(frozen=True)
class CommandCall:
    channel: ChannelInfo
    caller: Author
    words: Words
    say: Notices  # in the caller's language
    require_admin: Callable[[], Awaitable[None]]  # asks the platform anew, and raises `NotAdmin`


class NotAdmin(Exception):
    pass


@dataclass(frozen=True)
class Choice:
    """A button, and what pressing it does."""

    label: str
    then: Callable[[], Awaitable["CommandResult"]]
    danger: bool = False


@dataclass(frozen=True)
class CommandResult:
    text: str
    sources: tuple[Source, ...] = ()
    choices: tuple[Choice, ...] = ()
    private: bool = False
