"""Telling an account that is turned away from a request that is itself bad."""

import asyncio
import threading

import pytest

from bot.model.endings import Unavailable
from bot.timings import Timings
from memory.store.derived import episodes
from tests.support.claude_scripts import in_turn
from tests.support.cli import exported, line
from tests.wire.claude import Fails

NO_CREDIT = Fails(400, "Your credit balance is too low, kiwi42")
NO_NOTES = {"points": [], "facts": []}


def queue(served, *texts):
    for text in texts:
        served.say("Ola", text)
        served.workspace.clock.advance(hours=1)
    episodes.close_finished(served.db, served.workspace.clock())


def attempts(served):
    return served.db.value("SELECT total(attempts) FROM episodes")


@pytest.mark.parametrize(
    ("rejection", "alert"),
    [
        (NO_CREDIT, "rejecting all"),
        (Fails(400, "kiwi42 has been overdue for too long"), "rejecting all"),
        (Fails(422, "kiwi42"), "rejecting all"),
        (Fails(402, "kiwi42"), "rejecting all"),
        (Fails(429, "kiwi42", code="enforced_spend_limit_reached"), "rejecting all"),
        (Fails(403, "kiwi42"), "refused Lore's key"),
        (Fails(404, "kiwi42"), "may be retired"),
    ],
)
async def test_notes_pause_with_an_alert_lose_nothing_and_resume(
    served, claude, clock, caplog, rejection, alert
):
    queue(served, "One", "Two", "Three")
    claude.rejection = rejection
    for _ in range(5):
        claude.requests.clear()
        with pytest.raises(Unavailable):
            await served.step()
    assert (claude.requests, attempts(served)) == ([], 0)
    assert caplog.text.count(alert) == 1 and "kiwi42" not in caplog.text
    claude.rejection = None
    clock.advance(seconds=Timings().blocked_notes)
    await served.take_notes()
    assert episodes.backlog(served.db) == episodes.Backlog(episodes=0, failed=0)


async def test_eight_calls_that_are_rejected_together_lose_nothing(served, claude):
    queue(served, *(f"Topic {number}" for number in range(8)))
    together = threading.Barrier(8, timeout=30)
    claude.notes["EpisodeNotes"] = lambda _: (together.wait(), NO_CREDIT)[1]
    ended = await asyncio.gather(*(served.step() for _ in range(8)), return_exceptions=True)
    assert ([str(one) for one in ended], attempts(served)) == (["rejected all"] * 8, 0)


async def test_server_that_rejects_only_the_form_of_notes_gives_up_no_episode(served, claude):
    queue(served, "One")
    claude.notes["EpisodeNotes"] = in_turn(Fails(400, "output_config is not supported"))
    with pytest.raises(Unavailable, match="rejected all"):
        await served.step()
    assert attempts(served) == 0


async def test_credit_that_returns_just_after_a_rejection_costs_no_episode(served, claude):
    queue(served, "One")
    claude.notes["EpisodeNotes"] = in_turn(NO_CREDIT, NO_NOTES)
    await served.step()
    assert episodes.backlog(served.db) == episodes.Backlog(episodes=0, failed=0)


async def test_bad_requests_in_a_row_are_given_up_and_pause_nothing(served, claude, caplog):
    queue(served, "Fine", *["Poison"] * 5, "Fine")
    claude.notes["EpisodeNotes"] = lambda r: Fails(400) if "Poison" in r.content else NO_NOTES
    await served.take_notes()
    assert episodes.backlog(served.db) == episodes.Backlog(episodes=0, failed=5)
    assert "rejecting all" not in caplog.text


async def test_member_is_told_the_truth_and_is_answered_as_soon_as_credit_returns(served, claude):
    claude.rejection = NO_CREDIT
    told = (await served.ask("Hello?")).text
    assert "rejecting all my requests" in told and "model" not in told and "kiwi42" not in told
    claude.rejection = None
    assert (await served.ask("Hello?")).text == "Noted."


async def test_one_bad_question_is_not_blamed_on_the_account(served, claude):
    claude.answer = lambda r: Fails(400) if "Poison" in r.content else "Noted."
    assert "rejected this request" in (await served.ask("Poison?")).text
    assert served.workspace.spending.question_sizes(9) == []


def test_lore_notes_points_to_the_doctor(cli, claude):
    cli("import", exported(line(1, "Hello")))
    claude.rejection = NO_CREDIT
    ran = cli("notes", "--yes")
    assert ran.code == 1 and "`lore doctor` prints its reason" in ran.err


@pytest.mark.parametrize("workspace", ["wrkspc_1", ""])
async def test_workspace_id_is_sent_if_it_is_set(open_served, claude, workspace):
    await (await open_served(ANTHROPIC_WORKSPACE_ID=workspace)).ask("Hello?")
    assert claude.requests[0].workspace == (workspace or None)
