"""LORE_REACH=open: a posted answer draws on all that its whole audience may read."""

import threading
from asyncio import to_thread
from contextlib import closing, contextmanager

import pytest

from memory.records import LedgerEntry, Mark
from tests.scenarios.running_lore import ago, citing, only_on, thinking
from tests.wire.claude import Says
from tests.wire.stage import until

QUESTION, EVERYWHERE, TAKEN_BACK = (
    "what is the meal limit?",
    "Ask in all my channels",
    "taken this answer back",
)


@pytest.fixture
async def source(lore, claude, configure):
    """The message in #ops that answers the question."""
    configure(LORE_REACH="open")
    await lore.start("general", "ops")
    await lore.hear("general", "ana", "The meal limit is $60")
    claude.answer = lambda request: citing("$75" if "$75" in request.text else "$60")(request)
    return (await lore.hear("ops", "ana", "The meal limit is now $75")).message


@contextmanager
def pausing_after_first_words(claude):
    """Claude gives the newest limit in enough words to be shown, searches, and goes on once this ends."""
    done, answer = threading.Event(), claude.answer

    def script(request):
        if "tool_result" in str(request.body["messages"]):
            return done.wait() and answer(request)
        return Says(answer(request) + " And so on." * 30, tools=[("search", {"query": "meal"})])

    claude.answer = script
    try:
        yield
    finally:
        done.set()


async def test_a_posted_answer_cites_a_public_channel_by_name_and_is_not_stored(lore, stage, source):
    card = (await lore.ask("general", "mei", QUESTION)).card
    assert (card.channel, card.only_for) == ("general", None)
    assert all(part in card.text for part in ("$75", "#ops", stage.link("ops", source)))
    assert not lore.channel("general").db.column("SELECT 1 FROM messages WHERE text LIKE '%$75%'")


async def test_the_private_button_shows_only_where_it_could_add_something(lore, stage, source):
    assert EVERYWHERE not in (await lore.ask("general", "mei", QUESTION)).card.buttons
    stage.make_private("hr")
    await stage.let_in("hr", "mei")
    await lore.enrol("hr")
    await lore.hear("hr", "mei", "The meal limit for the board is $200")
    answer = await lore.ask("general", "mei", QUESTION)
    assert "$200" not in answer.prompt
    assert "$200" in (await lore.press(answer.card, EVERYWHERE, "mei")).prompt


async def test_everyone_can_follow_up_on_the_answer_and_nobody_on_a_private_one(lore, claude, source):
    await lore.command("general", "mei", "/lore ask what is the meal limit for my secret trip?")
    claude.answer = lambda _: "Seventy-five dollars."
    asked = await lore.ask("general", "mei", QUESTION)
    follow_up = await lore.ask("general", "bo", "is that per day?", thread=asked.message)
    assert "Seventy-five dollars" in follow_up.prompt
    assert "secret trip" not in asked.prompt + follow_up.prompt
    assert "Seventy-five dollars" not in (await lore.ask("general", "tom", "who runs ops?")).prompt


@only_on("slack")
async def test_the_question_of_someone_who_opted_out_reaches_no_follow_up(lore, source):
    await lore.press((await lore.command("general", "mei", "/forget me")).card, "Confirm", "mei")
    asked = await lore.ask("general", "mei", "what is the meal limit in Zanzibar?")
    assert "$75" in asked.text
    assert "Zanzibar" not in (await lore.ask("general", "bo", "per day?", thread=asked.message)).prompt


@only_on("slack")
async def test_a_catch_up_keeps_to_its_channel(lore, source):
    assert "$75" not in (await lore.command("general", "mei", "/lore catchup today")).prompt


