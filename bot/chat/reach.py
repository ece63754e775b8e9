"""Which channels a private answer may draw on. The platform is asked each time, and doubt means no."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta

from adapters.platform import Access, Platform, PlatformError, owns
from memory.api import ChannelRecord, Memory, Presence
from memory.api.scope import Scope
from memory.records import Author

WORD_KEPT = timedelta(minutes=1)  # how long the platform's word counts, while an answer is written


class AccessEnded(Exception):
    """The asker may no longer read a channel that the answer draws on."""


class Reach:
    def __init__(self, memory: Memory, platform: Platform, *, wide: bool, operator: bool = False) -> None:
        """`wide` is LORE_REACH=workspace. The `operator`, at the terminal, belongs to no one platform."""
        self.wide = wide
        self._memory = memory
        self._platform = platform
        self._operator = operator

    async def readable(self, asker: Author, here: ChannelRecord | None = None) -> dict[ChannelRecord, Access]:
        """The channels that may be drawn on for the asker's eyes only. None with the default reach.

        One that an admin has closed counts only if it is `here`, where the asker asks. No DM counts.
        """
        return await self._allowed(asker, await to_thread(self._candidates, here)) if self.wide else {}

    async def private_scope(
        self, asker: Author, here: ChannelRecord | None, *, joined: bool = False
    ) -> Scope:
        """All that a private answer may draw on. With `joined`, only the channels that the asker is in."""
        here = here if here and here.listening else None
        readable = await self.readable(asker, here)
        others = [
            record
            for record, access in readable.items()
            if record.number != (here and here.number) and (access is Access.JOINED or not joined)
        ]
        confirmed = here and (here.info.kind == "dm" or here.number in {one.number for one in readable})
        return self._memory.scope(here if confirmed or not self.wide else None, others)

    def guard(self, asker: Author, scope: Scope) -> Callable[[], Awaitable[None]]:
        """A check for a slow answer, which raises `AccessEnded`.

        It notices at once if another channel is closed or stopped, and asks the platform again each minute.
        """
        asked = self._memory.clock()
        records = [record for record in scope.records if record.info.kind != "dm"]
        others = {record.number for record in records if record != scope.here}

        async def check() -> None:
            nonlocal asked
            if others and not others <= {one.number for one in await to_thread(self._candidates, None)}:
                raise AccessEnded
            if (now := self._memory.clock()) - asked >= WORD_KEPT:
                if len(await self._allowed(asker, records)) < len(records):
                    raise AccessEnded
                asked = now

        return check

    async def may_read(self, asker: Author, record: ChannelRecord) -> bool:
        """Whether a channel's own text may be shown to someone who was once in it, whatever the reach."""
        if record.presence is Presence.DELETED:
            return False
        # Nobody leaves a DM, and only its owner is ever given one of its buttons.
        return record.info.kind == "dm" or bool(await self._allowed(asker, [record]))

    def _candidates(self, here: ChannelRecord | None) -> list[ChannelRecord]:
        closed = self._memory.closed.numbers() - ({here.number} if here else set())
        return [
            record
            for record in self._memory.channels.all()
            if record.info.kind != "dm" and record.number not in closed and self._is_served(record)
        ]

    def _is_served(self, record: ChannelRecord) -> bool:
        if self._operator:
            return record.presence is not Presence.DELETED
        return record.listening and owns(self._platform, record.info.id)

    async def _allowed(self, asker: Author, records: Sequence[ChannelRecord]) -> dict[ChannelRecord, Access]:
        try:
            access = (
                await self._platform.access(asker.id, [one.info.id for one in records]) if records else {}
            )
        except PlatformError:
            return {}
        return {record: access[record.info.id] for record in records if record.info.id in access}
