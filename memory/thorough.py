"""A thorough pass as memory sees it: the parts to be read, each one's request, and what the readers found."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

from pydantic import BaseModel, ValidationError

from memory.channel_set import ChannelSet
from memory.language.cleaning import safe
from memory.language.periods import Period
from memory.language.quoting import quoted
from memory.notes.model import BadReply, NoteRequest
from memory.prompting import texts
from memory.prompting.asked_documents import AskedDocuments
from memory.prompting.renderer import PromptRenderer
from memory.prompting.sample import Talk
from memory.search.findings import Finding, Findings
from memory.search.question import Question
from memory.store import provenance
from memory.store.talk import passages, ranges
from memory.store.talk.passages import Passage
from memory.store.workspace.spending import THOROUGH

# A small model overlooks more in a longer part, and must have room to pick every line of one.
PART_LINES, PART_BYTES = 150, 20_000
MAX_PARTS = 400  # about 60,000 short messages, and a few minutes
QUESTION_CHARS = 2000
WORDS_CHARS = 80


class RelevantLine(BaseModel):
    line: int
    words: str


class RelevantLines(BaseModel):
    lines: list[RelevantLine]


@dataclass(frozen=True)
class PassPart:
    """It holds ids, so that its text is taken from the store only when its turn has come."""

    channel: int
    passages: tuple[int, ...]
    text_bytes: int


@dataclass(frozen=True)
class PartRequest:
    note: NoteRequest
    booked_under: str
    lines: list[Passage]  # number 1 comes first


class PassPlan:
    """Of the document that a question is about, or else of the talk in the period that it names."""

    def __init__(self, channels: ChannelSet, question: Question) -> None:
        self.question = question
        self.period: Period | None = None
        self._channels = channels = channels.narrowed_by(question.text)
        here = [channels.here] if channels.here else []
        self._asked = channels.read(
            lambda one: provenance.of_messages(one.db, [question.message or ""]), here
        )
        self._found: dict[PassPart, list[tuple[Finding, str]]] = {}
        sizes: dict[int, dict[int, int]] = {}
        asked = None if question.since else AskedDocuments(channels, question)
        self.of_document = bool(asked)
        self.unread = asked.unread if asked else 0  # pages or parts of which memory has no text
        if asked:
            self.size = asked.offered  # in passages
            for passage in asked.passages:
                sizes.setdefault(passage.channel, {})[passage.id] = len(passage.text.encode())
        else:
            talk, most = Talk(channels, question), MAX_PARTS * PART_LINES + 1
            self.size, self.period = talk.total, talk.period  # in messages
            sizes = channels.read(lambda one: ranges.sizes(one.db, talk.range_in(one), most))
        self.parts = [part for channel, each in sizes.items() for part in _parts(channel, each)]

    def is_still_asked(self) -> bool:
        """Whether the question, which every request repeats, has not been erased."""
        return self._channels.is_intact(self._asked)

    def request(self, part: PassPart) -> PartRequest | None:
        """The part as it now stands. None if all of it has been erased."""
        (channel,) = among = self._channels.numbered([part.channel])
        read = self._channels.read(lambda one: passages.fetch(one.db, part.passages), among)
        if part.channel not in read:
            raise BadReply("the channel's file cannot be read")
        renderer = PromptRenderer(self._channels)
        content = f"# Lines\n{renderer.talk(read[part.channel])}# Question\n{self._task(renderer)}"
        note = NoteRequest(THOROUGH, texts.load("thorough.txt"), content, RelevantLines)
        return PartRequest(note, channel.id, renderer.passages) if renderer.cited else None

    def take(self, part: PassPart, request: PartRequest, reply: str) -> None:
        """Keep where a reader's words stand in their lines. What it made up is dropped."""
        try:
            picked = {one.line: one.words for one in RelevantLines.model_validate_json(reply).lines}
        except ValidationError:
            raise BadReply("the reply had the wrong shape") from None
        self._found[part] = [
            (_finding(request.lines[number - 1], words.strip()), words.strip().casefold())
            for number, words in picked.items()
            if 1 <= number <= len(request.lines)
        ]

    def findings(self, failed: int) -> Findings:
        """The best of each part in turn. Words that were found before wait until all others had a turn."""
        each = (enumerate(self._found.get(part, [])) for part in self.parts)
        times: Counter[str] = Counter()
        repeats = {}
        for _, (finding, words) in sorted(chain(*each), key=lambda placed: placed[0]):
            repeats[finding] = times[words]
            times[words] += 1
        return Findings(tuple(sorted(repeats, key=repeats.__getitem__)), failed)

    def _task(self, renderer: PromptRenderer) -> str:
        question = self.question
        task = (
            texts.load("catchup.txt").format(since=renderer.minute(question.since)) if question.since else ""
        )
        asked = f"Asked by {renderer.name(question.asker)}: {quoted(safe(question.text[:QUESTION_CHARS]))}"
        return "\n".join(filter(None, [renderer.time_line(), task, asked]))


def _parts(channel: int, sizes: Mapping[int, int]) -> Iterator[PassPart]:
    ids: list[int] = []
    filled = 0
    for passage, size in sizes.items():
        if len(ids) == PART_LINES or filled + size > PART_BYTES:
            yield PassPart(channel, tuple(ids), filled)
            ids, filled = [], 0
        ids.append(passage)
        filled += size
    if ids:
        yield PassPart(channel, tuple(ids), filled)


def _finding(passage: Passage, words: str) -> Finding:
    """Where the words are not in the line, its start stands for it."""
    start = passage.text.find(words) if words else -1
    length = WORDS_CHARS if start < 0 else min(len(words), WORDS_CHARS)
    return Finding(passage.channel, passage.id, max(start, 0), max(start, 0) + length)
