"""Choosing what fits in a number of tokens."""

from collections.abc import Iterable
from dataclasses import dataclass

from memory.language.tokens import Factors
from memory.prompting.renderer import PromptRenderer
from memory.store.facts import Fact
from memory.store.passages import Passage

# Stands in for line numbers, which are given only once the lines are in order.
_ANY_NUMBER = 999
# After this many lines in a row that did not fit, what room is left is not worth the counting.
PATIENCE = 6


@dataclass(frozen=True)
class Packer:
    renderer: PromptRenderer
    factors: Factors

    def facts(self, ranked: Iterable[Fact], room: float) -> list[Fact]:
        """The best facts that fit whole. One that is too long does not keep out those behind it."""
        chosen = []
        for fact in ranked:
            cost = self.factors.count(self.renderer.fact_line(fact, _ANY_NUMBER))
            if cost <= room:
                chosen.append(fact)
                room -= cost
        return chosen

    def talk(self, ranked: Iterable[Passage], room: float, *, patience: int = PATIENCE) -> list[Passage]:
        """The best passages that fit, with the lines for their channels and dates."""
        chosen: list[Passage] = []
        headed: set[tuple[int, str]] = set()
        misses = 0
        for passage in ranked:
            headings = self.renderer.channel_line(passage.channel), self.renderer.date_line(passage.time)
            new = [heading for heading in headings if (passage.channel, heading) not in headed]
            line = self.renderer.line(passage, _ANY_NUMBER, _ANY_NUMBER if passage.parent else None)
            cost = self.factors.count("".join([*new, line]))
            if cost <= room:
                chosen.append(passage)
                headed.update((passage.channel, heading) for heading in new)
                room -= cost
                misses = 0
            elif (misses := misses + 1) > patience:
                break
        return chosen
