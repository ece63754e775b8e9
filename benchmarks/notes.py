"""What note-taking costs: as a channel's facts grow in number, and on a backlog with a slow model."""

import asyncio
import random
import statistics
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import SecretStr

from benchmarks.sets import settings_for, workspace_of
from bot.context import AppContext
from bot.service import Service
from bot.upkeep.note_run import NoteRun
from memory.api import ChannelMemory, ChannelRecord, EnrolmentState
from memory.channel import Channel
from memory.ingest import gate
from memory.records import Author, ChannelInfo, Message
from memory.store.derived import episodes, facts
from memory.store.derived.facts import Candidate
from memory.store.talk import passages, vectors
from memory.store.talk.passages import Kind
from tests.support.echo_models import EchoNoteModel, take_next_notes
from tests.wire.claude import FakeClaude

FEW_FACTS, MANY_FACTS, FACTS_PER_EPISODE = 1500, 15_000, 5
TIMED_EPISODES = 9
BACKLOG_EPISODES, CALL_SECONDS = 80, 1
AUTHOR = Author("local:mei", "Mei")
START_AGO = timedelta(days=400)
THINGS = 5000  # that facts are about, so that some recur

Row = tuple[str, str]  # what, and what was measured


def growth_with_facts(work: Path) -> list[Row]:
    """Processor time for one episode and its summary, from a model that takes none."""
    few, many = (_seconds_per_episode(work / f"facts-{size}", size) for size in (FEW_FACTS, MANY_FACTS))
    what = f"Notes on one episode, {MANY_FACTS:,} facts against {FEW_FACTS:,}"
    return [(what, f"{many / few:.1f}× ({many * 1000:.0f} ms against {few * 1000:.0f} ms)")]


def backlog(work: Path) -> list[Row]:
    """Against one call at a time with no other work at all, which takes a second for each."""
    ways = {"`lore notes`": _by_command, "`lore run`": _in_service}
    return [
        (f"A backlog of notes at a second a call, in {name}", _pace(work / way.__name__, way))
        for name, way in ways.items()
    ]


def _seconds_per_episode(data: Path, size: int) -> float:
    with closing(AppContext.of(settings_for(data))) as app:
        channel = workspace_of(app).channel(_register(app))
        stored = size // FACTS_PER_EPISODE
        _fill(channel, stored)
        seconds = []
        for number in range(stored, stored + TIMED_EPISODES):
            _queue(channel, range(number, number + 1))
            began = time.process_time()
            while take_next_notes(channel, EchoNoteModel()):
                pass
            seconds.append(time.process_time() - began)
        return statistics.median(seconds)


def _fill(channel: Channel, count: int) -> None:
    """Noted episodes, stored directly and with random vectors, since the long way would take minutes."""
    db, embedder = channel.db, channel.embedder
    _queue(channel, range(count))
    with db.transaction():
        for episode in range(1, count + 1):
            for line in passages.of_episode(db, episode, own=True):
                subject, _, value = line.text.split()
                quote = range(len(line.text) - len(value), len(line.text))
                found = Candidate(line.message, quote, subject, value, None, line.text, standing=False)
                facts.write_extracted(db, episode, found)
            passages.add(db, Kind.TOPIC, f"Talk about {subject}", message=line.seq, episode=episode)
            episodes.finish(db, episode)
        missing = passages.all_ids(db).tolist()
        shape = len(missing), len(embedder.embed_query("width"))
        vectors.add(db, embedder.name, missing, np.random.default_rng(0).standard_normal(shape, np.float32))


def _queue(channel: Channel, numbers: range) -> None:
    """An episode an hour, each message of which states a fact."""
    start = channel.clock() - START_AGO
    gate.admit(
        channel,
        [
            Message(
                f"{number}-{place}",
                AUTHOR,
                start + timedelta(hours=number, minutes=place),
                f"thing{random.Random(f'{number}-{place}').randrange(THINGS)} is v{number}x{place}",
            )
            for number in numbers
            for place in range(FACTS_PER_EPISODE)
        ],
    )
    episodes.close_finished(channel.db, channel.clock(), everything=True)


def _pace(data: Path, way: Callable[[Service, ChannelMemory], Awaitable[None]]) -> str:
    async def timed(channel: ChannelMemory) -> float:
        async with Service(app) as service:
            await service.note_taker.listing()  # loads the SDK
            began = time.perf_counter()
            await way(service, channel)
            return time.perf_counter() - began

    with FakeClaude() as claude:
        for shape, purpose in ("EpisodeNotes", "episode"), ("Verdicts", "compare"), ("Summary", "summary"):
            claude.notes[shape] = _slowly(getattr(EchoNoteModel(), purpose))
        key, address = SecretStr(claude.env["ANTHROPIC_API_KEY"]), claude.env["ANTHROPIC_BASE_URL"]
        with closing(
            AppContext.of(settings_for(data, anthropic_api_key=key, anthropic_base_url=address))
        ) as app:
            channel = app.memory.channel(record := _register(app))
            _queue(workspace_of(app).channel(record), range(BACKLOG_EPISODES))
            channel.upkeep.embed(BACKLOG_EPISODES * FACTS_PER_EPISODE)
            seconds = asyncio.run(timed(channel))
    calls = sum(request.shape != "Summary" for request in claude.requests) + 1  # one summary would do
    return f"{calls * CALL_SECONDS / seconds:.1f}× as fast ({BACKLOG_EPISODES} episodes in {seconds:.0f} s)"


def _slowly(reply: Callable[[str], object]) -> Callable[[Any], object]:
    def script(request: Any) -> object:
        time.sleep(CALL_SECONDS)
        return reply(request.content)

    return script


async def _by_command(service: Service, channel: ChannelMemory) -> None:
    await NoteRun(service.note_taker, [channel], lambda: None).to_end()


async def _in_service(service: Service, channel: ChannelMemory) -> None:
    running = asyncio.create_task(service.upkeep.run())
    while (await asyncio.to_thread(channel.upkeep.missing_notes)).pieces:  # noqa: ASYNC110
        await asyncio.sleep(0.2)
    running.cancel()


def _register(app: AppContext) -> ChannelRecord:
    channels = app.memory.channels
    record = channels.register(ChannelInfo("local:notes", "notes"))
    return channels.update(record, enrolment=EnrolmentState.STARTED)
