"""Episodes, the rolling summary, and the queue that they wait in."""

import asyncio
import json
import threading
from dataclasses import replace
from datetime import timedelta

import pytest

from bot.model.endings import Unavailable
from bot.ops.status import status_of
from bot.service import Service
from memory.api import Memory
from memory.erasure.purge import purge
from memory.ingest import gate
from memory.store.derived import episodes
from memory.store.derived.episodes import MAX_ATTEMPTS, MAX_MESSAGES, Backlog
from memory.store.talk import passages
from memory.store.workspace.registry import EnrolmentState
from tests.support.channels import on_disk
from tests.support.claude_scripts import asked_for, fact, finding, in_turn, talk_of
from tests.wire.claude import Fails, Says
from tests.wire.stage import until

VENUE = fact("The venue is Quillon Hall", "Quillon Hall", subject="venue")
CATERER = fact("The caterer is Brisket Bros", "Brisket Bros", subject="caterer")


@pytest.fixture(autouse=True)
def note_taker(claude):
    claude.notes["EpisodeNotes"] = finding(VENUE, CATERER)
    claude.notes["Summary"] = lambda request: {"summary": f"IN SHORT {request.content}"}


def notes_in(served):
    return passages.newest_notes(served.db, 1000)


def seen(claude):
    return ["\n".join(talk_of(request).values()) for request in asked_for(claude, "EpisodeNotes")]


async def test_listening_calls_no_model_until_the_talk_has_gone_quiet(served, claude, clock):
    record = served.workspace.channels.update(served.record, enrolment=EnrolmentState.STARTED)
    served.say("Ola", VENUE[0])
    clock.advance(minutes=29)
    listening = served.service.app.memory.channel(record)
    assert await served.service.upkeep.take_notes(listening) == clock() + timedelta(minutes=1)
    clock.advance(minutes=1)
    assert not await served.service.upkeep.take_notes(served.memory)  # as it was: only imported
    assert not claude.requests
    assert await served.service.upkeep.take_notes(listening)
    await until(lambda: [one.value for one in served.facts] == ["Quillon Hall"])


async def test_long_talk_is_noted_sixty_messages_at_a_time(served, claude, clock):
    served.chat(MAX_MESSAGES + 5)
    episodes.close_finished(served.db, clock())
    assert episodes.backlog(served.db).episodes == 1
    await served.take_notes()
    assert [len(text.splitlines()) for text in seen(claude)] == [5, MAX_MESSAGES]


async def test_late_replies_are_read_with_their_root_and_go_with_it(served, claude, clock):
    root = served.say("Ola", VENUE[0])
    await served.take_notes()
    clock.advance(days=30)
    served.say("Tom", CATERER[0], thread=root.id)
    served.say("Ines", "Unrelated")
    await served.take_notes()
    [late] = [one.content for one in asked_for(claude, "EpisodeNotes") if "Brisket" in one.content]
    assert "Quillon" in late and "Unrelated" not in late
    assert served.db.value("SELECT count(*) FROM facts") == 2  # the root's is not found again
    served.erase(root)
    assert not served.facts and not notes_in(served)
    await served.take_notes()
    assert [one.value for one in served.facts] == ["Brisket Bros"]


async def test_talk_before_is_context_and_a_delete_reaches_no_further_than_that(served, claude, clock):
    told = served.say("Ola", VENUE[0])
    await served.take_notes()
    for seed in range(3):
        served.chat(episodes.CONTEXT_MESSAGES, seed)
        await served.take_notes()
    context, _, talk = asked_for(claude, "EpisodeNotes")[1].content.partition("# Talk\n")
    assert context.startswith("# Context\n") and "Quillon" in context and "Quillon" not in talk
    served.erase(told)
    await served.take_notes()
    assert len(seen(claude)) == 4 + 1


async def test_few_replies_are_read_with_the_talk_that_they_follow(served, claude, clock):
    roots = [served.say("Ola", "Which hall?"), served.say("Ola", "Which caterer?")]
    for root in (*roots, roots[0]):
        clock.advance(hours=1)
        served.say("Tom", "The usual", thread=root.id)
    await served.take_notes()
    [talk] = seen(claude)
    assert [talk.count(f"(thread of {line})") for line in (1, 2)] == [2, 1]


