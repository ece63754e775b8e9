"""Members offer pins and corrections, and admins have the last word."""

import asyncio

from bot.features.teaching import offers
from tests.scenarios.running_lore import ago, citing, only_on
from tests.support.channels import on_disk, workspace_of
from tests.wire.stage import until

BUTTONS = ["Pin it", "Discard"]


def current(lore, channel="general"):
    return lore.memory(channel).teaching.facts_with("")[0]


def statements(lore, channel="general"):
    return sorted(fact.statement for fact in current(lore, channel))


def cards_for(lore, person):
    return [shown for shown in lore.stage.shown if shown.channel == f"dm-{person}" and shown.buttons]


async def gone_from_disk(lore, words):
    await until(lambda: not on_disk(workspace_of(lore.app).folder, words))


async def test_members_offer_waits_through_a_restart_for_an_admin(lore, stage, claude):
    await lore.start("general")
    offered = await lore.ask("general", "mei", "remember that the wifi is kiwi42")
    link = stage.link("general", offered.message)
    assert (offered.card.buttons, offered.requests, lore.told("root")) == (BUTTONS, [], [])
    assert ("the wifi is kiwi42" in offered.text, link in offered.text) == (True, True)
    assert "Sent to the admins" in (await lore.press(offered.card, "Pin it", "mei")).text
    await lore.restart()
    (card,) = cards_for(lore, "root")
    assert ("mei offers this pin in #general" in card.text, link in card.text) == (True, True)
    assert statements(lore) == []

    assert "Pinned as fact 1: the wifi is kiwi42" in (await lore.press(card, "Pin it", "root")).text
    assert "An admin agreed" in lore.told("mei")[-1]
    claude.answer = citing("(pinned by")
    assert link in (await lore.ask("general", "tom", "remember when we changed the wifi?")).text

    await lore.react(stage.delete("general", offered.message))
    assert statements(lore) == []
    await gone_from_disk(lore, "kiwi42")


@only_on("slack")
async def test_two_presses_pin_once(lore, stage):
    await lore.start("general")
    said = await lore.hear("general", "tom", "door = 1234\nlocker = 77")
    card = (await lore.react(stage.pick("general", said.message, "root", "Remember this"))).card
    assert statements(lore) == []
    await lore.react(asyncio.gather(*(stage.press(card, "Pin it", "root") for _ in range(2))))
    assert sorted((fact.number, fact.statement, fact.url) for fact in current(lore)) == [
        (1, "door = 1234", stage.link("general", said.message)),
        (2, "locker = 77", stage.link("general", said.message)),
    ]


async def test_declined_offer_is_told_to_its_author_and_leaves_the_disk(lore):
    await lore.start("general")
    await lore.press(
        (await lore.command("general", "mei", "/remember lunch is lime55")).card, "Pin it", "mei"
    )
    assert "lime55" not in (await lore.ask("general", "tom", "what is lunch?")).prompt
    await lore.press(cards_for(lore, "root")[0], "Discard", "root")
    assert ("An admin declined" in lore.told("mei")[-1], statements(lore)) == (True, [])
    await gone_from_disk(lore, "lime55")


@only_on("slack")
async def test_offer_goes_with_its_source_its_words_its_author_and_its_channel(lore, stage):
    await lore.start("general")
    said = await lore.hear("general", "tom", "the code is kiwi42")
    picked = await lore.react(stage.pick("general", said.message, "mei", "Remember this"))
    await lore.react(stage.delete("general", said.message))
    await gone_from_disk(lore, "kiwi42")
    assert "That offer is closed" in (await lore.press(picked.card, "Pin it", "root")).text

    for word, person, target in (
        ("plum77", "root", "PLUM77"),
        ("fig19", "root", "all"),
        ("pear31", "mei", "me"),
    ):
        await lore.command("general", "mei", f"/remember the code is {word}")
        assert on_disk(workspace_of(lore.app).folder, word)
        await lore.press((await lore.command("general", person, f"/forget {target}")).card, "Confirm", person)
        assert not on_disk(workspace_of(lore.app).folder, word)
    assert "You have opted out" in (await lore.command("general", "mei", "/remember lime55")).text
    assert "You have opted out" in (await lore.ask("general", "mei", "记住：lime55")).text
    assert not on_disk(workspace_of(lore.app).folder, "lime55")


