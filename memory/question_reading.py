"""Reading a question before the search: what the small model is shown, and what it makes of it."""

from dataclasses import replace
from datetime import datetime
from itertools import chain

from memory.channel_set import ChannelSet
from memory.erasure import applying
from memory.language.cleaning import safe
from memory.language.periods import Period, periods_meant
from memory.language.quoting import quoted
from memory.notes.model import LenientReply, NoteRequest
from memory.prompting import recent, texts
from memory.prompting.renderer import PromptRenderer
from memory.prompting.strategies import Strategy
from memory.records import Author, Role
from memory.search.query import MAX_QUERY_CHARS
from memory.search.question import Question, Wanted
from memory.store.workspace.spending import AUTO_READING, READING

TURNS = 4
TURN_CHARS = 400  # enough to tell what "it" is
NAME_CHARS = 40


class Reading(LenientReply):
    wanted: Wanted = Wanted.ANSWER
    searches: tuple[str, ...] = ()
    period: str = ""
    people: tuple[str, ...] = ()
    words: str = ""
    when: str = ""

    @property
    def says_nothing(self) -> bool:
        return self == Reading()

    def applied_to(self, question: Question, now: datetime) -> Question:
        period = Period.spanning(periods_meant(self.period[:TURN_CHARS], now))
        return replace(
            question, wanted=self.wanted, searches=self.searches, people=self.people, period=period
        )


def request_in(channels: ChannelSet, question: Question) -> NoteRequest:
    """It holds the last turns of the conversation, and nothing that is recalled."""
    renderer = PromptRenderer(channels)

    def name(author: Author) -> str:
        return "Lore" if author.role is Role.LORE else renderer.name(author)

    asker = replace(question.asker, name=name(question.asker))
    turns = [
        turn for pair in question.earlier for turn in zip(("Earlier question", "Lore"), pair, strict=True)
    ]
    turns = turns or [(name(author), text) for author, text in _stored_turns(channels, question)]
    return request_for(replace(question, asker=asker), turns, channels.clock())


def request_for(question: Question, turns: list[tuple[str, str]], now: datetime) -> NoteRequest:
    """`turns` are names and what each said, oldest first."""
    lines = [
        f"It is {now:%A %Y-%m-%d %H:%M} ({now.tzinfo}).",
        *["# Conversation"] * bool(turns),
        *(_line(name, text[:TURN_CHARS]) for name, text in turns[-TURNS - 1 :]),
        "# Last message",
        _line(question.asker.name, question.text[:MAX_QUERY_CHARS]),
        *["(It comes with a file.)"] * question.brings_files,
    ]
    if question.overheard:
        return NoteRequest(AUTO_READING, texts.load("overheard_reading.txt"), "\n".join(lines), Reading)
    return NoteRequest(READING, texts.load("reading.txt"), "\n".join(lines), Reading)


def _stored_turns(channels: ChannelSet, question: Question) -> list[tuple[Author, str]]:
    if channels.here:
        applying.apply_ledger(channels.here)
    talk = recent.gather(channels.here, question, Strategy(TURNS))
    last = list(chain(*talk.turns))[: TURNS - 1] if talk.ongoing else []
    return [
        (one.author, f"(shares {one.file_name})" if one.file_name else one.text)
        for one in sorted({*last, *talk.anchors}, key=lambda one: (one.time, one.id))
    ]


def _line(name: str, text: str) -> str:
    return quoted(safe(f"{name[:NAME_CHARS]}: {text}"))
