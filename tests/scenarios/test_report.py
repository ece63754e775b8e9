"""Ratings, `/lore report` and its gaps."""

from bot.ops.report import report_of
from tests.scenarios.running_lore import citing, only_on
from tests.support.channels import on_disk


async def report(lore, rest=""):
    return (await lore.command("general", "root", f"/lore report {rest}".strip())).shown[-1]


async def test_each_person_has_one_vote_that_can_be_changed_after_a_restart(lore, claude):
    await lore.start("general")
    await lore.hear("general", "mei", "The launch is on Friday")
    claude.answer = citing("Friday")
    answer = (await lore.ask("general", "tom", "when is the launch?")).card
    words = answer.text
    thanks = (await lore.press(answer, "👍", "tom")).card
    assert (thanks.only_for, answer.text) == ("tom", words)
    await lore.press(answer, "👍", "tom")
    await lore.press(answer, "👍", "ola")
    shown = await report(lore)
    assert shown.only_for == "root"
    assert "1 question, 👍 2, 👎 0" in shown.text
    assert "no open gaps" in shown.text

    await lore.restart()
    await lore.press(answer, "👎", "tom")
    await lore.press(answer, "👎", "ola")
    shown = await report(lore)
    assert "1 question, 👍 0, 👎 2" in shown.text
    assert "when is the launch? (rated down)" in shown.text
    assert not on_disk("data", lore.stage.person_id("ola"))


@only_on("slack")
async def test_an_admin_closes_a_gap_with_a_pin(lore):
    await lore.start("general")
    await lore.ask("general", "tom", "what is the wifi password?")
    await lore.ask("general", "mei", "What is the WiFi password")
    assert "#2 What is the WiFi password (not in memory; asked 2 times)" in (await report(lore)).text
    refused = await lore.command("general", "tom", "/lore report 2 wifi = Crane")
    assert "admin" in refused.text
    assert "no open gap 7" in (await report(lore, "7 wifi = Crane")).text
    assert "alone, or with" in (await report(lore, "2")).text

    assert "Pinned as fact 1: wifi = Heron" in (await report(lore, "#2 wifi = Heron")).text
    assert "no open gaps" in (await report(lore)).text
    assert [pin.text for pin in lore.memory("general").pins()] == ["wifi = Heron"]


@only_on("slack")
async def test_a_gap_goes_with_its_question_and_with_its_asker(lore):
    await lore.start("general")
    asked = await lore.ask("general", "tom", "where is the zeppelin?")
    await lore.ask("general", "mei", "where is the submarine?")
    await lore.ask("general", "ola", "where is the tractor?")
    await lore.react(lore.stage.delete("general", asked.message))
    await lore.press((await lore.command("general", "mei", "/forget me")).card, "Confirm", "mei")
    await lore.ask("general", "mei", "where is the hovercraft?")
    assert [gap.text for gap in lore.memory("general").feedback.gaps()] == ["@Lore where is the tractor?"]
    assert not any(on_disk("data", word) for word in ("zeppelin", "submarine", "hovercraft"))


@only_on("slack")
async def test_a_question_in_a_dm_is_counted_and_never_listed(lore):
    await lore.start("general")
    await lore.hear("dm-tom", "tom", "what is my salary?")
    assert "salary" not in (await report(lore)).text
    whole = report_of(lore.app.memory, None)
    assert (whole["questions"], whole["gaps"]) == (1, [])


@only_on("slack")
async def test_someone_who_has_left_a_private_channel_cannot_vote(lore, stage):
    stage.make_private("general")
    for person in ("tom", "root"):
        await stage.let_in("general", person)
    await lore.start("general")
    answer = (await lore.ask("general", "tom", "hello")).card
    await stage.shut_out("general", "tom")
    await lore.press(answer, "👎", "tom")
    assert "👍 0, 👎 0" in (await report(lore)).text


@only_on("slack")
async def test_a_private_question_is_no_gap_even_when_rated_down(lore, configure):
    configure(LORE_REACH="workspace")
    await lore.start("general", "random")
    answer = (await lore.command("general", "tom", "/lore ask what is my salary?")).card
    await lore.press(answer, "👎", "tom")
    public = (await lore.ask("general", "tom", "hello")).card
    again = (await lore.press(public, public.buttons[0], "mei")).shown[-1]
    await lore.press(again, "👎", "mei")
    shown = (await report(lore)).text
    assert ("3 questions, 👍 0, 👎 2" in shown, "no open gaps" in shown) == (True, True)