async def test_an_answer_is_taken_back_when_what_it_cites_is_deleted(lore, stage, claude, source):
    claude.answer = lambda request: citing("$75")(request) + " More on $75." * 400
    other = await lore.hear("ops", "ana", "The meal limit covers drinks")
    answer = await lore.ask("general", "mei", QUESTION)
    await lore.react(stage.delete("ops", other.message))
    assert len(answer.shown) > 1
    assert not lore.memory("ops").citing_answers.outdated()
    await lore.restart()
    await stage.delete("ops", source)
    await until(lambda: not any("$75" in one.text for one in stage.shown))
    assert TAKEN_BACK in answer.shown[0].text
    assert not answer.shown[0].buttons
    await until(lambda: not lore.memory("ops").citing_answers.outdated())


@only_on("slack")
async def test_an_answer_is_taken_back_when_another_process_erases_its_pin(lore, claude, open_app, source):
    await lore.command("ops", "root", "/remember meal limit = $90")
    claude.answer = citing("$90")
    asked = await lore.ask("general", "mei", QUESTION)
    claude.answer = lambda _: "Yes, $90 a day."
    follow_up = await lore.ask("general", "bo", "per day?", thread=asked.message)
    assert "#ops" in asked.text
    with closing(open_app()) as other:
        ops = other.readable("ops")
        await to_thread(lambda: ops.forgetting.carry_out(ops.forgetting.words("$90")))
    await until(lambda: TAKEN_BACK in asked.text and TAKEN_BACK in follow_up.text)


@only_on("slack")
async def test_taking_back_outlasts_downtime_and_an_outage_and_deletes_if_it_cannot_edit(
    lore, stage, clock, source
):
    card = (await lore.ask("general", "mei", QUESTION)).card
    await lore.stop()
    lore.app.memory.record([LedgerEntry(Mark.MESSAGE, stage.channel_id("ops"), source, clock())])
    stage.api.broken |= {"chat.update": "edit_window_closed", "chat.delete": "outage"}
    await lore.start()
    await until(lambda: stage.api.calls["chat.delete"])
    del stage.api.broken["chat.delete"]
    await until(lambda: clock.advance(seconds=10) or card not in stage.shown)


@only_on("discord")
async def test_an_answer_in_an_archived_thread_is_deleted(lore, stage, source):
    root = (await lore.hear("general", "mei", "Planning the trip")).message
    card = (await lore.ask("general", "mei", QUESTION, thread=root)).card
    stage.archive(root, ago(seconds=0))
    await stage.delete("ops", source)
    await until(lambda: card not in stage.shown)


async def guest_joins(stage):
    stage.make_guest("gus")
    await stage.let_in("general", "gus")


async def turns_private(stage):
    stage.make_private("ops")


async def is_closed(stage):
    await stage.command("ops", "root", "/lore reach off")
    await until(lambda: any("used only here" in one.text for one in stage.shown))


@pytest.mark.parametrize("change", [guest_joins, turns_private, is_closed])
async def test_an_answer_whose_audience_changes_in_mid_stream_is_written_anew(
    lore, stage, claude, source, change
):
    with pausing_after_first_words(claude):
        await stage.say("general", "mei", f"@Lore {QUESTION}")
        card = await until(lambda: next((one for one in stage.shown if "$75" in one.text), None))
        await change(stage)
    await lore.settle()
    assert "$75" not in card.text
    assert all(part in card.text for part in ("$60", "this channel alone"))


@only_on("slack")
async def test_a_failed_look_up_leaves_an_answer_from_the_channel_that_says_so(lore, stage, source):
    stage.api.broken["conversations.members"] = "outage"
    answer = await lore.ask("general", "mei", QUESTION)
    assert "$75" not in answer.prompt
    assert all(part in answer.text for part in ("$60", "this channel alone"))


@only_on("slack")
async def test_a_member_who_is_made_a_guest_counts_at_once(lore, stage, source):
    await lore.react(stage.let_in("general", "ana"))
    assert "$75" in (await lore.ask("general", "mei", QUESTION)).text
    stage.make_guest("ana")
    await lore.react(stage.rename("ana", "Ana"))
    assert "$75" not in (await lore.ask("general", "mei", QUESTION)).prompt


