"""What is searched for, and how the arguments of a model or another program become that."""

import re
from dataclasses import dataclass
from itertools import chain

from memory.channel_set import ChannelSet
from memory.errors import LoreError
from memory.language.names import named_in
from memory.language.periods import Period, periods_meant
from memory.store.talk import people

MAX_QUERY_CHARS = 2000

HOST = re.compile(r"(?<![a-z0-9.-])((?:[a-z0-9-]+\.){2,}[a-z]{2,})(?![a-z0-9])", re.IGNORECASE)
_PHRASE = re.compile(r'["“「]([^"”」]*\w[^"”」]*)["”」]')


@dataclass(frozen=True)
class Query:
    text: str
    asker: str | None = None
    without: tuple[int, ...] = ()  # the question's own passages
    searches: tuple[str, ...] = ()  # these three are as in a `Question`
    people: tuple[str, ...] | None = None
    period: Period | None = None
    only_by: tuple[str, ...] = ()
    only_in: tuple[Period, ...] = ()
    phrase: str = ""  # what every hit must hold, whatever the case
    impersonal: bool = False  # its names and its "I" do not say whose words are wanted

    @property
    def wording(self) -> str:
        return f"{self.text} {self.phrase}" if self.phrase else self.text

    @property
    def narrowed(self) -> bool:
        return bool(self.only_by or self.only_in or self.phrase)


def narrowed_query(channels: ChannelSet, text: str, person: str, when: str) -> Query:
    """Quoted words, or a lone host name, are an exact phrase. Raises `LoreError` with what to give."""
    text, person, when = (one[:MAX_QUERY_CHARS].strip() for one in (text, person, when))
    if not (text or person or when):
        raise LoreError("Call search with a query, a person or a time.")
    authors = _people_called(channels, person) if person else ()
    if person and not authors:
        raise LoreError("Nobody of that name has written here.")
    periods = periods_meant(when, channels.clock())
    if when and not periods:
        raise LoreError('Give the time like "2024", "2024-02", "2024-03-14" or "2024-03 to 2024-06".')
    if phrase := _PHRASE.search(text) or HOST.fullmatch(text):
        text = f"{text[: phrase.start()]} {text[phrase.end() :]}".strip()
    return Query(text, only_by=authors, only_in=tuple(periods), phrase=phrase[1] if phrase else "")


def _people_called(channels: ChannelSet, name: str) -> tuple[str, ...]:
    """The ids of those who bear a name, or else of those whom a part of it names."""
    whole = channels.read(lambda one: people.called(one.db, name))
    found = (
        whole
        if any(whole.values())
        else channels.read(lambda one: list(named_in(people.roster(one.db), name)))
    )
    return tuple(dict.fromkeys(chain(*found.values())))
