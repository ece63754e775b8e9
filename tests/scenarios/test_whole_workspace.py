"""By DM, the report, the status, the facts and corrections reach all that the asker may read, and no more."""

import pytest

from tests.scenarios.running_lore import citing, only_on
from tests.support.channels import on_disk, workspace_of


@pytest.fixture
async def team(lore, stage, configure):
    """Mei and the admin Ola are in the private #payroll. Tom and the admin Root are not."""
    configure(LORE_REACH="workspace", LORE_LANGUAGE="auto", LORE_ADMINS=stage.person_id("ola"))
    stage.make_private("payroll")
    for person in ("mei", "ola"):
        await stage.let_in("payroll", person)
    if stage.name == "discord":  # only for as long as it takes to start the channel
        await stage.let_in("payroll", "root")
    for person in ("mei", "ola", "tom"):
        await stage.let_in("general", person)
    await lore.start("general", "payroll")
    await lore.command("general", "ola", "/remember launch = 1 February")
    await lore.command("payroll", "ola", "/remember bonus = plum77")
    return lore


async def by_dm(lore, person, line):
    return await lore.command(f"dm-{person}", person, line)


def pins(lore, channel):
    return [fact.statement for fact in lore.memory(channel).teaching.facts_with("")[0]]


def cards_for(lore, person):
    return [one for one in lore.stage.shown if one.channel == f"dm-{person}" and "Pin it" in one.buttons]


async def test_status_and_facts_cover_what_the_asker_may_read(team):
    await team.hear("general", "tom", "Lunch is at noon")
    await team.hear("payroll", "mei", "Payday is the 25th")
    meis, toms = [(await by_dm(team, person, "/lore status")).text for person in ("mei", "tom")]
    assert meis.splitlines()[:3] == [
        "Of what you may read, I remember 2 messages and 2 facts:",
        "- #general: 1 message, 1 fact.",
        "- #payroll: 1 message, 1 fact.",
    ]
    assert ("1 message and 1 fact:" in toms, "payroll" in toms, "$" in meis) == (True, False, False)
    assert "Spent this month" in (await by_dm(team, "ola", "/lore status")).text

    meis, toms = [(await by_dm(team, person, "/lore facts")).text for person in ("mei", "tom")]
    assert ("- bonus = plum77 (pinned) (#payroll, ola" in meis, "- launch = 1 February" in meis) == (
        True,
        True,
    )
    assert ("1 fact:" in toms, "plum77" in toms) == (True, False)
    await team.command("payroll", "ola", "/lore reach off")
    assert "payroll" not in (await by_dm(team, "mei", "/lore status")).text


@only_on("slack")
async def test_a_guest_reads_the_names_of_their_own_channels(team, stage):
    stage.make_guest("tom")
    await team.restart()
    assert "- #general: " in (await by_dm(team, "tom", "/lore status")).text


@only_on("slack")
async def test_the_next_page_of_facts_leaves_out_a_channel_that_was_lost_meanwhile(team, stage):
    await team.command("general", "ola", "/remember " + "\n".join(f"room {n} = free" for n in range(10)))
    first = (await by_dm(team, "mei", "/lore facts")).card
    assert "12 facts, page 1 of 2" in first.text
    await stage.shut_out("payroll", "mei")
    second = (await team.press(first, "More", "mei")).text
    assert ("11 facts, page 2 of 2" in second, "launch" in second, "plum77" in second) == (True, True, False)


@only_on("slack")
async def test_under_the_default_reach_a_dm_says_that_it_stands_alone(lore):
    await lore.start("general")
    await lore.command("general", "root", "/remember launch = 1 February")
    await lore.hear("dm-mei", "mei", "when is the launch?")
    assert "By DM I draw on no channel" in (await by_dm(lore, "mei", "/lore status")).text
    assert "February" not in (await by_dm(lore, "mei", "/lore facts")).text


