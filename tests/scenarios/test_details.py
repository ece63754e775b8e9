"""Who spoke, and what changes about a message without an edit."""

from dataclasses import replace

from memory.records import Role, account_of
from memory.store import state
from tests.scenarios.running_lore import ago, only_on


def erasures(lore):
    return state.counters(lore.channel("general").db).erasures


def line_with(words, prompt):
    return next(line for line in prompt.splitlines() if words in line)


async def test_reactions_and_a_late_preview_are_kept_with_no_answer_and_no_purge(lore, stage, claude):
    await lore.start("general")
    message = (await lore.ask("general", "mei", "seen https://example.com/a ?")).message
    requests = len(claude.requests)
    for action in (
        stage.react("general", message, "tom", "👍"),
        stage.react("general", message, "ola", "👍"),
        stage.react("general", message, "bo", "👍"),
        stage.react("general", message, "tom", "👍", added=False),
        stage.preview("general", message, "https://example.com/a", "Kiwi farming", "A guide"),
    ):
        assert (await lore.react(action)).shown == []
    await lore.restart()
    stored = lore.memory("general").message(message)
    assert (stored.reactions, "Kiwi farming" in stored.preview) == ((("👍", 2),), True)
    assert (len(claude.requests), erasures(lore)) == (requests, 0)


@only_on("slack")
async def test_history_clears_reactions_only_where_it_tells_of_some(lore, stage):
    await lore.start("general")
    first, second = [(await lore.hear("general", "mei", text)).message for text in ("one", "two")]
    await lore.react(stage.react("general", first, "tom", "👍"))
    del stage.workspace.messages["general"][first]["reactions"]
    await lore.restart()
    assert lore.memory("general").message(first).reactions == (("👍", 1),)
    await stage.react("general", second, "tom", "👍", live=False)
    await lore.restart()
    assert [lore.memory("general").message(one).reactions for one in (first, second)] == [None, (("👍", 1),)]


@only_on("discord")
async def test_thread_takes_its_new_name_with_no_answer(lore, stage, claude):
    await lore.start("general")
    root = (await lore.hear("general", "mei", "a root")).message
    reply = (await lore.hear("general", "tom", "a reply", thread=root)).message
    stage.name_thread(root, "Kiwi launch")
    await lore.settle()
    assert (lore.memory("general").message(reply).title, claude.requests) == ("Kiwi launch", [])


@only_on("discord")
async def test_threads_name_follows_a_rename_in_downtime_and_goes_with_the_thread(lore, stage):
    await lore.start("general")
    root = (await lore.hear("general", "mei", "a root")).message
    await lore.hear("general", "tom", "a reply", thread=root)
    await lore.stop()
    stage.server.channels[root]["name"] = "Kiwi launch"
    await lore.start()
    assert {one.title for one in lore.memory("general").messages()} == {"Kiwi launch"}
    stage.delete_thread(root)
    await lore.settle()
    assert [(one.text, one.title) for one in lore.memory("general").messages()] == [("a root", None)]


async def test_each_link_gets_its_preview(lore, stage):
    await lore.start("general")
    message = (await lore.hear("general", "mei", "https://example.com/a https://example.com/b")).message
    for page, title in ("a", "Kiwi farming"), ("b", "Plum pruning"):
        await lore.react(stage.preview("general", message, f"https://example.com/{page}", title, "A guide"))
    preview = lore.memory("general").message(message).preview
    assert ("Kiwi" in preview, "Plum" in preview, erasures(lore)) == (True, True, 0)


async def test_pinning_an_old_unanswered_mention_buys_no_answer(lore, stage, claude):
    old = await stage.say("general", "mei", "@Lore anyone?", time=ago(days=30), live=False)
    await lore.start("general")
    if stage.name == "discord":
        stage.pin(old)
    else:
        pinned = stage.workspace.messages["general"][old] | {"pinned_to": ["C1"]}
        await stage.workspace.publish("general", stage.workspace.change("general", pinned)[:1])
    await lore.settle()
    assert (claude.questions, lore.kept("general")) == ([], ["@Lore anyone?"])


@only_on("slack")
async def test_persons_post_through_an_app_is_answered_and_her_history_stays_hers(lore):
    await lore.start("general")
    await lore.hear("general", "mei", "the code is kiwi42")
    through = {"bot_id": "B8", "bot_profile": {"name": "Zapier"}}
    assert (await lore.ask("general", "mei", "hi", **through)).text.startswith("Noted.")
    authors = {(one.author.name, one.author.role) for one in lore.memory("general").messages()}
    assert authors == {("mei", Role.MEMBER)}


async def test_bridges_speakers_keep_their_names_also_where_they_once_shared_one(lore, stage):
    await lore.start("general")
    first = (await lore.react(stage.bridge("general", "Ada", "the code is kiwi42"))).message
    memory = lore.memory("general")
    heard = memory.message(first)
    await lore.stop()
    second = await stage.bridge("general", "Lin", "the pin is plum77")
    shared = replace(heard.author, id=account_of(heard.author.id), name="Bo")
    time = ago() if stage.name == "discord" else heard.time
    memory.admit([replace(heard, id=second, author=shared, text="the pin is plum77", time=time)])
    await lore.start()
    await lore.react(stage.bridge("general", "Bo", "hello"))
    prompt = (await lore.ask("general", "tom", "what are the code and the pin?")).prompt
    assert ("Ada" in line_with("kiwi42", prompt), "Lin" in line_with("plum77", prompt)) == (True, True)
