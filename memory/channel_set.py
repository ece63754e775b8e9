"""The channels that one question may draw on. Whoever holds a set can narrow it, and never widen it."""

import logging
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from memory.channel import Channel
from memory.erasure import applying
from memory.errors import StorageError
from memory.index.corpus import SearchCache
from memory.index.embedding_queue import Embedder
from memory.language.terms import fold
from memory.records import Clock
from memory.store import provenance
from memory.store.provenance import Seen

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True)
class ChannelSet:
    clock: Clock
    embedder: Embedder
    here: Channel | None  # where the question was asked
    searched: tuple[Channel, ...]
    names: Mapping[int, str] = field(default_factory=dict)  # by number; empty if there is only `here`
    search_cache: SearchCache = field(default_factory=SearchCache)

    @classmethod
    def of(cls, channel: Channel) -> "ChannelSet":
        return cls(channel.clock, channel.embedder, channel, (channel,))

    @property
    def alone(self) -> Channel | None:
        """The channel of the question, if there is no other."""
        return None if self.names else self.here

    def numbered(self, numbers: Iterable[int]) -> list[Channel]:
        held = {channel.number: channel for channel in (*self.searched, self.here) if channel}
        return [held[number] for number in numbers if number in held]

    def read(self, reader: Callable[[Channel], T], among: Iterable[Channel] | None = None) -> dict[int, T]:
        """What `reader` finds in each channel, once its erasures are carried out.

        A file that cannot be used costs only its own channel, unless the question was asked there.
        """
        found = {}
        for channel in self.searched if among is None else among:
            try:
                applying.apply_ledger(channel)
                found[channel.number] = reader(channel)
            except StorageError as error:
                if channel is self.here:
                    raise
                log.warning("Going on without a channel. %s", error)
        return found

    def is_intact(self, seen: Mapping[int, Seen]) -> bool:
        """Whether all of it is within these channels, and none of it has been erased."""
        intact = self.read(lambda one: provenance.is_intact(one.db, seen[one.number]), self.numbered(seen))
        return all(intact.get(number) for number in seen)

    def narrowed_by(self, text: str) -> "ChannelSet":
        """Only the channels that the text names, as in "in #design". All of them if it names none."""
        named = {_key(found[0]) for found in self._mentions(text)}
        chosen = tuple(one for one in self.searched if named and _key(self.names[one.number]) in named)
        return replace(self, searched=chosen) if chosen else self

    def without_names(self, text: str) -> str:
        """The text less the channels that it names, which say where to look and not what for."""
        rest = text
        for found in reversed(self._mentions(text)):
            rest = rest[: found.start()] + rest[found.end() :]
        return rest if rest.strip() else text

    def _mentions(self, text: str) -> list[re.Match[str]]:
        if not self.names or not re.search("[#＃]", text):
            return []
        longest_first = sorted((name.lstrip("#") for name in self.names.values()), key=len, reverse=True)
        names = "|".join(map(re.escape, filter(None, longest_first)))
        # Not the end of an address, and not the start of a longer name. Chinese goes on without a space.
        mention = rf"(?<![A-Za-z0-9/])[#＃](?:{names})(?![A-Za-z0-9_]|-\w)"
        return list(re.finditer(mention, text, re.IGNORECASE))


def _key(name: str) -> str:
    return fold(name.lstrip("#＃"))
