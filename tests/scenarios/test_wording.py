"""What members read: the help, the status, and what Lore says before it knows anything."""

import pytest

from bot.features import COMMANDS, SUBCOMMANDS
from tests.scenarios.running_lore import ago, only_on


@only_on("discord")
@pytest.mark.parametrize("language", ["en", "zh"])
async def test_help_names_each_command_that_its_reader_may_use(lore, configure, language):
    configure(LORE_LANGUAGE=language, LORE_REACH="workspace", LORE_COMMAND_NAMES="forget=drop, lore=memo")
    await lore.start("general")
    members = (await lore.command("general", "mei", "/memo help")).card.text
    admins = (await lore.command("general", "root", "/memo help")).card.text
    typed = {f"`/memo {name}`": command for name, command in SUBCOMMANDS.items() if name != "help"}
    typed |= {"`/remember`": COMMANDS["remember"], "`/drop`": COMMANDS["forget"]}
    assert [name for name in typed if name not in admins] == []
    assert [name for name in typed if name in members] == [n for n in typed if not typed[n].for_admins]
    assert "`/memo stop`" not in members
    assert ("“remember that …”" if language == "en" else "“记住……”") in members.splitlines()[1]


@only_on("slack")
async def test_help_on_one_command_says_what_may_follow_it(lore):
    await lore.start()
    assert (await lore.command("general", "mei", "/lore help /forget")).text.splitlines()[1:] == [
        "Follow it with: words, a fact's number, a link, @person, all or me"
    ]


@only_on("discord")
async def test_only_admins_see_spending_and_queues(lore):
    await lore.start("general")
    await lore.hear("general", "mei", "The launch is on Friday")
    assert (
        await lore.command("general", "mei", "/lore status")
    ).text == "I remember 1 message and 0 facts here."
    card = (await lore.ask("general", "root", "/lore status")).card
    assert ("Spent this month" in card.text, card.only_for) == (True, "root")


async def test_search_tells_who_said_it_where_and_when_and_puts_matches_first(lore, stage, configure):
    configure(LORE_REACH="workspace")
    said = await stage.say("hr", "mei", "Our dental plan is with Acme", time=ago(days=3), live=False)
    await lore.start("hr")
    await lore.command("hr", "root", "/remember The defibrillator is on the floor plan")
    await lore.ask("hr", "tom", "what is the dental plan?")
    await lore.hear("dm-mei", "mei", "help")
    card = (await lore.command("dm-mei", "mei", "/lore search dental plan")).card
    assert card.text == (
        f"- Our dental plan is with Acme (#hr, mei, {ago(days=3):%Y-%m-%d} ({stage.link('hr', said)}))"
    )


@only_on("slack")
async def test_search_says_when_nothing_matches_and_shows_weak_hits_only_on_request(lore):
    await lore.start("general")
    for text in ("The defibrillator is by the lifts", "We plan to ship on Friday", "Lunch is at noon"):
        await lore.hear("general", "mei", text)
    await lore.command("general", "root", "/remember First aid is on the floor plan")
    card = (await lore.command("general", "tom", "/lore search dental plan")).card
    assert card.text == "I remember nothing that matches."
    assert "floor plan" in (await lore.press(card, "Show weaker matches", "tom")).text


@only_on("slack")
async def test_search_shows_the_words_in_a_long_message_and_none_of_lores_answers(lore, claude):
    claude.answer = lambda _: "Mei chose the dental plan."
    await lore.start("general")
    await lore.hear("general", "mei", f"{'Much was said. ' * 40}The Dental plan is with Acme.")
    await lore.ask("general", "tom", "who chose it?")
    (line,) = (await lore.command("general", "tom", "/lore search dental plan")).text.splitlines()
    assert "The Dental plan is with Acme. (mei, " in line


@pytest.mark.parametrize("reach", ["channel", "workspace"])
async def test_before_any_channel_is_remembered_lore_names_the_first_step(lore, stage, configure, reach):
    configure(LORE_REACH=reach)
    await lore.start()
    step = "/invite @Lore" if stage.name == "slack" else "/lore start"
    for place in ("general", "dm-mei"):
        for line in ("/lore help", "/lore ask who?", "/lore facts"):
            assert step in (await lore.command(place, "mei", line)).text, (place, line)
    assert (step in (await lore.hear("dm-mei", "mei", "who leads?")).text) == (reach == "workspace")


