"""What the Discord adapter says: answers, cards, commands and buttons."""

from datetime import UTC, datetime

import pytest

from adapters.platform import Button, Card, Command, Connected, PlatformError, Pressed, Rights, Words
from memory.records import Author, Role, Source
from tests.wire import discord_recorder
from tests.wire.discord_recorder import platform_for, running
from tests.wire.discord_server import FORUM, GUILD
from tests.wire.stage import until

stage, recorder = discord_recorder.stage, discord_recorder.recorder

MARCH = datetime(2026, 3, 14, tzinfo=UTC)
LOUD = "@everyone <@&82> <@1> https://a.example/x"
CONFIRM = Card(f"Erase? {LOUD}", buttons=(Button("Confirm", "t-1", danger=True),), private=True)


@pytest.fixture(autouse=True)
def brisk_drafts(stage):
    stage.timings.discord_draft = 0.01


async def mention(stage, recorder, **options):
    return (await recorder.post(await stage.say("general", "mei", "@Lore when?", **options))).mention


async def test_answer_shows_life_then_streams_then_cites(stage, recorder):
    asked = await stage.say("general", "mei", "@Lore when?")
    reply = await (await recorder.post(asked)).mention.reply()
    [shown] = stage.shown
    assert (shown.text, shown.answers) == ("…", asked)
    await reply.write("Friday")
    await until(lambda: shown.text == "Friday")
    await reply.write(" [1][2].")
    link = stage.link("general", "5")
    message = await reply.finish([Source("Mei](https:", MARCH, "5", link), Source("Ana", MARCH)])
    assert stage.screen.sent[shown.id]["content"] == (
        f"Friday (Mei (https:, [2026-03-14]({link}); Ana, 2026-03-14)."
    )
    assert (message.id, message.author.role, message.reply_to) == (shown.id, Role.LORE, asked)
    assert message.text == "Friday [1][2]."


async def test_stale_drafts_are_skipped(stage, recorder):
    reply = await (await mention(stage, recorder)).reply()
    for _ in range(300):
        await reply.write("word ")
    await until(lambda: stage.shown[0].text.count("word") == 300)
    await reply.finish([])
    assert sum(request.startswith("PATCH") for request in stage.rest.requests) == 1


async def test_no_chunking_pings_previews_or_masks_a_link(stage, recorder):
    reply = await (await mention(stage, recorder)).reply()
    for chunk in ("@every", "one <@", "1> [docs]", "(https:", "//a.example/x)"):
        before = stage.shown[0].text
        await reply.write(chunk)
        await until(lambda before=before: stage.shown[0].text != before)
    await reply.finish([])
    assert stage.screen.sent[stage.shown[0].id]["content"] == "@everyone <@1> [docs] (https://a.example/x)"
    assert stage.faults == []


async def test_long_code_is_split_with_its_fences_in_the_thread_where_it_was_asked(stage, recorder):
    root = await stage.say("general", "ana", "plan")
    reply = await (await mention(stage, recorder, thread=root)).reply()
    await reply.write("```python\n" + "fetch('https://a.example/@everyone')\n" * 150)
    await until(lambda: len(stage.shown) > 1)
    await reply.write("fetch('https://a.example/@everyone')\n" * 150 + "```")
    message = await reply.finish([])
    assert sum(shown.text.count("fetch") for shown in stage.shown) == 300
    assert {(shown.text.count("```"), shown.answers) for shown in stage.shown} == {(2, root)}
    assert (message.id, message.thread) == (stage.shown[0].id, root)


async def test_answer_survives_a_failed_draft_and_a_rate_limit(stage, recorder):
    reply = await (await mention(stage, recorder)).reply()
    stage.rest.failures.append(503)
    await reply.write("Friday")
    await until(lambda: not stage.rest.failures)
    stage.rest.failures.append(429)
    await reply.finish([])
    assert [shown.text for shown in stage.shown] == ["Friday"]


