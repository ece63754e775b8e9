"""Answers through the real SDK, and what a member sees when Claude gives none."""

import asyncio

import pytest

from bot.model.endings import Unavailable
from memory.errors import LoreError
from tests.support.claude_scripts import in_turn
from tests.wire.claude import Fails, Raw, Says

QUESTION = "What is the wifi password?"
TOO_LONG = Fails(400, "prompt is too long: 208310 tokens > 200000 maximum")


def cites_it(request):
    return f"It is otter-lamp [{request.line_of('otter-lamp')}]."


def tell(served):
    return served.say("Ola", "The wifi password is otter-lamp", url="https://chat.example/1")


def quotes(answer, told, why):
    return why in answer.text and f"{told.text} [1]" in answer.text and answer.sources[0].id == told.id


async def test_answer_links_to_its_source(served, claude):
    served.chat(20)
    told = tell(served)
    claude.answer = cites_it
    answer = await served.ask(QUESTION)
    assert answer.text == "".join(served.pieces) == "It is otter-lamp [1]."
    assert [(source.id, source.url) for source in answer.sources] == [(told.id, told.url)]
    assert len(claude.requests) == 1


async def test_request_steers_by_effort_alone(served, claude):
    await served.ask(QUESTION)
    body = claude.requests[0].body
    assert body.keys() == {"model", "max_tokens", "system", "messages", "tools", "output_config", "stream"}
    assert (body["max_tokens"], body["output_config"]) == (4000, {"effort": "low"})


@pytest.mark.parametrize("model", ["claude-haiku-4-5", "claude-haiku-4-5-20251001", "some-local-model"])
async def test_effort_is_sent_only_to_models_known_to_take_it(open_served, claude, model):
    await (await open_served(LORE_MODEL=model)).ask(QUESTION)
    assert "output_config" not in claude.requests[0].body


async def test_text_before_the_cache_breakpoint_is_the_same_for_every_question(served, claude):
    served.pin("order = A20240517")
    served.chat(10)
    await served.ask(QUESTION)
    await served.ask("Who borrowed the stapler?")
    one, other = (
        [r.body["tools"], r.body["system"], *r.body["messages"][0]["content"]] for r in claude.requests
    )
    assert one[:3] == other[:3]
    assert one[2]["cache_control"] == {"type": "ephemeral"}
    assert "A20240517" in one[2]["text"] and "A20240517" not in one[1][0]["text"]
    assert QUESTION in one[3]["text"]


async def test_thinking_is_not_shown(served, claude):
    claude.answer = in_turn(Says("Hello.", thinking="They greet me."))
    assert (await served.ask("")).text == "Hello."


async def test_without_a_key_memory_is_quoted(open_served):
    served = await open_served()
    assert "I remember nothing that matches" in (await served.ask(QUESTION)).text
    told = tell(served)
    assert quotes(await served.ask(QUESTION), told, "No Claude key is set")


async def test_refused_key_is_named_to_the_asker_and_the_admins(open_served, claude, caplog):
    served = await open_served(ANTHROPIC_API_KEY="stale")
    told = tell(served)
    assert quotes(await served.ask(QUESTION), told, "Claude refused the key")
    assert "Check ANTHROPIC_API_KEY" in caplog.text


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (Fails(529), "Claude is unavailable"),
        (Fails(200), "Claude is unavailable"),
        (Says(stop=None), "Claude is unavailable"),
        (Raw("text/html", "<h1>Sign in</h1>"), "Claude is unavailable"),
        (Raw("text/event-stream", "event: message_start\ndata: {\n\n"), "Claude is unavailable"),
        (Raw("text/event-stream", 'event: message_stop\ndata: {"type": "message_stop"}\n\n'), "unavailable"),
        (Fails(429, code="enforced_spend_limit_reached"), "rejecting all my requests"),
        (Fails(404), "does not know the model"),
        (TOO_LONG, "too long for the model"),
        (Says(), "Claude gave no answer"),
        (Says(" \n[4040]"), "Claude gave no answer"),
        (Says(thinking="On and on", stop="max_tokens"), "Claude gave no answer"),
        (Says(stop="refusal"), "Claude declined to answer"),
    ],
)
async def test_when_claude_gives_no_answer_memory_is_quoted_with_the_reason(served, claude, reply, why):
    told = tell(served)
    claude.answer = in_turn(reply)
    answer = await served.ask(QUESTION)
    assert quotes(answer, told, why)
    assert "incomplete" not in answer.text


