"""A question, as the composer is given it."""

from dataclasses import dataclass
from datetime import datetime

from memory.language.periods import Period
from memory.records import Author
from memory.search.findings import Findings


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
    links: tuple[tuple[str, str], ...] = ()  # the ids of each linked message's channel and of the message
    findings: Findings | None = None  # set after a thorough pass
    brings_files: bool = False  # which are not stored if its asker has opted out
    channels: tuple[str, ...] = ()  # the ids of those that it mentions
    unnamed: tuple[str, ...] = ()  # the id behind each `UNNAMED_CHANNEL` in its text, in order
    # From the reading. They only add to the search and nudge its order, since a reading can be wrong.
    searches: tuple[str, ...] = ()  # up to three rewordings
    people: tuple[str, ...] | None = None  # by name; None if there was no reading
    period: Period | None = None
