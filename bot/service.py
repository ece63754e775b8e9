"""Lore at work: all the wiring, and the running of it."""

import asyncio
import logging
from asyncio import to_thread
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from datetime import datetime, timedelta
from functools import partial

from adapters.platform import Platform, Posted, owns
from adapters.terminal import Terminal
from bot.alerts import Alerts
from bot.answering.answerer import Answerer, check_window
from bot.answering.asking import Asking
from bot.answering.reach import Reach
from bot.answering.reader import QuestionReader
from bot.answering.taking_back import take_back_outdated
from bot.call import Services
from bot.context import AppContext
from bot.feature import JobHandler
from bot.features import JOBS
from bot.health import serving_health
from bot.languages import Languages
from bot.listener import Listener
from bot.model.calibration import TokenCalibrator
from bot.model.claude import configured_models
from bot.model.endings import Unavailable
from bot.routing.addressed import Addressed
from bot.routing.mentions import Mentions
from bot.routing.router import CommandRouter
from bot.sync.enrolment import Enrolment, TerminalEnrolment
from bot.sync.history import HistorySync
from bot.sync.intake import Intake
from bot.upkeep.jobs import Upkeep
from memory.api import STRATEGIES, Budget, Job, JobKey
from memory.errors import LoreError

log = logging.getLogger(__name__)

UNSERVED = timedelta(hours=1)  # how long a job waits whose platform has no token
THREADS = 32  # most of them only wait, for a file's lock or for a model


class Service:
    def __init__(self, app: AppContext, platforms: Sequence[Platform] = ()) -> None:
        """Build everything that serves the platforms. With none, it can still answer and take notes."""
        settings, memory = app.settings, app.memory
        self.app = app
        self.alerts = Alerts(
            memory,
            app.notices,
            settings.lore_admins,
            [one for one in platforms if not isinstance(one, Terminal)],
            app.timings,
        )
        self.claude, self.note_taker = configured_models(settings, memory, self.alerts, app.timings)
        calibrator = TokenCalibrator(self.claude, memory.spending, settings.lore_token_factor)
        strategy = STRATEGIES[settings.lore_strategy]
        self.budget = Budget(settings.lore_budget, strategy, calibrator.factors, settings.instructions())
        self.reader = QuestionReader(self.note_taker, app.timings)
        self.answerer = Answerer(self.claude, calibrator, self.budget, app.notices)
        self.upkeep = Upkeep(memory, self.note_taker, self.alerts, settings, app.timings)
        if app.library:
            self.upkeep.follow(app.library.take_turn)
        self._served: list[Services] = []
        self.listeners = [self._listener(platform) for platform in platforms]
        if served := [one.platform for one in self._served]:
            self.upkeep.add(Job.TAKE_BACK, partial(take_back_outdated, memory, served, app.notices))
            for job, handler in JOBS.items():
                self.upkeep.add(job, partial(self._on_its_platform, handler))

    async def __aenter__(self) -> "Service":
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.alerts.close()
        await self.claude.close()
        await self.note_taker.close()

    @property
    def idle(self) -> bool:
        """Whether no event is being handled and no alert is being sent. Background work may go on."""
        return self.alerts.idle and all(listener.idle for listener in self.listeners)

    def _listener(self, platform: Platform) -> Listener:
        operator = isinstance(platform, Terminal)  # who has no rate limit, and enrols no channel
        missed: asyncio.Queue[Posted] = asyncio.Queue()
        app, alerts = self.app, self.alerts
        settings, memory, say = app.settings, app.memory, app.notices
        languages = Languages(platform, say, app.clock, personal=settings.lore_language == "auto")
        intake = Intake(memory, languages, self.upkeep.nudge)
        history = HistorySync(memory, platform, intake, alerts, missed, app.timings)
        enrolment = (TerminalEnrolment if operator else Enrolment)(
            memory, platform, languages, settings.reach, alerts, history.begin
        )
        reach = Reach(memory, platform, settings.reach, operator=operator, library=bool(app.library))
        per_hour = None if operator else settings.lore_questions_per_hour
        asking = Asking(memory, self.reader, self.answerer, reach, per_hour)
        services = Services(
            memory, settings, platform, languages, alerts, enrolment, history, reach, asking, self.note_taker
        )
        if not operator:
            self._served.append(services)
        router = CommandRouter(services, app.typed)
        addressed = Addressed(services, router, Mentions(memory, asking, intake, history, languages))
        return Listener(
            memory, platform, enrolment, intake, history, addressed, router, alerts, missed, app.timings
        )

    async def _on_its_platform(self, handler: JobHandler, key: JobKey) -> datetime | None:
        """Do a feature's job on its channel's or person's platform, once that is connected."""
        memory = self.app.memory
        owner = (
            key if isinstance(key, str) else (await to_thread(memory.channels.with_numbers, [key]))[0].info.id
        )
        for services in self._served:
            if owns(services.platform, owner):
                return await handler(services, key) if services.platform.alive else memory.clock()
        return None if owner.startswith("local:") else memory.clock() + UNSERVED

    async def serve(self, stop: asyncio.Event) -> None:
        """Check the model's window, serve `/healthz`, and run."""
        settings = self.app.settings
        with suppress(Unavailable):
            check_window(self.budget, self.claude.model, (await self.claude.listing()).window)
        async with AsyncExitStack() as stack:
            if port := settings.lore_health_port:
                await stack.enter_async_context(
                    serving_health(settings.lore_health_host, port, self.problems)
                )
            await self.run(stop)

    async def run(self, stop: asyncio.Event) -> None:
        """Serve the platforms and do the background work, until told to stop or no platform is left."""
        jobs = [stop.wait(), self.upkeep.run()]
        jobs += [
            job
            for one in self.listeners
            for job in (one.history.run(), one.answer_missed(), one.retry_held())
        ]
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
        return [problem for one in self.listeners for problem in one.problems()] + self.upkeep.problems()

    async def _serve_all(self) -> None:
        """Run every platform.

        A token that is refused at the start ends the run, and one revoked later only its platform.
        """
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