async def test_member_does_not_wait_out_a_long_retry_after(served, claude, timings):
    timings.stream_start = 0.1
    told = tell(served)
    claude.answer = in_turn(Fails(429, retry_after_ms=3_600_000))
    assert quotes(await served.ask(QUESTION), told, "Claude is unavailable")


@pytest.mark.parametrize(
    ("reply", "notice"),
    [
        (Says("It is", stop=None), "broke off"),
        (Says("It is", stop="schema_enforcement_failed"), "broke off"),
        (Says("It is", stop="pause_turn"), "broke off"),
        (Says("It is", stop="max_tokens"), "length limit"),
        (Says("It is", stop="model_context_window_exceeded"), "length limit"),
        (Says("It is", stop="refusal"), "declined to go on"),
    ],
)
async def test_half_an_answer_is_never_shown_as_whole(served, claude, reply, notice):
    claude.answer = in_turn(reply)
    answer = await served.ask(QUESTION)
    assert answer.text.startswith("It is\n\n⚠️") and notice in answer.text
    assert len(claude.requests) == (2 if reply.stop == "refusal" else 1)


async def test_notice_stands_outside_an_unfinished_code_block(served, claude):
    claude.answer = in_turn(Says("```sh\nmake", stop="max_tokens"))
    assert (await served.ask(QUESTION)).text.startswith("```sh\nmake\n```\n\n⚠️")


@pytest.mark.parametrize("refusal", [TOO_LONG, Fails(400, "request exceeds the available context size")])
async def test_prompt_that_is_too_long_is_shrunk_and_sent_again(served, claude, refusal):
    told = tell(served)
    served.chat(80)
    claude.answer = in_turn(refusal, cites_it)
    answer = await served.ask(QUESTION)
    first, second = map(claude.billed, claude.requests)
    assert second < 0.7 * first
    assert (answer.text, answer.sources[0].id) == ("It is otter-lamp [1].", told.id)


async def test_text_erased_during_a_failing_call_is_not_quoted(served, claude):
    told = tell(served)
    claude.answer = lambda _: served.erase(told) or Fails(404)
    answer = await served.ask(QUESTION)
    assert "otter-lamp" not in answer.text and not answer.sources


async def test_huge_question_is_clipped_and_the_reply_says_so(served, claude):
    answer = await served.ask("why " * 20_000)
    assert answer.text.startswith("Noted.\n\nYour question was too long")
    assert claude.billed(claude.requests[0]) <= 8000


async def test_budget_that_overfills_a_known_window_is_refused_at_the_start(open_served):
    await open_served(LORE_MODEL="claude-haiku-4-5", LORE_BUDGET=190_000)
    with pytest.raises(LoreError, match=r"takes 200,000 tokens.*LORE_BUDGET"):
        await open_served(LORE_BUDGET=190_001)


async def test_window_that_the_server_reports_is_checked_too(served, claude):
    claude.window = 16_000
    with pytest.raises(LoreError, match="takes 16,000 tokens"):
        await served.service.serve(asyncio.Event())


async def test_server_that_lists_no_models_is_believed_if_it_counts_for_this_one(served, claude):
    claude.window = None
    assert (await served.service.claude.listing()).window is None
    claude.counts = False
    with pytest.raises(Unavailable, match="unknown model"):
        await served.service.claude.listing()


async def test_text_erased_while_the_prompt_is_composed_is_not_sent(served, claude, monkeypatch):
    secret = served.say("Tom", "the code is kiwi42")
    served.embed()
    embed_query = served.workspace.embedder.embed_query
    monkeypatch.setattr(
        served.workspace.embedder,
        "embed_query",
        lambda text: (served.erase(secret), embed_query(text))[1],
    )
    await served.ask("What is the code?")
    assert "kiwi42" not in claude.questions[0].text


async def test_running_lore_does_not_take_back_vectors_from_a_newer_setting(served):
    served.chat(3)
    assert await served.service.upkeep.embed(served.memory)
    served.db.run("INSERT OR REPLACE INTO state VALUES ('embedder', 'another model')")
    with pytest.raises(LoreError, match="restart"):
        await served.service.upkeep.embed(served.memory)
