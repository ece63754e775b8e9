"""Telling the admins, by DM and once for each cause, what only they can mend."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress

from adapters.platform import Platform, PlatformError
from bot.notices import Notices
from memory.errors import StorageError
from memory.workspace import Workspace

log = logging.getLogger(__name__)


class Alerts:
    def __init__(self, workspace: Workspace, notices: Notices, listed: Collection[str]) -> None:
        self.platforms: list[Platform] = []
        self._workspace = workspace
        self._say = notices
        self._listed = listed
        self._raised: set[str] = set()
        self._sending: set[asyncio.Task[None]] = set()

    async def __call__(self, cause: str, detail: str = "", *, channel: str | None = None) -> None:
        """Returns at once. What concerns a channel goes to its own platform only, and names it by id."""
        deed = f"alert:{cause}:{channel or ''}:{self._workspace.clock():%Y-%m}"
        if deed not in self._raised:
            self._raised.add(deed)
            text = self._say(f"alert.{cause}", detail=channel or detail)
            log.warning("%s", text)
            task = asyncio.create_task(self._send(deed, text, channel))
            self._sending.add(task)
            task.add_done_callback(self._sending.discard)

    async def _send(self, deed: str, text: str, channel: str | None) -> None:
        platforms = [p for p in self.platforms if channel is None or channel.startswith(f"{p.name}:")]
        with suppress(StorageError):  # a full disk is one of the causes
            if not platforms or not await asyncio.to_thread(self._workspace.first_time, deed):
                return
        for platform in platforms:
            admins = [qualified(admin) for admin in self._listed]
            with suppress(PlatformError):
                admins += await platform.admins()
            for admin in dict.fromkeys(admin for admin in admins if admin.startswith(f"{platform.name}:")):
                with suppress(PlatformError):
                    await platform.whisper(admin, text)


def qualified(admin: str) -> str:
    """LORE_ADMINS may leave out the platform: Discord's ids are numbers, and Slack's are not."""
    return admin if ":" in admin else f"{'discord' if admin.isdigit() else 'slack'}:{admin}"
