"""Hearing everything: the backfill, gaps and the sweep."""

import asyncio
from datetime import UTC

import pytest

from adapters.exports.formats import read_export
from bot.ops.import_export import Importer
from memory.errors import LoreError
from tests.scenarios.running_lore import ago, fill
from tests.support.channels import workspace_of
from tests.wire.stage import until


def notes(numbers):
    return [f"note {number}" for number in numbers]


async def test_backfill_goes_newest_first_says_so_and_resumes(lore, stage, short_pages):
    oldest, *_ = await fill(stage, 18, days=100)
    await stage.say("general", "tom", "a reply", thread=oldest, time=ago(days=101, hours=-25), live=False)
    await lore.start()
    with stage.stalled_history() as stalled:
        await lore.enrol("general")
        await until(lambda: stalled)
        newest_page = [number for number in range(1, 18) if f"note {number}" in lore.kept("general")]
        assert newest_page in ([14, 15, 16, 17], [15, 16, 17])  # Lore's own notices take the rest
        assert "still reading" in (await lore.ask("general", "tom", "hi")).text
        status = (await lore.command("general", "tom", "/lore status")).text
        assert f"have reached {ago(days=100, hours=-newest_page[0]):%Y-%m-%d}" in status
        await lore.stop()

    await lore.start()
    await lore.backfilled("general")
    assert sorted(lore.kept("general")) == sorted([*notes(range(18)), "a reply", "@Lore hi"])
    assert (await lore.ask("general", "tom", "hi")).text == "Noted."


async def test_what_happened_while_lore_was_down_is_picked_up(lore, stage, short_pages):
    root, edited, deleted, _ = await fill(stage, 4, days=30)
    await lore.start("general")
    await lore.stop()
    lore.set_synced_until("general", ago(hours=3))
    await stage.say("general", "tom", "@Lore too late", time=ago(hours=2))
    await stage.say("general", "tom", "a late reply", thread=root)
    await stage.edit("general", edited, "corrected")
    await stage.delete("general", deleted)
    question = await stage.say("general", "tom", "@Lore still there?")
    for number in range(4, 12):
        await stage.say("general", "ola", f"note {number}")

    await lore.start()
    missed = ["corrected", "a late reply", "@Lore too late", "@Lore still there?"]
    assert sorted(lore.kept("general")) == sorted([*notes([0, *range(3, 12)]), *missed])
    assert [shown.answers for shown in stage.shown if shown.text == "Noted."] == [question]


async def test_long_gap_in_one_channel_does_not_delay_a_missed_mention_in_another(lore, stage, short_pages):
    await lore.start("general", "ops")
    await lore.stop()
    await fill(stage, 12, days=1)
    question = await stage.say("ops", "tom", "@Lore still there?")
    with stage.stalled_history():
        await lore.start(wait=False)
        await until(lambda: [shown.answers for shown in stage.shown if shown.text == "Noted."] == [question])


async def test_sweep_finds_old_edits_deletes_and_replies(lore, stage, short_pages, clock):
    root, edited, deleted, other_root, *_ = await fill(stage, 8, days=200)
    alert = await stage.say("general", "alerts", "build running", time=ago(days=199), live=False)
    reply = await stage.say(
        "general", "tom", "the only reply", thread=other_root, time=ago(days=198), live=False
    )
    await lore.start("general")
    assert len(lore.kept("general")) == 10
    await stage.say("general", "tom", "a late reply", thread=root, live=False)
    await stage.edit("general", edited, "corrected", live=False)
    await stage.edit("general", alert, "build passed", live=False)
    for message in (deleted, reply):
        await stage.delete("general", message, live=False)

    clock.advance(days=4)
    expected = ["note 0", "corrected", *notes(range(3, 8)), "build passed", "a late reply"]
    await until(lambda: lore.kept("general") == expected)


async def test_mass_absence_is_hidden_until_an_admin_confirms(lore, stage):
    oldest, _, *vanishing = await fill(stage, 14, days=10)
    await lore.start("general")
    for message in (oldest, *vanishing):
        await stage.delete("general", message, live=False)
    await lore.restart()
    assert (lore.kept("general"), lore.census("general").hidden) == (notes(range(14)), 12)
    assert "note 7" not in (await lore.ask("general", "tom", "what is in the notes?")).prompt
    assert "12 messages vanished" in (await lore.command("general", "tom", "/lore status")).text
    (warning,) = lore.told("root")
    assert "`/forget missing`" in warning

    await lore.press((await lore.command("general", "root", "/forget missing")).card, "Confirm", "root")
    assert lore.kept("general")[:-1] == notes(range(2))


async def test_unreadable_or_deleted_channel_loses_nothing_and_admins_hear_once(lore, stage):
    await fill(stage, 3, days=10)
    await lore.start("general", "ops")
    await lore.hear("ops", "mei", "the code is kiwi42")
    ops = stage.channel_id("ops")
    await lore.react(stage.delete_channel("ops"))
    with pytest.raises(LoreError, match="hidden"):
        lore.app.readable(ops)

    await stage.forbid_history("general")
    await stage.drop_connection()
    await until(lambda: len(lore.told("root")) == 2)
    await lore.stop()
    await lore.start(wait=False)
    await lore.enrol("other")
    await lore.backfilled("other")
    await lore.settle()
    deleted, unreadable = lore.told("root")
    assert f"--all --channel {ops}" in deleted
    assert f"cannot read the history of {stage.channel_id('general')}" in unreadable
    assert (lore.kept("general"), lore.kept("ops")) == (notes(range(3)), ["the code is kiwi42"])


async def test_history_that_was_imported_and_then_read_live_is_one_channel(lore, stage, open_app, tmp_path):
    first, *_ = await fill(stage, 3, days=10)
    importer = Importer(open_app().memory, include_private=True)
    export = stage.export("general", tmp_path / "export")
    await asyncio.to_thread(importer.take, read_export(export, UTC, lambda _: None))
    assert importer.report.outcomes == {"added": 3}
    await stage.say("general", "mei", "note 3")

    await lore.start("general")
    assert (len(workspace_of(lore.app).channels.all()), lore.kept("general")) == (1, notes(range(4)))
    lore.claude.answer = lambda request: f"See [{request.line_of('note 0')}]."
    assert stage.link("general", first) in (await lore.ask("general", "tom", "what is note 0?")).text
