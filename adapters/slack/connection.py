"""One Socket Mode session. The platform opens the next, since the SDK would retry a bad token for ever."""

import asyncio
import logging
from collections.abc import Callable

from slack_bolt.async_app import AsyncApp
from slack_bolt.request.async_request import AsyncBoltRequest
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from adapters.slack.api import SILENT, proxy_for
from adapters.slack.blocks import Json
from adapters.timings import PlatformTimings

log = logging.getLogger(__name__)

CONNECT_SECONDS = 15.0
WATCH_SECONDS = 0.1  # the SDK tells nobody when its socket breaks


class Connection(SocketModeClient):
    def __init__(
        self, app: AsyncApp, url: str, on_hello: Callable[["Connection"], None], timings: PlatformTimings
    ) -> None:
        super().__init__(app_token="", logger=SILENT, web_client=app.client, ping_interval=timings.slack_ping)
        self.wss_uri = url
        self.proxy = proxy_for(url)
        self.spent = asyncio.Event()  # the session is over, or Slack has said that it soon will be
        self._app = app
        self._timings = timings
        self._on_hello = on_hello
        self._greeted = False
        self._ended = False

    @property
    def alive(self) -> bool:
        return self._greeted and self._open

    @property
    def _open(self) -> bool:
        return not self._ended and self.current_session is not None and not self.current_session.closed

    async def serve(self) -> None:
        """Connect, and return when the session is over."""
        try:
            await asyncio.wait_for(self.connect(), CONNECT_SECONDS)  # type: ignore[no-untyped-call]
            while self._open:  # noqa: ASYNC110
                await asyncio.sleep(WATCH_SECONDS)
        except TimeoutError:
            log.warning("Slack's socket did not open")
        finally:
            self._ended = True
            self.spent.set()
            await self.close()  # type: ignore[no-untyped-call]

    def retire(self) -> None:
        asyncio.get_running_loop().call_later(self._timings.slack_drain, setattr, self, "_ended", True)

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        """The SDK calls this for a closed or silent socket."""
        self._ended = True

    async def run_message_listeners(self, message: Json, raw_message: str) -> None:
        match message:
            case {"type": "hello"}:
                self._greeted = True
                self._on_hello(self)
            case {"type": "disconnect", "reason": "warning" | "refresh_requested"}:
                self.spent.set()
            case {"type": "disconnect"}:
                self._ended = True
            case {"envelope_id": envelope}:
                await self._acknowledge(envelope)
                payload = message.get("payload") or {}
                await self._app.async_dispatch(AsyncBoltRequest(mode="socket_mode", body=payload))
                # Opening the next session tries the tokens, and names the fix if they are dead.
                if (payload.get("event") or {}).get("type") in ("app_uninstalled", "tokens_revoked"):
                    self._ended = True

    async def _acknowledge(self, envelope: str) -> None:
        """Bolt would leave unacknowledged whatever has no listener, and Slack would send it again."""
        try:
            await self.send_socket_mode_response({"envelope_id": envelope})
        except ConnectionError:
            self._ended = True
