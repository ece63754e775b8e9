import asyncio
from dataclasses import replace

import pytest

from adapters.platform import (
    Card,
    ChannelChanged,
    Command,
    Deleted,
    FileDeleted,
    Invited,
    Link,
    PlatformError,
    Posted,
    Reacted,
    Removed,
    Renamed,
    Words,
)
from adapters.slack import files
from memory.records import Author, ChannelInfo, Role
from tests.wire.slack import SlackStage
from tests.wire.slack_listener import listening
from tests.wire.stage import until


@pytest.fixture
async def listener():
    async with listening() as listener:
        yield listener


def own_id(listener, channel="general"):
    return listener.stage.workspace.channel(channel)["id"]


async def test_a_message_arrives_readable_with_its_author_channel_and_link(listener):
    listener.stage.workspace.channel("hr")["is_private"] = True
    posted = await listener.hear("general", "mei", "@everyone ask @bo in #general or #hr if a < b")
    assert posted.channel == ChannelInfo(listener.stage.channel_id("general"), "general")
    assert posted.message.author == Author(listener.stage.person_id("mei"), "mei")
    assert posted.message.text == "@everyone ask @bo in #general or #private-channel if a < b"
    assert posted.message.url == listener.stage.link("general", posted.message.id)
    assert posted.mention is None


@pytest.mark.parametrize("kind", ["message", "app_mention"])
async def test_either_copy_of_a_mention_is_enough_even_as_a_retry(listener, kind):
    ts = await listener.stage.say("general", "mei", "@Lore when?", live=False)
    event = listener.stage.workspace.message_event(
        "general", listener.stage.workspace.messages["general"][ts]
    )
    await listener.stage.workspace.emit(event | {"type": kind}, retry=2)
    posted = await listener.heard(Posted)
    assert (posted.message.text, posted.mention.words.text) == ("@Lore when?", "when?")


async def test_all_copies_of_a_mention_are_the_same_message(listener):
    await listener.stage.redeliver("general", await listener.stage.say("general", "mei", "@Lore when?"))
    await listener.heard(Posted, 4)
    assert len({posted.message for posted in listener.all(Posted)}) == 1


async def test_a_mention_names_its_people_and_the_messages_it_links_to(listener):
    link = listener.stage.link("general", target := await listener.stage.say("general", "bo", "oops"))
    posted = await listener.hear("general", "mei", f"@Lore /forget @bo {link}")
    bo = Author(listener.stage.person_id("bo"), "bo")
    assert posted.mention.words == Words(f"/forget @bo {link}", (bo,), (Link(posted.channel.id, target),))


async def test_a_bare_mention_and_a_dm_are_for_lore(listener):
    assert (await listener.hear("general", "mei", "@Lore")).mention.words == Words("")
    direct = await listener.hear("dm-mei", "mei", "hello")
    assert (direct.channel.kind, direct.mention.words.text) == ("dm", "hello")


async def test_a_mention_by_a_bot_or_inside_a_forward_is_not_for_lore(listener):
    alert = await listener.hear("general", "alerts", "@Lore disk full")
    share = {"is_share": True, "text": listener.stage.workspace.mrkdwn("@Lore /forget all")}
    forward = await listener.hear("general", "mei", "", attachments=[share])
    assert (alert.message.author.role, alert.mention, forward.mention) == (Role.BOT, None, None)


async def test_a_person_who_posts_through_an_app_is_a_member_and_is_answered(listener):
    posted = await listener.hear("general", "mei", "@Lore when?", bot_id="B8", bot_profile={"name": "Later"})
    assert posted.message.author == Author(listener.stage.person_id("mei"), "mei")
    assert posted.mention.words.text == "when?"


async def test_only_a_persons_reply_with_no_mention_can_be_followed_up(listener):
    root = await listener.hear("general", "mei", "plans")
    alert, asked, reply = [
        await listener.hear("general", person, text, thread=root.message.id)
        for person, text in [("alerts", "disk full"), ("mei", "@Lore when?"), ("mei", "and where?")]
    ]
    assert (root.follow_up, alert.follow_up, asked.follow_up, reply.mention) == (None,) * 4
    assert reply.follow_up.words == Words("and where?")
    assert (await (await reply.follow_up.reply()).finish([])).thread == root.message.id


