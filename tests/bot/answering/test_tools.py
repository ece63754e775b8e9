"""Claude's tools: searching again, and reading around a line."""

import re
from unittest.mock import ANY

import pytest

from memory.prompting.tools import NEAR_MISSES, ROUNDS, TOOL_ALLOWANCE, tool_definitions
from tests.support.channels import SampleChannel, chatter
from tests.support.claude_scripts import in_turn
from tests.wire.claude import Says

QUESTION = "Who borrowed the stapler?"


@pytest.fixture
async def served(claude, open_served):
    """With so small a budget that most of the channel is out of the first prompt."""
    return await open_served(LORE_BUDGET=600, LORE_TOKEN_FACTOR=1)


def searches(text="", **arguments):
    return Says(text, tools=[("search", arguments)])


def found(request):
    return "".join(result["content"] for result in request.body["messages"][-1]["content"])


def bury(served):
    served.workspace.clock.advance(days=40)
    for place in range(15):
        served.say("Tom", f"{chatter(1, place)[0]} and borrowed stapler number {place}")


@pytest.mark.parametrize(
    "arguments",
    [
        {"query": "boiler repair"},
        {"person": "Ravi"},
        {"when": "2026-03-02"},
        {"query": "boiler", "person": "ravi kumar", "when": "from March 1 to March 14"},
    ],
)
async def test_what_a_search_finds_can_be_cited(served, claude, arguments):
    told = served.say("Ravi Kumar", "The boiler engineer is Wanda")
    bury(served)
    claude.answer = in_turn(searches("Looking.", **arguments), lambda r: f"Wanda [{r.line_of('Wanda')}]")
    answer = await served.ask(QUESTION)
    assert "Wanda" not in claude.requests[0].text
    assert (answer.text, answer.sources[0].id) == ("Wanda [1]", told.id)
    assert told.id in answer.prompt.context


@pytest.mark.parametrize("narrowed", [{"person": "Ravi"}, {"when": "March 2026"}])
async def test_person_or_time_keeps_the_rest_out(served, claude, narrowed):
    served.say("Ravi", "The boiler engineer is Wanda")
    bury(served)
    served.say("Ines", "The boiler is loud")
    bury(served)
    claude.answer = in_turn(searches(query="boiler", **narrowed), "Done.")
    await served.ask(QUESTION)
    assert "Wanda" in found(claude.requests[1]) and "Tom" not in found(claude.requests[1])


async def test_reading_around_a_line_shows_its_neighbours_in_order(served, claude):
    served.say("Ravi", "The boiler engineer is Wanda")
    served.say("Ines", "She only works on Tuesdays")
    served.say("Ola", "Good to know")
    bury(served)
    claude.answer = in_turn(
        searches(person="Ravi"), lambda r: Says(tools=[("read", {"line": r.line_of("Wanda")})]), "Done."
    )
    await served.ask(QUESTION)
    around = found(claude.requests[2])
    assert "Wanda (shown above)\n" in around.partition("only works on Tuesdays")[0] != around


async def test_search_reaches_neither_another_channel_nor_the_question_itself(served, claude):
    SampleChannel(served.workspace, "hr").say("Ola", "The code word is kiwi42")
    asked = served.say("Mei", "What is the code word?")
    claude.answer = in_turn(searches(query="code word", channel="hr"), "Done.")
    await served.ask(asked.text, message=asked.id)
    assert found(claude.requests[1]).count("\n[") == 0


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
async def test_mistaken_call_is_explained_to_the_model(served, claude, call, advice):
    claude.answer = in_turn(Says(tools=[call]), "Done.")
    assert (await served.ask(QUESTION)).text == "Done."
    assert advice in found(claude.requests[1])


async def test_thinking_goes_back_unchanged_and_requests_only_grow(served, claude):
    claude.answer = in_turn(
        Says("\n\n", [("search", {"query": "a"})], thinking="Hm."),
        Says("Again.", [("search", {"query": "b"}), ("read", {"line": 1})], thinking=""),
        "Done.",
    )
    assert (await served.ask(QUESTION)).text == "Done."
    first, second, third = (request.body for request in claude.requests)
    assert first | {"messages": []} == third | {"messages": []}
    assert third["messages"][:3] == second["messages"] and second["messages"][:1] == first["messages"]
    assert third["messages"][1]["content"] == [
        {"type": "thinking", "thinking": "Hm.", "signature": ANY},
        {"type": "tool_use", "id": "toolu_1_0", "name": "search", "input": {"query": "a"}},
    ]
    assert third["messages"][3]["content"][:2] == [
        {"type": "thinking", "thinking": "", "signature": ANY},
        {"type": "text", "text": "Again."},
    ]
    assert [result["tool_use_id"] for result in third["messages"][4]["content"]] == ["toolu_3_0", "toolu_3_1"]


