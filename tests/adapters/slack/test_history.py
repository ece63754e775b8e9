import asyncio

import pytest

from adapters.platform import Card, PlatformError, Rights, ThreadHead, Unreadable
from adapters.slack import history
from tests.support.exports import messages_of
from tests.wire.slack import SlackStage
from tests.wire.slack_listener import platform_for
from tests.wire.stage import until


@pytest.fixture
async def stage():
    async with SlackStage() as stage:
        await stage.invite("general")
        yield stage


def texts(posts):
    return [posted.message.text for posted in posts]


async def test_history_comes_newest_first_and_resumes_after_a_restart(stage):
    stage.api.page_size = 2
    for word in ("one", "two", "three", "four"):
        await stage.say("general", "mei", word)
    pages = [await platform_for(stage).history(stage.channel_id("general"), None)]
    await stage.say("general", "mei", "meanwhile")
    while pages[-1].older:
        pages.append(await platform_for(stage).history(stage.channel_id("general"), pages[-1].older))
    assert [texts(page.posts) for page in pages] == [["four", "three"], ["two", "one"], []]


async def test_a_page_names_its_threads_and_holds_no_replies(stage):
    root = await stage.say("general", "mei", "root")
    reply = await stage.say("general", "bo", "to all", thread=root, subtype="thread_broadcast")
    page = await platform_for(stage).history(stage.channel_id("general"), None)
    assert (texts(page.posts), page.threads) == (["root"], (ThreadHead(root, reply),))


async def test_a_long_thread_is_read_whole_with_its_root_once(stage):
    stage.api.page_size = 15
    root = await stage.say("general", "mei", "root")
    for number in range(41):
        await stage.say("general", "bo", str(number), thread=root)
    posts = await platform_for(stage).thread(stage.channel_id("general"), root)
    assert texts(posts) == ["root", *map(str, range(41))]
    assert {posted.message.thread for posted in posts[1:]} == {root}


async def test_replies_outlive_a_deleted_root(stage):
    root = await stage.say("general", "mei", "root")
    await stage.say("general", "bo", "reply", thread=root)
    await stage.delete("general", root)
    platform, channel = platform_for(stage), stage.channel_id("general")
    page = await platform.history(channel, None)
    assert (page.posts, [head.id for head in page.threads]) == ((), [root])
    assert texts(await platform.thread(channel, root)) == ["reply"]


async def test_history_and_an_export_agree_on_who_said_what(stage, tmp_path):
    comment = {"user": stage.workspace.user("bo")["id"], "comment": "looks good"}
    await stage.say("general", "bo", "commented", subtype="file_comment", user=None, comment=comment)
    await stage.say("general", "mei", "approved", bot_id="B8")
    for name in ("Ada", "Lin"):
        await stage.bridge("general", name, "hello")
    page = await platform_for(stage).history(stage.channel_id("general"), None)
    read = [(post.message.id, post.message.author, post.message.text) for post in reversed(page.posts)]
    assert read == [
        (each.id, each.author, each.text) for each in messages_of(stage.export("general", tmp_path))
    ]
    assert [author.name for _, author, _ in read] == ["bo", "mei", "Ada", "Lin"]
    assert len({author.id for _, author, _ in read}) == 4


async def test_history_counts_a_whole_pages_reactions_and_an_export_only_those_it_names(stage, tmp_path):
    liked, _ = [await stage.say("general", "mei", word) for word in ("liked", "ignored")]
    for person, emoji in [("bo", "👍"), ("ana", "thumbsup::skin-tone-3"), ("bo", "👎")]:
        await stage.react("general", liked, person, emoji)
    page = await platform_for(stage).history(stage.channel_id("general"), None)
    counts = (("👍", 2), ("👎", 1))
    assert [post.message.reactions for post in page.posts] == [(), counts]
    assert [message.reactions for message in messages_of(stage.export("general", tmp_path))] == [counts, None]


async def test_a_thread_that_is_gone_is_empty(stage):
    assert await platform_for(stage).thread(stage.channel_id("general"), "1.000000") == []


@pytest.mark.parametrize("mishap", [SlackStage.forbid_history, SlackStage.delete_channel])
async def test_a_channel_that_cannot_be_read_is_not_an_empty_one(stage, mishap):
    await mishap(stage, "general")
    with pytest.raises(Unreadable):
        await platform_for(stage).history(stage.channel_id("general"), None)
    with pytest.raises(Unreadable):
        await platform_for(stage).thread(stage.channel_id("general"), "1.000000")


