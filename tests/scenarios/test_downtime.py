"""What a reconnect or a restart reads, and what it makes of the things that are gone."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from adapters.discord import history as discord_history
from adapters.exports.formats import read_export
from bot.ops.import_export import Importer
from bot.sync import history
from tests.scenarios.running_lore import ago, only_on
from tests.scenarios.test_history import fill, notes
from tests.support.channels import workspace_of
from tests.wire.stage import until


def answered(stage):
    return [shown.answers for shown in stage.shown if shown.text.startswith("Noted.")]


@pytest.fixture
def reads(lore, monkeypatch):
    """Starts to list what Lore reads from the platform: the pages' cursors, and each thread's length."""

    def watch():
        platform, pages, threads = lore.service.listeners[0].platform, [], []
        history, thread = platform.history, platform.thread

        async def watched_history(channel, cursor):
            pages.append(cursor)
            return await history(channel, cursor)

        async def watched_thread(*arguments, **options):
            posts = await thread(*arguments, **options)
            threads.append((len(posts), options["urgent"]))
            return posts

        monkeypatch.setattr(platform, "history", watched_history)
        monkeypatch.setattr(platform, "thread", watched_thread)
        return pages, threads

    return watch


async def thread_of(stage, replies, days):
    root = await stage.say("general", "mei", "a root", time=ago(days=days), live=False)
    for number in range(replies):
        time = ago(days=days, minutes=-1 - number)
        await stage.say("general", "tom", f"reply {number}.", thread=root, time=time, live=False)
    return root


@pytest.mark.usefixtures("short_pages")
async def test_reconnect_with_nothing_missed_reads_one_page(lore, stage, reads):
    await fill(stage, 30, days=5)
    await lore.start("general")
    pages, threads = reads()
    dropped = datetime.now(UTC)
    await stage.drop_connection()
    await lore.caught_up(dropped)
    assert (pages, threads) == ([None], [])


@pytest.mark.usefixtures("short_pages")
async def test_reply_and_mention_in_an_old_thread_are_picked_up_on_restart(lore, stage):
    root = await thread_of(stage, 1, days=120)
    await fill(stage, 12, days=90)
    await lore.start("general")
    await lore.stop()
    await stage.say("general", "ola", "a late reply", thread=root)
    await stage.say("general", "ola", "@Lore is this still so?", thread=root)
    await lore.start()
    assert lore.kept("general")[-2:] == ["a late reply", "@Lore is this still so?"]
    assert "a late reply" in lore.claude.questions[0].text
    assert len(answered(stage)) == 1


async def test_question_in_a_stored_thread_fetches_only_what_is_new(lore, stage, reads):
    root = await thread_of(stage, 30, days=5)
    await lore.start("general")
    _, threads = reads()
    await stage.say("general", "ola", "an unheard reply", thread=root, live=False)
    prompt = (await lore.ask("general", "mei", "thoughts?", thread=root)).prompt
    ((posts, urgent),) = threads
    assert (posts <= 4, urgent) == (True, True)  # with the root, the question and Lore's sign of life
    assert ("an unheard reply" in prompt, "reply 29." in prompt) == (True, True)
    assert (len(lore.kept("general")), lore.census("general").hidden) == (33, 0)


@pytest.mark.parametrize("with_root", [False, True])
async def test_thread_deleted_during_downtime_goes(lore, stage, with_root):
    await fill(stage, 1, days=9)
    root = await thread_of(stage, 12, days=5)
    await lore.start("general")
    await lore.stop()
    if stage.name == "discord":
        stage.delete_thread(root, live=False)
    else:
        for reply in stage.workspace.replies("general", root):
            await stage.delete("general", reply["ts"], live=False)
    if with_root:
        await stage.delete("general", root, live=False)
    await lore.start()
    assert (lore.kept("general"), lore.told("root")) == (["note 0"] + ["a root"] * (not with_root), [])


@only_on("discord")
async def test_forum_posts_deleted_during_downtime_go_and_the_others_stay(lore, stage, monkeypatch):
    monkeypatch.setattr(discord_history, "PAGE_SIZE", 2)
    posts = [await stage.post_in_forum("ideas", "mei", f"Idea {n}", f"note {n}") for n in range(5)]
    await stage.say("ideas", "tom", "a reply", thread=posts[1])
    for number, post in enumerate(posts[2:]):
        stage.archive(post, ago(minutes=number))
    await lore.start("ideas")
    assert len(lore.kept("ideas")) == 6
    await lore.stop()
    for post in posts[:2]:
        stage.delete_thread(post, live=False)
    await lore.start()
    assert lore.kept("ideas") == [f"Idea {n}\nnote {n}" for n in (2, 3, 4)]


@only_on("slack")
async def test_thread_that_a_free_plan_hides_is_kept(lore, stage):
    root = await thread_of(stage, 2, days=100)
    await fill(stage, 1, days=9)
    await lore.start("general")
    await lore.stop()
    for hidden in (*stage.workspace.replies("general", root), {"ts": root}):
        del stage.workspace.messages["general"][hidden["ts"]]
    await lore.start()
    assert lore.kept("general") == ["a root", "reply 0.", "reply 1.", "note 0"]


async def test_removal_during_downtime_is_noticed_and_so_is_the_return(lore, stage):
    await lore.start("general")
    await lore.hear("general", "mei", "before")
    await lore.stop()
    await stage.put_out("general")
    await lore.start(wait=False)
    await until(lambda: not lore.record("general").listening)
    await stage.invite("general")
    await lore.hear("general", "mei", "after")
    assert (lore.record("general").listening, lore.kept("general")) == (True, ["before", "after"])


@only_on("slack")
async def test_imported_comment_on_a_file_outlasts_a_history_that_lacks_it(lore, stage, open_app, tmp_path):
    await fill(stage, 1, days=10)
    comment = {"user": stage.workspace.user("bo")["id"], "comment": "looks good"}
    fields = {"subtype": "file_comment", "comment": comment, "file": {"id": "F1"}}
    unlisted = [
        await stage.say("general", "bo", "commented", time=ago(days=9), **fields),
        await stage.say("general", "bo", "deleted since", time=ago(days=8)),
    ]
    export = read_export(stage.export("general", tmp_path / "export"), UTC, lambda _: None)
    await asyncio.to_thread(Importer(open_app().memory, include_private=True).take, export)
    for message in unlisted:
        await stage.delete("general", message, live=False)
    await lore.start("general")
    assert lore.kept("general") == ["note 0", "looks good"]


@pytest.mark.usefixtures("short_pages")
async def test_times_left_by_a_clock_that_ran_a_year_ahead_do_no_harm(lore, stage):
    await lore.start("general")
    await lore.stop()
    memory, ahead = lore.memory("general"), ago(days=-365)
    memory.save_sync_state(replace(memory.sync_state(), synced_until=ahead, last_full_scan=ahead))
    question = await stage.say("general", "tom", "@Lore still there?")
    for text in notes(range(8)):
        await stage.say("general", "ola", text)
    await lore.start(wait=False)
    await until(lambda: answered(stage) == [question] and len(lore.kept("general")) == 9)
    await until(lambda: ago(minutes=1) < lore.memory("general").sync_state().last_full_scan < ago())
    assert lore.memory("general").sync_state().synced_until < ago()


@only_on("slack")
async def test_idle_channel_stays_in_step_with_its_file_shut(lore, stage, clock):
    await lore.start("general")
    workspace = workspace_of(lore.app)
    db = workspace.channel_skipping_erasures(lore.record("general")).db
    await until(lambda: db.last_used is None)
    clock.advance(hours=2)
    with db.lock:  # which would stop whatever opened the file
        await until(lambda: workspace.db.value("SELECT count(*) FROM synced"))
    assert clock() - lore.memory("general").sync_state().synced_until < history.UNNOTICED + timedelta(
        minutes=1
    )
