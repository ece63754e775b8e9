"""Reminders: asked for in plain words, confirmed, and sent by DM."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from memory.api import Job
from tests.scenarios.running_lore import ago, only_on
from tests.scenarios.test_time_zones import LOS_ANGELES, moves_to
from tests.support.channels import on_disk
from tests.wire.stage import until

ASKING = "remind me to chase Sam"


def tomorrow():
    return f"{ago(days=-1):%Y-%m-%dT%H:%M}"


def reminded(lore, person="mei"):
    return [text for text in lore.told(person) if text.startswith("⏰")]


async def ask_for(lore, when, text=ASKING, words="chase Sam"):
    lore.claude.reads(text, wanted="reminder", when=when, words=words)
    return await lore.ask("general", "mei", text)


async def set_for_tomorrow(lore):
    await lore.start("general")
    asked = await ask_for(lore, tomorrow())
    await lore.press(asked.card, "Confirm", "mei")
    return asked.message


async def wait(lore, clock, **span):
    clock.advance(**span)
    await until(lambda: not lore.app.memory.agenda.due(Job.REMINDER))
    await lore.settle()


async def test_a_reminder_is_shown_privately_outlasts_a_restart_and_comes_once(lore, stage, clock):
    await lore.start("general")
    await moves_to(lore, "mei", LOS_ANGELES)
    due = (datetime.now(ZoneInfo(LOS_ANGELES)) + timedelta(days=2)).replace(hour=9, minute=0, second=0)
    asked = await ask_for(lore, f"{due:%Y-%m-%d}")
    assert f"on {due:%A %Y-%m-%d} at 09:00 ({LOS_ANGELES})" in asked.card.text
    assert asked.card.only_for == "mei" or asked.card.channel == "dm-mei"
    assert "no reminders" in (await lore.command("general", "mei", "/lore reminders")).text
    await lore.press(asked.card, "Confirm", "mei")
    await lore.restart()
    await wait(lore, clock, seconds=(due - datetime.now(UTC)).total_seconds() - 120)
    assert reminded(lore) == []
    await wait(lore, clock, minutes=3)
    await lore.restart()
    await wait(lore, clock, days=1)
    (text,) = reminded(lore)
    assert ("remind you: chase Sam" in text, stage.link("general", asked.message) in text) == (True, True)
    assert lore.told("sam") == []


@only_on("discord")
async def test_in_chinese_a_reminder_is_set_listed_and_cancelled(lore, claude, clock, configure):
    configure(LORE_LANGUAGE="zh")
    await lore.start("general")
    asked = await ask_for(lore, tomorrow(), "明天提醒我催一下小王", "催一下小王")
    assert "我会在" in (await lore.press(asked.card, "确认", "mei")).text
    assert "你没有提醒" in (await lore.command("general", "tom", "/lore reminders")).text
    listed = (await ask_for(lore, "off", "取消我的提醒", "")).card
    assert "1. 催一下小王" in listed.text
    assert "你没有提醒" in (await lore.press(listed, "取消 1", "mei")).text
    await wait(lore, clock, days=2)
    assert reminded(lore) == []


@only_on("slack")
async def test_with_no_time_to_come_some_are_offered(lore, clock):
    await lore.start("general")
    for when in ("2020-01-01T09:00", "9999-12-31T23:59", "soonish", ""):
        card = (await ask_for(lore, when)).card
        assert "When shall I remind you" in card.text
    await lore.press(card, card.buttons[0], "mei")
    await wait(lore, clock, minutes=61)
    assert len(reminded(lore)) == 1


@only_on("slack")
async def test_a_repeating_reminder_comes_once_after_downtime_and_goes_on(lore, clock):
    await lore.start("general")
    card = (await ask_for(lore, f"daily {ago(hours=-6):%H:%M}")).card
    await lore.press(card, card.buttons[0], "mei")
    await wait(lore, clock, days=3)
    (late,) = reminded(lore)
    assert "It was due" in late
    await wait(lore, clock, days=1)
    assert len(reminded(lore)) == 2


@only_on("slack")
@pytest.mark.parametrize(("edit", "shown"), [(None, "has been erased"), ("@Lore ring Ola", "ring Ola")])
async def test_a_reminder_has_only_the_words_that_still_stand(lore, stage, clock, edit, shown):
    message = await set_for_tomorrow(lore)
    await lore.react(stage.edit("general", message, edit) if edit else stage.delete("general", message))
    await wait(lore, clock, days=2)
    (text,) = reminded(lore)
    assert (shown in text, "Sam" in text) == (True, False)


@only_on("slack")
async def test_forget_me_takes_reminders_and_no_backup_brings_them_back(lore, clock, tmp_path):
    await set_for_tomorrow(lore)
    lore.app.memory.back_up(tmp_path / "backup")
    await lore.press((await lore.command("general", "mei", "/forget me")).card, "Confirm", "mei")
    assert not on_disk("data", "chase Sam")
    assert "opted out" in (await ask_for(lore, tomorrow())).text
    await lore.command("general", "mei", "/lore optin")
    lore.app.memory.restore(tmp_path / "backup")
    await wait(lore, clock, days=2)
    assert reminded(lore) == []


@only_on("slack")
async def test_a_refused_reminder_is_tried_again(lore, stage, clock, caplog):
    await set_for_tomorrow(lore)
    stage.api.errors["chat.postMessage"].append("service_unavailable")
    await wait(lore, clock, days=1, minutes=1)
    assert (reminded(lore), caplog.text.count("could not send a reminder")) == ([], 1)
    await wait(lore, clock, minutes=5)
    assert len(reminded(lore)) == 1
