"""A question that was not put to Lore: it is to be answered only if memory already holds the answer."""

from dataclasses import replace

from memory.channel_set import ChannelSet
from memory.prompting import texts
from memory.prompting.recent import ANCHOR_PASSAGES
from memory.prompting.renderer import PromptRenderer
from memory.prompting.subject import Subject
from memory.records import Role
from memory.search.hybrid import Results
from memory.search.question import Question
from memory.store.talk import passages
from memory.store.talk.passages import Passage

SILENCE = "NO_ANSWER"
# What solved a problem comes late in its thread, and seldom in the words of the question.
THREADS, LAST_LINES = 4, 6


class Overheard(Subject):
    wants_recent_talk = False  # which in a help channel is other people's questions

    def task(self, renderer: PromptRenderer) -> str:
        return texts.load("overheard.txt").format(silence=SILENCE) + "\n"

    def search(self, channels: ChannelSet, question: Question, room: float) -> Results:
        """The start of its own files, then the hits in turn with how the best threads began and ended."""
        found = super().search(channels, question, room)
        threads = conversations_of([hit for hit in found.passages if hit not in found.weak])[:THREADS]
        shown = {hit.key: hit for hit in found.passages}
        ends = [shown.get(line.key, line) for thread in threads for line in _ends(channels, *thread)]
        own = passages.of_message(channels.here.db, question.message or "") if channels.here else []
        files = [shown.get(one.key, one) for one in own if one.file_name][:ANCHOR_PASSAGES]
        return replace(found, passages=[*files, *passages.in_turn(found.passages, ends)])

    def admits(self, passage: Passage) -> bool:
        """Lore's own earlier replies prove nothing, and would let one mistake repeat itself."""
        return passage.author.role is not Role.LORE


def conversations_of(hits: list[Passage]) -> list[tuple[int, str]]:
    """The channel and the opening message of each hit's conversation, once each."""
    return list(dict.fromkeys((hit.channel, hit.thread or hit.parent or hit.message) for hit in hits))


def _ends(channels: ChannelSet, channel: int, root: str) -> list[Passage]:
    read = channels.read(
        lambda one: [*passages.of_message(one.db, root)[:1], *passages.latest(one.db, root, LAST_LINES)],
        channels.numbered([channel]),
    )
    return read.get(channel, [])
