"""What every command starts from: the settings, the data folder and Lore's own words. Loads no SDK."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from adapters.platform import CommandSpec
from bot.notices import Notices
from bot.routing import specs
from bot.settings import Settings
from bot.sync.library import Library
from bot.timings import Timings
from memory.api import ChannelMemory, Clock, Embedder, Memory, Presence
from memory.api.running import exclusive
from memory.embedding import LocalEmbedder
from memory.errors import LoreError


@dataclass
class AppContext:
    settings: Settings
    clock: Clock
    embedder: Embedder
    timings: Timings = field(default_factory=Timings)

    @classmethod
    def of(cls, settings: Settings) -> "AppContext":
        embedder = LocalEmbedder(settings.lore_embedding_model, settings.lore_cache_dir)
        return cls(settings, lambda: datetime.now(settings.lore_timezone), embedder)

    @cached_property
    def typed(self) -> dict[str, str]:
        return specs.typed_names({str(name): new for name, new in self.settings.lore_command_names.items()})

    @cached_property
    def notices(self) -> Notices:
        return Notices(self.settings.public_language, self.typed, self.settings.reach)

    @cached_property
    def commands(self) -> list[CommandSpec]:
        return specs.for_platforms(self.typed, self.notices)

    @cached_property
    def memory(self) -> Memory:
        return Memory.open(
            self.settings.lore_data_dir, self.embedder, self.clock, [*self.typed, *self.typed.values()]
        )

    @cached_property
    def library(self) -> Library | None:
        return Library(self.memory, folder) if (folder := self.settings.lore_library) else None

    def readable(self, name: str) -> ChannelMemory:
        """The channel that an operator names, unless it is hidden from answers."""
        record = self.memory.channels.find(name)
        if record.presence is Presence.DELETED:
            raise LoreError(
                f"{record.info.id} was deleted on its platform, so its memory is hidden. "
                "`lore export` saves it, and `lore forget --all` erases it."
            )
        return self.memory.channel(record)

    def exclusive(self) -> AbstractContextManager[None]:
        """Hold the data folder's lock, for what cannot share it with a running Lore."""
        return exclusive(self.memory)

    def close(self) -> None:
        if "memory" in vars(self):
            self.memory.close()
