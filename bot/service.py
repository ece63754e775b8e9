"""Lore at work: all the wiring, and the running of it."""

import asyncio
import logging
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from functools import partial

from adapters.platform import Platform
from bot.alerts import Alerts
from bot.answering import Answerer, check_window
from bot.claude import Claude, Unavailable
from bot.commands.desk import Desk, Handler
from bot.commands.forget import Forget
from bot.commands.lore import LoreCommand
from bot.commands.remember import remember
from bot.enrolment import Enrolment, Visit
from bot.gauge import Gauge
from bot.health import serving_health
from bot.history import History
from bot.home import Home
from bot.intake import Intake
from bot.listener import Listener
from bot.mentions import Mentions
from bot.upkeep import Upkeep
from memory.errors import LoreError
from memory.prompt import Budget
from memory.strategies import STRATEGIES

log = logging.getLogger(__name__)

THREADS = 32  # most of them only wait, for a file's lock or for a model


class Service:
    def __init__(self, home: Home) -> None:
        settings, workspace = home.settings, home.workspace
        self.home = home
        self.alerts = Alerts(workspace, home.notices, settings.lore_admins)
        self.claude = Claude(settings.lore_model, settings, workspace, self.alerts)
        self.scribe = Claude(settings.lore_notes_model, settings, workspace, self.alerts)
        gauge = Gauge(self.claude, workspace.db, settings.lore_token_factor)
        strategy = STRATEGIES[settings.lore_strategy]
        self.budget = Budget(settings.lore_budget, strategy, gauge.factors, settings.instructions())
        self.answerer = Answerer(self.claude, gauge, self.budget, home.notices)
        self.upkeep = Upkeep(workspace, self.scribe, self.alerts, settings.lore_retention_days)
        self.listeners: list[Listener] = []

    async def __aenter__(self) -> "Service":
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.alerts.close()
        await self.claude.close()
        await self.scribe.close()

    def listen_to(self, platform: Platform, *, operator: bool = False) -> None:
        """The operator, at the terminal, has no rate limit."""
        home, alerts = self.home, self.alerts
        settings, workspace, say = home.settings, home.workspace, home.notices
        intake = Intake(workspace, say, self.upkeep.nudge)
        history = History(workspace, platform, intake, alerts)
        enrolment = (Visit if operator else Enrolment)(workspace, platform, say, history.begin)
        per_hour = None if operator else settings.lore_questions_per_hour
        mentions = Mentions(workspace, self.answerer, intake, history, say, per_hour)
        handlers: dict[str, Handler] = {
            "remember": partial(remember, workspace, say),
            "forget": Forget(workspace, say),
            "lore": LoreCommand(workspace, enrolment, history, mentions, settings.lore_monthly_cap_usd, say),
        }
        desk = Desk(platform, handlers, home.typed, settings.lore_admins, home.clock, alerts, say)
        self.listeners.append(
            Listener(workspace, platform, enrolment, intake, history, mentions, desk, alerts, say)
        )

    async def serve(self, platforms: Sequence[Platform], stop: asyncio.Event) -> None:
        """What `lore run` does."""
        settings = self.home.settings
        with suppress(Unavailable):
            check_window(self.budget, self.claude.model, await self.claude.window())
        self.alerts.platforms += platforms
        for platform in platforms:
            self.listen_to(platform)
        async with AsyncExitStack() as stack:
            if port := settings.lore_health_port:
                await stack.enter_async_context(
                    serving_health(settings.lore_health_host, port, self.problems)
                )
            await self.run(stop)

    async def run(self, stop: asyncio.Event) -> None:
        """Until told to stop, or until no platform is left."""
        jobs = [stop.wait(), *(worker.run() for worker in self.upkeep.workers)]
        jobs += [job for one in self.listeners for job in (one.history.run(), one.retry_held())]
        serving, background = asyncio.create_task(self._serve_all()), [*map(asyncio.create_task, jobs)]
        try:
            done, _ = await asyncio.wait([serving, *background], return_when=asyncio.FIRST_COMPLETED)
            if stop.is_set():
                log.info("Stopping, once the answers in flight are finished.")
            # First, or else a sync could pass over a mention that would no longer be answered.
            await _cancel(background)
            await asyncio.gather(*(one.drain() for one in self.listeners))
            done.pop().result()
        finally:
            await _cancel([serving, *background])

    def problems(self) -> list[str]:
        dead = [f"{one.platform.name} is not connected" for one in self.listeners if not one.platform.alive]
        return dead + [f"{worker.name} is stuck" for worker in self.upkeep.workers if worker.stuck]

    async def _serve_all(self) -> None:
        """A token that is refused at the start ends the run. One revoked later ends only its platform."""
        running = {asyncio.create_task(one.platform.run(one.handle)): one for one in self.listeners}
        try:
            while running:
                done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                listener = running.pop(task := done.pop())
                if isinstance(task.exception(), LoreError) and listener.connected and running:
                    log.error("%s", task.exception())
                else:
                    task.result()
        finally:
            # While the platforms are still up, so that an answer that is cut short can say so.
            await asyncio.gather(*(one.close() for one in self.listeners))
            await _cancel(running)


async def _cancel(tasks: Collection[asyncio.Task[object]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
