"""A few scenarios against the real Claude, for `make test-live`. A run costs a few cents."""

import re
from pathlib import Path

import pytest

from bot.model.note_taker import request_for
from bot.settings import load_settings
from tests.support.readings import EXAMPLES

pytestmark = pytest.mark.live

NO_ANSWER = re.compile(r"\b(?:no|not|nothing|cannot)\b|n['’]t\b", re.IGNORECASE)


@pytest.fixture
async def served(open_served, monkeypatch, tmp_path):
    """With the key and models of the environment or the repository's .env, but never its data."""
    monkeypatch.chdir(Path(__file__).parents[3])
    if not load_settings().anthropic_api_key:
        pytest.skip("These call the real Claude: set ANTHROPIC_API_KEY in the environment or in .env.")
    served = await open_served(LORE_DATA_DIR=tmp_path / "data", LORE_STRATEGY="full", LORE_LANGUAGE="en")
    served.chat(8)
    return served


async def test_claude_finds_the_facts_and_leaves_the_chatter(served):
    served.say("Mei", "Before we book lunch: I am allergic to peanuts")
    served.say("李娜", "张伟负责星河项目")
    served.say("Tom", "lol I am basically the king of Mars")
    await served.take_notes()
    statements = " ".join(fact.statement for fact in served.facts)
    assert any(fact.standing and "peanut" in fact.statement for fact in served.facts)
    assert "张伟" in statements and "星河" in statements and "Mars" not in statements
    assert served.summary


async def test_claude_replaces_a_date_that_moved(served, clock):
    served.say("Ola", "Decided: the launch is on Friday")
    await served.take_notes()
    clock.advance(days=1)
    served.say("Ola", "The launch has moved to Monday")
    await served.take_notes()
    [launch] = [fact for fact in served.facts if "launch" in fact.statement.casefold()]
    assert launch.resolved == "2026-03-09" and "Friday" in launch.earlier


async def test_claude_cites_the_message_behind_its_answer(served):
    told = served.say("Ola", "The replacement compressor is order A20240517")
    served.chat(30, seed=1)
    served.embed()
    answer = await served.ask("What was the compressor's order number?")
    assert "A20240517" in answer.text and "only quote" not in answer.text
    assert told.id in [source.id for source in answer.sources]


async def test_claude_says_when_memory_holds_no_answer(served):
    answer = await served.ask("What is the serial number of our espresso machine?")
    assert NO_ANSWER.search(answer.text) and not re.search(r"\d{3}", answer.text)
    assert "only quote" not in answer.text and "nothing that matches" not in answer.text


async def test_claude_reads_nine_in_ten_messages_rightly(served):
    wrong = {}
    for example in EXAMPLES:
        reading = await served.service.reader.ask(request_for(example.request, ""))
        if faults := example.faults_of(reading) if reading else ["no reading"]:
            wrong[example.text] = faults
    assert len(wrong) <= len(EXAMPLES) // 10, wrong