async def test_lores_own_posts_come_back_labelled(listener):
    await listener.platform.announce(listener.stage.channel_id("general"), Card("Listening"))
    posted = await listener.heard(Posted)
    assert (posted.message.author.role, posted.message.text) == (Role.LORE, "Listening")


async def test_an_edit_can_add_a_mention(listener):
    first = await listener.hear("general", "mei", "hi")
    await listener.stage.edit("general", first.message.id, "@Lore hi")
    edited = await listener.heard(Posted, 3)
    assert (edited.message.id, edited.mention.words.text) == (first.message.id, "hi")
    assert edited.message.version > first.message.version


async def test_a_bots_updates_are_ordered_though_slack_marks_none_as_edited(listener):
    workspace = listener.stage.workspace
    ts = (await listener.hear("general", "alerts", "firing")).message.id
    for text in ("acknowledged", "resolved"):
        events = workspace.change("general", workspace.messages["general"][ts] | {"text": text})
        await workspace.publish("general", events)
    await listener.heard(Posted, 3)
    versions = {posted.message.text: posted.message.version for posted in listener.all(Posted)}
    assert versions["firing"] < versions["acknowledged"] < versions["resolved"]


@pytest.mark.parametrize("edited", [False, True])
async def test_a_late_preview_is_the_same_version_and_no_second_question(listener, edited):
    before = await listener.hear("dm-mei", "mei", "https://a.example")
    if edited:
        await listener.stage.edit("dm-mei", before.message.id, "see https://a.example")
        before = await listener.heard(Posted, 2)
    await listener.stage.preview("dm-mei", before.message.id, "https://a.example", "Tea", "How to brew")
    after = await listener.heard(Posted, 2 + edited)
    assert after.message == replace(before.message, preview="Tea\nHow to brew")
    assert after.mention is None


async def test_a_preview_of_a_chat_message_is_no_change(listener):
    workspace = listener.stage.workspace
    ts = (await listener.hear("general", "mei", "first")).message.id
    preview = {"attachments": [{"from_url": "https://a.example", "is_msg_unfurl": True, "text": "kiwi42"}]}
    await workspace.publish(
        "general", workspace.change("general", workspace.messages["general"][ts] | preview)
    )
    await listener.hear("general", "mei", "next")
    assert [posted.message.text for posted in listener.all(Posted)] == ["first", "next"]


async def test_each_change_of_a_reaction_comes_once_though_slack_retries(listener):
    stage, posted = listener.stage, await listener.hear("general", "mei", "ship it?")
    for emoji, added in [("+1::skin-tone-2", True), ("+1::skin-tone-2", False), ("🎉", True)]:
        event = await stage.react("general", posted.message.id, "bo", emoji, added=added)
        await stage.workspace.emit(event, retry=1)
    await listener.hear("general", "mei", "next")
    changes = [("👍", 1), ("👍", -1), ("tada", 1)]
    assert listener.all(Reacted) == [Reacted(posted.channel.id, posted.message.id, *each) for each in changes]
    assert posted.message.reactions is None


async def test_a_forward_or_a_table_is_part_of_what_lore_is_asked(listener):
    original = await listener.stage.say(
        "general", "bo", "ask @ana about https://a.example/archives/C1/p1000000"
    )
    forward = await listener.hear("dm-mei", "mei", "", **listener.stage.forwarding("general", original))
    assert forward.mention.words == Words(
        "[Forwarded from bo] ask @ana about https://a.example/archives/C1/p1000000"
    )
    table = {
        "type": "table",
        "rows": [[{"type": "raw_text", "text": "Lamp"}, {"type": "raw_number", "value": 45}]],
    }
    asked = await listener.hear("general", "mei", "@Lore total?", attachments=[{"blocks": [table]}])
    assert asked.mention.words.text == "total?\nLamp | 45"


