"""What a member reads of streams that are overloaded, think too long, or begin with a remark."""

import pytest

from bot.model.claude import LONG_REPLY_TOKENS, REPLY_TOKENS
from memory.store.derived import episodes
from tests.support.claude_scripts import in_turn
from tests.wire.claude import Fails, Says

LONG = " ".join(f"word{number}" for number in range(60)) + " "
SEARCH = [("search", {"query": "tea"})]
LOST_IN_THOUGHT = Says(thinking="On and on", stop="max_tokens")


@pytest.mark.parametrize(
    ("replies", "text"),
    [
        ([Fails(200), Fails(200), "It is tea."], "It is tea."),
        ([Fails(200, text="It is"), "It is tea."], "It is tea."),
        ([Fails(200, text=LONG + "te"), "tea."], LONG + "tea."),
        ([Fails(200, text=LONG + "te"), LONG + "tea."], LONG + "tea."),
        ([Fails(200, text=LONG), Fails(200, text=LONG[:50]), " tea."], LONG + "tea."),
    ],
)
async def test_overload_inside_a_stream_is_retried_and_nothing_is_shown_twice(served, claude, replies, text):
    claude.answer = in_turn(*replies)
    assert (await served.ask("What is it?")).text == "".join(served.pieces) == text
    assert len(served.workspace.spending.question_sizes(9)) == 1


async def test_model_is_asked_to_go_on_from_what_was_shown(served, claude):
    claude.answer = in_turn(Fails(200, text=LONG + "te"), "tea.")
    await served.ask("What is it?")
    assert claude.requests[1].body["messages"][1] == {"role": "assistant", "content": LONG}


async def test_lasting_overload_is_tried_three_times_and_owned_up_to(served, claude):
    claude.answer = in_turn(Fails(200, text=LONG))
    text = (await served.ask("What is it?")).text
    assert (text.count("word0"), "broke off" in text, len(claude.requests)) == (1, True, 3)


@pytest.mark.parametrize("first", [Fails(200, text='{"poi'), LOST_IN_THOUGHT])
async def test_notes_get_a_second_try_too(served, claude, first):
    served.say("Ola", "Hello")
    claude.notes["EpisodeNotes"] = in_turn(first, {"points": [], "facts": []})
    await served.take_notes()
    assert episodes.backlog(served.db) == episodes.Backlog(episodes=0, failed=0)


@pytest.mark.parametrize("first", [LOST_IN_THOUGHT, Says("It", thinking="On and on", stop="max_tokens")])
async def test_thinking_that_uses_up_the_reply_is_given_more_room(served, claude, first):
    claude.answer = in_turn(first, "It is tea.")
    assert (await served.ask("What is it?")).text == "It is tea."
    assert [request.body["max_tokens"] for request in claude.requests] == [REPLY_TOKENS, LONG_REPLY_TOKENS]
    assert len(served.workspace.spending.question_sizes(9)) == 1


async def test_server_that_refuses_more_room_is_not_taken_for_an_empty_account(served, claude):
    claude.answer = in_turn(LOST_IN_THOUGHT, Fails(400, "max_tokens is too large"))
    assert "Claude gave no answer" in (await served.ask("What is it?")).text


async def test_thinking_that_leaves_no_room_for_a_search_still_ends_in_an_answer(served, claude):
    search = Says(tools=SEARCH, thinking="On and on", usage={"output_tokens": 9000})
    claude.answer = lambda r: "It is tea." if "tool_choice" in r.body else search
    assert (await served.ask("What is it?")).text == "It is tea."


@pytest.mark.parametrize("remark", ["Let me search.", "I only see [1]. Let me read on.", "我来搜索一下。"])
async def test_remark_before_a_search_is_never_shown(served, claude, remark):
    served.say("Ola", "Tea is at four")
    claude.answer = in_turn(Says(remark, SEARCH), "It is tea.")
    answer = await served.ask("What is it?")
    assert (answer.text, "".join(served.pieces), answer.sources) == ("It is tea.", "It is tea.", [])


@pytest.mark.parametrize("text", [LONG, "会议在四点，地点是三楼。" * 12])
async def test_answer_is_shown_while_it_is_written(served, claude, text):
    claude.answer = in_turn(text)
    await served.ask("What is it?")
    assert "".join(served.pieces) == text and len(served.pieces) > 3