async def test_question_that_was_deleted_is_still_answered(stage, recorder):
    asked = await stage.say("general", "mei", "@Lore")
    post = await recorder.post(asked)
    await stage.delete("general", asked)
    await (await post.mention.reply()).finish([])
    assert (post.mention.words.text, len(stage.shown)) == ("", 1)


async def test_lore_responds_without_the_right_to_read_history(stage, recorder):
    await stage.forbid_history("general")
    await (await mention(stage, recorder)).respond(Card("Started."))
    assert [(shown.text, shown.answers) for shown in stage.shown] == [("Started.", None)]


async def test_commands_come_from_the_table_and_are_open_to_all(stage, recorder):
    keep, _, group, _ = stage.rest.commands[GUILD]
    assert [(o["name"], o["type"], len(o["options"])) for o in group["options"]] == [
        ("facts", 1, 0),
        ("catchup", 1, 1),
    ]
    assert (keep["name"], keep.get("default_member_permissions")) == ("keep", None)
    assert stage.rest.commands[None] == []


@pytest.mark.parametrize(
    ("line", "name", "text"),
    [
        ("/keep 周五部署", "remember", "周五部署"),
        ("/lore catchup 2 days", "lore", "catchup 2 days"),
        ("/forget", "forget", ""),
    ],
)
async def test_command_arrives_under_the_bots_own_name_for_it(stage, recorder, line, name, text):
    await stage.command("general", "mei", line)
    command = await recorder.take(Command)
    assert (command.name, command.words, command.channel.name) == (name, Words(text), "general")


async def test_command_can_name_someone_who_has_left(stage, recorder):
    del stage.server.members[stage.server.person("ana")]
    await stage.command("general", "root", "/forget @ana")
    assert (await recorder.take(Command)).words == Words("@ana", (Author(stage.person_id("ana"), "ana"),))


async def test_long_card_is_seen_only_by_its_caller_with_buttons_last(stage, recorder):
    await stage.command("general", "mei", "/lore facts")
    await (await recorder.take(Command)).respond(Card(f"{LOUD}\n" * 100, buttons=(Button("Next", "page-2"),)))
    assert [(shown.only_for, shown.buttons) for shown in stage.shown] == [
        ("mei", []),
        ("mei", []),
        ("mei", ["Next"]),
    ]


async def test_press_after_a_restart_reaches_the_handler_and_replaces_its_card(stage):
    async with running(platform_for(timings=stage.timings)) as recorder:
        await stage.command("general", "root", "/forget all")
        await (await recorder.take(Command)).respond(CONFIRM)
    async with running(platform_for(timings=stage.timings)) as recorder:
        await recorder.take(Connected)
        await stage.press(stage.shown[0], "Confirm", "root")
        pressed = await recorder.take(Pressed)
        await pressed.respond(Card("Erased."))
    assert (pressed.token, pressed.caller.id) == ("t-1", stage.person_id("root"))
    assert [(shown.text, shown.buttons, shown.only_for) for shown in stage.shown] == [("Erased.", [], "root")]


async def test_private_card_goes_by_dm_where_its_button_works_with_dms_off(stage, recorder):
    await (await mention(stage, recorder)).respond(CONFIRM)
    await stage.press(stage.shown[0], "Confirm", "mei")
    await (await recorder.take(Pressed)).respond(Card("Erased."))
    assert [(shown.channel, shown.text, shown.buttons) for shown in stage.shown] == [
        ("dm-mei", "Erased.", [])
    ]


async def test_refused_dm_is_an_error_and_shows_nothing(stage, recorder):
    stage.rest.closed_dms.add(stage.server.channel("dm-mei"))
    with pytest.raises(PlatformError, match="50007"):
        await (await mention(stage, recorder)).respond(CONFIRM)
    assert stage.shown == []


async def test_press_leaves_a_card_that_everyone_sees(stage, recorder):
    await (await mention(stage, recorder)).respond(Card("Page 1", buttons=(Button("Next", "page-2"),)))
    await stage.press(stage.shown[0], "Next", "ana")
    await (await recorder.take(Pressed)).respond(Card("Page 2"))
    assert [(shown.text, shown.only_for) for shown in stage.shown] == [("Page 1", None), ("Page 2", "ana")]