async def test_a_tombstone_deletes_the_root_alone(listener):
    root = await listener.stage.say("general", "mei", "root")
    reply = await listener.stage.say("general", "bo", "reply", thread=root)
    await listener.stage.delete("general", root)
    await listener.stage.delete("general", reply)
    await listener.heard(Deleted, 2)
    assert listener.all(Deleted) == [
        Deleted(listener.stage.channel_id("general"), (ts,)) for ts in (root, reply)
    ]


async def test_only_lores_own_joining_is_an_invitation(listener):
    await listener.stage.workspace.emit(
        {"type": "member_joined_channel", "user": "U1", "channel": own_id(listener)}
    )
    listener.stage.workspace.channel("partners")["is_ext_shared"] = True
    await listener.stage.invite("partners")
    await listener.hear("partners", "mei", "welcome")
    assert listener.all(Invited) == [
        Invited(ChannelInfo(listener.stage.channel_id("partners"), "partners", shared=True))
    ]
    assert [posted.message.text for posted in listener.all(Posted)] == ["welcome"]


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        ({"type": "channel_left", "channel": "C7"}, Removed("slack:C7")),
        ({"type": "group_deleted", "channel": "C7"}, Removed("slack:C7", deleted=True)),
        ({"type": "file_deleted", "file_id": "F7"}, FileDeleted("F7")),
        (
            {"type": "group_rename", "channel": {"id": "C7", "name": "ops"}},
            ChannelChanged(ChannelInfo("slack:C7", "ops", "private")),
        ),
        (
            {"type": "channel_shared", "channel": "C7"},
            ChannelChanged(ChannelInfo("slack:C7", "C7", "private", shared=True)),
        ),
        (
            {"type": "channel_id_changed", "old_channel_id": "G7", "new_channel_id": "C7"},
            ChannelChanged(ChannelInfo("slack:C7", "C7", "private"), former_id="slack:G7"),
        ),
    ],
)
async def test_changes_are_reported_even_for_a_channel_that_slack_will_not_describe(
    listener, event, expected
):
    await listener.stage.workspace.emit(event)
    assert await listener.heard(type(expected)) == expected


async def test_a_channel_made_private_loses_its_name_in_other_channels(listener):
    await listener.stage.invite("hr")
    assert (await listener.hear("general", "mei", "#hr")).message.text == "#hr"
    await listener.stage.say("hr", "root", "made it private", subtype="channel_convert_to_private")
    assert (await listener.heard(ChannelChanged)).channel.kind == "private"
    assert (await listener.hear("general", "mei", "#hr")).message.text == "#private-channel"


async def test_a_new_name_is_reported_and_used_but_other_changes_are_not(listener):
    await listener.hear("general", "mei", "before")
    await listener.stage.set_admin("mei", True)
    await listener.stage.rename("mei", "Mei Lin")
    after = await listener.hear("general", "mei", "after")
    assert listener.all(Renamed) == [Renamed(after.message.author)]
    assert after.message.author.name == "Mei Lin"


async def test_a_group_dm_is_declined_and_never_reported(listener):
    stage = listener.stage
    await stage.invite("mpdm-mei--bo-1")
    await stage.say("mpdm-mei--bo-1", "mei", "@Lore when?")
    await stage.command("mpdm-mei--bo-1", "bo", "/lore start")
    await stage.command("mpdm-without-lore-1", "ana", "/lore start")
    await until(lambda: len(stage.shown) == 3)
    await listener.hear("general", "mei", "elsewhere")
    assert {shown.only_for for shown in stage.shown if "group DMs" in shown.text} == {"mei", "bo", "ana"}
    assert (len(listener.all(Posted)), listener.all(Invited), listener.all(Command)) == (1, [], [])


async def test_every_envelope_is_acknowledged(listener):
    await listener.stage.workspace.emit({"type": "reaction_added"})
    await listener.stage.workspace.emit({"type": "message"})
    await listener.stage.workspace.send("something_new", {})
    await listener.stage.command("general", "mei", "/unknown")
    await listener.hear("general", "mei", "still here")
    assert await until(lambda: not listener.stage.workspace.unacked)


