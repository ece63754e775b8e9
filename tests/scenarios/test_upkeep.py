"""What background work may cost the people who are talking meanwhile."""

import asyncio
import threading

from memory.store import state
from memory.store.talk import keywords
from tests.scenarios.running_lore import ago, only_on
from tests.wire.claude import Says
from tests.wire.stage import until


async def test_status_bot_costs_no_purge_and_no_call_and_spoils_no_search(lore, stage, claude, clock):
    await stage.say("general", "mei", "the code is kiwi42", time=ago(hours=3), live=False)
    status = await stage.say(
        "general", "alerts", "build at step 0", time=ago(hours=3, minutes=-1), live=False
    )
    await lore.start("general")
    await until(lambda: lore.memory("general").upkeep.next_notes_due(backlog=False) is None)
    before, loop = len(claude.requests), asyncio.get_running_loop()
    for step in range(1, 4):
        await lore.react(stage.edit("general", status, f"build at step {step}"))

    async def edit_again():
        await stage.edit("general", status, "build passed")
        await until(lambda: "build passed" in lore.kept("general"))

    def search_first(request):
        if len(request.body["messages"]) > 1:
            return "It is kiwi42."
        asyncio.run_coroutine_threadsafe(edit_again(), loop).result()
        return Says(tools=[("search", {"query": "code"})])

    claude.answer = search_first
    assert "It is kiwi42." in (await lore.ask("general", "tom", "what is the code?")).text
    assert (len(claude.requests) - before, state.counters(lore.channel("general").db).erasures) == (2, 0)


@only_on("slack")
async def test_post_in_another_channel_does_not_wait_for_a_purge_and_its_queue(
    lore, stage, timings, monkeypatch
):
    timings.shutdown_grace = 0  # or else the end would wait for forty files to be read
    doomed = [await stage.say("general", "mei", f"note {number}", live=False) for number in range(41)]
    await lore.start("general", "ops")
    purging, released, merge = threading.Event(), threading.Event(), keywords.merge_segments

    def slow_merge(db):
        with db.lock:
            purging.set()
            released.wait()
            merge(db)

    monkeypatch.setattr(keywords, "merge_segments", slow_merge)
    try:
        await stage.delete("general", doomed.pop())
        await until(purging.is_set)
        for message in doomed:
            await stage.delete("general", message)
            await stage.say("general", "tom", "meanwhile", files={"a.txt": b"a file"})
        await stage.say("ops", "tom", "@Lore hi")
        await until(lambda: any(shown.text.startswith("Noted.") for shown in stage.shown))
    finally:
        released.set()
    await until(lambda: lore.kept("general") == ["meanwhile"] * 40)
