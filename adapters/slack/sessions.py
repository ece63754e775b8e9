"""Keeps a socket to Slack open: through outages, and with no gap when Slack asks for a new one."""

import asyncio
import logging
import random
from time import monotonic

from adapters.platform import PlatformError
from adapters.slack import tokens
from adapters.slack.api import Api
from adapters.slack.connection import Connection
from adapters.slack.directory import Directory
from adapters.slack.dispatcher import Dispatcher
from adapters.slack.messages import PREFIX

log = logging.getLogger(__name__)

# The pause before a new session doubles up to this, until a session outlasts it.
LONGEST_PAUSE_SECONDS = 60.0


class Sessions:
    def __init__(self, api: Api, app_token: str, directory: Directory) -> None:
        self._api = api
        self._app_token = app_token
        self._directory = directory
        self._serving: dict[Connection, asyncio.Task[None]] = {}

    @property
    def alive(self) -> bool:
        return any(connection.alive for connection in self._serving)

    async def run(self, dispatcher: Dispatcher) -> None:
        pause = self._api.timings.slack_reconnect
        try:
            while True:
                started = monotonic()
                await self._session(dispatcher)
                if monotonic() - started > LONGEST_PAUSE_SECONDS:
                    pause = self._api.timings.slack_reconnect
                await asyncio.sleep(pause * random.uniform(0.5, 1))
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
        finally:
            for task in self._serving.values():
                task.cancel()
            await asyncio.gather(*self._serving.values(), return_exceptions=True)

    async def _session(self, dispatcher: Dispatcher) -> None:
        """Open a session. Returns when the next is needed, which may be before this one ends."""
        try:
            await self._directory.identify()
            url = await tokens.socket_url(self._api, self._app_token)
        except PlatformError as error:
            log.warning("%s; trying again", error)
            return
        connection = Connection(
            dispatcher.app, url, lambda greeted: self._take_over(greeted, dispatcher), self._api.timings
        )
        self._serving[connection] = asyncio.create_task(connection.serve())
        self._serving[connection].add_done_callback(lambda _: self._serving.pop(connection))
        await connection.spent.wait()
        log.info("The session with Slack is ending; opening another")

    def _take_over(self, successor: Connection, dispatcher: Dispatcher) -> None:
        earlier = [connection for connection in self._serving if connection is not successor]
        if not any(connection.alive for connection in earlier):  # so events may have been missed
            self._directory.people.expire_all()
            self._directory.channels.expire_all()
            self._directory.roster.forget()
            dispatcher.connected(f"{PREFIX}{self._directory.workspace.lore_user}")
        for connection in earlier:
            connection.retire()
