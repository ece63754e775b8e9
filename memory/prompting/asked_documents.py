"""The files and linked threads that a question is about, which are read in their own order."""

import re
from collections.abc import Sequence
from itertools import chain
from pathlib import PurePath

from memory.channel import Channel
from memory.channel_set import ChannelSet
from memory.language import terms
from memory.language.quoting import quoted
from memory.prompting import texts
from memory.prompting.packing import Packer
from memory.prompting.subject import Coverage, Subject
from memory.prompting.table_tool import table_rows_among
from memory.search.hybrid import Results
from memory.search.query import MAX_QUERY_CHARS
from memory.search.question import Question, Wanted
from memory.store import provenance
from memory.store.provenance import Seen
from memory.store.talk import documents, passages, ranges
from memory.store.talk.documents import StoredFile
from memory.store.talk.files import WHY_SKIPPED
from memory.store.talk.passages import Kind, Passage

JUST_BEFORE = 5  # messages, among which "this document" is looked for
MAX_LINKS = 5
MAX_NAMED_SKIPS, MAX_FILE_NAME = 3, 80
_ADDRESS = re.compile(r"https?://[\w./:@%~+-]*\w", re.ASCII)  # without its query


class AskedDocuments(Subject):
    """Nothing outside `channels` is looked at, whatever a link leads to."""

    def __init__(self, channels: ChannelSet, question: Question) -> None:
        self._channels, self._question = channels, question
        self._linked = _linked(channels, question)
        threads = [thread for _, thread in self._linked if thread]
        self._dead_link = len(threads) < len(self._linked)
        self._unkept = question.brings_files and not _files_of(channels.here, question.message)
        self._files = _own_files(channels, question) + _named_files(channels, question)
        if not self:
            self._files = _files_pointed_at(channels, question)
        self._texts = [*(file.passages for _, file in self._files), *threads]
        self.passages = list(dict.fromkeys(chain(*self._texts)))
        self.offered = len(self.passages)
        self._skipped = [(channel, file) for channel, file in self._files if _why_unread(file)]
        self._seen = [(one.number, provenance.of_messages(one.db, [f.message])) for one, f in self._skipped]
        self._own = set(self.passages)

    def __bool__(self) -> bool:
        return bool(self._files or self._linked or self._unkept)

    @property
    def unread(self) -> int:
        """Pages without text, less the pictures that the prompt shows, for which none is needed."""
        return max(0, sum(file.unread for _, file in self._files) - self.pictures)

    @property
    def seen(self) -> list[tuple[int, Seen]]:
        return self._seen

    def choose(self, found: Results, packer: Packer, room: float) -> list[Passage]:
        """The very messages that are linked, then the matching parts, then each text from its start."""
        linked = [p for message, thread in self._linked for p in thread if p.message == message][:MAX_LINKS]
        matching, rows = self._matching(found), set(table_rows_among(self._channels, self.passages))
        # Rows can be queried, but the titles and remarks around them, such as "in thousands", cannot.
        around = [p for p in self.passages if p not in rows] if len(rows) > self.offered / 2 else []
        ranked = [*linked, *passages.in_turn(matching, around), *passages.in_turn(*self._texts)]
        return packer.talk(dict.fromkeys(ranked), room)

    def admits(self, passage: Passage) -> bool:
        """No other file may pass for one that could not be read."""
        stands_in = passage.kind is Kind.FILE and bool(self._skipped or self._unkept) and not self.passages
        return not stands_in and passage not in self._own

    def coverage(self, shown: Sequence[Passage]) -> Coverage | None:
        count = len(self._own.intersection(shown))
        whole = count == self.offered and not self.unread
        return None if whole else Coverage("document", count, self.offered, self.unread)

    def remark(self, shown: Sequence[Passage]) -> str:
        remarks = [
            texts.load("skipped.txt").format(name=_label(file), why=_why_unread(file))
            for _, file in self._skipped[:MAX_NAMED_SKIPS]
        ]
        remarks += [texts.load("unkept.txt")] * self._unkept
        remarks += [texts.load("dead_link.txt")] * self._dead_link
        remarks += [texts.load("partly_read.txt")] * bool(self.coverage(shown))
        return "\n".join(remarks)

    def _matching(self, found: Results) -> list[Passage]:
        question = self._question
        whole = question.wanted is Wanted.DOCUMENT and not question.searches  # as in "summarise this"
        text = "" if whole else " ".join([question.text[:MAX_QUERY_CHARS], *question.searches])
        text = terms.fold(_ADDRESS.sub(" ", text))
        for _, file in self._files:
            text = text.replace(terms.fold(file.name), " ")
        words = [one for one in terms.query_terms(text) if one not in terms.STOP_WORDS]

        def holding(channel: Channel) -> list[Passage]:
            own = {one.id: one for one in self.passages if one.channel == channel.number}
            return [own[passage] for passage in ranges.matching(channel.db, list(own), words)]

        by_words = self._channels.read(holding, self._channels.numbered({p.channel for p in self.passages}))
        by_meaning = [p for p in found.passages if words and p in self._own and p not in found.weak]
        return passages.in_turn(*by_words.values(), by_meaning)