async def test_a_response_in_a_dm_is_an_ordinary_message_that_lore_does_not_keep(lore, stage, configure):
    configure(LORE_REACH="workspace")
    await lore.start("general")
    await lore.hear("general", "tom", "the door code is kiwi42")
    await lore.hear("dm-mei", "mei", "hello")
    card = (await lore.command("dm-mei", "mei", "/lore search door code")).card
    history = stage.workspace.messages["dm-mei"] if stage.name == "slack" else stage.server.messages
    assert ("kiwi42" in card.text, card.id in history) == (True, True)
    await lore.restart()
    assert "kiwi42" not in str(lore.kept("dm-mei"))


@only_on("discord")
@pytest.mark.parametrize("label", ["Pin it", "Discard"])
async def test_a_public_offer_loses_its_buttons_once_it_is_decided(lore, label):
    await lore.start("general")
    card = (await lore.ask("general", "mei", "remember that the launch is on Friday")).card
    await lore.press(card, "Pin it", "mei")
    assert (card.only_for, card.buttons) == (None, ["Pin it", "Discard"])
    await lore.press(card, label, "root")
    assert (card.buttons, "Shall I" in card.text, "the launch is on Friday" in card.text) == ([], False, True)


@pytest.mark.parametrize(("label", "verdict"), [("Pin it", "has pinned"), ("Discard", "was discarded")])
async def test_a_decision_by_dm_settles_every_other_card_of_the_offer(lore, stage, configure, label, verdict):
    configure(LORE_ADMINS=stage.person_id("ola"))
    await lore.start("general")
    offered = (await lore.ask("general", "mei", "remember that the launch is on Friday")).card
    cards = {one.channel: one for one in (await lore.press(offered, "Pin it", "mei")).shown}
    await lore.restart()
    await lore.press(cards["dm-root"], label, "root")
    assert [one.text for one in stage.shown if one.buttons] == []
    for card in [cards["dm-ola"], *[offered] * (stage.name == "discord")]:
        assert (verdict in card.text, "the launch is on Friday" in card.text) == (True, True)


@only_on("discord")
async def test_a_mention_that_is_answered_by_dm_shows_that_it_was_heard(lore, stage):
    await lore.start("general")
    asked = await lore.ask("general", "mei", "/lore reminders")
    (reaction,) = stage.server.messages[asked.message]["reactions"]
    assert (asked.card.channel, reaction["emoji"]["name"]) == ("dm-mei", "📬")


@only_on("slack")
async def test_a_dm_is_greeted_in_its_members_language(lore, stage, configure):
    configure(LORE_LANGUAGE="auto")
    stage.set_language("mei", "zh-CN")
    await lore.start()
    await lore.hear("dm-mei", "mei", "你好")
    assert "我会记住这段私信" in lore.told("mei")[0]


@only_on("slack")
async def test_a_greeting_before_any_channel_is_remembered_gets_the_first_step(lore, claude):
    await lore.start()
    claude.reads("hello", wanted="nothing")
    assert "/invite @Lore" in (await lore.hear("dm-root", "root", "hello")).shown[-1].text


@only_on("slack")
async def test_why_goes_by_the_askers_clock(lore, stage):
    stage.workspace.user("mei")["tz"] = "Asia/Shanghai"
    await lore.start("general")
    before = ago(hours=-8)
    await lore.ask("general", "mei", "who leads?")
    told = (await lore.command("general", "mei", "/lore why")).text
    assert any(f"at {time:%H}:" in told for time in (before, ago(hours=-8)))


@only_on("slack")
@pytest.mark.parametrize(
    ("place", "person", "line", "next_step"),
    [
        ("dm-mei", "mei", "/lore summary", "`/lore catchup`"),
        ("dm-root", "root", "/remember parking = B2", "write the same in their channel"),
        ("general", "mei", "/forget parking", "`/forget me`"),
        ("general", "mei", "/lore when is lunch?", "begin with `/lore ask`"),
    ],
)
async def test_a_command_that_falls_short_names_the_next_step(
    lore, configure, place, person, line, next_step
):
    configure(LORE_REACH="open")
    await lore.start("general")
    assert next_step in (await lore.command(place, person, line)).text


@only_on("slack")
async def test_a_hit_that_begins_with_a_heading_is_quoted_in_ordinary_type(lore):
    await lore.start("general")
    await lore.hear("general", "mei", "# Leave\nEveryone gets 25 days")
    assert (await lore.command("general", "tom", "/lore search leave")).text.startswith("- Leave Everyone")
