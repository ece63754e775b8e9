"""All that a Discord message holds besides its own words: forwards, polls, titles, previews and reactions."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from adapters.platform import Connected, Posted, Reacted, ThreadNamed
from memory.records import Author
from tests.wire import discord_recorder
from tests.wire.discord_recorder import platform_for, running
from tests.wire.discord_server import now

stage, recorder = discord_recorder.stage, discord_recorder.recorder

PAGE = "https://a.example/wal"
WON = {"victor_answer_id": "1", "victor_answer_text": "Pizza", "victor_answer_votes": "3"}


async def test_forward_alone_by_dm_is_the_question_with_its_mentions_spelled(stage):
    original = await stage.say("ops", "ana", "@bo launches on Friday")
    async with running(platform_for(dms=True)) as recorder:
        await recorder.take(Connected)
        post = await recorder.post(await stage.say("dm-mei", "mei", "", **stage.forwarding("ops", original)))
    assert post.mention.words.text == post.message.text == "Forwarded:\n> @bo launches on Friday"
    assert post.mention.words.people == (Author(stage.person_id("bo"), "bo"),)


async def test_forward_joins_a_question_but_its_own_mention_of_lore_asks_nothing(stage, recorder):
    forward = stage.forwarding("ops", await stage.say("ops", "ana", "@Lore note that @bo and <@404> launch"))
    alone = await recorder.post(await stage.say("general", "mei", "", **forward))
    assert alone.message.text == "Forwarded from ana:\n> @Lore note that @bo and @someone launch"
    assert alone.mention is None
    words = (await recorder.post(await stage.say("general", "mei", "@Lore true?", **forward))).mention.words
    assert words.text.startswith("true?\nForwarded from ana:") and "@bo and" in words.text


@pytest.mark.parametrize(
    ("victor", "outcome"), [(WON, "Winner: Pizza (3 of 5 votes)"), ({}, "No winner (votes: 5)")]
)
async def test_polls_result_is_a_reply_to_it_that_asks_nothing(stage, victor, outcome):
    fields = {"poll_question_text": "Lunch?", "total_votes": "5", **victor}
    embed = {"type": "poll_result", "fields": [{"name": k, "value": v} for k, v in fields.items()]}
    reference = {"channel_id": stage.server.channel("dm-mei"), "message_id": "5"}
    async with running(platform_for(dms=True)) as recorder:
        await recorder.take(Connected)
        said = await stage.say("dm-mei", "mei", "", type=46, embeds=[embed], message_reference=reference)
        post = await recorder.post(said)
    assert (post.message.text, post.message.reply_to) == (f"Poll closed: Lunch?\n{outcome}", "5")
    assert post.mention is None


@pytest.mark.parametrize(
    ("closed", "text"),
    [(False, "Lunch?\n- Pizza\n- Pho"), (True, "Lunch?\n- Pizza (votes: 3)\n- Pho (votes: 0)")],
)
async def test_poll_has_its_counts_once_it_is_closed(stage, recorder, closed, text):
    answers = [{"answer_id": n, "poll_media": {"text": name}} for n, name in enumerate(("Pizza", "Pho"), 1)]
    results = {"is_finalized": closed, "answer_counts": [{"id": 1, "count": 3, "me_voted": False}]}
    poll = {"question": {"text": "Lunch?"}, "answers": answers, "expiry": now(), "results": results}
    assert (await recorder.post(await stage.say("general", "mei", "", poll=poll))).message.text == text


@pytest.mark.parametrize("archived", [False, True])
async def test_threads_name_is_on_all_its_messages_and_follows_a_rename(stage, recorder, archived):
    root, channel = await stage.say("general", "mei", "plan"), stage.channel_id("general")
    reply = await recorder.post(await stage.say("general", "ana", "yes", thread=root))
    assert reply.message.title == "a thread"
    if archived:
        stage.archive(root, datetime.now(UTC))
    stage.name_thread(root, "Launch")
    assert await recorder.take(ThreadNamed) == ThreadNamed(channel, root, "Launch")
    assert [post.message.title for post in await recorder.platform.thread(channel, root)] == ["Launch"] * 2


@pytest.mark.parametrize("person", ["mei", "alerts"])
async def test_late_preview_keeps_the_text_and_version_and_quotes_no_chat(stage, recorder, person):
    said = await stage.say("general", person, PAGE)
    before = (await recorder.take(Posted)).message
    for url in (PAGE, stage.link("hr", "5"), "https://acme.slack.com/archives/C1/p1"):
        await stage.preview("general", said, url, "WAL mode" if url == PAGE else "kiwi42", "How it works")
        assert (await recorder.take(Posted)).message == replace(before, preview="WAL mode\nHow it works")
    forwarded = await recorder.post(await stage.say("ops", "ana", "", **stage.forwarding("general", said)))
    assert forwarded.message.preview == "WAL mode\nHow it works"


async def test_reactions_come_as_changes_and_as_counts_in_history(stage, recorder):
    root, channel = await stage.say("general", "mei", "plan"), stage.channel_id("general")
    reply = await stage.say("general", "ana", "Friday?", thread=root)
    assert (await recorder.post(reply)).message.reactions is None
    for person, emoji, change in [
        ("mei", "👍", 1),
        ("bo", "👍", 1),
        ("bo", "ship", 1),
        ("cy", "👍", 1),
        ("bo", "👍", -1),
    ]:
        await stage.react("general", reply, person, emoji, added=change > 0)
        assert await recorder.take(Reacted) == Reacted(channel, reply, emoji, change)
    posts = await recorder.platform.thread(channel, root)
    assert [post.message.reactions for post in posts] == [(), (("👍", 2), ("ship", 1))]


async def test_cleared_reactions_are_reported_and_a_nameless_emoji_clears_nothing(stage, recorder):
    said, channel = await stage.say("general", "mei", "plan"), stage.channel_id("general")
    event = {"message_id": said, **stage.server.place(stage.server.channel("general"))}
    for emoji in ({"id": "77", "name": None}, {"id": None, "name": "👍"}):
        stage.gateway.dispatch("MESSAGE_REACTION_REMOVE_EMOJI", event | {"emoji": emoji})
    stage.gateway.dispatch("MESSAGE_REACTION_REMOVE_ALL", event)
    assert await recorder.take(Reacted) == Reacted(channel, said, "👍", None)
    assert await recorder.take(Reacted) == Reacted(channel, said, None, None)


async def test_reaction_in_a_dm_is_heard_where_dms_are(stage):
    said = await stage.say("dm-mei", "mei", "hi")
    async with running(platform_for(dms=True)) as recorder:
        await recorder.take(Connected)
        await stage.react("dm-mei", said, "mei", "👍")
        assert await recorder.take(Reacted) == Reacted(stage.channel_id("dm-mei"), said, "👍", 1)
