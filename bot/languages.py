"""Which language Lore's own words are in, for everyone and for one member."""

from datetime import datetime, timedelta

from adapters.platform import Platform
from bot.notices import Notices
from memory.api import Clock

KEPT = timedelta(hours=1)  # asking may cost the platform a request


class Languages:
    def __init__(self, platform: Platform, public: Notices, clock: Clock, *, personal: bool) -> None:
        self.public = public
        self._platform = platform
        self._clock = clock
        self._personal = personal
        self._known: dict[str, tuple[datetime, str]] = {}

    async def of(self, member: str) -> Notices:
        """The notices for what only this member reads."""
        if not self._personal:
            return self.public
        now = self._clock()
        self._known = {one: known for one, known in self._known.items() if now - known[0] < KEPT}
        if member not in self._known and (tag := await self._platform.language(member)):
            self._known[member] = now, tag
        return self.public.in_language(self._known[member][1]) if member in self._known else self.public
