"""`/lore auto`: answers without a mention."""

import pytest

from memory.api import ANSWER, AUTO_ANSWER, SILENCE, ModelCall
from tests.scenarios.running_lore import ago, citing, only_on, thinking
from tests.wire.discord_server import LORE, OPEN_THREADS
from tests.wire.stage import until

QUESTION = "my game crashes on launch with 0xc000007b, help"


async def help_channel(lore, claude):
    """A channel in which Ola once solved the crash."""
    root = await lore.stage.say(
        "help", "mei", "The game crashes with 0xc000007b", time=ago(days=9), live=False
    )
    fix = "Reinstall the VC++ runtime"
    await lore.stage.say("help", "ola", fix, thread=root, time=ago(days=8), live=False)
    await lore.start("help")
    assert "are on" in (await lore.command("help", "root", "/lore auto on")).text
    claude.answer = citing("VC++ runtime")


@pytest.fixture
async def helping(lore, claude):
    await help_channel(lore, claude)


async def report(lore, rest=""):
    return (await lore.command("help", "root", f"/lore report {rest}".strip())).text


async def test_a_repeated_question_is_answered_once_in_its_thread(lore, claude, helping):
    claude.reads("闪退", searches=["game crashes 0xc000007b"])
    asked = await lore.hear("help", "tom", "游戏闪退 0xc000007b 求救")
    assert (asked.card.answers, asked.card.only_for) == (asked.message, None)
    assert all(words in asked.text for words in ("VC++ runtime", "automatic", "ola"))
    assert asked.card.buttons == ["Solved", "Ask a person"]
    assert SILENCE in asked.prompt
    assert lore.memory("help").message(asked.card.id).thread == asked.message

    await lore.restart()
    again = await lore.react(lore.stage.redeliver("help", asked.message))
    edited = await lore.react(lore.stage.edit("help", asked.message, QUESTION))
    assert again.requests + edited.requests == []
    assert "Only the person who asked" in (await lore.press(asked.card, "Solved", "mei")).text
    await lore.press(asked.card, "Solved", "tom")
    assert "1 question, 1 answered, 1 solved" in await report(lore)


@only_on("discord")
async def test_a_forum_post_is_answered_by_its_title(lore, claude):
    root = await lore.stage.post_in_forum("bugs", "mei", "Crash with 0xc000007b", "on launch")
    await lore.stage.say("bugs", "ola", "Reinstall the VC++ runtime", thread=root)
    await lore.start("bugs")
    await lore.command("bugs", "root", "/lore auto on")
    claude.answer = citing("VC++ runtime")
    asked = await lore.react(lore.stage.post_in_forum("bugs", "tom", "0xc000007b crash", "please help"))
    assert asked.card.answers == asked.message
    assert "0xc000007b crash" in claude.readings[-1].content


@only_on("discord")
async def test_without_the_right_to_open_a_thread_it_is_a_plain_reply(lore, helping):
    lore.stage.permit("help", LORE, OPEN_THREADS, False)
    asked = await lore.hear("help", "tom", QUESTION)
    assert asked.card.answers == asked.message
    assert asked.message not in lore.stage.server.channels


@only_on("slack")
async def test_only_an_admin_switches_it_and_it_is_off_until_then(lore, claude):
    await lore.start("help")
    await lore.command("help", "root", "/remember crash 0xc000007b = reinstall the VC++ runtime")
    claude.answer = citing("VC++ runtime")
    assert "admin" in (await lore.command("help", "tom", "/lore auto on")).text
    assert "auto on" in (await lore.command("help", "root", "/lore auto yes")).text
    assert "are off" in (await lore.command("help", "tom", "/lore auto")).text
    await lore.hear("help", "tom", "hm, 0xc000007b")
    assert claude.readings == []
    await lore.command("help", "root", "/lore auto on")
    assert "VC++ runtime" in (await lore.hear("help", "tom", QUESTION)).text
    await lore.command("help", "root", "/lore auto off")
    assert (await lore.hear("help", "mei", QUESTION)).shown == []
    assert len(claude.readings) == 1