async def test_an_admin_closes_any_channels_gap_by_dm_and_its_asker_is_told(team, stage):
    await team.ask("general", "tom", "where is the van?")
    asked = await team.ask("payroll", "mei", "when is payday?")
    stage.set_language("mei", "zh-CN")
    await team.restart()
    await by_dm(team, "mei", "/lore help")  # Discord tells a language only with a command
    report = (await by_dm(team, "ola", "/lore report")).text
    assert ("2 channels of yours: 2 questions" in report, "#general 1 where is the van?" in report) == (
        True,
        True,
    )
    assert ("#payroll 1 when is payday?" in report, stage.link("payroll", asked.message) in report) == (
        True,
        True,
    )
    assert "admins" in (await by_dm(team, "tom", "/lore report")).text

    assert "name the gap's channel" in (await by_dm(team, "ola", "/lore report 1 payday = the 25th")).text
    closed = await by_dm(team, "ola", "/lore report #payroll 1 payday = the 25th")
    assert "sent the answer to 1 member" in closed.text
    assert (pins(team, "payroll")[0], len(pins(team, "general"))) == ("payday = the 25th", 1)
    told = team.told("mei")[-1]
    assert ("你在 #payroll 问过" in told, "payday = the 25th" in told, team.told("tom")[1:]) == (
        True,
        True,
        [],
    )


@only_on("slack")
async def test_the_report_holds_nothing_of_a_channel_that_its_admin_may_not_read(team):
    await team.hear("payroll", "mei", "The van key is in drawer kiwi42")
    await team.ask("payroll", "mei", "when is payday?")
    await team.ask("general", "tom", "where is the van key?")
    roots = (await by_dm(team, "root", "/lore report")).text
    assert "1 channel of yours: 1 question," in roots
    assert not any(word in roots for word in ("payroll", "payday", "kiwi42"))
    assert "Nothing was pinned" in (await by_dm(team, "root", "/lore report #payroll 1 payday = never")).text

    olas = (await team.ask("general", "ola", "/lore report")).card
    assert "Elsewhere: The van key is in drawer kiwi42 (#payroll, mei" in olas.text
    assert (olas.only_for, olas.text.count("Elsewhere")) == ("ola", 1)


async def test_a_correction_by_dm_reaches_the_admins_of_the_facts_channel(team, claude):
    claude.answer = lambda request: (
        f"Soon [{request.line_of('1 February')}]. It is [{request.line_of('plum77')}]."
    )
    await team.hear("dm-mei", "mei", "what is the bonus at the launch, quince31?")
    offered = (await team.hear("dm-mei", "mei", "that's wrong, it's bonus = fig19")).card
    assert ("came from #payroll" in offered.text, "replace fact 1: bonus = plum77" in offered.text) == (
        True,
        True,
    )
    assert (team.memory("payroll").teaching.offers(), team.told("ola")) == ({}, [])

    assert "Sent to the admins" in (await team.press(offered, "Send to the admins", "mei")).text
    await team.restart()
    (card,) = cards_for(team, "ola")
    assert ("mei offers this pin in #payroll" in card.text, "quince31" in card.text) == (True, False)
    await team.press(card, "Pin it", "ola")
    assert (pins(team, "payroll"), pins(team, "general")) == (["bonus = fig19"], ["launch = 1 February"])
    assert "An admin agreed" in team.told("mei")[-1]

    await team.press((await by_dm(team, "mei", "/forget me")).card, "Confirm", "mei")
    assert not on_disk(workspace_of(team.app).folder, "fig19")


@only_on("slack")
async def test_a_correction_by_dm_goes_nowhere_once_its_author_has_left_the_channel(team, stage, claude):
    claude.answer = citing("plum77")
    await team.hear("dm-mei", "mei", "奖金 bonus 是多少？")
    offered = (await team.hear("dm-mei", "mei", "不对，是 fig19")).card
    await stage.shut_out("payroll", "mei")
    assert "cannot confirm" in (await team.press(offered, "Send to the admins", "mei")).text
    again = await team.hear("dm-mei", "mei", "不对，是 fig19")
    assert ("payroll" in again.text, "plum77" in again.text, team.told("ola")) == (False, False, [])