async def test_notes_lead_a_search_to_their_message(served, claude):
    told = served.say("Ola", "Let us take the big one")
    served.say("Tom", "Fine")
    point = {"kind": "decision", "text": "The larger marquee was chosen", "line": 1}
    claude.notes["EpisodeNotes"] = in_turn({"points": [point], "facts": []})
    await served.take_notes()
    served.chat(40)
    assert served.find("Which marquee?", 1) == [told.id]


async def test_note_taker_is_given_a_closed_schema_and_no_tools(served, claude):
    served.say("Ola", VENUE[0])
    await served.take_notes()
    body = claude.requests[0].body
    assert body["model"] == "claude-haiku-5-5" and "tools" not in body
    schema = body["output_config"]["format"]["schema"]
    assert [part["additionalProperties"] for part in (schema, *schema["$defs"].values())] == [False] * 4
    assert all(set(part["required"]) == set(part["properties"]) for part in schema["$defs"].values())


async def test_summary_is_rebuilt_from_notes_and_never_from_itself(served, claude):
    for words, _ in (VENUE, CATERER):
        served.say("Ola", words)
        await served.take_notes()
    summary = served.summary
    assert "Quillon" in summary and "Brisket" in summary
    assert not any("IN SHORT" in request.text for request in claude.requests)
    assert "IN SHORT" in served.prompt("How are things?").stable


@pytest.mark.parametrize("how", ["deleted", "edited"])
async def test_erased_source_leaves_notes_facts_summary_and_disk(served, clock, how):
    told = served.say("Ola", VENUE[0])
    served.say("Tom", CATERER[0])
    await served.take_notes()
    if how == "deleted":
        served.erase(told)
    else:
        gate.admit(served.channel, [replace(told, text="The venue is open", edited=clock())])
    assert not served.summary
    await served.take_notes()
    purge(served.channel)
    assert "Brisket" in served.summary and len(served.facts) == 1
    assert not on_disk(served.workspace.folder, "Quillon")


@pytest.mark.parametrize("shape", ["EpisodeNotes", "Verdicts", "Summary"])
async def test_result_is_thrown_away_if_its_source_is_erased_during_the_call(served, claude, shape):
    told = served.say("Ola", VENUE[0])
    served.say("Tom", CATERER[0])
    usual, before = claude.notes[shape], []

    def erasing(request):
        before.extend(claude.requests)
        served.erase(told)
        return usual(request)

    claude.notes[shape] = in_turn(erasing, usual)
    await served.take_notes()
    assert "Quillon" not in served.prompt("Which venue?").text
    await served.take_notes()
    purge(served.channel)
    assert not any("Quillon" in request.text for request in claude.requests[len(before) :])
    assert "Brisket" in served.summary
    assert not on_disk(served.workspace.folder, "Quillon")


@pytest.mark.parametrize(
    ("reply", "attempts"),
    [
        (Says('{"points": [{"kind": "to', stop="max_tokens"), MAX_ATTEMPTS),
        (Says('{"points": [], "facts": []}', stop="schema_enforcement_failed"), MAX_ATTEMPTS),
        ("Sure! The venue is Quillon Hall.", MAX_ATTEMPTS),
        ({"points": "none"}, MAX_ATTEMPTS),
        (Says(), MAX_ATTEMPTS),
        (Says("I cannot help.", stop="refusal"), 2),
        (Fails(400), 2),
    ],
)
async def test_bad_reply_costs_one_episodes_notes_and_shows_in_status(
    served, claude, caplog, reply, attempts
):
    claude.notes["EpisodeNotes"] = lambda r: reply if "Quillon" in r.content else finding(CATERER)(r)
    told = served.say("Ola", VENUE[0])
    await served.take_notes()
    served.say("Tom", CATERER[0])
    for _ in range(MAX_ATTEMPTS + 1):
        await served.take_notes()
    assert sum("Quillon" in text for text in seen(claude)) == attempts
    assert [one.value for one in served.facts] == ["Brisket Bros"]
    assert served.find("Quillon")[0] == told.id
    queues = status_of(Memory(served.workspace), 50)["queues"]
    assert (queues["episodes_waiting"], queues["episodes_failed"]) == (0, 1)
    assert "Quillon" not in caplog.text


@pytest.mark.parametrize(("reply", "attempts"), [("Well...", 3), (Says(stop="refusal"), 2)])
async def test_bad_summary_is_tried_a_bounded_number_of_times(served, claude, reply, attempts):
    claude.notes["Summary"] = in_turn(reply)
    served.say("Ola", VENUE[0])
    await served.take_notes()
    await served.take_notes()
    assert len(asked_for(claude, "Summary")) == attempts and len(served.facts) == 1


