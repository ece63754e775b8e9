"""Help, follow-ups, languages, and saying what did not work."""

import shutil
import textwrap
from datetime import timedelta

import pytest

from tests.scenarios.running_lore import ago, citing, only_on
from tests.support.channels import on_disk
from tests.wire.stage import until


@only_on("slack")
async def test_help_costs_no_call(lore):
    await lore.start("general")
    helped = await lore.ask("general", "mei", "help")
    assert ("/lore catchup" in helped.text, helped.requests) == (True, [])


@only_on("slack")
@pytest.mark.parametrize("reach", ["channel", "workspace"])
async def test_help_fits_a_screen_of_80_by_24(lore, configure, reach):
    configure(LORE_REACH=reach)
    await lore.start("general")
    lines = (await lore.command("general", "root", "/lore help")).text.splitlines()
    assert 1 < sum(len(textwrap.wrap(line, 80)) for line in lines) <= 24


@only_on("slack")
async def test_words_that_a_command_does_not_understand_are_named(lore):
    await lore.start("general")
    assert "tomorrow" in (await lore.command("general", "root", "/lore stop tomorrow")).text
    assert lore.record("general").listening
    assert "sumary" in (await lore.command("general", "mei", "/lore sumary")).text
    assert "Write `/forget`" in (await lore.command("general", "root", '/forget " "')).text


async def test_the_askers_next_question_needs_no_mention_until_people_talk(lore, configure):
    configure(LORE_FOLLOW_UPS="true")
    await lore.start("general")
    root = (await lore.hear("general", "tom", "the launch is on Friday")).message
    await lore.ask("general", "mei", "when is the launch?", thread=root)
    lore.claude.reads("thanks", "nothing")
    assert not (await lore.hear("general", "mei", "thanks", thread=root)).requests
    assert "and who owns it?" in (await lore.hear("general", "mei", "and who owns it?", thread=root)).prompt
    assert not (await lore.hear("general", "tom", "why do you ask?", thread=root)).requests
    assert not (await lore.hear("general", "mei", "is it a secret?", thread=root)).requests


@only_on("slack")
async def test_follow_ups_can_be_turned_off(lore, configure):
    configure(LORE_FOLLOW_UPS="false")
    await lore.start("general")
    root = (await lore.hear("general", "tom", "the launch is on Friday")).message
    await lore.ask("general", "mei", "when is the launch?", thread=root)
    assert not (await lore.hear("general", "mei", "and who owns it?", thread=root)).requests


async def test_private_notices_come_in_each_members_language(lore, stage, configure):
    configure(LORE_LANGUAGE="auto")
    stage.set_language("mei", "zh-CN")
    await lore.start("general")
    assert "永久删除" in (await lore.command("general", "mei", "/forget me")).text
    assert "for good" in (await lore.command("general", "tom", "/forget me")).text
    helped = (await lore.ask("general", "mei", "help")).card
    assert ("Mention me" in helped.text) == (helped.only_for is None)


@only_on("slack")
async def test_forget_me_says_so_when_the_purge_fails_and_finishes_later(lore, monkeypatch):
    await lore.start("general")
    await lore.hear("general", "mei", "kiwi42")
    usage = shutil.disk_usage(".")
    with monkeypatch.context() as full:
        full.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1))
        card = (await lore.command("general", "mei", "/forget me")).card
        assert "could not yet remove" in (await lore.press(card, "Confirm", "mei")).text
        await until(lambda: lore.told("root") and lore.service.problems())
    await until(lambda: not on_disk(lore.app.memory.folder, "kiwi42") and not lore.service.problems())


@only_on("slack")
async def test_each_days_storage_fault_is_reported(lore, clock):
    await lore.start("general")
    for detail in ("1.db is full", "1.db is full", "2.db is damaged"):
        await lore.service.alerts("storage", detail)
    clock.advance(days=1)
    await lore.service.alerts("storage", "1.db is full")
    await lore.settle()
    assert len(lore.told("root")) == 3


@only_on("slack")
async def test_an_unusual_expiry_is_put_to_the_admins(lore, stage, configure):
    for number in range(12):
        await stage.say("general", "mei", f"old {number}", time=ago(days=400) + timedelta(minutes=number))
    await lore.start("general")
    await lore.stop()
    configure(LORE_RETENTION_DAYS=30)
    await lore.start()
    await until(lambda: lore.told("root"))
    assert ("/forget expired" in lore.told("root")[0], len(lore.kept("general"))) == (True, 12)
    await lore.press((await lore.command("general", "root", "/forget expired")).card, "Confirm", "root")
    assert lore.kept("general") == []


@only_on("slack")
async def test_a_correction_is_a_follow_up_and_typed_commands_speak_the_members_language(
    lore, stage, claude, configure
):
    configure(LORE_FOLLOW_UPS="true", LORE_LANGUAGE="auto")
    stage.set_language("mei", "zh-CN")
    await lore.start("general")
    await lore.command("general", "root", "/remember launch = 1 February")
    claude.answer = citing("1 February")
    asked = await lore.ask("general", "mei", "when is the launch?")
    offered = await lore.hear("general", "mei", "That's wrong, it's 2 February", thread=asked.message)
    assert "2 February" in offered.text and "Shall I" not in offered.text