async def test_commands_in_dms_are_for_members_only(stage):
    del stage.server.members[stage.server.person("eve")]
    async with running(platform_for(dms=True, timings=stage.timings)) as recorder:
        await recorder.take(Connected)
        await stage.command("dm-eve", "eve", "/lore facts")
        await until(lambda: any(request.startswith("DELETE /webhooks") for request in stage.rest.requests))
        await stage.command("dm-root", "root", "/lore facts")
        command = await recorder.take(Command)
        assert (command.caller.name, command.channel.kind) == ("root", "dm")
        assert await recorder.platform.rights(command.channel.id, command.caller.id) is Rights.ADMIN


async def test_rights_are_fetched_anew_each_time(stage, recorder):
    post = await recorder.post(await stage.say("general", "mei", "hi"))
    asked = (post.channel.id, stage.person_id("mei"))
    await stage.set_admin("mei", True)
    assert await recorder.platform.rights(*asked) is Rights.ADMIN
    await stage.set_admin("mei", False)
    assert await recorder.platform.rights(*asked) is Rights.MEMBER
    del stage.server.members[stage.server.person("mei")]
    assert await recorder.platform.rights(*asked) is Rights.GUEST


async def test_notice_in_a_forum_is_a_post_with_the_tag_that_it_requires(stage, recorder):
    tag = {"id": "3", "name": "misc", "moderated": False, "emoji_id": None, "emoji_name": None}
    stage.server.channel("help", FORUM, flags=1 << 4, available_tags=[tag])
    await recorder.post(await stage.say("general", "mei", "hi"))
    await recorder.platform.announce(stage.channel_id("help"), Card(LOUD))
    assert [(shown.channel, shown.text) for shown in stage.shown] == [("help", LOUD)]


async def test_owner_can_be_told_by_dm(stage, recorder):
    [owner] = await recorder.platform.admins()
    await recorder.platform.whisper(owner, Card(LOUD))
    assert [(shown.channel, shown.text) for shown in stage.shown] == [("dm-root", LOUD)]


async def test_emoji_in_a_name_stays_out_of_its_link(stage, recorder):
    link = stage.link("general", "5")
    source = Source("Mei 🎉", MARCH, "5", link, channel="🎨design", place="q3__⭐__.pdf, page 3")
    await (await mention(stage, recorder)).respond(Card("Friday [1]", (source,)))
    assert stage.screen.sent[stage.shown[0].id]["content"].endswith(
        rf"Friday (#🎨design, Mei 🎉, q3\_\_⭐\_\_.pdf, page 3, [2026-03-14]({link}))"
    )


async def test_lore_hears_where_it_may_not_post_and_posting_is_an_error(stage, recorder):
    stage.forbid_posting("general")
    with pytest.raises(PlatformError, match="50013"):
        await (await mention(stage, recorder)).reply()
    with pytest.raises(PlatformError, match="50013"):
        await recorder.platform.announce(stage.channel_id("general"), Card("Hello"))
    stage.forbid_posting("general", False)
    await recorder.platform.announce(stage.channel_id("general"), Card("Hello"))
    assert [shown.text for shown in stage.shown] == ["Hello"]


async def test_persons_message_in_any_thread_can_be_answered_as_a_follow_up(stage, recorder):
    stage.open_private_thread("general", "salaries")
    root = await stage.say("general", "mei", "plan")
    others = [
        root,
        await stage.say("general", "alerts", "why?", thread=root),
        await stage.say("general", "mei", "@Lore why?", thread=root),
    ]
    assert [(await recorder.post(said)).follow_up for said in others] == [None] * 3
    for channel, thread in (("general", root), ("salaries", None)):
        post = await recorder.post(await stage.say(channel, "mei", "and then?", thread=thread))
        assert (post.mention, post.follow_up.words.text) == (None, "and then?")
        answer = await (await post.follow_up.reply()).finish([])
        assert (stage.shown[-1].channel, answer.thread, answer.reply_to) == (channel, thread, post.message.id)
