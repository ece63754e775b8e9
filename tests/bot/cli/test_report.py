"""`lore report`, and ratings in the terminal."""

import json
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from bot.features.report.weeks import weeks_of
from memory.api import ANSWER, ModelCall
from memory.records import ChannelInfo
from tests.bot.cli.test_chat import chat
from tests.support.cli import refusal
from tests.wire.claude import Says


def reported(cli, *flags):
    return json.loads(cli("report", "--json", *flags).out)


def gaps(cli):
    return [gap["question"] for gap in reported(cli)["gaps"]]


def test_an_empty_folder_has_an_empty_report(cli):
    assert [reported(cli)[key] for key in ("questions", "helpful", "unhelpful", "gaps")] == [0, 0, 0, []]
    assert "0 questions so far" in cli("report").out
    assert "no channel 'nowhere'" in refusal(cli("report", "--channel", "nowhere"))


def test_plus_and_minus_rate_and_any_other_line_is_the_next_question(cli, claude):
    shown = chat(cli, "hello", "+", "y", "1", "n", "where is the [red]key[/red]\x1b[2J?", "-")
    assert "+) 👍  -) 👎" in shown
    report = reported(cli)
    assert (report["questions"], report["helpful"], report["unhelpful"]) == (5, 1, 1)
    assert [gap["reason"] for gap in report["gaps"]] == ["rated_down"]
    assert report["weeks"][-1]["usd"] > 0
    table = cli("report").out
    assert ("█" in table, "red]key" in table, "\x1b" in table) == (True, True, False)


def test_a_channel_has_its_own_figures_and_lore_ask_adds_none(cli, claude):
    chat(cli, "where is the key?", channel="home")
    chat(cli, "where is the van?", "who has the van?", channel="work")
    cli("ask", "--channel", "home", "where is the cat?")
    home, whole = reported(cli, "--channel", "home"), reported(cli)
    assert (home["questions"], whole["questions"]) == (1, 3)
    assert [gap["channel"] for gap in whole["gaps"]] == ["work", "work", "home"]
    assert 0 < home["weeks"][-1]["usd"] < whole["weeks"][-1]["usd"]


def test_only_a_request_for_knowledge_is_a_gap(cli, claude):
    talk = [
        "hi, how are you?",
        "thanks!",
        "who are you?",
        "你好吗？",
        "The key is in the pot",
        "catch me up?",
    ]
    wanted = ["hi, where is the van?", "tell me the door code", "你好，报销找谁？"]
    for words in ("how are you", "thanks", "你好吗"):
        claude.reads(words, "nothing")
    claude.reads("catch me up", "catch_up")
    claude.reads("door code", searches=["door code"])
    chat(cli, *talk, *wanted)
    assert gaps(cli) == wanted[::-1]


def test_general_knowledge_is_no_gap_once_rated_up_or_skipped(cli, claude):
    chat(cli, "what is the capital of Peru?", "+", "how tall is Everest?")
    assert gaps(cli) == ["how tall is Everest?"]
    assert "Pinned" not in chat(cli, "/lore report 2 skip")
    assert gaps(cli) == []


def test_half_an_answer_is_no_gap(cli, claude):
    claude.answer = lambda _: Says("It is", stop="max_tokens")
    chat(cli, "where is the van?")
    assert gaps(cli) == []


def test_without_a_model_a_gap_is_a_question_with_nothing_to_quote(cli):
    chat(cli, "where is the van?", "The boat is at pier 4", "where is the boat?")
    assert gaps(cli) == ["where is the van?"]


def test_weeks_begin_at_local_midnight_on_monday_across_a_change_of_the_clocks(open_app, clock):
    memory = open_app().memory
    record = memory.channels.register(ChannelInfo("local:general", "general"))
    sunday_night = datetime(2025, 3, 30, 23, 30, tzinfo=ZoneInfo("Europe/Berlin"))
    for clock.now in (sunday_night, sunday_night + timedelta(hours=1), sunday_night + timedelta(days=9)):
        memory.channel(record).feedback.count_answer(
            memory.clock(), None, None, unanswered=False, closed=False
        )
        memory.spending.reserve(ModelCall(clock(), ANSWER, record.info.id, "model"), 0.25, 10)
    weeks = [(str(week.monday), week.tally.questions, week.usd) for week in weeks_of(memory, [record])]
    assert weeks == [(day, 1, pytest.approx(0.25)) for day in ("2025-03-24", "2025-03-31", "2025-04-07")]
