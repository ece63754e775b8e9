"""A question, as the composer is given it."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto

from memory.language.periods import Period, periods_in
from memory.records import Author
from memory.search.findings import Findings
from memory.search.query import MAX_QUERY_CHARS


class Wanted(StrEnum):
    ANSWER = auto()
    CATCH_UP = auto()
    OVERVIEW = auto()
    DOCUMENT = auto()
    PIN = auto()
    CORRECTION = auto()
    DIGEST = auto()
    REMINDER = auto()
    OPEN_TASKS = auto()
    TIME_ZONE = auto()
    HELP = auto()
    NOTHING = auto()


@dataclass(frozen=True)
class Question:
    text: str
    asker: Author
    message: str | None = None  # its own id, which keeps it out of its own context
    thread: str | None = None
    reply_to: str | None = None
    dm: bool = False
    since: datetime | None = None  # set when it asks for a catch-up
    earlier: tuple[tuple[str, str], ...] = ()  # questions and answers that are not stored, oldest first
    digest: bool = False  # it is a catch-up on a schedule
    overheard: bool = False  # it was put to a help channel, and not to Lore
    links: tuple[tuple[str, str], ...] = ()  # the ids of each linked message's channel and of the message
    findings: Findings | None = None  # set after a thorough pass
    brings_files: bool = False  # which are not stored if its asker has opted out
    channels: tuple[str, ...] = ()  # the ids of those that it mentions
    unnamed: tuple[str, ...] = ()  # the id behind each `UNNAMED_CHANNEL` in its text, in order
    # From the reading. They only add to the search and nudge its order, since a reading can be wrong.
    wanted: Wanted = Wanted.ANSWER
    searches: tuple[str, ...] = ()  # up to three rewordings
    people: tuple[str, ...] | None = None  # by name; None if there was no reading
    period: Period | None = None

    @property
    def was_read(self) -> bool:
        return self.people is not None

    def period_meant(self, now: datetime) -> Period | None:
        """The reading's, or else what its own words name, unless a reading found a subject and no period."""
        if self.period or self.searches:
            return self.period
        return Period.spanning(periods_in(self.text[:MAX_QUERY_CHARS], now))
