"""What was erased stays erased: in every part of a message, and through syncs, imports and restores."""

import json

import pytest

from tests.scenarios.running_lore import ago, fill, only_on
from tests.support.channels import on_disk
from tests.wire.discord_server import LORE
from tests.wire.stage import until


def is_gone(lore, channel, words):
    lore.memory(channel).forgetting.purge()
    return not on_disk(lore.app.memory.folder, words)


async def forget(lore, channel, person, words):
    preview = (await lore.command(channel, person, f"/forget {words}")).card
    text = preview.text
    return text, (await lore.press(preview, "Confirm", person)).text


@only_on("slack")
@pytest.mark.parametrize("text", ["the figures", ""])
async def test_a_file_that_was_deleted_while_lore_was_away_is_erased(lore, stage, text):
    await lore.start("general")
    shared = await lore.hear("general", "mei", text, files={"pay.txt": b"Tom earns plum77"})
    await lore.stop()
    stage.delete_file_unnoticed("general", shared.message)
    await lore.start()
    assert is_gone(lore, "general", "plum77")
    assert lore.kept("general") == [text] * bool(text)


@pytest.mark.parametrize("live", [True, False])
async def test_a_removed_preview_is_erased_and_no_restore_brings_it_back(lore, stage, tmp_path, live):
    await lore.start("general")
    said = (await lore.hear("general", "mei", "see https://example.org/a")).message
    await lore.react(stage.preview("general", said, "https://example.org/a", "Plum77 clinic", "Book now"))
    lore.app.memory.back_up(tmp_path / "backup")
    assert not is_gone(lore, "general", "Plum77")
    await lore.react(stage.remove_previews("general", said, live=live))
    if not live:
        await lore.restart()
    assert is_gone(lore, "general", "Plum77")
    await lore.stop()
    lore.app.memory.restore(tmp_path / "backup")
    assert (is_gone(lore, "general", "Plum77"), len(lore.kept("general"))) == (True, 1)


@only_on("slack")
@pytest.mark.parametrize("live", [True, False])
async def test_an_edited_canvas_replaces_its_old_text(lore, stage, live):
    await lore.start("general")
    canvas = stage.canvas("Plan", b'<div class="quip-canvas-content"><p>We fire plum77</p></div>')
    stage.workspace.add(
        "general",
        {"type": "message", "ts": stage.workspace.stamp(), "text": "", "files": [canvas]}
        | {"user": stage.workspace.user("mei")["id"]},
    )
    await lore.restart()
    assert not is_gone(lore, "general", "plum77")
    page = b'<div class="quip-canvas-content"><p>We hire fig19</p></div>'
    await lore.react(stage.edit_canvas("general", canvas, page, live=live))
    if not live:
        await lore.restart()
    assert is_gone(lore, "general", "plum77")
    assert "We hire fig19" in (await lore.ask("general", "tom", "whom do we hire?")).prompt


@only_on("discord")
@pytest.mark.parametrize("live", [True, False])
async def test_a_renamed_forum_post_loses_its_old_title(lore, stage, tmp_path, live):
    await stage.post_in_forum("help", "root", "Welcome", "ask here")
    await lore.start("help")
    post = (
        await lore.react(stage.post_in_forum("help", "mei", "Plum77 is leaving", "who takes over?"))
    ).message
    await lore.hear("help", "tom", "I will", thread=post)
    lore.app.memory.back_up(tmp_path / "backup")
    stage.name_thread(post, "Handover", live=live)
    await (lore.settle() if live else lore.restart())
    assert is_gone(lore, "help", "Plum77")
    assert "Handover\nwho takes over?" in lore.kept("help")
    await lore.stop()
    lore.app.memory.restore(tmp_path / "backup")
    assert is_gone(lore, "help", "Plum77")


@only_on("discord")
async def test_a_title_made_from_an_erased_persons_message_does_not_return(lore, stage):
    await lore.start("general")
    root = (await lore.hear("general", "mei", "I have plum77")).message
    await lore.hear("general", "tom", "get well", thread=root)
    stage.name_thread(root, "I have plum77")
    await forget(lore, "general", "mei", "me")
    await lore.hear("general", "tom", "and rest", thread=root)
    await lore.restart()
    assert (is_gone(lore, "general", "plum77"), lore.kept("general")) == (True, ["get well", "and rest"])


