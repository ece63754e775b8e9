"""Every call is priced and recorded, and the month's cap holds."""

import asyncio
import json
import threading
from datetime import datetime
from typing import get_args
from zoneinfo import ZoneInfo

import pytest
from anthropic.types import Model

from bot.model.endings import Unavailable
from bot.model.note_taker import ClaudeNoteModel
from bot.prices import UNKNOWN, price_of
from memory.store.derived import episodes
from memory.store.workspace.spending import DIGEST, THOROUGH, Limit, ModelCall, Total, Usage
from tests.support.claude_scripts import in_turn
from tests.support.echo_models import take_next_notes
from tests.wire.claude import Fails, Says

CAPPED = "spending cap is reached"
# Four cents at the default model's prices, and nearly the most that a reply can cost.
DEAR = Says("Noted.", usage={"input_tokens": 0, "output_tokens": 4000})
BILL = {
    "input_tokens": 1000,
    "output_tokens": 200,
    "cache_read_input_tokens": 5000,
    "cache_creation_input_tokens": 400,
}


def spent(served):
    return served.workspace.spending.spent(served.workspace.clock())


@pytest.mark.parametrize(
    ("settings", "usd"),
    [
        ({}, 0.0055),
        ({"LORE_MODEL": "claude-opus-5-6"}, 0.011),
        ({"LORE_MODEL": "claude-haiku-4-5-20251001"}, 0.003),
        ({"LORE_PRICES": json.dumps({"claude-sonnet-5-6": {"input": 4, "output": 20}})}, 0.012),
        ({"LORE_MODEL": "mine", "LORE_PRICES": json.dumps({"mine": {"input": 0, "output": 0}})}, 0),
    ],
)
async def test_call_is_recorded_with_its_tokens_cache_use_and_price(
    open_served, claude, caplog, settings, usd
):
    served = await open_served(**settings)
    claude.answer = in_turn(Says("Noted.", usage=BILL))
    await served.ask("Hello?")
    assert served.workspace.spending.totals(served.workspace.clock()) == [
        Total("local:general", "answer", 1, Usage(1000, 200, 5000, 400), pytest.approx(usd))
    ]
    assert "unknown" not in caplog.text


async def test_inference_in_the_us_alone_costs_a_tenth_more_and_is_estimated_so(served, claude):
    listed = served.service.answerer.booked_usd
    claude.answer = in_turn(Says("Noted.", usage=BILL | {"inference_geo": "us"}))
    await served.ask("Hello?")
    await served.ask("Hello?")
    assert spent(served) == pytest.approx(2 * 0.0055 * 1.1)
    assert served.service.answerer.booked_usd == pytest.approx(listed * 1.1)


def test_unknown_model_is_priced_high_with_a_warning(caplog):
    usage = Usage(1000, 200, 5000, 400)
    assert price_of("claude-next", {}).of(usage) > price_of("claude-fable-5-2", {}).of(usage)
    assert "claude-next is unknown" in caplog.text


def test_every_model_that_the_sdk_lists_has_a_price():
    listed = get_args(get_args(Model)[0])
    assert "claude-sonnet-5-6" in listed
    assert [model for model in listed if price_of(model, {}) == UNKNOWN] == []


def test_long_prompt_costs_five_times_as_much_where_the_model_says_so():
    price = price_of("claude-haiku-5-5", {})
    assert price.of(Usage(input=100_000)) == pytest.approx(0.01)
    assert price.of(Usage(input=200_000)) == pytest.approx(0.1)


async def test_each_purpose_has_its_own_total(served, claude):
    claude.answer = in_turn(Says(tools=[("search", {"query": "tea"})]), "Done.")
    served.say("Ola", "Hello")
    await served.ask("Hello?")
    await served.take_notes()
    totals = served.workspace.spending.totals(served.workspace.clock())
    assert {total.purpose: total.calls for total in totals} == {"answer": 1, "follow-up": 1, "episode": 1}
    assert served.workspace.spending.question_sizes(9) == [claude.billed(claude.requests[0])]


@pytest.mark.parametrize("failure", [Fails(529), Fails(400), Fails(200)])
async def test_request_that_fails_before_any_writing_costs_nothing(served, claude, failure):
    claude.answer = in_turn(failure)
    await served.ask("Hello?")
    assert spent(served) == 0


