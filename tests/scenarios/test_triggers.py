"""When Lore answers, and that it answers once."""

from memory.store import state
from tests.scenarios.running_lore import ago, only_on, thinking
from tests.wire.discord_server import LORE_ROLE
from tests.wire.stage import until


async def test_mention_is_answered_once_however_often_it_arrives(lore, stage):
    await lore.start("general")
    first = await lore.ask("general", "mei", "hi")
    assert (first.text, len(first.requests)) == ("Noted.", 1)
    assert (await lore.react(stage.redeliver("general", first.message))).shown == []

    only_retried = await stage.say("general", "mei", "@Lore again", live=False)
    assert (await lore.react(stage.redeliver("general", only_retried))).card.answers == only_retried

    await lore.restart()
    await lore.react(stage.redeliver("general", first.message))
    assert len(lore.claude.questions) == 2


async def test_edit_that_adds_a_mention_is_answered_once_and_a_preview_is_no_edit(lore, stage):
    await lore.start("general")
    message = (await lore.hear("general", "mei", "hi")).message
    assert (await lore.react(stage.edit("general", message, "@Lore hi"))).card.answers == message
    for text in ("@Lore hi", "@Lore hi there"):
        assert (await lore.react(stage.edit("general", message, text))).shown == []
    assert (lore.kept("general"), state.counters(lore.channel("general").db).erasures) == (
        ["@Lore hi there"],
        0,
    )


async def test_bots_and_everyone_are_stored_and_not_answered(lore, stage):
    await lore.start("general")
    alert = {
        "slack": {"attachments": [{"title": "Disk full", "text": "on db-7"}]},
        "discord": {"embeds": [{"type": "rich", "title": "Disk full", "description": "on db-7"}]},
    }[stage.name]
    for person, text, fields in [
        ("alerts", "@Lore ping", {}),
        ("alerts", "", alert),
        ("mei", "@everyone lunch", {}),
    ]:
        assert (await lore.hear("general", person, text, **fields)).shown == []
    assert lore.kept("general") == ["@Lore ping", "Disk full\non db-7", "@everyone lunch"]
    prompt = (await lore.ask("general", "mei", "which disk is full?")).prompt
    assert "alerts" in next(line for line in prompt.splitlines() if "Disk full" in line)


async def test_bare_mention_is_answered_and_so_is_the_next(lore):
    await lore.start("general")
    assert [(await lore.ask("general", "mei", text)).text for text in ("", "hi")] == ["Noted."] * 2


@only_on("discord")
async def test_lores_role_and_a_reply_to_lore_are_mentions(lore, stage):
    await lore.start("general")
    answer = (await lore.hear("general", "mei", f"<@&{LORE_ROLE}> hi")).card
    target = stage.server.messages[answer.id]
    reference = {"channel_id": target["channel_id"], "message_id": target["id"]}
    reply = {"type": 19, "message_reference": reference, "referenced_message": target}
    assert "Noted." in (await lore.hear("general", "mei", "and then?", **reply)).prompt


async def test_mention_deep_in_an_unseen_thread_brings_its_root_and_replies(lore, stage):
    await lore.start("general")
    root = await stage.say("general", "mei", "should we adopt kiwi42?", time=ago(hours=2), live=False)
    for number in range(40):
        await stage.say("general", ("ola", "tom")[number % 2], f"opinion {number}.", thread=root, live=False)
    answer = await lore.ask("general", "mei", "thoughts?", thread=root)
    assert all(words in answer.prompt for words in ("adopt kiwi42", "opinion 0.", "opinion 39."))
    assert answer.card.answers == root


@only_on("slack")
async def test_member_over_the_hourly_limit_gets_quotes_and_others_get_answers(lore, configure, clock):
    configure(LORE_QUESTIONS_PER_HOUR=1)
    await lore.start("general", "ops")
    await lore.hear("ops", "tom", "the pager code is kiwi42")
    await lore.ask("general", "mei", "hi")
    limited = await lore.ask("ops", "mei", "what is the pager code?")
    assert (limited.requests, "hourly limit" in limited.text, "kiwi42" in limited.text) == ([], True, True)
    assert (await lore.ask("ops", "tom", "hi")).text == "Noted."
    clock.advance(hours=1)
    assert (await lore.ask("ops", "mei", "and now?")).text == "Noted."


async def test_slow_answer_shows_life_and_holds_up_nothing(lore, stage, claude):
    await lore.start("general", "ops")

    def answers(question):
        return [shown.text for shown in stage.shown if shown.answers == question]

    with thinking(claude, "a hard one"):
        slow = await stage.say("general", "mei", "@Lore a hard one")
        await until(lambda: claude.questions)
        quick = await stage.say("ops", "tom", "@Lore an easy one")
        await stage.say("general", "ola", "meanwhile")
        await until(lambda: answers(quick) == ["Noted."] and "meanwhile" in lore.kept("general"))
        assert answers(slow) in (["⏳ …"], ["…"])
    await until(lambda: answers(slow) == ["Noted."])


@only_on("slack")
async def test_asking_what_was_missed_is_a_catch_up(lore):
    await lore.start("general")
    await lore.hear("general", "mei", "off for lunch")
    await lore.hear("general", "tom", "we decided on blue")
    lore.claude.reads("what did I miss", "catch_up")
    prompt = (await lore.ask("general", "mei", "what did I miss?")).prompt
    assert "Catch the asker up" in prompt and "decided on blue" in prompt


@only_on("slack")
async def test_words_edited_out_of_a_question_while_it_waits_are_not_sent(lore, stage):
    await lore.start("general")
    lore.claude.answer = lambda request: request.content.splitlines()[-1]
    root = (await lore.hear("general", "tom", "a thread")).message
    # The event has the old words, and the thread, which is read before answering, has the new ones.
    asked = await stage.say("general", "mei", "@Lore is kiwi42 right?", thread=root)
    await stage.edit("general", asked, "@Lore is that right?", live=False)
    await until(lambda: any("right?" in shown.text for shown in stage.shown))
    await lore.settle()
    assert "kiwi42" not in lore.claude.questions[-1].text