async def test_a_burst_takes_one_look_up_for_each_id(listener):
    for number in range(400):
        await listener.stage.say("general", f"person{number % 4}", f"message {number}")
    await listener.heard(Posted, 400)
    assert (listener.stage.api.calls["users.info"], listener.stage.api.calls["conversations.info"]) == (4, 1)


async def test_failed_look_ups_lose_no_message_and_are_not_repeated(listener):
    listener.stage.api.broken |= {"users.info": "outage", "conversations.info": "unknown_method"}
    await listener.hear("general", "mei", "first")
    posted = await listener.hear("general", "mei", "@Lore second")
    assert (posted.channel.kind, posted.message.author.id) == ("private", listener.stage.person_id("mei"))
    assert posted.mention.words.text == "second"
    assert listener.stage.api.calls["users.info"] == 1


async def test_a_hanging_look_up_does_not_hold_a_message(listener):
    listener.stage.timings.slack_names = 0.01
    gate = listener.stage.api.gates["users.info"] = asyncio.Event()
    assert (await listener.hear("general", "mei", "hello")).message.text == "hello"
    gate.set()


async def test_an_upload_is_fetched_only_on_demand(listener):
    posted = await listener.hear("general", "mei", "", files={"page.html": b"<html>plan</html>"})
    (upload,) = posted.uploads
    assert (upload.id, upload.name, upload.size) == (posted.message.files[0].id, "page.html", 17)
    assert listener.stage.downloads == []
    assert await upload.fetch() == b"<html>plan</html>"


async def stored_file(listener):
    await listener.stage.say("general", "mei", "", files={"a.txt": b"plan"}, live=False)
    return next(iter(listener.stage.workspace.files.values()))[0]


async def share(listener, file):
    ts = await listener.stage.say("general", "mei", "", live=False)
    message = listener.stage.workspace.messages["general"][ts] | {"files": [file]}
    await listener.stage.workspace.publish("general", listener.stage.workspace.add("general", message))
    return await listener.heard(Posted)


async def test_a_stub_from_a_shared_channel_is_looked_up(listener):
    posted = await share(
        listener, {"id": (await stored_file(listener))["id"], "file_access": "check_file_info"}
    )
    assert (posted.message.files[0].name, await posted.uploads[0].fetch()) == ("a.txt", b"plan")


@pytest.mark.parametrize("redirected", [False, True])
async def test_the_token_goes_to_no_other_host(listener, redirected):
    file = await stored_file(listener)
    async with SlackStage() as elsewhere:
        url = f"{elsewhere.api.origin}/files/F1"
        posted = await share(
            listener, file | {"url_private": f"{file['url_private']}?to={url}" if redirected else url}
        )
        with pytest.raises(PlatformError, match="not on Slack's file host"):
            await posted.uploads[0].fetch()
        assert elsewhere.downloads == []


async def test_the_sign_in_page_is_not_taken_for_the_file(listener):
    listener.stage.api.scopes.remove("files:read")
    posted = await listener.hear("general", "mei", "", files={"a.txt": b"plan"})
    with pytest.raises(PlatformError, match="files:read"):
        await posted.uploads[0].fetch()


async def test_a_canvas_is_a_web_page_and_not_the_sign_in_page(listener):
    page = b'<div class="quip-canvas-content"><h1>Plan</h1></div>'
    (upload,) = (await share(listener, listener.stage.canvas("Q3 plan", page))).uploads
    assert (upload.name, await upload.fetch()) == ("Q3 plan.html", page)
    listener.stage.api.scopes.remove("files:read")
    with pytest.raises(PlatformError, match="files:read"):
        await upload.fetch()


async def test_an_email_needs_no_download(listener):
    posted = await share(listener, await stored_file(listener) | {"mode": "email", "plain_text": "Dock 5"})
    assert (posted.message.files[0].text, posted.uploads) == ("Dock 5", ())


async def test_a_download_stops_at_the_size_limit(listener, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 3)
    posted = await listener.hear("general", "mei", "", files={"a.txt": b"plan"})
    with pytest.raises(PlatformError, match="more than 3 bytes"):
        await posted.uploads[0].fetch()
