"""Which language Lore's own words are in, for everyone and for one member."""

from datetime import datetime, timedelta

from cachetools import TTLCache

from adapters.platform import Platform
from bot.notices import Notices
from memory.api import Clock

KEPT = timedelta(hours=1)  # asking may cost the platform a request
MAX_MEMBERS = 10_000


class Languages:
    def __init__(self, platform: Platform, public: Notices, clock: Clock, *, personal: bool) -> None:
        self.public = public
        self._platform = platform
        self._personal = personal
        self._known = TTLCache[str, str, datetime](MAX_MEMBERS, KEPT, clock)

    async def of(self, member: str) -> Notices:
        """The notices for what only this member reads."""
        if not self._personal:
            return self.public
        if not (tag := self._known.get(member)) and (tag := await self._platform.language(member)):
            self._known[member] = tag
        return self.public.in_language(tag) if tag else self.public
