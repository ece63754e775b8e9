"""How memory is written for a model.

Only Lore's own markup can begin a line: every further line of a member's text is indented.
So no text can pose as a heading, a fact, a speaker or a source number.
"""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import cache, lru_cache

from memory.channel import Channel
from memory.channel_set import ChannelSet
from memory.language.quoting import indented, quoted
from memory.language.time_phrases import spans_in
from memory.prompting.details import Details, ThreadKey, thread_of
from memory.records import Author, Role, Source
from memory.store import provenance
from memory.store.derived.facts import Fact
from memory.store.provenance import Seen
from memory.store.talk import people
from memory.store.talk.passages import Kind, Passage

MAX_NAME = 60
MAX_EMOJI, MAX_EMOJI_NAME = 2, 24  # on a line
# The hour costs tokens, and is rarely asked about for older talk.
CLOCK_WITHIN = timedelta(days=7)

_LIKE_MARKUP = re.compile(r"[\s:#\[\]()【】]+")
_ROLE_LABELS = {Role.BOT: " (bot)", Role.OUTSIDER: " (outsider)", Role.LORE: " (you)", Role.MEMBER: ""}
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


class PromptRenderer:
    """Writes one request's lines, and remembers what each number stands for."""

    def __init__(self, about: Channel | ChannelSet) -> None:
        channels = ChannelSet.of(about) if isinstance(about, Channel) else about
        self.now = channels.clock()
        self._zone_of = cache(lambda author: channels.searched[0].zones.local(author).tzinfo)
        self.cited: list[Passage | Fact] = []  # number 1 comes first
        self.computed_over: list[
            Passage
        ] = []  # of the tables on which a query ran, though they are not shown
        self._numbers: dict[tuple[int, int] | Fact, int] = {}
        self._written: set[Passage | Fact] = set()
        self._by_message: dict[tuple[int, str | None], int] = {}
        self._by_thread: dict[ThreadKey, int] = {}
        self._titled: set[ThreadKey] = set()
        self._channel_names = channels.names
        self._namesakes, self._bearers = _namesakes(
            people.roster(channels.here.db) if channels.here else "{}"
        )
        self._strangers: dict[str, list[str]] = {}  # the ids of those who are not on that roster, by name

    @property
    def seen(self) -> Seen:
        """All that it has written so far, where that is of one channel."""
        return provenance.union(item.seen for item in self.cited)

    @property
    def passages(self) -> list[Passage]:
        return [item for item in self.cited if isinstance(item, Passage)]

    def source(self, number: int) -> Source | None:
        if not 1 <= number <= len(self.cited):
            return None
        item = self.cited[number - 1]
        time, channel = item.time.astimezone(self.now.tzinfo), self._channel_names.get(item.channel)
        within = item.within if isinstance(item, Passage) else None
        return Source(item.author.name, time, item.message, item.url, channel, within)

    def has(self, item: Passage | Fact) -> bool:
        """Whether it was written as it is here, and not only in part."""
        return item in self._written

    def number(self, item: Passage | Fact) -> int:
        """A passage keeps its number, however much of it is shown."""
        key = item.key if isinstance(item, Passage) else item
        if key not in self._numbers:
            self.cited.append(item)
            self._numbers[key] = len(self.cited)
        self._written.add(item)
        return self._numbers[key]

    def facts(self, facts: Iterable[Fact]) -> str:
        return "".join(self.fact_line(fact, self.number(fact)) for fact in facts)

    def talk(self, passages: Iterable[Passage]) -> str:
        """Write passages, given best first, by channel. The best channel comes last, nearest the question."""
        grouped: dict[int, list[Passage]] = {}
        details = self.details()
        for passage in passages:
            grouped.setdefault(passage.channel, []).append(passage)
            details.add(passage)
        return "".join(
            self.channel_line(one) + self._in_order(grouped[one], details) for one in reversed(grouped)
        )

    def details(self) -> Details:
        return Details(self._titled)

    def has_thread(self, passage: Passage) -> bool:
        return thread_of(passage) in self._by_thread

    def _in_order(self, passages: list[Passage], details: Details) -> str:
        """Write one channel's passages in time order, under a line for each date. A gap is a blank line."""
        lines, dated, last = [], None, None
        for passage in sorted(passages, key=lambda passage: passage.order):
            follows = last is not None and _follows(passage, last)
            if last and not follows:
                lines.append("\n")  # free, since a tokenizer takes two line breaks as one
            if (heading := self.date_line(passage.time)) != dated:
                lines.append(dated := heading)
            if not passage.is_note and (title := details.titles.pop(thread_of(passage), None)):
                lines.append(self.title_line(title))
                self._titled.add(thread_of(passage))
            goes_on = follows and last is not None and passage.parent == passage.thread == last.thread
            parent = None if goes_on else self._replied_to(passage)
            lines.append(
                self.line(passage, self.number(passage), parent, reactions=passage in details.reacted)
            )
            if passage.kind is Kind.MESSAGE:
                self._by_message.setdefault((passage.channel, passage.message), self.number(passage))
                self._by_thread.setdefault(thread_of(passage), self.number(passage))
            last = passage
        return "".join(lines)

    def _replied_to(self, passage: Passage) -> int | None:
        """The number of its parent. Where a thread's root is not shown, its first line stands for it."""
        first = (
            self._by_thread.get(thread_of(passage))
            if passage.parent and passage.parent == passage.thread
            else None
        )
        return self._by_message.get((passage.channel, passage.parent), first)

    def line(self, passage: Passage, number: int, parent: int | None, *, reactions: bool = True) -> str:
        if passage.is_note:
            kind = ", ".join(filter(None, [passage.kind, self._authors_day(passage)]))
            return f"[{number}] (note, {kind}) {quoted(passage.text)}\n"
        if passage.file_name:
            about = [f"file {_plain(passage.file_name)}", passage.place and _plain(passage.place)]
            about.append("replaced by a later file of this name" if passage.replaced else None)
        else:
            tie = "thread of" if passage.parent == passage.thread else "re"
            about = [f"{tie} {parent}" if parent else None, _reactions(passage) if reactions else None]
            about.append(self._authors_day(passage))
        label = f" ({', '.join(filter(None, about))})" if any(about) else ""
        return f"[{number}] {self.name(passage.author)}{label}: {quoted(_with_cuts_marked(passage))}\n"

    def _authors_day(self, passage: Passage) -> str | None:
        """The day that its "tomorrow" counts from, if that is not the day under which it stands."""
        theirs = passage.time.astimezone(self._zone_of(passage.author)).date()
        differs = theirs != passage.time.astimezone(self.now.tzinfo).date() and any(spans_in(passage.text))
        return f"on their {_with_weekday(theirs)}" if differs else None

    def time_line(self) -> str:
        return f"It is {self.minute(self.now)} ({self.now.tzinfo})."

    def title_line(self, title: str) -> str:
        return f"(thread {_plain(title)})\n"

    def fact_line(self, fact: Fact, number: int) -> str:
        origin = f"{'pinned' if fact.pin else 'said'} by {self.name(fact.author)} {self.day(fact.time)}"
        if channel := self._channel_names.get(fact.channel):
            origin += f" in #{_plain(channel)}"
        details = [
            fact.statement,
            "" if fact.value in fact.statement else f'("{fact.value}")',
            f"(that is, {fact.resolved})" if fact.resolved else "",
            f"(before that: {fact.earlier})" if fact.earlier and not fact.pin else "",
        ]
        written = indented if fact.pin else quoted  # an admin's pin goes word for word
        return f"[{number}] ({origin}) {written(' '.join(filter(None, details)))}\n"

    def channel_line(self, channel: int) -> str:
        return f"In #{_plain(self._channel_names[channel])}:\n" if self._channel_names else ""

    def date_line(self, time: datetime) -> str:
        hour = f" {time.astimezone(self.now.tzinfo).hour:02}h" if self.now - time < CLOCK_WITHIN else ""
        return f"{self.day(time)}{hour}\n"

    def day(self, time: datetime) -> str:
        return _with_weekday(time.astimezone(self.now.tzinfo).date())

    def minute(self, time: datetime) -> str:
        return f"{self.day(time)} {time.astimezone(self.now.tzinfo):%H:%M}"

    def name(self, author: Author) -> str:
        """A speaker's label.

        The second Alex is "Alex (no. 2)". So is an Alex from another channel, or who has only asked.
        """
        name = _plain(author.name)
        place = 1 if author.role is Role.LORE else self._place(author.id, name.casefold())
        return f"{name}{f' (no. {place})' if place > 1 else ''}{_ROLE_LABELS[author.role]}"

    def _place(self, author: str, name: str) -> int:
        if author in self._namesakes:
            return self._namesakes[author]
        if author not in (strangers := self._strangers.setdefault(name, [])):
            strangers.append(author)
        return self._bearers[name] + strangers.index(author) + 1


