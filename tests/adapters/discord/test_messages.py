"""What the Discord adapter hears."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest.mock import ANY

import pytest

from adapters.platform import (
    Card,
    ChannelChanged,
    Connected,
    Deleted,
    Link,
    Posted,
    Removed,
    ThreadDeleted,
    Words,
)
from memory.records import Author, ChannelInfo, Message, Role
from tests.wire import discord_recorder
from tests.wire.discord_recorder import platform_for, running
from tests.wire.discord_server import ADMIN_ROLE, GUILD, LORE, LORE_ROLE, WEBHOOK, now
from tests.wire.stage import until

stage, recorder = discord_recorder.stage, discord_recorder.recorder

MARCH = datetime(2026, 3, 14, 9, 30, tzinfo=UTC)


async def test_message_arrives_as_a_plain_record(stage, recorder):
    said = await stage.say("general", "mei", "周五用Redis部署", time=MARCH)
    mei = Author(stage.person_id("mei"), "mei")
    assert await recorder.post(said) == Posted(
        ChannelInfo(stage.channel_id("general"), "general"),
        Message(said, mei, MARCH, "周五用Redis部署", url=stage.link("general", said)),
        opening=ANY,
    )


async def test_markup_is_readable_and_only_public_channels_are_named(stage, recorder):
    stage.make_private("hr")
    general, hr = stage.server.channel("general"), stage.server.channel("hr")
    text = f"@Lore @ana <@&{ADMIN_ROLE}> <#{general}> <#{hr}> <a:party:12> <t:1773480600:R> </lore facts:3>"
    post = await recorder.post(await stage.say("general", "mei", text))
    assert (
        post.message.text
        == "@Lore @ana @admins #general #private-channel :party: 2026-03-14 09:30 UTC /lore facts"
    )


@pytest.mark.parametrize("name", ["@Lore", f"<@&{LORE_ROLE}>"])
async def test_lores_user_and_its_role_are_both_mentions(stage, recorder, name):
    link = stage.link("general", "77")
    post = await recorder.post(await stage.say("general", "mei", f"{name} did @ana write {link}?"))
    ana = Author(stage.person_id("ana"), "ana")
    assert post.mention.words == Words(
        f"did @ana write {link}?", (ana,), (Link(stage.channel_id("general"), "77"),)
    )
    assert post.message.text.startswith("@Lore did")


@pytest.mark.parametrize(("person", "text"), [("mei", "@everyone lunch"), ("alerts", "@Lore disk full")])
async def test_everyone_and_other_bots_do_not_address_lore(stage, recorder, person, text):
    post = await recorder.post(await stage.say("general", person, text))
    assert (post.message.text, post.mention) == (text, None)


async def test_reply_to_lore_is_a_mention_even_with_its_ping_off(stage, recorder):
    await recorder.post(await stage.say("general", "mei", "hello"))
    await recorder.platform.announce(stage.channel_id("general"), Card("I remember this channel."))
    own = await recorder.post(stage.shown[0].id)
    target = stage.server.messages[own.message.id]
    reference = {"channel_id": target["channel_id"], "message_id": target["id"]}
    said = await stage.say(
        "general", "mei", "why?", type=19, message_reference=reference, referenced_message=target
    )
    post = await recorder.post(said)
    assert (own.message.author.role, own.mention) == (Role.LORE, None)
    assert (post.mention.words.text, post.message.reply_to) == ("why?", target["id"])


async def test_edits_and_deletes_arrive_for_messages_never_seen(stage, recorder):
    channel = stage.channel_id("general")
    first, second, third = [await stage.say("general", "mei", "hi", live=False) for _ in range(3)]
    await stage.edit("general", first, "@Lore hi")
    edit = await recorder.post(first)
    assert edit.mention and edit.message.edited
    await stage.delete("general", first)
    assert await recorder.take(Deleted) == Deleted(channel, (first,))
    place = stage.server.place(stage.server.channel("general"))
    stage.gateway.dispatch("MESSAGE_DELETE_BULK", {"ids": [second, third], **place})
    assert await recorder.take(Deleted) == Deleted(channel, (second, third))


async def test_link_preview_changes_nothing(stage, recorder):
    said = await stage.say("general", "mei", f"see {stage.link('hr', '5')}")
    before = await recorder.take(Posted)
    preview = {"type": "rich", "description": "kiwi42"}
    stage.server.publish("MESSAGE_UPDATE", {**stage.server.messages[said], "embeds": [preview]})
    assert await recorder.take(Posted) == replace(before, current=True, opening=ANY)


async def test_alert_is_read_from_embeds_and_components_but_not_from_quoted_links(stage, recorder):
    alert = {"type": "rich", "title": "Disk full", "fields": [{"name": "host", "value": "db1"}]}
    quote = {"type": "rich", "url": stage.link("hr", "5"), "description": "kiwi42"}
    box = {"type": 17, "components": [{"type": 10, "content": "Severity 2"}]}
    post = await recorder.post(await stage.say("ops", "alerts", "", embeds=[alert, quote], components=[box]))
    assert (post.message.author.role, post.message.text) == (Role.BOT, "Severity 2\nDisk full\nhost: db1")


@pytest.mark.parametrize(("private", "heading"), [(False, "Forwarded from ana:"), (True, "Forwarded:")])
async def test_forward_is_traced_to_its_author_and_is_no_reply(stage, recorder, private, heading):
    if private:
        stage.make_private("ops")
    original = await stage.say("ops", "ana", "Launch is Friday", files={"plan.txt": b"steps"})
    post = await recorder.post(await stage.say("general", "mei", "", **stage.forwarding("ops", original)))
    assert post.message.text == f"{heading}\n> Launch is Friday"
    assert (post.message.forwards, post.message.reply_to) == ((stage.person_id("ana"),), None)
    assert [file.name for file in post.message.files] == ["plan.txt"]
    assert await post.uploads[0].fetch() == b"steps"


async def test_forward_outlives_its_original(stage, recorder):
    original = await stage.say("ops", "ana", "Launch is Friday")
    fields = stage.forwarding("ops", original)
    await stage.delete("ops", original)
    post = await recorder.post(await stage.say("general", "mei", "", **fields))
    assert (post.message.text, post.message.forwards) == ("Forwarded:\n> Launch is Friday", ())


async def test_notices_and_thread_pointers_never_come(stage, recorder):
    joined = await stage.say("general", "mei", "", type=7)
    reply = await stage.say("general", "ana", "welcome", thread=joined)
    await recorder.post(reply)
    assert [post.message.id for post in recorder.all(Posted)] == [reply]


async def test_uncached_thread_belongs_to_its_parent_at_the_cost_of_one_request(stage, recorder):
    root = await stage.say("general", "mei", "plan", live=False)
    unseen = await stage.say("general", "ana", "first", thread=root, live=False)
    for said in [await stage.say("general", "ana", "more", thread=root) for _ in range(3)]:
        post = await recorder.post(said)
        assert (post.channel.id, post.message.thread) == (stage.channel_id("general"), root)
        assert post.message.url == stage.link("general", said)
    await stage.delete("general", unseen)
    assert await recorder.take(Deleted) == Deleted(stage.channel_id("general"), (unseen,))
    assert stage.rest.requests.count(f"GET /channels/{root}") == 1


async def test_forum_post_is_a_titled_root_that_goes_with_its_thread(stage, recorder):
    root = await stage.post_in_forum("help", "mei", "Login fails", "Since Monday")
    post, forum = await recorder.post(root), stage.channel_id("help")
    assert (post.channel.id, post.message.text, post.message.thread) == (
        forum,
        "Login fails\nSince Monday",
        None,
    )
    stage.delete_thread(root)
    assert await recorder.take(ThreadDeleted) == ThreadDeleted(forum, root)
    assert await recorder.take(Deleted) == Deleted(forum, (root,))


async def test_private_thread_is_a_channel_of_its_own(stage, recorder):
    stage.open_private_thread("general", "salaries")
    thread = stage.channel_id("salaries")
    post = await recorder.post(await stage.say("salaries", "mei", "kiwi42"))
    assert (post.channel, post.message.thread) == (ChannelInfo(thread, "salaries", "private"), None)
    stage.change_channel("salaries", name="pay")
    assert await recorder.take(ChannelChanged) == ChannelChanged(ChannelInfo(thread, "pay", "private"))
    stage.delete_thread(stage.server.channel("salaries"))
    assert await recorder.take(Removed) == Removed(thread, deleted=True)


async def test_removal_from_a_private_thread_is_reported(stage, recorder):
    stage.open_private_thread("general", "salaries")
    change = {"id": stage.server.channel("salaries"), "guild_id": GUILD, "member_count": 1}
    stage.gateway.dispatch("THREAD_MEMBERS_UPDATE", {**change, "removed_member_ids": [LORE]})
    assert await recorder.take(Removed) == Removed(stage.channel_id("salaries"))


async def test_change_to_a_role_can_remove_lore_from_a_channel(stage, recorder):
    await recorder.post(await stage.say("general", "mei", "hi"))
    stage.server.granted = 0
    stage.gateway.dispatch("GUILD_ROLE_UPDATE", {"guild_id": GUILD, "role": stage.server.guild()["roles"][0]})
    assert await recorder.take(Removed) == Removed(stage.channel_id("general"))


async def test_new_name_is_noticed_when_its_bearer_speaks(stage, recorder):
    await recorder.post(await stage.say("general", "mei", "hi"))
    await stage.rename("mei", "Mei Lin")
    post = await recorder.post(await stage.say("general", "mei", "hi again"))
    assert post.message.author == Author(stage.person_id("mei"), "Mei Lin")


async def test_channel_is_renamed_closed_and_hidden_without_its_stand_in_name_arriving(stage, recorder):
    await recorder.post(await stage.say("ops", "mei", "hi"))
    ops = stage.channel_id("ops")
    stage.change_channel("ops", name="infra")
    assert await recorder.take(ChannelChanged) == ChannelChanged(ChannelInfo(ops, "infra"))
    stage.make_private("ops")
    assert await recorder.take(ChannelChanged) == ChannelChanged(ChannelInfo(ops, "infra", "private"))
    await stage.put_out("ops")
    assert await recorder.take(Removed) == Removed(ops)
    assert not recorder.all(ChannelChanged)


async def test_deleted_channel_does_not_erase_its_threads_by_itself(stage, recorder):
    root = await stage.say("ops", "mei", "plan")
    await recorder.post(await stage.say("ops", "ana", "yes", thread=root))
    await stage.delete_channel("ops")
    assert await recorder.take(Removed) == Removed(stage.channel_id("ops"), deleted=True)
    await recorder.post(await stage.say("general", "mei", "later"))
    assert not recorder.all(ThreadDeleted)


async def test_servers_outage_is_no_removal_but_a_kick_is(stage, recorder):
    await recorder.post(await stage.say("general", "mei", "hi"))
    stage.gateway.dispatch("GUILD_DELETE", {"id": GUILD, "unavailable": True})
    stage.gateway.dispatch("GUILD_CREATE", stage.server.guild_create())
    await recorder.take(Connected)
    assert not recorder.all(Removed)
    stage.gateway.dispatch("GUILD_DELETE", {"id": GUILD})
    assert await recorder.take(Removed) == Removed(stage.channel_id("general"))


async def test_unlisted_server_is_not_heard(stage, recorder):
    elsewhere = {"id": "9", "name": "Strangers", "unavailable": False, "joined_at": now()}
    stage.gateway.dispatch("GUILD_CREATE", elsewhere)
    foreign = stage.server.messages[await stage.say("general", "eve", "@Lore hi", live=False)]
    stage.gateway.dispatch("MESSAGE_CREATE", {**foreign, "guild_id": "9"})
    stage.gateway.dispatch("MESSAGE_DELETE", {**foreign, "guild_id": "9"})
    heard = await recorder.post(await stage.say("general", "mei", "hi"))
    assert recorder.events == [heard]
    assert set(stage.rest.commands) == {GUILD, None}


async def test_dms_are_heard_only_from_members(stage):
    del stage.server.members[stage.server.person("eve")]
    async with running(platform_for(dms=True)) as recorder:
        await recorder.take(Connected)
        await stage.say("dm-eve", "eve", "spend your key on me")
        said = await stage.say("dm-mei", "mei", "hello")
        post = await recorder.post(said)
        assert post.channel == ChannelInfo(stage.channel_id("dm-mei"), "dm-mei", "dm")
        assert (post.mention.words.text, post.message.url) == ("hello", stage.link("dm-mei", said))
        assert recorder.all(Posted) == [post]


async def test_burst_of_messages_arrives_in_order_without_a_request(stage, recorder):
    stage.rest.requests.clear()
    said = [await stage.say("general", f"p{n % 20}", f"@ana note {n}") for n in range(1000)]
    await until(lambda: len(recorder.events) == len(said))
    assert [post.message.id for post in recorder.events] == said
    assert stage.rest.requests == []


async def test_each_speaker_of_a_bridge_is_an_author_live_and_in_history(stage, recorder):
    names = ["Ada", "Bo", "Ada"]
    live = [await recorder.post(await stage.bridge("general", name, "hi")) for name in names]
    page = await recorder.platform.history(stage.channel_id("general"), None)
    speakers = [Author(f"discord:{WEBHOOK}", "", Role.BOT).speaking_as(name) for name in names]
    assert [post.message.author for post in live] == speakers
    assert [post.message.author for post in page.posts] == speakers


@pytest.mark.parametrize("fields", [{}, {"type": 20, "webhook_id": "7", "application_id": "7"}])
async def test_ordinary_bot_keeps_its_id_also_when_it_answers_a_command(stage, recorder, fields):
    post = await recorder.post(await stage.say("ops", "alerts", "Disk full", **fields))
    assert post.message.author.id == stage.person_id("alerts")


@pytest.mark.parametrize("edited", [False, True])
async def test_pinning_an_old_mention_asks_nothing(stage, recorder, edited):
    then = datetime.now(UTC) - timedelta(days=30)
    stamp = then.isoformat() if edited else None
    said = await stage.say("general", "mei", "@Lore when?", time=then, edited_timestamp=stamp, live=False)
    stage.pin(said)
    assert (await recorder.take(Posted)).mention is None
    await stage.edit("general", said, "@Lore where?")
    assert (await recorder.take(Posted)).mention.words.text == "where?"


async def test_link_names_the_channel_whose_memory_holds_the_message(stage, recorder):
    root = await stage.say("ops", "mei", "plan")
    reply = await stage.say("ops", "mei", "more", thread=root, live=False)
    stage.open_private_thread("ops", "salaries")
    base = f"https://discord.com/channels/{GUILD}"
    links = [stage.link("ops", reply), f"{base}/{root}", stage.link("salaries", "5"), f"{base}/404/6"]
    text = " ".join(["@Lore", *links, f"{base}/{stage.server.channel('ops')}"])
    assert (await recorder.post(await stage.say("general", "mei", text))).mention.words.links == (
        Link(stage.channel_id("ops"), reply),
        Link(stage.channel_id("ops"), root),
        Link(stage.channel_id("salaries"), "5"),
        Link("discord:404", "6"),
    )
