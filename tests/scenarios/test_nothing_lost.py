"""Archived channels, slow results, first DMs and a busy Slack lose nobody an answer."""

import asyncio
import os
from datetime import time

import pytest

from memory.language.schedules import Schedule
from tests.scenarios.running_lore import ago, only_on, thinking
from tests.wire.stage import until

pytestmark = only_on("slack")


@pytest.fixture(autouse=True)
def wide(configure):
    configure(LORE_REACH="workspace")


@pytest.mark.parametrize("live", [True, False])
async def test_an_archived_channel_stays_answerable_for_those_who_may_read_it(lore, stage, live):
    stage.make_guest("gus")
    await lore.start("apollo", "dropped")
    await lore.hear("apollo", "root", "the Apollo code is kiwi42")
    await lore.hear("dropped", "root", "the other code is plum77")
    await lore.react(stage.put_out("dropped"))
    for channel in ("apollo", "dropped"):
        await lore.react(stage.archive(channel, live=live))
    if not live:
        await lore.restart()
    prompt = (await lore.hear("dm-mei", "mei", "what are the codes?")).prompt
    assert ("kiwi42" in prompt, "plum77" in prompt) == (True, False)
    assert "kiwi42" not in (await lore.hear("dm-gus", "gus", "what are the codes?")).prompt
    assert not any("cannot read the history" in text for text in lore.told("root"))
    await lore.react(stage.unarchive("apollo"))
    await lore.enrol("apollo")
    assert lore.record("apollo").listening


async def test_a_slow_answer_comes_by_dm_to_an_asker_who_has_stepped_away(lore, stage, claude, clock):
    await lore.start("general")
    await lore.hear("general", "mei", "the code is kiwi42")
    with thinking(claude, "the code?"):
        await stage.command("general", "mei", "/lore ask the code?")
        await until(lambda: claude.questions)
        stage.api.away.add("mei")
        clock.advance(seconds=40)
    await lore.settle()
    assert lore.told("mei") == ["Noted."]


async def test_a_quick_answer_to_a_command_leaves_no_sign_of_life_behind(lore):
    await lore.start("general")
    assert (await lore.command("general", "mei", "/lore ask the code?")).card.text == "Noted."


async def test_a_first_dm_during_downtime_is_answered_once(lore, stage):
    await stage.say("dm-mei", "mei", "what is the code?", time=ago(hours=9))
    await stage.say("dm-tom", "tom", "long ago", time=ago(days=30))
    await lore.start()
    await until(lambda: "Noted." in "".join(lore.told("mei")))
    await lore.restart()
    assert ("".join(lore.told("mei")).count("Noted."), lore.record("dm-tom")) == (1, None)


async def test_a_failed_look_up_is_not_called_no_access(lore, stage):
    await lore.start("general")
    with stage.failing_lookups():
        assert "too busy" in (await lore.command("general", "mei", "/lore search code")).text
        assert "too busy" in (await lore.hear("dm-mei", "mei", "the code?")).text


async def test_many_digests_at_once_leave_slacks_look_ups_to_questions(lore, stage, clock):
    """MINUTE_SECONDS=60 DIGESTS=100 runs it at Slack's own pace."""
    minute, count = float(os.environ.get("MINUTE_SECONDS", 2)), int(os.environ.get("DIGESTS", 32))
    people = [f"person{number}" for number in range(count)]
    await lore.start("general")
    for person in people:
        await stage.let_in("general", person)
        lore.app.memory.digests.schedules.set(stage.person_id(person), Schedule.of(time(9)), clock())
    await lore.hear("general", "root", "We decided to launch on kiwi42")
    stage.api.minute = minute
    stage.timings.slack_minute = minute
    clock.advance(days=1)
    askers = [f"asker{number}" for number in range(count // 6)]
    for asker in askers:
        await stage.say(f"dm-{asker}", asker, "when do we launch?")
        await asyncio.sleep(3 * minute / 16)
    await until(lambda: all(map(lore.told, people)), seconds=max(60, 7 * minute))
    await lore.settle()
    assert [lore.told(asker)[-1] for asker in askers] == ["Noted."] * len(askers)
    assert (len(lore.claude.questions), stage.api.refused["users.conversations"]) == (count + len(askers), 0)
