"""The connection to Discord, and what to do when it fails."""

import asyncio
import logging
import sys
import time
from collections import deque
from typing import Any

import discord

from adapters.discord.errors import BAD_TOKEN, NO_INTENT
from adapters.discord.proxy import ProxyConnector
from adapters.timings import PlatformTimings
from memory.errors import LoreError

log = logging.getLogger(__name__)

LAST_RETRY_SECONDS = 120.0
# Discord resets a bot's token at 1,000 sessions in a day.
SESSIONS_PER_HOUR = 30
HOUR = 3600
AUTHENTICATION_FAILED = 4004


def quiet_library() -> None:
    """Below these levels the library logs message text and interaction tokens."""
    logging.getLogger("discord").setLevel(logging.WARNING)
    logging.getLogger("discord.http").setLevel(logging.ERROR)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


class GatewayClient(discord.Client):
    def __init__(self, timings: PlatformTimings, *, dms: bool) -> None:
        quiet_library()
        intents = discord.Intents(
            guilds=True, guild_messages=True, guild_reactions=True, message_content=True
        )
        intents.dm_messages = intents.dm_reactions = dms
        super().__init__(
            intents=intents,
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            heartbeat_timeout=timings.discord_silence,
        )
        self.alive = False
        self._timings = timings
        self._sessions: deque[float] = deque(maxlen=SESSIONS_PER_HOUR)
        self._deadline: asyncio.Timeout | None = None

    async def serve(self, token: str) -> None:
        """The library mends a connection that it once had. This also waits for the first one."""
        delay = self._timings.discord_reconnect
        try:
            async with self:
                while not self.is_closed():
                    await self._attempt(token)
                    await asyncio.sleep(delay)
                    delay = min(delay * 2, LAST_RETRY_SECONDS)
        finally:
            self.alive = False

    async def _attempt(self, token: str) -> None:
        try:
            if self.application is None:
                await self._log_in(token)
            await self._stay_connected()
        except discord.LoginFailure:
            raise LoreError(BAD_TOKEN) from None
        except discord.PrivilegedIntentsRequired:
            raise LoreError(NO_INTENT) from None
        except discord.ConnectionClosed as error:
            refusal = f"Discord refused the connection for good (code {error.code}): upgrade Lore."
            raise LoreError(BAD_TOKEN if error.code == AUTHENTICATION_FAILED else refusal) from None
        except Exception as error:  # a first connection that fails can even be an AttributeError
            self.alive = False
            log.warning("Discord is out of reach (%s); trying again.", type(error).__name__)

    async def _stay_connected(self) -> None:
        """Opens a new session at the main address, and raises `TimeoutError` if it cannot be resumed."""
        try:
            async with asyncio.timeout(None) as self._deadline:
                await self.connect()
        finally:
            self._deadline = None

    def _lift_deadline(self) -> None:
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(None)

    async def _log_in(self, token: str) -> None:
        # Each login opens an HTTP session, and closing the last one closes its connector too.
        await self.http.close()
        self.http.connector = ProxyConnector(limit=0)
        await self.login(token)

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        self._lift_deadline()
        if (
            len(self._sessions) == SESSIONS_PER_HOUR
            and (wait := self._sessions[0] + HOUR - time.monotonic()) > 0
        ):
            log.warning("Discord keeps ending Lore's sessions; the next opens in %d seconds.", wait)
            await asyncio.sleep(wait)
        await super().before_identify_hook(shard_id, initial=initial)
        self._sessions.append(time.monotonic())

    async def on_resumed(self) -> None:
        self.alive = True
        self._lift_deadline()

    async def on_disconnect(self) -> None:
        self.alive = False
        if self._deadline and self._deadline.when() is None:
            self._deadline.reschedule(asyncio.get_running_loop().time() + self._timings.discord_resume)

    async def on_error(self, event_method: str, /, *args: Any, **kwargs: Any) -> None:
        if isinstance(error := sys.exception(), LoreError):
            log.warning("%s", error)
        else:
            log.exception("Discord's %s failed.", event_method)