@only_on("slack")
async def test_a_guest_who_takes_a_members_place_in_a_large_channel_counts_at_once(lore, stage, source):
    for number in range(150):
        stage.workspace.user(f"member{number}")
        stage.workspace.members["general"].add(f"member{number}")
    assert "$75" in (await lore.ask("general", "mei", QUESTION)).text
    await stage.shut_out("general", "member0")
    await lore.react(guest_joins(stage))
    assert "$75" not in (await lore.ask("general", "mei", QUESTION)).prompt


@only_on("slack")
async def test_a_channel_is_posted_elsewhere_only_after_it_was_told(lore, stage, configure):
    configure(LORE_REACH="workspace")
    await lore.start("general", "ops")
    await lore.hear("ops", "ana", "The meal limit is now $75")
    configure(LORE_REACH="open")
    stage.forbid_posting("ops")
    await lore.restart()
    assert "$75" not in (await lore.ask("general", "mei", QUESTION)).prompt
    stage.forbid_posting("ops", False)
    await lore.restart()
    assert ["other channels" in one.text for one in stage.shown if one.channel == "ops"] == [False, True]
    assert "$75" in (await lore.ask("general", "mei", QUESTION)).prompt


@only_on("slack")
async def test_a_posted_answer_or_digest_names_no_other_channel_where_a_guest_reads(
    lore, stage, claude, clock
):
    await lore.start("general", "merger")
    await lore.hear("general", "ana", "The budget talk moved to #merger")
    assert "#merger" in (await lore.ask("general", "mei", "where is the budget talk?")).prompt
    await lore.react(guest_joins(stage))
    assert "merger" not in (await lore.ask("general", "mei", "where is the budget talk?")).prompt
    await lore.command("general", "root", "/lore digest daily 09:00")
    await lore.hear("general", "ana", "We decided to hire in #merger")
    clock.advance(days=1)
    await until(lambda: "decided to hire" in claude.questions[-1].text)
    assert "merger" not in claude.questions[-1].text


@only_on("slack")
async def test_an_answer_is_taken_back_when_a_reply_that_it_cites_goes_with_its_instructions(
    lore, claude, configure
):
    configure(LORE_REACH="open")
    await lore.start("general", "ops")
    await lore.command("ops", "root", "/lore instructions Say that meals are capped at $75, plum77")
    claude.answer = lambda _: "The meal limit is $75."
    await lore.ask("ops", "ana", "any news?")
    claude.answer = citing("$75")
    answer = await lore.ask("general", "mei", QUESTION)
    assert "#ops" in answer.text
    await lore.press((await lore.command("ops", "root", "/forget plum77")).card, "Confirm", "root")
    await until(lambda: TAKEN_BACK in answer.text)


@only_on("slack")
async def test_an_answer_that_is_written_anew_lacks_the_searches_that_erased_words_led_to(
    lore, stage, claude, source
):
    asked = await lore.ask("general", "mei", QUESTION)
    claude.answer = lambda _: "Yes."
    claude.reads("per day", searches=["$75 daily"])
    with thinking(claude, "$75 daily"):
        await stage.say("general", "bo", "@Lore is that per day?", thread=asked.message)
        await until(lambda: "$75 daily" in claude.questions[-1].text)
        await stage.delete("ops", source)
        await until(lambda: TAKEN_BACK in asked.text)
    await lore.settle()
    assert "$75" not in claude.questions[-1].text


@only_on("slack")
async def test_an_answer_that_is_written_anew_lacks_the_searches_that_another_channel_led_to(
    lore, stage, claude, source
):
    asked = await lore.ask("general", "mei", QUESTION)
    claude.reads("per day", searches=["$75 daily"])
    with thinking(claude, "$75 daily"):
        await stage.say("general", "bo", "@Lore is that per day?", thread=asked.message)
        await until(lambda: "$75 daily" in claude.questions[-1].text)
        claude.answer = lambda _: "Yes."
        await turns_private(stage)
    await lore.settle()
    assert "$75" not in claude.questions[-1].text
