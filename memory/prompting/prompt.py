"""A composed prompt, with the account of how it was filled."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from memory.language.tokens import Factors
from memory.prompting.renderer import PromptRenderer
from memory.prompting.strategies import Strategy
from memory.prompting.subject import Coverage, Subject
from memory.records import Picture
from memory.store import provenance
from memory.store.derived.facts import Fact
from memory.store.provenance import Seen
from memory.store.talk.passages import Passage


@dataclass(frozen=True)
class Budget:
    tokens: int  # for the whole first request
    strategy: Strategy
    factors: Factors
    operator_instructions: str = ""


@dataclass(frozen=True)
class Layer:
    name: str
    tokens: int
    cap: int
    kept: int
    left_out: int = 0
    why: str = ""


@dataclass(frozen=True)
class Prompt:
    tools: list[Any]
    instructions: str
    stable: str  # with the two above, the same for every question: the cache breakpoint follows it
    pictures: list[tuple[str, Picture]]  # each with its caption
    body: str
    renderer: PromptRenderer
    layers: list[Layer]
    text: str  # all of the above that is text, as it is counted
    tokens: int
    clipped: bool  # the question did not fit whole
    best: list[Fact | Passage]  # what to quote when no model can answer
    unnumbered: dict[int, Seen]  # the summary, the question and the pictures
    subject: Subject

    @property
    def coverage(self) -> Coverage | None:
        """How little the model has seen of what is asked about, the tools' results included. This blocks."""
        return self.subject.coverage([*self.renderer.passages, *self.renderer.computed_over])

    @property
    def seen(self) -> dict[int, Seen]:
        """All that a model is shown with it, by channel, the tools' results so far included."""
        numbered = ((item.channel, item.seen) for item in self.renderer.cited)
        return by_channel([*self.unnumbered.items(), *self.subject.seen, *numbered])

    @property
    def context(self) -> list[str]:
        """The ids of the messages behind its numbered lines."""
        return list(dict.fromkeys(item.message for item in self.renderer.cited if item.message))


def by_channel(parts: Iterable[tuple[int, Seen]]) -> dict[int, Seen]:
    grouped = defaultdict(list)
    for channel, seen in parts:
        grouped[channel].append(seen)
    return {channel: provenance.union(seen) for channel, seen in grouped.items()}