@pytest.mark.parametrize("outage", [Fails(200), Fails(404), Fails(403)])
async def test_queue_outlasts_an_outage_and_a_restart(served, open_served, claude, outage):
    served.say("Ola", VENUE[0])
    claude.notes["EpisodeNotes"] = in_turn(outage)
    for _ in range(MAX_ATTEMPTS + 1):
        with pytest.raises(Unavailable):
            await served.take_notes()
    claude.notes["EpisodeNotes"] = finding(VENUE)
    restarted = await open_served()
    assert episodes.backlog(restarted.db) == Backlog(episodes=1, failed=0)
    await restarted.step()
    assert len(restarted.facts) == 1


@pytest.mark.parametrize("status", [200, 500])
async def test_episode_that_the_server_chokes_on_does_not_block_the_others(served, claude, clock, status):
    served.say("Tom", CATERER[0])
    clock.advance(hours=1)
    served.say("Ola", VENUE[0])
    claude.notes["EpisodeNotes"] = lambda r: Fails(status) if "Quillon" in r.content else finding(CATERER)(r)
    await served.take_notes()
    assert len(served.facts) == 1


def test_shutdown_neither_waits_for_the_note_taker_nor_costs_an_attempt(open_app, room, claude, clock):
    room.say("Ola", VENUE[0])
    clock.advance(hours=1)
    called, released = threading.Event(), threading.Event()
    claude.notes["EpisodeNotes"] = lambda _: called.set() or (released.wait(30) and "too late")

    async def run_until_called():
        async with Service(open_app()) as service:
            record = room.workspace.channels.update(room.record, enrolment=EnrolmentState.STARTED)
            noting = asyncio.create_task(service.upkeep.take_notes(service.app.memory.channel(record)))
            await asyncio.to_thread(called.wait, 30)
            noting.cancel()

    asyncio.run(run_until_called())
    released.set()
    assert room.db.column("SELECT attempts FROM episodes") == [0]


async def test_episode_claimed_before_a_crash_is_taken_up_again(served, open_served, clock):
    served.say("Ola", VENUE[0])
    episodes.close_finished(served.db, clock(), everything=True)
    episodes.claim(served.db, clock(), backlog=False)
    restarted = await open_served()
    assert not await restarted.step()  # another process may still be at it
    await restarted.take_notes()
    assert len(restarted.facts) == 1


def test_notes_command_shows_the_cost_and_waits_for_a_yes(cli, room, claude):
    room.say("Ola", VENUE[0])
    before = cli("status", "--json").out
    declined = cli("notes", typed="n\n")
    assert declined.code and "1 episode will likely cost $0.01" in declined.err
    assert not claude.requests and cli("status", "--json").out == before
    assert "Wrote notes on 1 episode. Memory holds 1 current fact" in cli("notes", typed="y\n").out
    assert "up to date" in cli("notes").out
    assert [request.shape for request in claude.requests] == ["EpisodeNotes", "Summary"]


def test_import_takes_notes_when_asked_and_failures_can_be_tried_again(cli, tmp_path, claude):
    row = {"channel": "general", "id": "1", "author": "Ola", "time": "2026-03-02T09:00:00Z", "text": VENUE[0]}
    (tmp_path / "chat.jsonl").write_text(json.dumps(row))
    claude.notes["EpisodeNotes"] = in_turn(Says(stop="refusal"), Says(stop="refusal"), finding(VENUE))
    imported = cli("import", "chat.jsonl", "--notes", "--yes")
    assert "will likely cost $" in imported.err and "no usable reply for 1 episode" in imported.out
    assert "1 current fact" in cli("notes", "--yes").out


@pytest.mark.parametrize(
    ("setting", "value"),
    [("ANTHROPIC_API_KEY", ""), ("ANTHROPIC_API_KEY", "stale"), ("LORE_MONTHLY_CAP_USD", 0)],
)
def test_notes_command_names_the_setting_that_stops_it(room, cli, configure, setting, value):
    room.say("Ola", VENUE[0])
    configure(**{setting: value})
    ran = cli("notes", "--yes")
    assert ran.code and setting in ran.err.splitlines()[-1]
