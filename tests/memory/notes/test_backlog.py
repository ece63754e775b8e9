"""Many pieces of note-taking at once: what goes first, and what holds up nothing else."""

import asyncio
import threading
from contextlib import asynccontextmanager

import pytest

from bot.model.endings import Unavailable
from bot.ops.status import status_of
from bot.upkeep.note_lanes import LANES
from bot.upkeep.note_run import NoteRun
from memory.ingest import gate
from memory.notes.summarising import PATIENCE
from memory.records import Document, File, Picture, Section
from memory.store.derived import episodes
from memory.store.derived.episodes import Backlog
from memory.store.talk import pictures
from memory.store.workspace.registry import EnrolmentState
from tests.support.channels import SampleChannel
from tests.support.claude_scripts import asked_for, fact, finding, in_turn, judging, talk_of
from tests.wire.claude import Fails, Says
from tests.wire.stage import until

NO_NOTES = {"points": [], "facts": []}


def long_ago(room, *texts):
    for text in texts:
        room.say("Ola", text)
        room.workspace.clock.advance(days=4)
    episodes.close_finished(room.db, room.workspace.clock())


def share_picture(room):
    shown = room.say("Ola", "Look", files=(File("f", "f.png"),))
    gate.admit_file(room.channel, shown.id, "f", Document((Section(picture=Picture(b"pixels", 8, 8)),)))


def a_topic(request):
    return {"points": [{"kind": "topic", "text": "Talk", "line": max(talk_of(request))}], "facts": []}


async def by_command(served, *others):
    await NoteRun(served.service.note_taker, [one.memory for one in (served, *others)], lambda: None).to_end()


@asynccontextmanager
async def running(served, *others):
    for one in (served, *others):
        served.workspace.channels.update(one.record, enrolment=EnrolmentState.STARTED)
    task = asyncio.create_task(served.service.upkeep.run())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def in_service(served):
    async with running(served):
        await until(lambda: not served.memory.upkeep.missing_notes().pieces, 60)


@pytest.mark.parametrize("work_off", [by_command, in_service])
async def test_episodes_are_read_side_by_side_and_their_facts_are_linked(served, claude, work_off):
    values = [f"Launch is on day {number}" for number in range(LANES)]
    long_ago(served, *values)
    together, notes = threading.Barrier(LANES, timeout=30), finding(*(fact(one, one) for one in values))
    claude.notes["EpisodeNotes"] = lambda request: (together.wait(), notes(request))[1]
    claude.notes["Verdicts"] = judging("replaces")
    await work_off(served)
    assert [one.value for one in served.facts] == values[-1:]


async def test_long_backlog_gets_a_summary_early_and_not_after_every_episode(served, claude):
    long_ago(served, *["Hello"] * 3 * PATIENCE)
    claude.notes["EpisodeNotes"] = a_topic
    await by_command(served)
    shapes = [request.shape for request in claude.requests]
    assert shapes.index("Summary") < 2 * PATIENCE and shapes.count("Summary") <= 4
    assert asked_for(claude, "Summary")[-1].content.count("Talk") == 3 * PATIENCE


async def test_current_talk_is_noted_while_another_channels_backlog_fills_every_lane(served, claude, clock):
    old, released = SampleChannel(served.workspace, "old"), threading.Event()
    long_ago(old, *["Ancient"] * 2 * LANES)
    claude.notes["EpisodeNotes"] = lambda r: ("Ancient" in r.content and released.wait(60), a_topic(r))[1]
    async with running(served, old):
        await until(lambda: len(claude.requests) == LANES, 60)
        served.say("Tom", "News", time=clock() - episodes.QUIET)
        served.service.upkeep.nudge()
        await until(lambda: served.summary, 60)
        assert len(claude.requests) == LANES + 2
        released.set()


async def test_capped_backlog_uses_its_whole_share_and_leaves_the_rest(open_served, claude, clock):
    served = await open_served(LORE_MONTHLY_CAP_USD=1.5, LORE_NOTES_MODEL="claude-sonnet-5-6")
    long_ago(served, *["Ancient"] * 3 * LANES)
    dear = {"input_tokens": 10_000, "output_tokens": 0}  # two cents
    topic = '{"points": [{"kind": "topic", "text": "Talk", "line": 1}], "facts": []}'
    claude.notes["EpisodeNotes"] = in_turn(Says(topic, usage=dear))
    with pytest.raises(Unavailable, match="backlog capped"):
        await by_command(served)
    assert 0.25 < served.workspace.spending.spent(clock()) <= 0.3 and served.summary
    left = episodes.backlog(served.db)
    served.say("Tom", "News", time=clock() - episodes.QUIET)
    async with running(served):
        await until(
            lambda: "News" in claude.requests[-2].content and claude.requests[-1].shape == "Summary", 60
        )
    assert episodes.backlog(served.db) == left


async def test_work_resumes_by_itself_after_everything_was_rejected(served, claude, timings, caplog):
    timings.upkeep_rest = 0.01
    timings.blocked_notes = 0
    long_ago(served, *["Hello"] * 3)
    claude.rejection = Fails(400, "Your credit balance is too low")
    async with running(served):
        await until(lambda: caplog.text.count("pauses") > 3 * episodes.MAX_ATTEMPTS, 60)
        claude.rejection = None
        await until(lambda: episodes.backlog(served.db) == Backlog(0, 0), 60)


async def test_picture_and_summary_that_always_get_a_500_block_nothing_and_show_in_status(
    served, claude, clock
):
    share_picture(served)
    long_ago(served, "Hello")
    claude.notes["EpisodeNotes"] = a_topic
    claude.notes["Description"] = claude.notes["Summary"] = in_turn(Fails(500))
    for _ in range(pictures.MAX_ATTEMPTS):
        await by_command(served)
        clock.advance(hours=1)
    queues = status_of(served.service.app.memory, 50)["queues"]
    assert (queues["episodes_waiting"], queues["images_failed"], queues["summaries_failed"]) == (0, 1, 1)


@pytest.mark.parametrize("status", [429, 529])
async def test_busy_server_costs_no_attempt_though_it_takes_small_requests(served, claude, status):
    long_ago(served, "Hello")
    claude.notes["EpisodeNotes"] = lambda r: Fails(status) if "Hello" in r.content else NO_NOTES
    with pytest.raises(Unavailable):
        await by_command(served)
    assert served.db.column("SELECT attempts FROM episodes") == [0]


async def test_lease_and_talk_from_a_clock_that_was_a_year_ahead_hold_nothing_up(served, claude, clock):
    long_ago(served, "Hello")
    share_picture(served)
    clock.advance(days=365)
    assert pictures.claim(served.db, clock())
    assert episodes.claim(served.db, clock(), backlog=True)
    served.say("Ola", "Hello from the future")
    clock.advance(days=-365, minutes=40)
    await in_service(served)
    assert len(asked_for(claude, "EpisodeNotes")) == 3 and asked_for(claude, "Description")