@only_on("slack")
async def test_forget_me_takes_the_pins_that_she_offered_or_made_in_her_dm(lore, stage):
    await lore.start("general")
    await lore.hear("dm-mei", "mei", "hello")
    own = (await lore.command("dm-mei", "mei", "/remember my doctor = plum77")).card
    await lore.press(own, own.buttons[0], "mei")
    offered = (await lore.command("general", "mei", "/remember my desk = fig19")).card
    await lore.press(offered, offered.buttons[0], "mei")
    sent = next(one for one in stage.shown if one.channel == "dm-root" and one.buttons)
    await lore.press(sent, sent.buttons[0], "root")
    await lore.command("general", "root", "/remember wifi = heron")
    assert [len(lore.memory(one).pins()) for one in ("dm-mei", "general")] == [1, 2]
    preview, _ = await forget(lore, "general", "mei", "me")
    assert "pins that you offered" in preview
    assert [on_disk(lore.app.memory.folder, words) for words in ("plum77", "fig19")] == [False, False]
    assert [pin.text for pin in lore.memory("general").pins()] == ["wifi = heron"]


@only_on("slack")
async def test_words_that_are_forgotten_during_a_backfill_are_not_read_in_later(lore, stage, short_pages):
    await stage.say("general", "mei", "Tom has plum77", time=ago(days=9), live=False)
    await stage.say(
        "general", "mei", "a file", time=ago(days=8), files={"a.txt": b"TOM HAS PLUM77"}, live=False
    )
    await fill(stage, 12, days=5)
    await lore.start()
    with stage.stalled_history() as waiting:
        await lore.enrol("general")
        await until(lambda: waiting)
        _, done = await forget(lore, "general", "root", "has plum77")
        assert "will keep no older message" in done
        await lore.stop()
    await lore.start()
    await lore.backfilled("general")
    assert (is_gone(lore, "general", "plum77"), len(lore.kept("general"))) == (True, 12)
    await lore.hear("general", "mei", "the shop has plum77 again")
    assert len(lore.kept("general")) == 13


@only_on("slack")
async def test_a_channel_whose_id_changed_while_lore_was_away_is_recognised(lore, stage):
    await lore.start("general", "ops")
    await lore.hear("general", "mei", "Tom has plum77")
    await lore.command("general", "root", "/remember wifi = heron")
    await forget(lore, "general", "root", "plum77")
    await lore.command("general", "root", "/lore reach off")
    await lore.hear("ops", "mei", "on the record")
    await lore.command("ops", "root", "/lore stop")
    await lore.hear("ops", "mei", "off the record fig19")
    numbers = [lore.record(one).number for one in ("general", "ops")]
    await lore.stop()
    for channel in ("general", "ops"):
        await stage.change_id(channel)
        stage.workspace.channel(channel)["name"] = f"ext-{channel}"
    await lore.start()
    assert [lore.record(one).number for one in ("general", "ops")] == numbers
    assert (is_gone(lore, "general", "plum77"), is_gone(lore, "ops", "fig19")) == (True, True)
    assert (lore.record("general").listening, lore.record("ops").listening) == (True, False)
    assert (len(lore.memory("general").pins()), lore.app.memory.closed.numbers()) == (1, {numbers[0]})


@only_on("slack")
@pytest.mark.parametrize(
    ("choice", "kept"), [("It was #general", []), ("It is a new channel", ["Tom has plum77"])]
)
async def test_a_channel_that_may_have_moved_waits_for_an_admin(lore, stage, choice, kept):
    await lore.start("general")
    await lore.hear("general", "mei", "Tom has plum77")
    await forget(lore, "general", "root", "all")
    await lore.stop()
    await stage.change_id("general")
    await lore.start()
    assert (lore.record("general").listening, lore.kept("general")) == (False, [])
    assert "under another id" in "".join(lore.told("root"))
    (asked,) = [one for one in (await lore.command("general", "root", "/lore start")).shown if one.buttons]
    await lore.press(asked, choice, "root")
    await lore.backfilled("general")
    assert (lore.record("general").listening, lore.kept("general")) == (True, kept)


@only_on("discord")
async def test_an_import_knows_lores_old_replies_by_its_id(lore, stage, cli, tmp_path):
    def export(name):
        said = {
            "id": name,
            "type": "Default",
            "timestamp": ago(days=1).isoformat(),
            "content": "It is plum77",
        }
        said["author"] = {"id": LORE, "name": "Archivist", "isBot": True, "discriminator": "1234"}
        channel = {"id": name, "type": "GuildTextChat", "name": name}
        (tmp_path / "a.json").write_text(
            json.dumps({"guild": {"id": "1"}, "channel": channel, "messages": [said]})
        )
        return tmp_path / "a.json"

    assert "1 added" in cli("import", export("71")).out  # Lore has never connected
    await lore.start()
    await until(lambda: not on_disk(lore.app.memory.folder, "plum77"))
    assert "posts by Lore" in cli("import", export("72")).out