@pytest.mark.parametrize("reply", [Says("It is", stop=None), Fails(200, text="It is")])
async def test_broken_stream_is_counted_at_what_it_likely_cost(served, claude, reply):
    claude.answer = in_turn(reply)
    await served.ask("Hello?")
    prompts = served.service.claude.price.of(Usage(input=sum(map(claude.billed, claude.requests))))
    assert prompts < spent(served) < prompts + 0.02


async def test_cap_holds_across_a_restart_until_the_workspaces_next_month(open_served, claude, clock, caplog):
    clock.now = datetime(2026, 3, 31, 23, tzinfo=ZoneInfo("Asia/Shanghai"))
    claude.answer = in_turn(DEAR)
    served = await open_served(LORE_MONTHLY_CAP_USD=0.1)
    assert [CAPPED in (await served.ask("Hello?")).text for _ in range(3)] == [False, False, True]
    assert "near this month's spending cap" in caplog.text
    restarted = await open_served()
    restarted.say("Ola", "Tea is at four")
    quoted = (await restarted.ask("When is tea?")).text
    assert CAPPED in quoted and "Tea is at four [1]" in quoted and len(claude.requests) == 2
    clock.advance(hours=1)
    assert (await restarted.ask("Hello?")).text == "Noted."


async def test_calls_in_flight_in_two_services_share_one_cap(open_served, claude):
    restarts = [await open_served(LORE_MONTHLY_CAP_USD=0.1) for _ in range(2)]
    released = threading.Event()
    claude.answer = lambda _: released.wait(30) and DEAR
    answers = asyncio.as_completed([served.ask("Hello?") for served in restarts * 4])
    turned_away = [await next(answers) for _ in range(6)]
    released.set()
    assert all(CAPPED in answer.text for answer in turned_away)
    assert [(await answer).text for answer in answers] == ["Noted."] * 2
    assert spent(restarts[0]) == pytest.approx(0.08)


async def test_notes_stop_at_a_quarter_of_the_cap_and_answers_go_on(open_served, claude, clock, caplog):
    served = await open_served(LORE_MONTHLY_CAP_USD=0.4, LORE_NOTES_MODEL="claude-sonnet-5-6")
    claude.notes["EpisodeNotes"] = in_turn(Says('{"points": [], "facts": []}', usage=DEAR.usage))
    for _ in range(5):
        served.say("Ola", "Hello")
        clock.advance(hours=1)
    with pytest.raises(Unavailable, match="capped"):
        await served.take_notes()
    assert spent(served) == pytest.approx(0.08)
    assert episodes.backlog(served.db) == episodes.Backlog(episodes=3, failed=0)
    assert (await served.ask("Hello?")).text == "Noted."
    assert "Notes have used their quarter" in caplog.text


async def test_backlog_leaves_a_reserve_for_current_talk(open_served, claude, clock, caplog):
    served = await open_served(LORE_MONTHLY_CAP_USD=0.8, LORE_NOTES_MODEL="claude-sonnet-5-6")
    claude.notes["EpisodeNotes"] = in_turn(Says('{"points": [], "facts": []}', usage=DEAR.usage))
    for _ in range(5):
        served.say("Ola", "Hello")
        clock.advance(hours=1)
    episodes.close_finished(served.db, clock())
    backlog = ClaudeNoteModel(served.service.note_taker, served.channel.id, backlog=True)
    with pytest.raises(Unavailable, match="backlog capped"):
        while await asyncio.to_thread(take_next_notes, served.channel, backlog):
            pass
    assert "older history" in caplog.text and spent(served) == pytest.approx(0.12)
    assert await served.step()
    assert spent(served) == pytest.approx(0.16)


def test_summary_may_use_the_reserve_even_amid_a_backlog(room, clock):
    def reserve(purpose):
        return room.workspace.spending.reserve(ModelCall(clock(), purpose, "c", "m", backlog=True), 22, 100)

    assert [reserve("episode"), reserve("summary"), reserve("summary")] == [Limit.BACKLOG, 1, Limit.NOTES]


@pytest.mark.parametrize("purpose", [DIGEST, THOROUGH])
def test_digests_and_thorough_reading_count_against_the_whole_cap_alone(room, clock, purpose):
    spending = room.workspace.spending
    call, note = (ModelCall(clock(), one, "c", "m") for one in (purpose, "episode"))
    spending.record_bill(spending.reserve(call, 70, 100), Usage(input=9), 70)
    assert [spending.reserve(note, 25, 100), spending.reserve(call, 6, 100)] == [2, Limit.CAP]
    assert spending.question_sizes(9) == []
