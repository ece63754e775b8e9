"""Choosing what fits in a number of tokens."""

from collections.abc import Iterable
from dataclasses import dataclass

from memory.language.tokens import Factors
from memory.prompting.details import Details, ThreadKey, thread_of
from memory.prompting.renderer import PromptRenderer
from memory.store.derived.facts import Fact
from memory.store.talk.passages import Passage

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
        threads: set[ThreadKey] = set()
        details, misses = self.renderer.details(), 0
        for passage in ranked:
            headings = self.renderer.channel_line(passage.channel), self.renderer.date_line(passage.time)
            new = [heading for heading in headings if (passage.channel, heading) not in headed]
            cost = self.factors.count("".join(new) + self._line(passage, threads, details))
            if cost <= room:
                chosen.append(passage)
                headed.update((passage.channel, heading) for heading in new)
                threads.add(thread_of(passage))
                details.add(passage)
                room -= cost
                misses = 0
            elif (misses := misses + 1) > patience:
                break
        return chosen

    def _line(self, passage: Passage, threads: set[ThreadKey], details: Details) -> str:
        """A line with all that it may bring. Each of a thread's lines but one may refer to another."""
        renderer, title = self.renderer, details.new_title(passage)
        refers = (
            passage.parent != passage.thread or thread_of(passage) in threads or renderer.has_thread(passage)
        )
        parent, reactions = _ANY_NUMBER if refers else None, details.shows_reactions(passage)
        return (renderer.title_line(title) if title else "") + renderer.line(
            passage, _ANY_NUMBER, parent, reactions=reactions
        )
