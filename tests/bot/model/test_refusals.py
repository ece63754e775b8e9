"""What one model's classifier refuses goes to the other configured model, once."""

import json

import pytest

from bot.model.endings import Unavailable
from memory.store.derived import episodes
from tests.support.claude_scripts import asked_for, fact, finding, in_turn
from tests.wire.claude import Fails, Says

ANSWERING, NOTE_TAKING = "claude-sonnet-5-6", "claude-haiku-5-5"
REFUSAL = Says(stop="refusal", category="cyber")
LONG = " ".join(f"word{number}" for number in range(60)) + " "
PATCH = fact("We patch the exploit on Friday", "Friday")


def search(thinking):
    return Says(tools=[("search", {"query": "tea"})], thinking=thinking)


def models(requests):
    return [request.body["model"] for request in requests]


async def test_refused_question_is_answered_by_the_other_model_and_its_category_is_logged(
    served, claude, caplog
):
    claude.answer = in_turn(REFUSAL, "On Friday.")
    assert (await served.ask("When is kiwi42 patched?")).text == "On Friday."
    assert (await served.ask("And the next?")).text == "On Friday."
    assert models(claude.requests) == [ANSWERING, NOTE_TAKING, ANSWERING]
    assert f"{ANSWERING} refused a request (answer). Category: cyber." in caplog.text
    assert "kiwi42" not in caplog.text


async def test_each_try_is_booked_at_its_own_models_price_and_the_question_counts_once(served, claude):
    bill = {"input_tokens": 1000, "output_tokens": 100}
    claude.answer = in_turn(Says(stop="refusal", usage=bill), Says("On Friday.", usage=bill))
    await served.ask("When?")
    totals = served.workspace.spending.totals(served.workspace.clock())
    assert {one.purpose: one.usd for one in totals} == pytest.approx({"answer": 0.003, "follow-up": 0.00015})


async def test_other_models_count_of_the_prompt_does_not_size_the_next_one(served, claude):
    await served.ask("When?")
    before = served.workspace.spending.factors(ANSWERING)
    claude.answer = in_turn(REFUSAL, Says("On Friday.", usage={"input_tokens": 9000}))
    await served.ask("When?")
    assert served.workspace.spending.factors(ANSWERING).other <= before.other


@pytest.mark.parametrize(("begun", "whole"), [("It is", "tea."), (LONG + "te", LONG + "tea.")])
async def test_other_model_goes_on_from_what_was_shown(served, claude, begun, whole):
    claude.answer = in_turn(Says(begun, stop="refusal"), "tea.")
    assert (await served.ask("What is it?")).text == "".join(served.pieces) == whole


async def test_other_model_gets_only_its_own_thinking_and_finishes_the_rounds_of_tools(served, claude):
    claude.answer = in_turn(search("first's"), REFUSAL, search("second's"), "It is tea.")
    assert (await served.ask("What is it?")).text == "It is tea."
    assert models(claude.requests) == [ANSWERING, ANSWERING, NOTE_TAKING, NOTE_TAKING]
    last = json.dumps(claude.requests[-1].body["messages"])
    assert "second's" in last and "first's" not in last and last.count('"tool_result"') == 2


@pytest.mark.parametrize(
    "replies", [[REFUSAL], [REFUSAL, search("Hm."), REFUSAL], [REFUSAL, Fails(404)], [REFUSAL, Fails(413)]]
)
async def test_refusal_stands_if_the_other_model_refuses_too_or_cannot_be_asked(served, claude, replies):
    claude.answer = in_turn(*replies)
    assert "Claude declined to answer" in (await served.ask("What is it?")).text
    assert models(claude.requests) == [ANSWERING] + [NOTE_TAKING] * max(1, len(replies) - 1)


async def test_refusal_to_give_away_reasoning_is_final(served, claude):
    claude.answer = in_turn(Says(stop="refusal", category="reasoning_extraction"), "First I thought of tea.")
    assert "Claude declined to answer" in (await served.ask("What did you think?")).text


async def test_request_is_not_sent_again_where_both_models_are_the_same(open_served, claude):
    served = await open_served(LORE_NOTES_MODEL=ANSWERING)
    claude.answer = in_turn(REFUSAL)
    assert "Claude declined to answer" in (await served.ask("What is it?")).text
    assert len(claude.requests) == 1


async def test_refused_episode_is_noted_by_the_answering_model(served, claude):
    served.say("Ola", PATCH[0])
    claude.notes["EpisodeNotes"] = in_turn(REFUSAL, finding(PATCH))
    await served.take_notes()
    assert [one.value for one in served.facts] == ["Friday"]
    assert models(asked_for(claude, "EpisodeNotes")) == [NOTE_TAKING, ANSWERING]


async def test_refused_episode_waits_out_an_outage_of_the_other_model(served, claude):
    served.say("Ola", PATCH[0])
    claude.notes["EpisodeNotes"] = lambda r: REFUSAL if r.body["model"] == NOTE_TAKING else Fails(529)
    with pytest.raises(Unavailable, match="down"):
        await served.take_notes()
    assert episodes.backlog(served.db) == episodes.Backlog(episodes=1, failed=0)
