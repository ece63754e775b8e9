"""How the Discord adapter reads the past."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from adapters.discord import history
from adapters.platform import Connected, Page, PlatformError, ThreadHead, Unreadable
from tests.wire import discord_recorder
from tests.wire.discord_recorder import platform_for, running
from tests.wire.stage import until

stage, recorder = discord_recorder.stage, discord_recorder.recorder

MARCH = datetime(2026, 3, 14, tzinfo=UTC)


async def pages(platform, channel, cursor=None):
    page = await platform.history(channel, cursor)
    return [page, *(await pages(platform, channel, page.older) if page.older else ())]


async def caught_up(stage, recorder):
    """Events come in order, so all that went before this message has been heard."""
    await recorder.post(await stage.say("lobby", "root", "ping"))


async def test_history_is_paged_newest_first_and_resumes_after_a_restart(stage):
    said = [await stage.say("general", "mei", f"note {n}") for n in range(230)]
    await stage.say("general", "ana", "", type=7)
    async with running(platform_for()) as recorder:
        await recorder.take(Connected)
        first = await recorder.platform.history(stage.channel_id("general"), None)
    async with running(platform_for()) as recorder:
        await recorder.take(Connected)
        rest = await pages(recorder.platform, stage.channel_id("general"), first.older)
    assert [post.message.id for page in (first, *rest) for post in page.posts] == said[::-1]


async def test_history_reads_as_the_live_message_did_nicknames_included(stage):
    stage.server.members[stage.server.person("mei")]["nick"] = "Mei (ops)"
    stage.server.members[stage.server.person("ana")]["nick"] = "Ana (QA)"
    async with running(platform_for()) as recorder:
        await recorder.take(Connected)
        live = await recorder.post(await stage.say("general", "mei", "thanks @ana"))
        page = await recorder.platform.history(live.channel.id, None)
    assert [post.message for post in page.posts] == [replace(live.message, reactions=())]
    assert (live.message.author.name, live.message.text) == ("Mei (ops)", "thanks @Ana (QA)")


async def test_pages_name_every_public_thread_and_active_ones_first(stage, recorder):
    roots = [await stage.post_in_forum("help", "mei", f"Topic {n}", "text") for n in range(130)]
    for age, root in enumerate(roots):
        stage.archive(root, MARCH - timedelta(days=age))
    late = await stage.say("help", "ana", "still broken", thread=roots[-1], live=False)
    await stage.post_in_forum("ideas", "mei", "Elsewhere", "text")
    await caught_up(stage, recorder)
    read = await pages(recorder.platform, stage.channel_id("help"))
    assert ThreadHead(roots[-1], late) in read[0].threads
    assert sorted(head.id for page in read for head in page.threads) == roots


async def test_thread_never_seen_is_read_with_its_root(stage, recorder):
    root = await stage.say("general", "mei", "plan", live=False)
    replies = [await stage.say("general", "ana", f"re {n}", thread=root, live=False) for n in range(141)]
    stage.archive(root, MARCH)
    await caught_up(stage, recorder)
    posts = await recorder.platform.thread(stage.channel_id("general"), root)
    assert [(p.message.id, p.message.thread) for p in posts] == [(root, None), *((r, root) for r in replies)]
    await stage.delete("general", root)
    assert len(await recorder.platform.thread(stage.channel_id("general"), root)) == 141


async def test_thread_deleted_unseen_leaves_only_its_root(stage, recorder):
    root = await stage.say("general", "mei", "plan")
    await recorder.post(await stage.say("general", "ana", "yes", thread=root))
    del stage.server.channels[root]
    assert [
        post.message.id for post in await recorder.platform.thread(stage.channel_id("general"), root)
    ] == [root]


async def test_private_thread_never_enters_its_parents_history(stage, recorder):
    stage.open_private_thread("general", "salaries")
    secret = await recorder.post(await stage.say("salaries", "mei", "kiwi42"))
    assert await recorder.platform.history(stage.channel_id("general"), None) == Page((), (), None, True)
    [own] = (await recorder.platform.history(secret.channel.id, None)).posts
    assert (own.channel, own.message.text, own.message.title) == (secret.channel, "kiwi42", None)
    with pytest.raises(Unreadable):
        await recorder.platform.thread(stage.channel_id("general"), stage.server.channel("salaries"))


@pytest.mark.parametrize("told", [True, False])
async def test_forbidden_history_is_unreadable_and_not_empty(stage, recorder, told):
    stage.open_private_thread("general", "salaries")
    root = await stage.post_in_forum("help", "mei", "Topic", "text")
    for channel in ("general", "help"):
        await stage.forbid_history(channel, live=told)
    await caught_up(stage, recorder)
    for channel in ("general", "salaries", "help"):
        with pytest.raises(Unreadable):
            await recorder.platform.history(stage.channel_id(channel), None)
    with pytest.raises(Unreadable):
        await recorder.platform.thread(stage.channel_id("help"), root)


async def test_missing_channel_is_unreadable_but_an_outage_is_not(stage, recorder):
    with pytest.raises(Unreadable):
        await recorder.platform.history("discord:404", None)
    await caught_up(stage, recorder)
    stage.rest.failures.append(503)
    with pytest.raises(PlatformError) as raised:
        await recorder.platform.history(stage.channel_id("lobby"), None)
    assert raised.type is PlatformError


@pytest.mark.parametrize("forum", [False, True])
async def test_long_thread_is_topped_up_in_two_requests(stage, recorder, forum):
    root = await (
        stage.post_in_forum("help", "mei", "Topic", "text") if forum else stage.say("help", "mei", "text")
    )
    replies = [await stage.say("help", "mei", f"re {n}", thread=root) for n in range(250)]
    await caught_up(stage, recorder)
    for known in (248, 250):
        stage.rest.requests.clear()
        posts = await recorder.platform.thread(stage.channel_id("help"), root, after=replies[known - 1])
        assert [post.message.id for post in posts] == [root, *replies[known:]]
        assert len(stage.rest.requests) == 2


@pytest.mark.parametrize("archived", [False, True])
async def test_forum_post_deleted_unseen_reads_as_empty_though_it_is_cached(stage, recorder, archived):
    root, forum = await stage.post_in_forum("help", "mei", "Topic", "text"), stage.channel_id("help")
    if archived:
        stage.archive(root, MARCH)
    await caught_up(stage, recorder)
    assert len(await recorder.platform.thread(forum, root)) == 1
    stage.delete_thread(root, live=False)
    assert await recorder.platform.thread(forum, root, after=root) == []
    assert await recorder.platform.thread(forum, root) == []


async def test_urgent_read_passes_stalled_background_reads(stage, recorder):
    root, channel = await stage.say("general", "mei", "plan"), stage.channel_id("general")
    await recorder.post(await stage.say("general", "ana", "yes", thread=root))
    with stage.stalled_history() as waiting:
        reads = [recorder.platform.history(channel, f"{root}/") for _ in range(history.BACKGROUND_READS)]
        background = asyncio.gather(*reads)
        await until(lambda: waiting)
        assert len(await recorder.platform.thread(channel, root, urgent=True)) == 2
    await background


async def test_urgent_read_gives_up_where_another_would_wait(stage, recorder):
    stage.timings.urgent_read = 0.05
    root, channel = await stage.say("general", "mei", "plan"), stage.channel_id("general")
    await recorder.post(await stage.say("general", "ana", "yes", thread=root))
    stage.rest.failures.append(502)  # the library tries again after a second
    with pytest.raises(PlatformError, match="TimeoutError"):
        await recorder.platform.thread(channel, root, urgent=True)
