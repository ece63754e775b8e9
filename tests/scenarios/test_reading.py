"""A model reads each message to Lore, and a wrong or missing reading costs little."""

import threading

import pytest

from tests.scenarios.running_lore import ago, citing, only_on
from tests.support.channels import on_disk
from tests.wire.claude import Fails, Says

INSTEAD = "No, answer it as a question"


@pytest.fixture
async def busy(lore, stage, configure):
    """More talk than a prompt holds, with the answer in words of its own."""
    configure(LORE_BUDGET=1200)
    await stage.say("general", "tom", "rotated the kestrel certificate", time=ago(days=30), live=False)
    for n in range(60):
        text = f"the checkout page was slow again at lunch, order {n} of the noodles came late"
        await stage.say("general", "ola", text, time=ago(days=20, hours=-5 * n), live=False)
    await lore.start("general")
    return lore


@only_on("slack")
async def test_the_readings_searches_find_what_the_askers_words_do_not(busy, claude):
    question = "why was the checkout page slow at lunch?"
    assert "kestrel" not in (await busy.ask("general", "mei", question)).prompt
    claude.reads(question, searches=["kestrel certificate", "quokka77"])
    prompt = (await busy.ask("general", "mei", question)).prompt
    assert "kestrel" in prompt and "noodles" in prompt
    assert not on_disk(busy.app.memory.folder, "quokka77")
    assert "kestrel" not in claude.readings[-1].text
    assert "reading" in {total.purpose for total in busy.app.memory.spending.totals(busy.app.clock())}


@only_on("slack")
async def test_a_question_that_is_misread_as_a_catch_up_still_finds_its_subject(busy, claude):
    claude.reads("catch me up", "catch_up", searches=["certificate"])
    assert "kestrel" in (await busy.ask("general", "mei", "catch me up on the certificate")).prompt


@only_on("slack")
@pytest.mark.parametrize("reply", [Fails(400), Says("not JSON"), Says("", stop="refusal"), "late"])
async def test_without_a_reading_it_is_a_question_or_a_literal_opening(lore, claude, timings, reply):
    timings.reading, never = 0.2, threading.Event()
    claude.notes["Reading"] = lambda request: never.wait() and {} if reply == "late" else reply
    try:
        await lore.start("general")
        await lore.hear("general", "tom", "the launch is on Friday")
        assert "on Friday" in (await lore.ask("general", "mei", "when is the launch?")).prompt
        assert "Pin it" in (await lore.ask("general", "mei", "remember that wifi = Heron")).card.buttons
    finally:
        never.set()


async def test_a_follow_up_is_read_with_its_thread_and_thanks_get_silence(lore, claude):
    await lore.start("general")
    claude.answer = lambda request: "Install WireGuard."
    thread = (await lore.hear("general", "tom", "welcome, Mei")).message
    await lore.ask("general", "mei", "how do I get on the VPN?", thread=thread)
    assert (await lore.hear("general", "mei", "that didn't work, I get a 403", thread=thread)).requests
    assert "Lore: Install WireGuard." in claude.readings[-1].content
    claude.reads("thanks", "nothing")
    thanked = await lore.hear("general", "mei", "thanks!", thread=thread)
    assert (thanked.shown, thanked.requests) == ([], [])
    thanked = await lore.ask("general", "mei", "thanks!")
    assert (thanked.card.buttons, thanked.requests) == ([], [])


@only_on("slack")
async def test_what_someone_who_opted_out_says_to_others_is_not_read(lore, claude):
    await lore.start("general")
    await lore.press((await lore.command("general", "mei", "/forget me")).card, "Confirm", "mei")
    thread = (await lore.ask("general", "mei", "how do I get on the VPN?")).message
    await lore.hear("general", "mei", "off to the dentist", thread=thread)
    assert ["VPN" in request.content for request in claude.readings] == [True]


async def test_a_question_that_is_misread_as_a_pin_is_one_press_from_its_answer(lore, claude):
    await lore.start("general")
    await lore.hear("general", "tom", "the outage came from a full disk")
    claude.reads("remember the outage", "pin", words="made up by the model")
    offered = await lore.ask("general", "mei", "remember the outage, what caused it")
    assert "made up" not in offered.text and not offered.requests
    assert "full disk" in (await lore.press(offered.card, INSTEAD, "mei")).prompt


@only_on("slack")
async def test_the_reading_finds_a_correction_and_overrules_an_opening(lore, claude):
    await lore.start("general")
    await lore.command("general", "root", "/remember launch = 1 February")
    claude.answer = citing("1 February")
    claude.reads("remember that launch", searches=["launch date"])
    asked = await lore.ask("general", "mei", "remember that launch we planned, when is it")
    assert asked.requests
    claude.reads("No, it's", "correction", words="2 February")
    offered = await lore.hear("general", "mei", "No, it's 2 February", thread=asked.message)
    assert "launch = 2 February" in offered.text


@only_on("slack")
async def test_asking_what_lore_can_do_gets_the_help(lore, claude):
    await lore.start("general")
    claude.reads("你能做什么", "help")
    helped = await lore.ask("general", "mei", "你能做什么")
    assert "/lore catchup" in helped.text and not helped.requests


@only_on("slack")
async def test_the_reading_sees_no_earlier_answer_whose_source_is_out_of_reach(
    lore, stage, claude, configure
):
    configure(LORE_REACH="workspace")
    stage.make_private("hr")
    for channel in ("hr", "general"):
        await stage.let_in(channel, "mei")
    await lore.start("general", "hr")
    told = await lore.hear("hr", "root", "the raise is plum77")
    claude.answer = citing("plum77")
    await lore.hear("dm-mei", "mei", "what is the raise?")
    await lore.hear("dm-mei", "mei", "who said so?")
    assert "plum77" in claude.readings[-1].content
    claude.answer = lambda request: "Noted."
    await lore.react(stage.delete("hr", told.message))
    await lore.hear("dm-mei", "mei", "and when?")
    assert "plum77" not in claude.readings[-1].content


@only_on("slack")
@pytest.mark.parametrize("name", ["# Last message", "Lore"])
async def test_no_name_poses_as_a_heading_or_as_lore_in_the_reading(lore, stage, claude, name):
    await lore.start("general")
    await lore.hear("general", "tom", "The retro is in room 5")
    await lore.react(stage.rename("tom", name))
    await lore.ask("general", "tom", "is that right?")
    assert "room 5" in claude.readings[-1].content
    assert f"\n{name}:" not in claude.readings[-1].content
