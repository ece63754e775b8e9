"""Telling the admins, by DM and once for each cause, what only they can mend."""

import asyncio
import logging
import re
import zlib
from collections.abc import Collection, Sequence
from contextlib import suppress

from adapters.platform import Card, Platform, PlatformError, owns
from bot.notices import Notices
from bot.timings import Timings
from memory.api import Memory
from memory.errors import StorageError

log = logging.getLogger(__name__)


_SIZES = re.compile(r"[\d,]+ MB")


class Alerts:
    def __init__(
        self,
        memory: Memory,
        notices: Notices,
        listed: Collection[str],
        platforms: Sequence[Platform],
        timings: Timings,
    ) -> None:
        self._platforms = platforms
        self._memory = memory
        self._say = notices
        self._timings = timings
        self._listed = [qualified(admin) for admin in listed]
        self._raised: set[str] = set()
        self._sending: set[asyncio.Task[None]] = set()

    async def __call__(self, cause: str, detail: str = "", *, channel: str | None = None) -> None:
        """Tell the admins in the background.

        What concerns a channel goes to its own platform only, and names it by id.
        """
        deed = self._name(cause, detail, channel)
        if deed in self._raised:
            return
        self._raised.add(deed)
        text = self._say(f"alert.{cause}", detail=channel or detail)
        log.warning("%s", text)
        for platform in self._platforms:
            if channel is None or owns(platform, channel):
                task = asyncio.create_task(self._send(platform, f"{deed}:{platform.name}", text))
                self._sending.add(task)
                task.add_done_callback(self._sending.discard)

    @property
    def idle(self) -> bool:
        return not self._sending

    async def close(self) -> None:
        for task in self._sending:
            task.cancel()
        await asyncio.gather(*self._sending, return_exceptions=True)

    def _name(self, cause: str, detail: str, channel: str | None) -> str:
        """What makes two alerts the same. Each fault is told daily; money and a channel's state, monthly."""
        now = self._memory.clock()
        if channel or "cap" in cause or "share" in cause:
            return f"alert:{cause}:{channel or ''}:{now:%Y-%m}"
        return f"alert:{cause}:{channel or ''}:{zlib.crc32(_SIZES.sub('', detail).encode())}:{now:%Y-%m-%d}"

    async def _send(self, platform: Platform, deed: str, text: str) -> None:
        while not platform.alive:  # noqa: ASYNC110
            await asyncio.sleep(self._timings.alert_retry)
        admins = [admin for admin in self._listed if owns(platform, admin)]
        with suppress(PlatformError):
            admins += await platform.admins()
        with suppress(StorageError):  # a full disk is one of the causes
            if not admins or not await asyncio.to_thread(self._memory.first_time, deed):
                return
        for admin in dict.fromkeys(admins):
            try:
                await platform.whisper(admin, Card(text))
            except PlatformError as error:
                log.warning("Lore could not tell %s: %s", admin, error)


def qualified(admin: str) -> str:
    """An admin's id with its platform.

    LORE_ADMINS may leave that out: Discord's ids are numbers, and Slack's are not.
    """
    return admin if ":" in admin else f"{'discord' if admin.isdigit() else 'slack'}:{admin}"