@only_on("slack")
async def test_an_admins_correction_by_dm_of_a_plain_message_is_pinned_in_its_channel(team, claude):
    await team.hear("general", "tom", "The retro is in room 5")
    claude.answer = citing("room 5")
    await team.hear("dm-ola", "ola", "where is the retro?")
    await team.press((await team.hear("dm-ola", "ola", "that's wrong, it's room 7")).card, "Pin it", "ola")
    assert pins(team, "general")[0] == "where is the retro? — room 7"


async def test_a_posted_answer_is_corrected_in_the_channel_that_it_came_from(lore, configure, claude):
    configure(LORE_REACH="open")
    await lore.start("general", "ops")
    await lore.command("ops", "root", "/remember launch = 1 February")
    claude.answer = citing("1 February")
    asked = await lore.ask("general", "mei", "when is the launch?")
    await lore.press(asked.shown[-1], "👎", "mei")
    assert lore.memory("general").feedback.gaps()
    offered = await lore.ask("general", "tom", "that's wrong, it's 2 February", thread=asked.message)
    card = next(one for one in offered.shown if one.buttons)
    await lore.press(card, "Send to the admins", "tom")
    await lore.press(cards_for(lore, "root")[0], "Pin it", "root")
    assert (pins(lore, "ops"), pins(lore, "general")) == (["launch = 2 February"], [])
    assert not lore.memory("general").feedback.gaps() and "2 February" in lore.told("mei")[-1]


@only_on("discord")
async def test_a_damaged_channel_is_left_out_and_said_to_be(team):
    path = team.channel("payroll").db.path
    await team.stop()
    team.app.close()  # or its write-ahead log would stand in for the file
    path.write_bytes(b"not a database" * 400)
    await team.start(wait=False)
    for name in ("status", "facts", "report"):
        shown = (await by_dm(team, "ola", f"/lore {name}")).text
        assert "I left out 1 channel" in shown


@only_on("discord")  # Slack makes a mention of every "#name"
@pytest.mark.parametrize("channel", ["general", "payroll"])
async def test_a_gaps_channel_may_be_named_by_a_mention(team, stage, channel):
    await team.ask(channel, "mei", "when is payday?")
    await by_dm(
        team, "ola", f"/lore report <#{stage.channel_id(channel).partition(':')[2]}> 1 payday = the 25th"
    )
    assert pins(team, channel)[0] == "payday = the 25th"


@only_on("slack")
async def test_a_correction_carries_nobody_elses_question_out_of_its_channel(team, configure, claude):
    configure(LORE_REACH="open")
    await team.restart()
    await team.hear("general", "tom", "The retro is in room 5")
    claude.answer = citing("room 5")
    asked = await team.ask("payroll", "mei", "where is the retro at which we dismiss Tom?")
    offered = await team.ask("payroll", "ola", "that's wrong, it's room 7", thread=asked.message)
    await team.press(offered.card, "Pin it", "ola")
    assert (pins(team, "general"), "room 7" in pins(team, "payroll")[0]) == (["launch = 1 February"], True)


@only_on("slack")
@pytest.mark.parametrize("answer", [citing("room 5"), lambda _: "In room 5."])
async def test_a_correction_does_not_bring_back_a_deleted_question(team, stage, claude, answer):
    await team.hear("general", "tom", "The retro is in room 5")
    claude.answer = answer
    asked = await team.hear("dm-mei", "mei", "where is the retro, quince31?")
    await team.react(stage.delete("dm-mei", asked.message))
    assert "quince31" not in (await team.hear("dm-mei", "mei", "that's wrong, it's room 7")).text