@only_on("slack")
async def test_chatter_and_new_subjects_cost_no_answer(lore, claude, helping):
    claude.reads("no longer", wanted="nothing")
    for text in ("The game no longer crashes with 0xc000007b", "Where can I park my bicycle?"):
        heard = await lore.hear("help", "tom", text)
        assert (heard.shown, heard.requests) == ([], [])
    assert len(claude.readings) == 2


async def test_no_model_reads_bots_replies_old_news_or_people_who_opted_out(lore, claude, helping):
    await lore.press((await lore.command("help", "tom", "/forget me")).card, "Confirm", "tom")
    out = await lore.hear("help", "tom", QUESTION)
    await lore.hear("help", "alerts", QUESTION)
    await lore.hear("help", "mei", QUESTION, thread=out.message)
    await lore.hear("help", "mei", QUESTION, time=ago(hours=1))
    assert claude.readings + claude.questions == []


@only_on("slack")
async def test_what_cites_nothing_is_not_posted(lore, claude, helping):
    for words in (SILENCE, "Try a reboot.", "Try a reboot [99].", f"{SILENCE}, though [1] is related."):
        claude.answer = lambda _, words=words: words
        heard = await lore.hear("help", "tom", QUESTION)
        assert (heard.shown, len(heard.requests)) == ([], 1)
    shown = await report(lore)
    assert all(words in shown for words in ("here: 0 questions", "4 questions, 0 answered", "no open gaps"))


@only_on("slack")
@pytest.mark.parametrize("meanwhile", ["reply", "unstored reply", "delete", "edit", "off", "source erased"])
async def test_an_answer_that_is_overtaken_is_not_posted(lore, claude, helping, meanwhile):
    stage, memory = lore.stage, lore.memory("help")
    await lore.press((await lore.command("help", "kim", "/forget me")).card, "Confirm", "kim")
    claude.answer = lambda one: citing("VC++")(one) if "VC++" in one.text else SILENCE
    before, replied = list(stage.shown), lore.service.listeners[0]._addressed.overhearing._replied
    with thinking(claude, QUESTION):
        asked = await stage.say("help", "tom", QUESTION)
        await until(lambda: claude.questions)
        if meanwhile.endswith("reply"):
            await stage.say("help", "ola" if meanwhile == "reply" else "kim", "I'll look", thread=asked)
            await until(lambda: replied)
        elif meanwhile == "edit":
            await stage.edit("help", asked, "never mind")
            await until(lambda: "never mind" in lore.kept("help"))
        elif meanwhile == "off":
            await stage.command("help", "root", "/lore auto off")
            await until(lambda: not memory.auto.is_on())
        else:
            fix = next(one.id for one in memory.messages() if "VC++" in one.text)
            await stage.delete("help", gone := asked if meanwhile == "delete" else fix)
            await until(lambda: not memory.message(gone))
    await lore.settle()
    assert [one for one in stage.shown if one not in before and not one.only_for] == []


async def test_asking_for_a_person_names_a_helper_and_opens_a_gap_until_a_member_answers(
    lore, claude, helping
):
    claude.notes["ThreadReply"] = lambda one: {"kind": "other" if "same here" in one.content else "answer"}
    asked = await lore.hear("help", "tom", QUESTION)
    named = (await lore.press(asked.card, "Ask a person", "tom")).card
    assert (named.only_for, "Try ola, who" in named.text) == ("tom", True)
    for person, text in (("tom", "can anyone help?"), ("alerts", "Ticket opened"), ("kim", "same here")):
        assert (await lore.hear("help", person, text, thread=asked.message)).shown == []
    assert f"{QUESTION} (asked for a person)" in await report(lore)
    await lore.hear("help", "ola", "Update DirectX too", thread=asked.message)
    assert "no open gaps" in await report(lore)


