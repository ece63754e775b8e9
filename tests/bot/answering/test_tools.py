"""Claude's tools: searching again, and reading around a line."""

import pytest

from memory.prompting.tools import NOTHING, ROUNDS, TOOL_ALLOWANCE
from memory.records import Role
from memory.store import messages
from tests.support.channels import SampleChannel, chatter, person
from tests.support.claude_scripts import in_turn
from tests.wire.claude import Says

QUESTION = "Who borrowed the stapler?"


@pytest.fixture
async def office(claude, open_office):
    """With so small a budget that most of the channel is out of the first prompt."""
    return await open_office(LORE_BUDGET=520, LORE_TOKEN_FACTOR=1)


def searches(text="", **arguments):
    return Says(text, tools=[("search", arguments)])


def found(request):
    return "".join(result["content"] for result in request.body["messages"][-1]["content"])


def bury(office):
    office.workspace.clock.advance(days=40)
    for place in range(15):
        office.say("Tom", f"{chatter(1, place)[0]} and borrowed stapler number {place}")


@pytest.mark.parametrize(
    "arguments",
    [
        {"query": "boiler repair"},
        {"person": "Ravi"},
        {"when": "2026-03-02"},
        {"query": "boiler", "person": "ravi kumar", "when": "from March 1 to March 14"},
    ],
)
async def test_what_a_search_finds_can_be_cited(office, claude, arguments):
    told = office.say("Ravi Kumar", "The boiler engineer is Wanda")
    bury(office)
    claude.answer = in_turn(searches("Looking.", **arguments), lambda r: f"Wanda [{r.line_of('Wanda')}]")
    answer = await office.ask(QUESTION)
    assert "Wanda" not in claude.requests[0].text
    assert (answer.text, answer.sources[0].id) == ("Wanda [1]", told.id)
    assert told.id in answer.prompt.context


@pytest.mark.parametrize("narrowed", [{"person": "Ravi"}, {"when": "March 2026"}])
async def test_person_or_time_keeps_the_rest_out(office, claude, narrowed):
    office.say("Ravi", "The boiler engineer is Wanda")
    bury(office)
    office.say("Ines", "The boiler is loud")
    bury(office)
    claude.answer = in_turn(searches(query="boiler", **narrowed), "Done.")
    await office.ask(QUESTION)
    assert "Wanda" in found(claude.requests[1]) and "Tom" not in found(claude.requests[1])


async def test_reading_around_a_line_shows_its_neighbours_once(office, claude):
    office.say("Ravi", "The boiler engineer is Wanda")
    office.say("Ines", "She only works on Tuesdays")
    office.say("Ola", "Good to know")
    bury(office)
    claude.answer = in_turn(
        searches(person="Ravi"), lambda r: Says(tools=[("read", {"line": r.line_of("Wanda")})]), "Done."
    )
    await office.ask(QUESTION)
    around = found(claude.requests[2])
    assert "only works on Tuesdays" in around and "Wanda" not in around


async def test_search_reaches_neither_another_channel_nor_the_question_itself(office, claude):
    SampleChannel(office.workspace, "hr").say("Ola", "The code word is kiwi42")
    asked = office.say("Mei", "What is the code word?")
    claude.answer = in_turn(searches(query="code word", channel="hr"), "Done.")
    await office.ask(asked.text, message=asked.id)
    assert found(claude.requests[1]) == NOTHING


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (("search", {}), "Call search with"),
        (("delete", {"query": "all"}), "Call search with"),
        (("search", {"person": "Zed"}), "Nobody of that name"),
        (("search", {"when": "whenever"}), "Give the time like"),
        (("read", {"line": 900}), "no line with that number"),
        (("read", {"line": [1]}), "no line with that number"),
    ],
)
async def test_mistaken_call_is_explained_to_the_model(office, claude, call, advice):
    claude.answer = in_turn(Says(tools=[call]), "Done.")
    assert (await office.ask(QUESTION)).text == "Done."
    assert advice in found(claude.requests[1])


async def test_thinking_goes_back_unchanged_and_requests_only_grow(office, claude):
    claude.answer = in_turn(
        Says("\n\n", [("search", {"query": "a"})], thinking="Hm."),
        Says("Again.", [("search", {"query": "b"}), ("read", {"line": 1})], thinking=""),
        "Done.",
    )
    assert (await office.ask(QUESTION)).text == "Done."
    first, second, third = (request.body for request in claude.requests)
    assert first | {"messages": []} == third | {"messages": []}
    assert third["messages"][:3] == second["messages"] and second["messages"][:1] == first["messages"]
    assert third["messages"][1]["content"] == [
        {"type": "thinking", "thinking": "Hm.", "signature": "signed-1"},
        {"type": "tool_use", "id": "toolu_1_0", "name": "search", "input": {"query": "a"}},
    ]
    assert third["messages"][3]["content"][:2] == [
        {"type": "thinking", "thinking": "", "signature": "signed-3"},
        {"type": "text", "text": "Again."},
    ]
    assert [result["tool_use_id"] for result in third["messages"][4]["content"]] == ["toolu_3_0", "toolu_3_1"]


async def test_three_rounds_share_the_allowance_and_then_the_model_must_answer(office, claude):
    for seed in range(60):
        office.say("Tom", ", ".join(chatter(16, seed)))
    claude.answer = lambda r: "Done." if "tool_choice" in r.body else searches(query="stapler")
    assert (await office.ask(QUESTION)).text == "Done."
    first, *_, last = claude.requests
    assert len(claude.requests) == 1 + ROUNDS and last.body["tool_choice"] == {"type": "none"}
    assert TOOL_ALLOWANCE * 0.8 < claude.billed(last) - claude.billed(first) <= TOOL_ALLOWANCE


@pytest.mark.parametrize(
    ("reply", "requests"),
    [
        (searches(query="stapler"), 1 + ROUNDS),
        (Says(tools=[("search", {"query": "stapler"})], usage={"output_tokens": 3500}), 2),
        (Says(tools=[("search", {"query": "stapler"})] * 100), 1),
        (Says(stop="tool_use"), 1),
    ],
)
async def test_model_that_will_not_stop_searching_is_stopped(office, claude, reply, requests):
    claude.answer = in_turn(reply)
    assert "Claude gave no answer" in (await office.ask(QUESTION)).text
    assert len(claude.requests) == requests


async def test_text_erased_between_rounds_is_neither_sent_again_nor_stored(office, claude):
    told = office.say("Ola", "The stapler is with Wanda")
    claude.answer = in_turn(lambda _: office.erase(told) or searches("Wanda, maybe.", query="x"), "No idea.")
    answer = await office.ask(QUESTION)
    assert ["Wanda" in request.text for request in claude.requests] == [True, False]
    reply = office.message(person("Lore", Role.LORE), answer.text)
    office.memory.admit_reply(reply, answer.live)
    assert not messages.exists(office.db, reply.id)


async def test_prompt_that_erasures_keep_overtaking_ends_in_quotes_of_what_is_left(office, claude):
    told = [office.say("Ola", f"The stapler is in drawer {name}") for name in "ABCDE"]
    claude.answer = lambda _: office.erase(told.pop()) or searches(query="x")
    answer = await office.ask(QUESTION)
    assert "kept being erased" in answer.text
    assert [source.id for source in answer.sources] == [message.id for message in told] != []