async def test_admin_who_may_not_read_the_channel_is_told_nothing(lore, stage, configure):
    configure(LORE_ADMINS=f"{stage.person_id('ola')}, {stage.person_id('tom')}")
    stage.make_private("payroll")
    for person in ("mei", "ola"):
        await stage.let_in("payroll", person)
    await lore.start("payroll")
    await lore.press((await lore.command("payroll", "mei", "/remember bonus = plum77")).card, "Pin it", "mei")
    assert ("plum77" in lore.told("ola")[0], lore.told("tom")) == (True, [])
    await stage.shut_out("payroll", "ola")
    assert "plum77" not in (await lore.press(cards_for(lore, "ola")[0], "Pin it", "ola")).text
    assert statements(lore, "payroll") == []


@only_on("slack")
async def test_offer_that_reaches_no_admin_waits_for_a_bare_remember(lore, stage):
    stage.make_private("payroll")
    await stage.let_in("payroll", "mei")
    await lore.start("payroll")
    card = (await lore.command("payroll", "mei", "/remember bonus = plum77")).card
    assert "could not reach an admin" in (await lore.press(card, "Pin it", "mei")).text
    assert lore.told("root") == []
    assert "plum77" not in (await lore.command("payroll", "mei", "/remember")).text

    await stage.let_in("payroll", "root")
    waiting = (await lore.command("payroll", "root", "/remember")).card
    await stage.shut_out("payroll", "mei")
    await lore.press(waiting, "Pin it", "root")
    assert statements(lore, "payroll") == ["bonus = plum77"]
    assert lore.told("mei") == ["An admin agreed to the pin that you offered."]


@only_on("slack")
async def test_offer_in_a_dm_is_its_owners_to_settle(lore):
    await lore.start()
    offered = await lore.hear("dm-mei", "mei", "remember that my locker is 77")
    await lore.press(next(shown for shown in offered.shown if shown.buttons), "Pin it", "mei")
    assert (statements(lore, "dm-mei"), lore.told("root")) == (["my locker is 77"], [])


@only_on("discord")
async def test_offers_are_limited_and_lapse(lore, clock, monkeypatch):
    monkeypatch.setattr(offers, "OFFERS_PER_HOUR", 2)
    await lore.start("general")
    first = (await lore.ask("general", "mei", "/remember one")).card
    assert "Only an admin, or whoever" in (await lore.press(first, "Discard", "tom")).text
    await lore.press(first, "Discard", "mei")
    second = (await lore.ask("general", "mei", "/remember kiwi42")).card
    assert "2 pins an hour" in (await lore.command("general", "mei", "/remember three")).text
    for _ in range(2):
        await lore.press(second, "Pin it", "mei")
    assert len(lore.told("root")) == 1
    clock.advance(days=8)
    assert "That offer is closed" in (await lore.press(second, "Pin it", "root")).text
    await gone_from_disk(lore, "kiwi42")
    assert (await lore.command("general", "mei", "/remember three")).card.buttons == BUTTONS


async def test_link_and_this_pin_the_message_itself(lore, stage):
    await lore.start("general", "random")
    linked, root = [
        await stage.say("general", "tom", text) for text in ("We ship on Fridays", "Room 5 is ours")
    ]
    foreign = await stage.say("random", "tom", "the safe is plum77")
    await lore.settle()
    await lore.command("general", "root", f"/remember {stage.link('general', linked)}")
    await lore.ask("general", "root", "/remember this", thread=root)
    refused = await lore.command("general", "root", f"/remember {stage.link('random', foreign)}")
    assert "another channel" in refused.text
    assert "which message you mean" in (await lore.command("general", "root", "/remember this")).text
    assert {fact.statement: fact.url for fact in current(lore)} == {
        "We ship on Fridays": stage.link("general", linked),
        "Room 5 is ours": stage.link("general", root),
    }
    found = (await lore.command("general", "mei", "/lore facts shipping")).text
    assert ("Fridays" in found, "Room 5" in found) == (True, False)