def _own_files(channels: ChannelSet, question: Question) -> list[tuple[Channel, StoredFile]]:
    """Those that came with the question, or else with the message that it replies to."""
    return _files_of(channels.here, question.message) or _files_of(channels.here, question.reply_to)


def _named_files(channels: ChannelSet, question: Question) -> list[tuple[Channel, StoredFile]]:
    """The newest of each name, in the question's own channel if that has one."""
    text = question.text[:MAX_QUERY_CHARS]
    taken = {terms.fold(file.name) for _, file in _own_files(channels, question)}
    typed, named = terms.as_typed(text), []
    among = [one for one in channels.searched if _may_hold_file_named_in(one, typed)]
    for number, files in channels.read(lambda one: documents.named_in(one.db, text), among).items():
        for file in files:
            # A canvas or an e-mail may be called "Notes", which is in many a question by chance.
            if "." in file.name and terms.fold(file.name) not in taken:
                taken.add(terms.fold(file.name))
                named.append((channels.numbered([number])[0], file))
    return named


def _may_hold_file_named_in(channel: Channel, typed: str) -> bool:
    """Judged by its index where that is current, since opening hundreds of channels takes a second."""
    index = channel.index
    if not (index and index.is_current(channel.db)):
        return True
    return any(suffix in typed for suffix in index.file_suffixes)


def _files_pointed_at(channels: ChannelSet, question: Question) -> list[tuple[Channel, StoredFile]]:
    """Those that were just shared, if the reading says so or the question calls them by name."""
    if not (here := channels.here):
        return []
    shared = _files_of(here, ranges.last_with_files(here.db, question.message, question.thread, JUST_BEFORE))
    text = question.text[:MAX_QUERY_CHARS]
    return [one for one in shared if question.wanted is Wanted.DOCUMENT or _is_called(one[1], text)]


def _is_called(file: StoredFile, text: str) -> bool:
    """Whether the text has its name without the suffix."""
    words = set(terms.query_terms(PurePath(file.name).stem))
    return bool(words) and words <= set(terms.query_terms(text))


def _files_of(channel: Channel | None, message: str | None) -> list[tuple[Channel, StoredFile]]:
    return (
        [(channel, file) for file in documents.of_message(channel.db, message)] if channel and message else []
    )


def _linked(channels: ChannelSet, question: Question) -> list[tuple[str, list[Passage]]]:
    """Each linked message with its thread, which is empty if it is out of reach or not remembered."""
    held = {one.id: one for one in (*channels.searched, channels.here) if one}
    linked = []
    for channel, message in (question.links or _by_address(channels, question.text))[:MAX_LINKS]:
        among = [held[channel]] if channel in held else []
        linked.append((message, _thread(channels, among, message, question.message)))
    return linked


def _thread(channels: ChannelSet, among: list[Channel], message: str, asking: str | None) -> list[Passage]:
    read = channels.read(lambda one: passages.fetch(one.db, ranges.thread_of(one.db, message)), among)
    return [passage for passage in chain(*read.values()) if passage.message != asking]


def _by_address(channels: ChannelSet, text: str) -> list[tuple[str, str]]:
    """The stored messages whose permalinks are in the text, for where no platform has resolved them."""
    urls = list(dict.fromkeys(_ADDRESS.findall(text)))[:MAX_LINKS]
    if not urls:
        return []
    found = channels.read(lambda one: [(one.id, ranges.at_address(one.db, url)) for url in urls])
    return [(channel, message) for channel, message in chain(*found.values()) if message]


def _why_unread(file: StoredFile) -> str:
    """Empty if any of it was read, or is a picture."""
    if file.skipped:
        return WHY_SKIPPED[file.skipped]
    return "" if file.passages or file.unread else "memory has only its name"


def _label(file: StoredFile) -> str:
    return quoted(" ".join(file.name.split())[:MAX_FILE_NAME])
