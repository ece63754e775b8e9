"""How an attempt to get words from the model ended."""

from enum import Enum, auto

from memory.api import Unreachable, Usage


class Ending(Enum):
    COMPLETE = auto()
    # The model wrote part of an answer.
    CUT_OFF = auto()
    REFUSED_MIDWAY = auto()
    BROKEN_OFF = auto()
    # The model was asked, and no answer came of it.
    REFUSED = auto()
    EMPTY = auto()
    OVERTAKEN = auto()  # by an erasure
    # The model could not be asked.
    NO_KEY = auto()
    KEY_REFUSED = auto()
    CAPPED = auto()
    BACKLOG_CAPPED = auto()  # notes on current talk may go on
    RATE_LIMITED = auto()
    DOWN = auto()
    REJECTED = auto()  # this request
    REJECTED_ALL = auto()  # whatever is asked, as when the account has no credit
    UNKNOWN_MODEL = auto()
    TOO_LONG = auto()
    CANNOT_BOOK = auto()

    @property
    def answered(self) -> bool:
        return self in (Ending.COMPLETE, Ending.CUT_OFF, Ending.REFUSED_MIDWAY, Ending.BROKEN_OFF)


class Unavailable(Unreachable):
    """A call to the model failed or was not made.

    `said` has the server's own words. They may quote the prompt, so they are never logged.
    """

    def __init__(self, reason: Ending, said: str = "") -> None:
        super().__init__(reason.name.lower().replace("_", " "))
        self.reason = reason
        self.said = said


class Rejected(Unavailable):
    """The server will not take this request, though it may take others."""


class FailsAlone(Unavailable):
    """The server breaks down over this request, though it takes others."""


class StreamFailed(Unavailable):
    """A reply began and did not end, so its bill is only estimated."""

    server_failed = True

    def __init__(self, said: str, likely: Usage, *, overloaded: bool) -> None:
        super().__init__(Ending.DOWN, said)
        self.likely = likely
        self.overloaded = overloaded