async def test_three_rounds_share_the_allowance_and_then_the_model_must_answer(served, claude):
    for seed in range(60):
        served.say("Tom", ", ".join(chatter(16, seed)))
    claude.answer = lambda r: "Done." if "tool_choice" in r.body else searches(query="stapler")
    assert (await served.ask(QUESTION)).text == "Done."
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
async def test_model_that_will_not_stop_searching_is_stopped(served, claude, reply, requests):
    claude.answer = in_turn(reply)
    assert "Claude gave no answer" in (await served.ask(QUESTION)).text
    assert len(claude.requests) == requests


async def test_text_erased_between_rounds_is_not_sent_again_and_leaves_the_answer(served, claude):
    told = served.say("Ola", "The stapler is with Wanda")
    claude.answer = in_turn(lambda _: served.erase(told) or searches("Wanda, maybe.", query="x"), "No idea.")
    answer = await served.ask(QUESTION)
    assert ["Wanda" in request.text for request in claude.requests] == [True, False]
    assert answer.text == "No idea."


async def test_prompt_that_erasures_keep_overtaking_ends_in_quotes_of_what_is_left(served, claude):
    told = [served.say("Ola", f"The stapler is in drawer {name}") for name in "ABCDE"]
    claude.answer = lambda _: served.erase(told.pop()) or searches(query="x")
    answer = await served.ask(QUESTION)
    assert "kept being erased" in answer.text
    assert [source.id for source in answer.sources] == [message.id for message in told] != []


async def results_of(served, claude, *calls):
    """What each call returns, in a round of its own. A function makes its call from the request."""
    moves = [lambda r, call=call: Says(tools=[call(r) if callable(call) else call]) for call in calls]
    claude.answer = in_turn(*moves, "Done.")
    await served.ask(QUESTION)
    return [found(request) for request in claude.requests[1:]]


def steps_in(result):
    return [int(step) for step in re.findall(r"step (\d+)", result)]


@pytest.mark.parametrize("direction", ["earlier", "later"])
async def test_reading_goes_on_unbroken_in_either_direction(served, claude, direction):
    root = served.say("Ravi", "step 0")
    for step in range(1, 120):
        served.say("Ravi", f"step {step}{' about the boiler' * (step == 60)}", thread=root.id)
        served.say("Ines", "talk outside the thread")
    bury(served)

    def go_on(request):
        line = re.search(rf'Read line (\d+) "{direction}"', found(request))[1]
        return "read", {"line": int(line), "direction": direction}

    _, around, further = await results_of(
        served,
        claude,
        ("search", {"query": '"the boiler"'}),
        lambda r: ("read", {"line": r.line_of("about the boiler")}),
        go_on,
    )
    first, second = steps_in(around), steps_in(further)
    assert first[0] < 60 < first[-1] and "outside" not in around + further
    assert all(steps == list(range(steps[0], steps[-1] + 1)) for steps in (first, second))
    assert (second[0] == first[-1] if direction == "later" else second[-1] == first[0]) and len(second) > 5


async def test_a_search_says_which_call_it_answers_and_that_nothing_holds_the_words(served, claude):
    served.chat(80)
    [result] = await results_of(served, claude, ("search", {"query": "zeppelin insurance"}))
    assert result.startswith(
        'For search {"query": "zeppelin insurance"}\nNo message holds: zeppelin, insurance\n'
    )
    assert result.count("\n[") <= NEAR_MISSES


async def test_a_search_says_how_many_more_match_and_goes_on(served, claude):
    for step in range(400):
        served.say("Ravi", f"the boiler broke at step {step}")
    bury(served)
    first, second = await results_of(served, claude, *[("search", {"query": "boiler"})] * 2)
    assert f"{400 - len(steps_in(first))} more match" in first
    assert steps_in(second) and not set(steps_in(first)) & set(steps_in(second))


async def test_a_search_takes_an_exact_phrase(served, claude):
    served.say("Ravi", "The Boiler Room is locked")
    served.say("Ravi", "There is no room for a boiler")
    bury(served)
    [result] = await results_of(served, claude, ("search", {"query": '"boiler room"'}))
    assert "is locked" in result and "no room" not in result


@pytest.mark.parametrize("when", ["2026", "2026-03", "2026-02 to 2026-03", "3/2/2026"])
async def test_a_search_takes_times_as_models_write_them(served, claude, when):
    served.say("Ravi", "The boiler engineer is Wanda")
    served.workspace.clock.advance(days=400)
    bury(served)
    [result] = await results_of(served, claude, ("search", {"query": "engineer", "when": when}))
    assert "Wanda" in result


def test_the_model_is_told_how_many_rounds_it_has():
    assert f"{ROUNDS} rounds" in tool_definitions()
