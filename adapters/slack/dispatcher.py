"""The Bolt app. It hands each event to the bot in a task of its own, which outlasts a reconnection."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable

from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult

from adapters.platform import Connected, Event, Handler
from adapters.slack.api import SILENT, Api
from adapters.slack.blocks import Json
from adapters.slack.events import Events
from adapters.slack.interactions import Interactions

log = logging.getLogger(__name__)

ANYTHING = re.compile(".*")


class Dispatcher:
    def __init__(self, api: Api, events: Events, interactions: Interactions, handle: Handler) -> None:
        self._handle = handle
        self._tasks: set[asyncio.Future[None]] = set()
        self.app = AsyncApp(
            name="slack",
            client=api.client,
            authorize=_already_authorized,
            logger=SILENT,
            process_before_response=True,
            ignoring_self_events_enabled=False,
            request_verification_enabled=False,
        )
        self.app.event(ANYTHING)(self._listener(events.event))
        self.app.command(ANYTHING)(self._listener(interactions.command))
        self.app.block_action(ANYTHING)(self._listener(interactions.action))
        self.app.message_shortcut(ANYTHING)(self._listener(interactions.shortcut))

    @property
    def idle(self) -> bool:
        return not self._tasks

    def connected(self, lore: str) -> None:
        self._spawn(self._handle(Connected(lore)))

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _listener(
        self, translate: Callable[[Json], Awaitable[Event | None]]
    ) -> Callable[..., Awaitable[None]]:
        async def deliver(payload: Json) -> None:
            if event := await translate(payload):
                await self._handle(event)

        async def listen(body: Json) -> None:
            self._spawn(deliver(body))

        return listen

    def _spawn(self, work: Awaitable[None]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Future[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A Slack event failed.", exc_info=error)


async def _already_authorized() -> AuthorizeResult:
    """Each session starts by trying the token. Bolt would ask again, and drop the event if that failed."""
    return AuthorizeResult(enterprise_id=None, team_id=None)