@only_on("slack")
async def test_the_commonest_question_can_be_answered_with_a_pin(lore, claude, helping):
    claude.answer = lambda _: SILENCE
    await lore.hear("help", "mei", "How do I reset my password?")
    await lore.hear("help", "ola", "How do I change my avatar?")
    await lore.hear("help", "tom", "how can I reset my account password")
    await until(lambda: lore.memory("help").auto.frequent())
    shown = await report(lore)
    assert "#3 how can I reset my account password (asked 2 times)" in shown
    assert "avatar" not in shown
    assert "Pinned" in await report(lore, "3 password reset = use the Settings page")
    assert "asked 2 times" not in await report(lore)
    claude.answer = citing("Settings page")
    assert "Settings page" in (await lore.hear("help", "kim", "How do I reset my password?")).text


@only_on("slack")
async def test_help_channels_leave_money_and_the_hourly_limit_to_mentions(lore, claude, configure):
    configure(LORE_QUESTIONS_PER_HOUR="1", LORE_MONTHLY_CAP_USD="40")
    await help_channel(lore, claude)
    memory = lore.app.memory
    memory.spending.reserve(ModelCall(memory.clock(), AUTO_ANSWER, "", ""), 9.99, 40)
    heard = await lore.hear("help", "tom", QUESTION)
    assert (heard.requests, [one.channel for one in heard.shown]) == ([], ["dm-root"])
    assert "their share" in heard.text
    assert len((await lore.ask("help", "tom", QUESTION)).requests) == 1


@only_on("slack")
async def test_an_answer_from_another_channel_names_it_and_is_taken_back_with_its_source(
    lore, claude, configure
):
    configure(LORE_REACH="open")
    lore.stage.make_private("staff")
    await lore.start("help", "ops", "staff")
    fix = await lore.hear("ops", "ola", "For a game that crashes with 0xc000007b, reinstall the VC++ runtime")
    await lore.hear("staff", "ola", "The game crashes with 0xc000007b because of okapi")
    await lore.command("help", "root", "/lore auto on")
    claude.answer = citing("VC++ runtime")
    asked = await lore.hear("help", "tom", QUESTION)
    assert ("#ops" in asked.text, "okapi" in asked.prompt) == (True, False)
    assert not lore.memory("help").message(asked.card.id)
    await lore.stage.delete("ops", fix.message)
    await until(lambda: "VC++" not in asked.card.text)


@only_on("slack")
async def test_an_attached_log_is_shown_but_is_no_source_for_an_answer(lore, claude, helping):
    claude.answer = citing("d3dx9")
    asked = await lore.hear("help", "tom", QUESTION, files={"log.txt": b"missing d3dx9 library"})
    assert (asked.prompt.count("d3dx9"), asked.shown) == (1, [])


@only_on("slack")
async def test_an_automatic_answer_can_be_corrected(lore, claude):
    await lore.start("help")
    await lore.command("help", "root", "/remember meal limit = $60")
    await lore.command("help", "root", "/lore auto on")
    claude.answer = citing("$60")
    asked = await lore.hear("help", "tom", "what is the meal limit?")
    offer = await lore.ask("help", "root", "that's wrong, it's $75", thread=asked.message)
    assert (offer.requests, "meal limit" in offer.text, "$75" in offer.text) == ([], True, True)


@only_on("slack")
async def test_the_end_of_the_cap_is_left_to_mentions(lore, claude, helping):
    memory, cap = lore.app.memory, lore.app.settings.lore_monthly_cap_usd
    memory.spending.reserve(ModelCall(memory.clock(), ANSWER, "", ""), 0.85 * cap, cap)
    await lore.hear("help", "tom", QUESTION)
    assert claude.readings == []
    assert len((await lore.ask("help", "tom", QUESTION)).requests) == 1
