"""Answers from a sample, and the pass that reads everything."""

import re

import pytest

from bot.answering.answerer import unguarded
from bot.features.thorough import reading
from bot.features.thorough.reading import PassRefused, ThoroughPass
from bot.model.endings import Unavailable
from memory.search.question import Question, Wanted
from tests.support.channels import START, person
from tests.support.claude_scripts import picking
from tests.support.cli import exported, line, refusal
from tests.wire.claude import Fails

EVERY_VENUE = "List every venue"


@pytest.fixture
async def served(claude, open_served):
    """324 messages, of which 24 name a place without the word "venue"."""
    served = await open_served(LORE_BUDGET=2500, LORE_TOKEN_FACTOR=1)
    served.places = []
    for number in range(12):
        served.chat(25, seed=number)
        served.places += [served.say("Mei", f"we could meet at Hall{number}{side}") for side in "ab"]
    claude.notes["RelevantLines"] = picking(r"Hall\w+")
    return served


async def read_all(served, text=EVERY_VENUE, guard=unguarded, **fields):
    service = served.service
    reading = ThoroughPass(service.note_taker, service.answerer)
    estimate = await reading.estimate(served.scope(), Question(text, person("Mei"), **fields))
    return await service.answerer.answer(served.scope(), await reading.read(estimate.plan, guard), None)


def readers(claude):
    return [request for request in claude.requests if request.shape == "RelevantLines"]


def halls(text):
    return set(re.findall(r"Hall\w+", text))


async def test_a_broad_answer_tells_the_model_and_the_reader_how_much_it_saw(served, claude):
    answer = await served.ask(EVERY_VENUE, wanted=Wanted.OVERVIEW)
    seen = len(answer.prompt.context)
    assert f"only {seen} of 324 messages" in claude.questions[-1].text
    assert f"I saw {seen} of 324 messages" in answer.text
    assert answer.wants_thorough_pass and answer.prompt.tokens <= 2500


async def test_an_ordinary_question_is_not_called_a_sample(served):
    assert (await served.ask("Where could we meet?")).text == "Noted."


async def test_a_period_that_fits_is_shown_whole_and_is_no_sample(served, claude):
    served.workspace.clock.advance(days=3)
    said = [served.say("Tom", text).id for text in ("ok", "zebra crossing", "ok", *["fine"] * 20)]
    answer = await served.ask("List every venue from today")
    assert answer.text == "Noted." and set(said) <= set(answer.prompt.context)


async def test_a_catch_up_that_does_not_fit_is_a_sample(served):
    assert "of 324 messages" in (await served.ask("catch me up", since=START)).text


async def test_the_pass_finds_every_instance_and_cites_its_message(served, claude):
    claude.answer = lambda request: f"One is Hall0a [{request.line_of('Hall0a')}]."
    answer = await read_all(served)
    assert len(readers(claude)) == 3 and len(halls(claude.questions[-1].text)) == 24
    assert (answer.text, answer.sources[0].id) == ("One is Hall0a [1].", served.places[0].id)
    assert answer.prompt.tokens <= 2500
    spent = served.service.app.memory.spending.totals(served.workspace.clock())
    assert {total.purpose: total.calls for total in spent} == {"thorough": 3, "answer": 1}


async def test_only_the_named_period_is_read(served, claude):
    served.workspace.clock.advance(days=3)
    served.say("Tom", "or HallNew")
    await read_all(served, "List every venue from today")
    assert [halls(request.content) for request in readers(claude)] == [{"HallNew"}]


async def test_long_findings_are_cut_to_their_decisive_words_until_all_fit(served, claude):
    for number in range(20):
        served.say("Tom", f"{'so anyway ' * 50}HallLong{number}{' and so on' * 50}")
    answer = await read_all(served)
    assert len(halls(claude.questions[-1].text)) == 44 and "key words of 20 lines" in answer.text


