"""What is kept, for whom, and what is not."""

from memory.store.talk import messages
from tests.scenarios.running_lore import ago, citing, only_on
from tests.support.channels import chatter, on_disk, workspace_of
from tests.wire.stage import until


async def test_fact_said_in_passing_is_cited_after_300_messages_and_a_restart(lore, stage, claude):
    await lore.start("general")
    fact = await stage.say("general", "mei", "btw the staging database moved to port 6543", time=ago(days=90))
    for place, line in enumerate(chatter(300)):
        await stage.say("general", ("ola", "tom")[place % 2], line)
    await lore.settle()
    assert (len(lore.kept("general")), claude.questions) == (301, [])

    await lore.restart()
    claude.answer = citing("port 6543")
    answer = await lore.ask("general", "tom", "how do I connect to the staging database?")
    assert answer.card.answers == answer.message
    assert "It is port 6543 (mei, " in answer.text
    assert f"mei, {ago(days=90):%Y-%m-%d} ({stage.link('general', fact)})" in answer.text


async def test_nothing_crosses_from_one_channel_or_dm_to_another(lore, stage):
    stage.make_private("payroll")
    await stage.let_in("payroll", "mei")
    await lore.start("general", "payroll")
    await lore.hear("payroll", "mei", "the door code is kiwi42")
    await lore.command("payroll", "root", "/remember the safe code is plum77")
    greeting = await lore.hear("dm-mei", "mei", "my locker code is fig19")
    assert "cannot see any channel" in greeting.text

    question = "what are the door, safe and locker codes, and which channels do you know?"
    for place in ("general", "dm-tom"):
        prompt = (await lore.ask(place, "tom", question)).prompt
        assert not any(secret in prompt for secret in ("kiwi42", "plum77", "fig19", "payroll"))
    assert "kiwi42" in (await lore.ask("payroll", "mei", question)).prompt
    again = await lore.hear("dm-mei", "mei", question)
    assert ("fig19" in again.prompt, "kiwi42" in again.prompt, again.text) == (True, False, "Noted.")


async def test_deleted_and_edited_words_leave_prompts_replies_and_the_disk(lore, stage, claude):
    await lore.start("general")
    deleted = await stage.say("general", "mei", "the wifi code is kiwi42")
    edited = (await lore.hear("general", "mei", "the guest network is plum77")).message
    claude.answer = lambda _: "They are kiwi42 and plum77."
    await lore.ask("general", "tom", "how do I get online?")
    assert on_disk(workspace_of(lore.app).folder, "They are kiwi42")

    await stage.delete("general", deleted)
    await lore.react(stage.edit("general", edited, "the guest network is closed"))
    claude.answer = lambda _: "No idea."
    prompt = (await lore.ask("general", "tom", "what is the wifi code?")).prompt
    assert ("kiwi42" in prompt, "plum77" in prompt, "is closed" in prompt) == (False, False, True)
    await until(
        lambda: not any(on_disk(workspace_of(lore.app).folder, word) for word in ("kiwi42", "plum77"))
    )


async def test_delete_that_overtakes_its_message_leaves_nothing_stored_or_answered(lore, stage):
    await lore.start("general")
    message = await stage.say("general", "mei", "@Lore oops, kiwi42", live=False)
    await lore.react(stage.delete("general", message))
    late = await lore.react(stage.redeliver("general", message))
    assert (lore.kept("general"), late.shown) == ([], [])


async def test_member_who_opts_out_is_kept_nowhere_and_can_still_ask(lore, stage, claude):
    await lore.start("general", "ops")
    await stage.say("general", "tom", "lunch is at noon")
    await stage.say("general", "mei", "my badge is kiwi42")
    await lore.hear("ops", "mei", "my pager is kiwi42")
    preview = await lore.command("general", "mei", "/forget me")
    assert "Your messages are erased" in (await lore.press(preview.card, "Confirm", "mei")).text
    assert not on_disk(workspace_of(lore.app).folder, "kiwi42")

    await lore.hear("ops", "mei", "kiwi42 again")
    claude.answer = lambda _: "At noon, kiwi42."
    assert "lunch is at noon" in (await lore.ask("general", "mei", "kiwi42 here, when is lunch?")).prompt
    assert "from now on" in (await lore.command("ops", "mei", "/lore optin")).text
    await lore.hear("ops", "mei", "I am back")
    await lore.restart()
    assert (lore.kept("general"), lore.kept("ops")) == (["lunch is at noon"], ["I am back"])
    assert not on_disk(workspace_of(lore.app).folder, "kiwi42")


async def test_forward_is_attributed_and_goes_with_its_authors_opt_out(lore, stage):
    await lore.start("general")
    original = await stage.say("ops", "ana", "the launch code is kiwi42")
    await lore.hear("general", "tom", "", **stage.forwarding("ops", original))
    assert "Forwarded from ana" in (await lore.ask("general", "tom", "what is the launch code?")).prompt
    await lore.press((await lore.command("general", "ana", "/forget me")).card, "Confirm", "ana")
    await lore.restart()
    assert not on_disk(workspace_of(lore.app).folder, "kiwi42")


async def test_namesakes_are_told_apart_and_one_is_found_under_a_new_name(lore, stage):
    await lore.start("general")
    await stage.rename("chen", "mei")
    await stage.say("general", "mei", "I own billing")
    await lore.hear("general", "chen", "I own search")
    assert len({message.author.id for message in messages.every(lore.channel("general").db)}) == 2

    await stage.rename("chen", "Meiling")
    await lore.hear("general", "chen", "new name, who is this")
    lines = (await lore.ask("general", "tom", "what does Meiling own?")).prompt.splitlines()
    owners = {line.rpartition(" ")[2]: "Meiling" in line for line in lines if "I own" in line}
    assert owners == {"billing": False, "search": True}


@only_on("discord")
async def test_private_thread_is_a_channel_of_its_own_and_a_forum_post_is_not(lore, stage):
    await lore.start("general")
    stage.open_private_thread("general", "huddle")
    await stage.let_in("huddle", "mei")
    assert "not remembering" in (await lore.ask("huddle", "mei", "hello?")).text
    await lore.enrol("huddle")
    await stage.say("general", "tom", "the office code is plum77")
    await lore.hear("huddle", "mei", "the bonus code is kiwi42")
    outside, inside = [(await lore.ask(place, "mei", "codes?")).prompt for place in ("general", "huddle")]
    assert ("plum77" in outside, "kiwi42" in outside) == (True, False)
    assert ("plum77" in inside, "kiwi42" in inside) == (False, True)

    post = await stage.post_in_forum("help", "mei", "VPN drops", "it drops hourly")
    await lore.enrol("help")
    await lore.backfilled("help")
    await lore.hear("help", "tom", "renew the certificate", thread=post)
    assert lore.kept("help") == ["VPN drops\nit drops hourly", "renew the certificate"]
    await lore.press((await lore.command("help", "root", "/forget hourly")).card, "Confirm", "root")
    assert lore.kept("help") == ["renew the certificate"]
