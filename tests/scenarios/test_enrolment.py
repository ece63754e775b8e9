"""Which channels are remembered, and from when."""

import pytest

from tests.scenarios.running_lore import ago, only_on
from tests.support.channels import workspace_of
from tests.wire.stage import until


def greetings(stage, channel):
    return [shown for shown in stage.shown if shown.channel == channel and shown.text.startswith("I'm Lore")]


async def test_lore_announces_itself_once_with_the_way_to_opt_out(lore, stage):
    await lore.start()
    await lore.hear("general", "mei", "before Lore")
    assert (lore.record("general"), stage.shown) == (None, [])
    await lore.enrol("general")
    for line in ("/lore start", "/lore stop", "/lore start"):
        await lore.command("general", "root", line)
    await lore.restart()
    await lore.hear("general", "mei", "after Lore")
    (greeting,) = greetings(stage, "general")
    assert (greeting.only_for, "`/forget me`" in greeting.text) == (None, True)


async def test_stop_outlasts_an_invitation_and_its_span_stays_excluded(lore, stage):
    await lore.start("general")
    await lore.hear("general", "mei", "before")
    assert "I have stopped" in (await lore.ask("general", "root", "/lore stop")).text
    await lore.react(stage.put_out("general"))
    await lore.react(stage.invite("general"))
    await lore.restart()
    await lore.hear("general", "mei", "off the record")
    for refused in (
        await lore.ask("general", "mei", "hi"),
        await lore.ask("general", "mei", "/lore catchup"),
    ):
        assert (refused.requests, "not remembering" in refused.text) == ([], True)

    assert "I'm remembering" in (await lore.ask("general", "root", "/lore start")).text
    await lore.hear("general", "mei", "after")
    await lore.restart()
    assert (lore.kept("general"), lore.claude.questions) == (["before", "after"], [])


async def test_what_was_said_while_lore_was_shut_out_is_fetched_on_its_return(lore, stage):
    await lore.start("general")
    await lore.react(stage.put_out("general"))
    await lore.hear("general", "mei", "meanwhile")
    assert not lore.record("general").listening
    await stage.invite("general")
    await lore.hear("general", "mei", "welcome back")
    await until(lambda: lore.kept("general") == ["meanwhile", "welcome back"])


async def test_start_is_refused_where_lore_was_put_out(lore, stage):
    await lore.start("general")
    await lore.react(stage.put_out("general"))
    assert "I cannot post here" in (await lore.command("general", "root", "/lore start")).text
    assert not lore.record("general").listening


@only_on("slack")
async def test_channel_shared_with_outsiders_waits_for_one_of_our_admins(lore, stage, configure):
    stage.workspace.user("partner").update(team_id="T0000000002", is_admin=True)
    configure(LORE_ADMINS=stage.person_id("partner"))
    await stage.share("deal")
    await lore.start()
    await lore.enrol("deal")
    await lore.hear("deal", "partner", "our price is 40")
    assert "only admins" in (await lore.ask("deal", "partner", "/lore start")).text
    assert "not remembering" in (await lore.ask("deal", "partner", "/lore catchup")).text
    assert (lore.kept("deal"), greetings(stage, "deal"), lore.claude.questions) == ([], [], [])

    await lore.command("deal", "root", "/lore start")
    await lore.backfilled("deal")
    assert (lore.kept("deal"), len(greetings(stage, "deal"))) == (["our price is 40"], 1)


@only_on("slack")
async def test_channel_that_becomes_shared_is_no_longer_heard(lore, stage):
    await lore.start("general", "ops")
    await stage.share("general")
    await lore.hear("general", "mei", "heard by outsiders")
    await lore.stop()
    await stage.share("ops", live=False)
    await stage.say("ops", "mei", "heard by outsiders")
    await lore.start("other")
    assert (lore.kept("general"), lore.kept("ops")) == ([], [])


@only_on("slack")
async def test_channel_keeps_its_memory_and_its_erasures_under_a_new_id(lore, stage):
    await lore.start("general")
    await stage.say("general", "mei", "the code is kiwi42")
    await lore.hear("general", "mei", "the pin is plum77")
    await lore.press((await lore.command("general", "root", "/forget plum77")).card, "Confirm", "root")
    await lore.ask("general", "mei", "hi")
    await lore.react(stage.change_id("general"))
    question = await lore.ask("general", "mei", "what is the code?")
    assert ("kiwi42" in question.prompt, "plum77" in question.prompt) == (True, False)

    await lore.stop()
    lore.set_synced_until("general", ago(days=20_000))
    await lore.start()
    assert (len(workspace_of(lore.app).channels.all()), len(greetings(stage, "general"))) == (1, 1)
    assert (len(lore.claude.questions), "the pin is plum77" in lore.kept("general")) == (2, False)


async def test_lore_listens_only_once_it_could_tell_the_channel(lore, stage, timings):
    timings.greeting_retry = 0.2
    await stage.say("general", "mei", "before Lore", time=ago(days=1), live=False)
    stage.forbid_posting("general")
    await lore.start()
    await lore.enrol("general")
    await lore.hear("general", "mei", "unannounced")
    await lore.ask("general", "mei", "hi")
    await lore.restart()
    assert (lore.kept("general"), lore.claude.requests, lore.record("general").listening) == ([], [], False)
    (why,), (warning,) = lore.told("mei"), lore.told("root")
    assert ("could not post in #general" in why, stage.channel_id("general") in warning) == (True, True)

    stage.forbid_posting("general", False)
    await until(lambda: lore.kept("general") == ["before Lore", "unannounced", "@Lore hi"])
    assert len(greetings(stage, "general")) == 1


async def test_asker_and_admins_hear_why_once_lore_may_no_longer_post(lore, stage):
    await lore.start("general")
    stage.forbid_posting("general")
    assert (await lore.ask("general", "mei", "hi")).requests == []
    (why,), (warning,) = lore.told("mei"), lore.told("root")
    assert ("could not post an answer in #general" in why, "may send messages" in warning) == (True, True)


@pytest.mark.parametrize("sent", ["with the command", "on seeing the greeting"])
async def test_mention_right_after_the_start_is_answered(lore, stage, timings, sent):
    timings.late_command = 1.5
    if stage.name == "slack":
        await stage.share("general")  # so that the invitation does not start it
    await lore.start()
    await lore.react(stage.invite("general"))
    await stage.command("general", "root", "/lore start")
    await until(lambda: sent == "with the command" or greetings(stage, "general"))
    await lore.ask("general", "mei", "hi")
    assert (len(lore.claude.questions), lore.kept("general")) == (1, ["@Lore hi"])


@only_on("slack")
async def test_command_in_a_dm_between_two_others_neither_enrols_nor_greets_it(lore, stage):
    await lore.start()
    stage.workspace.channel("dm-tom")["is_member"] = False
    for line in ("/lore help", "/lore status", "/lore start", "/lore stop", "/lore start"):
        assert (await lore.command("dm-tom", "root", line)).card.only_for == "root"
        assert not ((record := lore.record("dm-tom")) and (record.listening or record.announced))
