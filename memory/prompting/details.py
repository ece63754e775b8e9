"""Which lines get a thread's title or their reactions. Both cost room, so they go to the best lines only."""

from collections.abc import Container
from dataclasses import dataclass, field

from memory.store.talk.passages import Kind, Passage

ThreadKey = tuple[int, str]

MAX_TITLES, MAX_REACTED = 8, 8  # in one stretch of talk


def thread_of(passage: Passage) -> ThreadKey:
    """A message outside any thread stands for the one that it may start."""
    return passage.channel, passage.thread or passage.message


@dataclass
class Details:
    """It is offered lines best first."""

    titled_before: Container[ThreadKey]
    titles: dict[ThreadKey, str] = field(default_factory=dict)
    reacted: set[Passage] = field(default_factory=set)

    def new_title(self, passage: Passage) -> str | None:
        known = thread_of(passage) in self.titles or thread_of(passage) in self.titled_before
        return None if known or passage.is_note or len(self.titles) == MAX_TITLES else passage.title

    def shows_reactions(self, passage: Passage) -> bool:
        return bool(passage.reactions) and passage.kind is Kind.MESSAGE and len(self.reacted) < MAX_REACTED

    def add(self, passage: Passage) -> None:
        if title := self.new_title(passage):
            self.titles[thread_of(passage)] = title
        if self.shows_reactions(passage):
            self.reacted.add(passage)
