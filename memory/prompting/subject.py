"""What a question is about, where that is more than a search finds, and how much of it a prompt holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from memory.channel_set import ChannelSet
from memory.prompting.packing import Packer
from memory.prompting.query import query_for
from memory.prompting.renderer import PromptRenderer
from memory.search import hybrid
from memory.search.hybrid import Results
from memory.search.question import Question
from memory.store.provenance import Seen
from memory.store.talk.passages import Passage


@dataclass(frozen=True)
class Coverage:
    kind: Literal["sample", "document", "findings"]  # which counts messages, passages or relevant lines
    shown: int
    total: int
    unread: int = 0  # pages of which memory has no text, or parts on which a reader failed
    shortened: int = 0  # findings that are shown only in part


class Subject:
    """That of an ordinary question, which changes nothing in its prompt."""

    layer: Literal["document", "findings"] = "document"
    offered = 0  # passages for that layer, which is its own
    pictures = 0  # that the prompt shows
    wants_recent_talk = True

    def task(self, renderer: PromptRenderer) -> str:
        """What the model is to do, where the question's own words do not say."""
        return ""

    def search(self, channels: ChannelSet, question: Question, room: float) -> Results:
        """What to fill so many tokens with."""
        return hybrid.recalled(channels, query_for(channels, question), room)

    @property
    def seen(self) -> list[tuple[int, Seen]]:
        """What its remark tells of, by channel."""
        return []

    def choose(self, found: Results, packer: Packer, room: float) -> list[Passage]:
        """The passages of its own layer, the last to be cut first."""
        return []

    def admits(self, passage: Passage) -> bool:
        """Whether a passage may stand in the other layers."""
        return True

    def further(self, room: float) -> list[Passage]:
        """What to recall once the search's hits are in."""
        return []

    def coverage(self, shown: Sequence[Passage]) -> Coverage | None:
        """None if nothing is missing."""
        return None

    def remark(self, shown: Sequence[Passage]) -> str:
        """What the model must know of what it is shown."""
        return ""
