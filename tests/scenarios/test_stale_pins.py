"""Later talk that contradicts a pin."""

import pytest

from tests.scenarios.running_lore import only_on
from tests.support.claude_scripts import fact, finding, judging
from tests.wire.stage import until


@pytest.fixture
def says(lore, claude, clock):
    """Somebody gives the launch a date, and the note-taker holds that against the pin."""

    async def say(channel, day, relation="replaces"):
        claude.notes["EpisodeNotes"] = finding(fact(f"launch on {day}", day))
        claude.notes["Verdicts"] = judging(relation)
        said = await lore.hear(channel, "tom", f"We launch on {day}", time=clock())
        clock.advance(hours=2)
        await until(lambda: lore.memory(channel).teaching.facts_with(f"on {day}")[1])
        await until(lambda: not lore.census(channel).episodes_waiting)
        return said

    return say


async def test_the_answer_sees_both_and_the_pinner_is_told_once(lore, stage, configure, says):
    configure(LORE_ADMINS=stage.person_id("ola"))
    await lore.start("general")
    await lore.command("general", "ola", "/remember launch = 1 February")
    said = await says("general", "9 March")
    (told,) = await until(lambda: lore.told("ola"))
    assert ("launch = 1 February (ola" in told, "launch on 9 March (tom" in told) == (True, True)
    assert (stage.link("general", said.message) in told, "`/forget 1`" in told) == (True, True)

    lines = (
        (await lore.ask("general", "mei", "what is new?")).prompt.partition("# Key facts\n")[2].splitlines()
    )
    assert ("(pinned by ola 20" in lines[0], "(said by tom 20" in lines[1], "9 March" in lines[1]) == (
        True,
    ) * 3
    assert (
        "February (pinned; later talk differs)" in (await lore.command("general", "mei", "/lore facts")).text
    )

    await lore.restart()
    await says("general", "10 March")
    await until(lambda: not lore.app.memory.agenda.due("stale_pins"))
    assert (lore.told("ola"), lore.told("root")) == ([told], [])


@only_on("slack")
async def test_once_the_pinner_has_left_the_channel_its_other_admins_are_told(lore, stage, configure, says):
    configure(LORE_ADMINS=f"{stage.person_id('ola')}, {stage.person_id('mei')}", LORE_LANGUAGE="zh")
    stage.make_private("plans")
    for person in ("ola", "mei", "tom"):
        await stage.let_in("plans", person)
    await lore.start("plans")
    await lore.command("plans", "ola", "/remember launch = 1 February")
    await stage.shut_out("plans", "ola")
    await says("plans", "9 March")
    assert "#plans 里的一条固定事实可能已过时" in (await until(lambda: lore.told("mei")))[0]
    assert (lore.told("ola"), lore.told("root")) == ([], [])


@only_on("slack")
async def test_a_notice_that_reached_nobody_is_tried_again(lore, stage, clock, says):
    await lore.start("general")
    await lore.command("general", "root", "/remember launch = 1 February")
    stage.api.broken["chat.postMessage"] = "outage"
    tried = stage.api.calls["chat.postMessage"]
    await says("general", "9 March")
    await until(lambda: stage.api.calls["chat.postMessage"] > tried)
    await until(lambda: not lore.app.memory.agenda.due("stale_pins"))
    del stage.api.broken["chat.postMessage"]
    clock.advance(hours=7)
    assert "9 March" in (await until(lambda: lore.told("root")))[0]