def _follows(passage: Passage, last: Passage) -> bool:
    """Whether nothing was said between the two in their conversation. Notes have no neighbours."""
    if passage.is_note or last.is_note:
        return passage.is_note and last.is_note
    if passage.seq == last.seq:
        return passage.kind is not last.kind or passage.id == last.id + 1
    return passage.previous == last.seq if passage.previous else passage.thread == last.message


def _with_cuts_marked(passage: Passage) -> str:
    text, spoken = passage.text, passage.kind is Kind.MESSAGE
    before = spoken and passage.cut_before and not text.startswith("…")
    after = spoken and passage.cut_after and not text.endswith("…")
    return f"{'…' * before}{text}{'…' * after}"


def _reactions(passage: Passage) -> str:
    counts = sorted(json.loads(passage.reactions or "[]"), key=lambda pair: pair[1], reverse=True)
    return " ".join(
        f"{_plain(emoji).replace(',', ' ')[:MAX_EMOJI_NAME]}×{count}" for emoji, count in counts[:MAX_EMOJI]
    )


@lru_cache(maxsize=4096)
def _with_weekday(day: date) -> str:
    return f"{day} {_WEEKDAYS[day.weekday()]}"


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    visible = "".join(c for c in unicodedata.normalize("NFKC", name) if unicodedata.category(c) != "Cf")
    return _LIKE_MARKUP.sub(" ", visible).strip()[:MAX_NAME] or "?"


@lru_cache(maxsize=32)
def _namesakes(roster: str) -> tuple[dict[str, int], Counter[str]]:
    """Each person's place among those of their name, and how many bear each name. Lore is the first Lore."""
    bearers, places = Counter({"lore": 1}), {}
    for author, name in json.loads(roster).items():
        bearers[key := _plain(name).casefold()] += 1
        places[author] = bearers[key]
    return places, bearers