async def test_an_outage_is_an_error_that_may_pass(stage):
    stage.api.errors["conversations.history"] = ["outage"]
    with pytest.raises(PlatformError, match="HTTP 503") as raised:
        await platform_for(stage).history(stage.channel_id("general"), None)
    assert not isinstance(raised.value, Unreadable)


async def test_a_rate_limit_is_waited_out(stage):
    await stage.say("general", "mei", "hello")
    stage.api.errors["conversations.history"] = ["ratelimited"]
    page = await platform_for(stage).history(stage.channel_id("general"), None)
    assert (texts(page.posts), stage.api.calls["conversations.history"]) == (["hello"], 2)


async def test_a_thread_can_be_read_from_a_reply_onwards(stage):
    root = await stage.say("general", "mei", "root")
    _, second, _ = [await stage.say("general", "bo", word, thread=root) for word in ("one", "two", "three")]
    posts = await platform_for(stage).thread(stage.channel_id("general"), root, after=second)
    assert texts(posts) == ["root", "three"]


async def test_a_backfill_leaves_some_of_the_rate_limit_for_a_question():
    async with SlackStage(minute=60) as stage:
        await stage.invite("general")
        platform, thread = (
            platform_for(stage),
            (stage.channel_id("general"), await stage.say("general", "mei", "root")),
        )
        backfill = [asyncio.create_task(platform.thread(*thread)) for _ in range(70)]
        await until(lambda: sum(task.done() for task in backfill) >= history.BACKGROUND_CALLS)
        assert texts(await platform.thread(*thread, urgent=True)) == ["root"]
        assert stage.api.calls["conversations.replies"] == history.BACKGROUND_CALLS + 1
        for task in backfill:
            task.cancel()


async def test_paced_reads_go_on_when_the_minute_is_over(stage, monkeypatch):
    monkeypatch.setattr(history, "BACKGROUND_CALLS", 2)
    await stage.say("general", "mei", "hello")
    platform = platform_for(stage)
    pages = [await platform.history(stage.channel_id("general"), None) for _ in range(3)]
    assert [texts(page.posts) for page in pages] == [["hello"]] * 3


async def test_an_urgent_read_waits_out_neither_a_rate_limit_nor_a_stall(stage):
    platform, thread = (
        platform_for(stage),
        (stage.channel_id("general"), await stage.say("general", "mei", "root")),
    )
    stage.api.errors["conversations.replies"] = ["ratelimited"]
    with pytest.raises(PlatformError, match="ratelimited"):
        await platform.thread(*thread, urgent=True)
    stage.timings.urgent_read = 0.01
    stage.api.gates["conversations.replies"] = asyncio.Event()
    with pytest.raises(PlatformError, match="in time"):
        await platform.thread(*thread, urgent=True)


async def test_invitations_are_the_channels_that_lore_is_in(stage):
    stage.api.page_size = 1
    await stage.invite("ops")
    await stage.say("elsewhere", "mei", "hello")
    await stage.say("dm-mei", "mei", "hello")
    assert [channel.name for channel in await platform_for(stage).invitations()] == ["general", "ops"]


@pytest.mark.parametrize(
    ("flags", "rights"),
    [
        ({}, Rights.MEMBER),
        ({"is_owner": True}, Rights.ADMIN),
        ({"is_restricted": True}, Rights.GUEST),
        ({"is_admin": True, "team_id": "T2"}, Rights.GUEST),
        ({"is_admin": True, "is_stranger": True}, Rights.GUEST),
    ],
)
async def test_rights_are_asked_for_each_time(stage, flags, rights):
    platform, asking = platform_for(stage), (stage.channel_id("general"), stage.person_id("mei"))
    assert await platform.rights(*asking) is Rights.MEMBER
    stage.workspace.user("mei").update(flags)
    assert await platform.rights(*asking) is rights


async def test_admins_can_be_listed_and_told_by_dm(stage):
    stage.workspace.user("mei")
    root, platform = stage.person_id("root"), platform_for(stage)
    assert await platform.admins() == [root]
    await platform.whisper(root, Card("The cap is near"))
    assert [(shown.channel, shown.text) for shown in stage.shown] == [("dm-root", "The cap is near")]
