"""A plug-in with the real service at work in one channel, on the loopback Claude."""

from asyncio import to_thread
from contextlib import AsyncExitStack

import pytest

from bot.model.note_taker import ClaudeNoteModel
from bot.service import Service
from memory.records import LedgerEntry, Mark, Role
from memory.search.question import Question
from memory.store.derived import episodes, facts
from tests.support.channels import SampleChannel, person, workspace_of
from tests.support.echo_models import take_next_notes


class ServedChannel(SampleChannel):
    """A room with Lore at work in it."""

    def __init__(self, service):
        super().__init__(workspace_of(service.app))
        self.service = service
        self.pieces = []  # of the last answer, as they were streamed

    async def ask(self, text, **fields):
        async def write(piece):
            self.pieces.append(piece)

        self.pieces = []
        return await self.service.answerer.answer(
            self.scope(), Question(text, person("Mei"), **fields), write
        )

    async def take_notes(self):
        """Lets the talk go quiet, and does all that is then due."""
        self.workspace.clock.now += episodes.QUIET
        episodes.close_finished(self.db, self.workspace.clock())
        while await self.step():
            pass

    async def step(self):
        return await to_thread(
            take_next_notes, self.channel, ClaudeNoteModel(self.service.note_taker, self.channel.id)
        )

    def reply(self, question, text):
        self.keep_reply(self.message(person("Lore", Role.LORE), text), question)

    def erase(self, message):
        self.workspace.erase([LedgerEntry(Mark.MESSAGE, self.channel.id, message.id, self.workspace.clock())])

    @property
    def facts(self):
        return facts.current(self.db, 100)


@pytest.fixture
async def open_served(open_app, configure):
    """Starts Lore with these settings. A second call is a restart."""
    async with AsyncExitStack() as stack:

        async def open_served(**settings):
            configure(**settings)
            return ServedChannel(await stack.enter_async_context(Service(open_app())))

        yield open_served


@pytest.fixture
async def served(claude, open_served):
    return await open_served()
