"""What `/lore status` and `/lore summary` say of notes that are still to come."""

import pytest

from tests.scenarios.running_lore import ago, only_on
from tests.wire.claude import Fails, Says
from tests.wire.stage import until


async def said(lore, name):
    return (await lore.command("general", "root", f"/lore {name}")).text


@only_on("slack")
@pytest.mark.parametrize(
    ("settings", "status", "summary"),
    [
        ({}, "The cap allows that", "Claude is refusing"),
        ({"LORE_MONTHLY_CAP_USD": 0.001}, "The cap leaves only $0.00", "cap leaves no room"),
        ({"ANTHROPIC_API_KEY": ""}, "none until Claude's key", "without Claude's key"),
    ],
)
async def test_history_without_notes_has_a_cost_and_a_reason(
    lore, claude, configure, settings, status, summary
):
    configure(**settings)
    claude.rejection = Fails(401)
    for days in range(3, 9):
        await lore.stage.say("general", "mei", f"We shipped part {days}", time=ago(days=days), live=False)
    await lore.start("general")
    if not settings:
        await until(lambda: lore.service.note_taker.is_refused)
    shown = await said(lore, "status")
    assert ("will likely cost $0." in shown, status in shown) == (True, True)
    assert summary in await said(lore, "summary")


@only_on("slack")
async def test_a_summary_is_promised_only_while_talk_waits_for_its_notes(lore):
    await lore.start("general")
    assert "nothing to note" in await said(lore, "summary")
    await lore.hear("general", "mei", "The launch is on Friday")
    assert "I write one once" in await said(lore, "summary")
    assert "likely cost" not in await said(lore, "status")
    await lore.command("general", "root", "/lore stop")
    assert "not listening" in await said(lore, "summary")


@only_on("slack")
async def test_a_summary_whose_notes_failed_is_not_promised(lore, claude):
    claude.notes["EpisodeNotes"] = lambda _: Says("", stop="refusal")
    await lore.stage.say("general", "mei", "The launch is on Friday", time=ago(hours=3), live=False)
    await lore.start("general")
    await until(lambda: lore.census("general").episodes_failed)
    assert "attempts at it failed" in await said(lore, "summary")