async def test_a_gap_reads_on_its_own_and_loses_its_context_when_that_is_erased(lore, stage, claude):
    await lore.start("general")
    subject = await lore.hear("general", "mei", "The zeppelin launch is now in March")
    await lore.hear("general", "ola", "Lunch is here")
    claude.reads("why did it move", searches=["zeppelin moved", "zeppelin delay reason"])
    asked = await lore.ask("general", "tom", "why did it move?")
    root = await lore.hear("general", "mei", "年会改到周五了")
    await lore.ask("general", "tom", "它为什么改了？", thread=root.message)
    claude.reads("the van", searches=["van parked", "company vehicle at lunch"])
    await lore.ask("general", "tom", "where is the van?")
    await lore.ask("general", "tom", "is it true that we have a dental plan?")
    shown = (await report(lore)).text
    assert "#4 is it true" in shown
    assert "#1 “The zeppelin launch is now in March” → why did it move? (not in memory) (tom" in shown
    assert ("#2 “年会改到周五了” → 它为什么改了？" in shown, "#3 where is the van?" in shown) == (True, True)
    assert stage.link("general", asked.message) in shown

    await lore.react(stage.delete("general", subject.message))
    assert "#1 why did it move?" in (await report(lore)).text


@only_on("slack")
async def test_the_same_words_about_two_things_are_two_gaps(lore):
    await lore.start("general")
    for subject in ("The launch moved", "The retro moved"):
        root = await lore.hear("general", "mei", subject)
        await lore.ask("general", "tom", "why did it move?", thread=root.message)
    assert [gap.follows for gap in lore.memory("general").feedback.gaps()] == [
        "The retro moved",
        "The launch moved",
    ]


async def test_a_pinned_correction_closes_the_gap_and_its_askers_are_told(lore, stage):
    await lore.start("general")
    await lore.ask("general", "ola", "where is the van?")
    asked = await lore.ask("general", "tom", "Where is the van?")
    offered = await lore.ask("general", "mei", "that's wrong, it's van = bay 4", thread=asked.message)
    await lore.press(offered.card, "Pin it", "mei")
    assert ("asked 2 times" in (await report(lore)).text, lore.told("tom")) == (True, [])

    await lore.restart()
    await lore.press(next(one for one in stage.shown if one.channel == "dm-root"), "Pin it", "root")
    assert "no open gaps" in (await report(lore)).text
    for asker in ("ola", "tom"):
        (told,) = lore.told(asker)
        assert ("asked in #general: Where is the van?" in told, "van = bay 4" in told) == (True, True)


@only_on("slack")
async def test_nobody_is_told_of_a_skipped_gap_or_of_a_channel_that_they_have_left(lore, stage):
    stage.make_private("general")
    for person in ("tom", "mei", "root"):
        await stage.let_in("general", person)
    await lore.start("general")
    await lore.ask("general", "tom", "where is the van?")
    await lore.ask("general", "mei", "where is the tractor?")
    await stage.shut_out("general", "tom")
    assert "Gap 1 is closed" in (await report(lore, "1 van = bay 4")).text
    assert "Gap 2 is closed" in (await report(lore, "2 skip")).text
    assert (lore.told("tom"), lore.told("mei")) == ([], [])


@only_on("slack")
async def test_the_correction_of_a_follow_up_names_its_subject_and_goes_with_it(lore, stage):
    await lore.start("general")
    root = await lore.hear("general", "mei", "The launch moved")
    await lore.ask("general", "tom", "why did it move?", thread=root.message)
    offered = await lore.ask("general", "root", "that's wrong, it's the audit", thread=root.message)
    await lore.press(offered.card, "Pin it", "root")
    assert [pin.text for pin in lore.memory("general").pins()] == [
        "The launch moved → why did it move? — the audit"
    ]
    await lore.react(stage.delete("general", root.message))
    assert lore.memory("general").pins() == []


@only_on("slack")
async def test_a_greeting_is_no_gap_even_where_no_model_reads_it(lore):
    await lore.start("general")
    for words in ("hi, how are you?", "你好吗？", "hi, where is the van?"):
        await lore.ask("general", "tom", words)
    assert [gap.text for gap in lore.memory("general").feedback.gaps()] == ["@Lore hi, where is the van?"]