async def test_anyone_can_correct_the_pin_that_an_answer_cited(lore, claude):
    await lore.start("general")
    await lore.command("general", "root", "/remember launch = 1 February\nretro = 9 March")
    claude.answer = citing("launch = 1 February")
    asked = await lore.ask("general", "mei", "when is the launch?")
    claude.answer = citing("retro = 9 March")
    await lore.ask("general", "mei", "when is the retro?")
    await lore.restart()
    offered = await lore.ask("general", "tom", "That's wrong, it's 2 February", thread=asked.message)
    assert ("would replace fact 1: launch = 1 February" in offered.text, offered.requests) == (True, [])
    await lore.press(offered.card, "Pin it", "tom")
    assert statements(lore) == ["launch = 1 February", "retro = 9 March"]
    await lore.press(cards_for(lore, "root")[0], "Pin it", "root")
    assert statements(lore) == ["launch = 2 February", "retro = 9 March"]


@only_on("discord")
async def test_reply_says_which_answer_is_wrong_and_which_message_to_pin(lore, stage, claude):
    def replying_to(message):
        target = stage.server.messages[message]
        reference = {"channel_id": target["channel_id"], "message_id": target["id"]}
        return {"type": 19, "message_reference": reference, "referenced_message": target}

    await lore.start("general")
    said = await lore.hear("general", "tom", "launch = 1 February")
    await lore.ask("general", "root", "/remember this", **replying_to(said.message))
    claude.answer = citing("(pinned by")
    answer = (await lore.ask("general", "mei", "when is the launch?")).card
    claude.answer = lambda _: "Hello."
    await lore.ask("general", "mei", "hi")
    offered = await lore.hear("general", "tom", "That's wrong, it's 2 February", **replying_to(answer.id))
    assert "would replace fact 1: launch = 1 February" in offered.text


@only_on("slack")
async def test_corrected_fact_from_the_chat_is_no_longer_current(lore, stage, claude):
    fact = {
        "subject": "发布日期",
        "value": "2月1日",
        "statement": "发布定在2月1日",
        "when": "none",
        "standing": False,
    }
    claude.notes["EpisodeNotes"] = lambda request: {
        "points": [],
        "facts": [fact | {"line": request.line_of("2月1日")}] if "2月1日" in request.content else [],
    }
    await stage.say("general", "tom", "我们2月1日发布", time=ago(hours=5))
    await lore.start("general")
    await until(lambda: statements(lore))
    claude.answer = citing("发布定在2月1日")
    await lore.ask("general", "mei", "什么时候发布？")
    offered = await lore.ask("general", "root", "不对，是2月2日")
    assert "It replaces fact 1" in (await lore.press(offered.card, "Pin it", "root")).text
    assert (statements(lore), "我们2月1日发布" in lore.kept("general")) == (["发布日期 = 2月2日"], True)


@only_on("slack")
async def test_correction_of_an_answer_that_cited_no_fact_stands_on_its_own(lore):
    await lore.start("general")
    assert (await lore.ask("general", "mei", "when is the launch?")).requests
    lore.claude.reads("wrong, it's", "correction", words="2 February")
    await lore.press((await lore.ask("general", "root", "wrong, it's 2 February")).card, "Pin it", "root")
    assert statements(lore) == ["when is the launch? — 2 February"]


@only_on("slack")
async def test_instructions_hold_in_their_own_channel_until_cleared_or_forgotten(lore):
    async def followed(channel="general"):
        return "pirate" in (await lore.ask(channel, "mei", "what is new?")).prompt

    await lore.start("general", "random")
    await lore.command("general", "root", "/lore instructions Talk like a pirate.")
    assert "may have 1000" in (await lore.command("general", "root", f"/lore instructions {'a' * 1001}")).text
    assert "Talk like a pirate." in (await lore.command("general", "mei", "/lore instructions")).text
    assert (await followed(), await followed("random")) == (True, False)
    await lore.command("general", "root", "/lore instructions off")
    assert not await followed()
    for target in ("pirate", "all"):
        await lore.command("general", "root", "/lore instructions Talk like a pirate.")
        await lore.press((await lore.command("general", "root", f"/forget {target}")).card, "Confirm", "root")
        assert not on_disk(workspace_of(lore.app).folder, "pirate")


@only_on("slack")
async def test_an_offer_shows_the_pin_that_it_would_replace(lore):
    await lore.start("general")
    await lore.command("general", "root", "/remember wifi = abc")
    assert "replace fact 1: wifi = abc" in (await lore.command("general", "mei", "/remember WiFi = xyz")).text