async def test_findings_that_do_not_fit_are_counted(served, claude):
    claude.notes["RelevantLines"] = picking(r"\w+$")
    answer = await read_all(served)
    assert re.search(r"Only \d+ of the 324 relevant lines", answer.text)
    assert answer.prompt.tokens <= 2500 and not answer.wants_thorough_pass


async def test_a_readers_inventions_never_reach_the_answering_model(served, claude):
    made_up = [{"line": number, "words": "Atlantis"} for number in (-1, 0, 1, 1, 9999)]
    claude.notes["RelevantLines"] = lambda _: {"lines": made_up}
    answer = await read_all(served)
    assert "Atlantis" not in claude.questions[-1].text
    assert [layer.kept for layer in answer.prompt.layers if layer.name == "findings"] == [3]


@pytest.mark.parametrize("failure", [Fails(500), "no JSON"])
async def test_a_part_that_fails_is_owned_up_to(served, claude, failure):
    read = claude.notes["RelevantLines"]
    claude.notes["RelevantLines"] = lambda request: failure if "Hall0a" in request.text else read(request)
    assert "1 part of the text could not be read" in (await read_all(served)).text
    assert "Hall11b" in claude.questions[-1].text


async def test_a_pass_in_which_nothing_is_read_gives_no_answer(served, claude):
    claude.notes["RelevantLines"] = lambda _: Fails(500)
    with pytest.raises(Unavailable):
        await read_all(served)
    assert not claude.questions


async def test_text_erased_during_the_pass_is_neither_sent_nor_answered_from(served, claude, monkeypatch):
    monkeypatch.setattr(reading, "READERS", 1)

    async def erase_after_the_first_part():
        if len(readers(claude)) == 1:
            served.erase(served.places[0])
            served.erase(served.places[-1])

    await read_all(served, guard=erase_after_the_first_part)
    later = halls("".join(request.text for request in claude.requests[1:]))
    assert len(later) == 22 and not later & {"Hall0a", "Hall11b"}


async def test_the_pass_ends_when_its_question_is_erased(served, claude, monkeypatch):
    monkeypatch.setattr(reading, "READERS", 1)
    asked = served.say("Mei", f"@Lore {EVERY_VENUE}")

    async def erase_after_the_first_part():
        if readers(claude):
            served.erase(asked)

    with pytest.raises(PassRefused):
        await read_all(served, guard=erase_after_the_first_part, message=asked.id)
    assert len(claude.requests) == 1


async def test_a_pass_over_the_limit_is_refused_unread(served, claude, monkeypatch):
    monkeypatch.setattr("memory.thorough.PART_LINES", 1)
    monkeypatch.setattr(reading, "MAX_PARTS", 100)
    with pytest.raises(PassRefused, match="too_much"):
        await read_all(served)
    assert not claude.requests


@pytest.fixture
def imported(cli):
    cli("import", exported(line(1, "we could meet at HallA"), line(2, "lunch?")))


def test_the_command_shows_the_cost_and_reads_only_after_a_yes(imported, cli, claude):
    claude.notes["RelevantLines"] = picking(r"Hall\w+")
    declined = cli("ask", "--thorough", EVERY_VENUE, typed="n\n")
    assert (declined.code, claude.requests) == (1, [])
    assert "Reading all 2 messages will likely cost $0." in declined.err
    ran = cli("ask", "--thorough", "--yes", "--explain", EVERY_VENUE)
    assert (ran.code, len(readers(claude)), "findings" in ran.out) == (0, 1, True)


def test_the_command_refuses_what_the_cap_has_no_room_for(imported, cli, claude, configure):
    configure(LORE_MONTHLY_CAP_USD=0.01)
    assert "LORE_MONTHLY_CAP_USD" in refusal(cli("ask", "--thorough", "--yes", EVERY_VENUE))
    assert not claude.requests


def test_the_command_says_that_it_needs_a_key(imported, cli):
    assert "ANTHROPIC_API_KEY" in refusal(cli("ask", "--thorough", "--yes", EVERY_VENUE))
