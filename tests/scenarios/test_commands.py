"""Every command, as a slash command and after a mention."""

import re
from string import Formatter

import pytest

from bot.notices import catalogue
from memory.store.derived import facts
from tests.scenarios.running_lore import ago, citing, only_on
from tests.support.channels import on_disk, workspace_of
from tests.wire.stage import until

REFUSAL = "only admins"


@pytest.fixture(params=["slash", "mention"])
def run(request, lore):
    """Gives a command in #general."""
    give = lore.command if request.param == "slash" else lore.ask
    return lambda person, line: give("general", person, line)


def statements(lore):
    return [fact.statement for fact in facts.current(lore.channel("general").db, 100)]


async def test_pinned_fact_is_replaced_by_name_and_commands_are_not_stored(lore, run):
    await lore.start("general")
    assert "Write `/remember text`" in (await run("root", "/remember")).text
    assert "Pinned as fact 1" in (await run("root", "/remember order = A20240517")).text
    assert "It replaces fact 1" in (await run("root", "/remember order＝A20240599")).text
    assert "#2 order＝A20240599 (pinned; before: A20240517)" in (await run("mei", "/lore facts")).text
    for line in ("/lore instructions be brief", "/forget all", "/lore stop", "/lore start"):
        assert REFUSAL in (await run("mei", line)).text
    await lore.restart()
    assert (lore.kept("general"), lore.record("general").listening) == ([], True)
    assert "A20240599" in (await lore.ask("general", "mei", "which order?")).prompt


async def test_forget_previews_privately_and_erases_only_once_confirmed(lore, stage, run):
    await lore.start("general")
    await stage.say("general", "mei", "the code is kiwi42")
    linked = await stage.say("general", "mei", "the pin is plum77")
    await stage.say("general", "tom", "my seat is fig19")
    await stage.say("general", "ola", "lunch is lime55")
    await run("root", "/remember the motto is pear31")
    assert "Nothing in this channel" in (await run("root", "/forget mango")).text
    assert "Cancelled" in (await lore.press((await run("root", "/forget all")).card, "Cancel", "root")).text

    targets = {"KIWI42": "kiwi42", stage.link("general", linked): "plum77", "@tom": "fig19", "1": "pear31"}
    for target, word in (targets | {"all": "lime55"}).items():
        preview = (await run("root", f"/forget {target}")).card
        assert (preview.only_for, preview.buttons, word in preview.text) == (
            "root",
            ["Confirm", "Cancel"],
            True,
        )
        assert on_disk(workspace_of(lore.app).folder, word)
        assert "Erased" in (await lore.press(preview, "Confirm", "root")).text
        assert not on_disk(workspace_of(lore.app).folder, word)
    await lore.restart()
    assert (lore.kept("general"), statements(lore)) == ([], [])


@only_on("slack")
async def test_anyone_can_see_what_lore_knows(lore, stage, claude, run):
    claude.notes["EpisodeNotes"] = lambda request: {
        "points": [{"kind": "decision", "text": "Launch on Friday", "line": request.line_of("launch")}],
        "facts": [],
    }
    claude.notes["Summary"] = lambda _: {"summary": "The launch is near."}
    launch = await stage.say("general", "tom", "we launch on Friday", time=ago(hours=5))
    await lore.start("general")
    await until(lambda: lore.memory("general").summary())
    claude.answer = citing("we launch on Friday")
    for line, expected in {
        "/lore help": "`/forget`",
        "/lore facts": "no facts",
        "/lore summary": "The launch is near.",
        "/lore status": "I remember 1 message and 0 facts",
        "/lore optin": "You have not opted out",
        "/lore why": "I have not answered you",
        "/lore catchup whenever": "I don't understand that time",
        "/lore catchup 3 days": stage.link("general", launch),
        "/lore catchup": stage.link("general", launch),
    }.items():
        assert expected in (await run("mei", line)).text
    why = (await run("mei", "/lore why")).text
    assert "drew on #general.\nIt cited 1 source (tom, " in why
    assert (stage.link("general", launch) in why, "token" in why) == (True, False)


@only_on("slack")
async def test_extracted_fact_can_be_dismissed_or_erased_with_its_source(lore, stage, claude):
    def found(request):
        values = [value for value in ("kiwi42", "plum77") if value in request.content]
        shape = {"when": "none", "standing": False}
        return [
            shape | {"line": request.line_of(v), "subject": v, "value": v, "statement": v} for v in values
        ]

    claude.notes["EpisodeNotes"] = lambda request: {"points": [], "facts": found(request)}
    await stage.say("general", "tom", "the code is kiwi42", time=ago(hours=9))
    await stage.say("general", "tom", "the pin is plum77", time=ago(hours=5))
    await lore.start("general")
    await until(lambda: len(statements(lore)) == 2)
    numbers = {fact.value: fact.number for fact in facts.current(lore.channel("general").db, 2)}
    for value, label in (("kiwi42", "Dismiss the fact"), ("plum77", "Erase its sources too")):
        await lore.press(
            (await lore.command("general", "root", f"/forget {numbers[value]}")).card, label, "root"
        )
    assert (statements(lore), lore.kept("general")) == ([], ["the code is kiwi42"])


async def test_button_works_once_for_its_caller_while_they_are_an_admin(lore, stage, clock):
    await lore.start("general")
    await lore.hear("general", "mei", "the code is kiwi42")
    await stage.set_admin("ola", True)

    async def preview():
        return (await lore.command("general", "ola", "/forget kiwi42")).card

    assert "Only the person who asked" in (await lore.press(await preview(), "Confirm", "root")).text
    card = await preview()
    clock.advance(minutes=16)
    assert "expired" in (await lore.press(card, "Confirm", "ola")).text
    card = await preview()
    await stage.set_admin("ola", False)
    assert REFUSAL in (await lore.press(card, "Confirm", "ola")).text
    assert lore.kept("general") == ["the code is kiwi42"]


async def test_listed_member_is_an_admin_and_a_guest_never_is(lore, stage, configure):
    bare = stage.person_id("mei").partition(":")[2]
    configure(LORE_ADMINS=f"{bare}, {stage.person_id('tom')}, {stage.person_id('guest')}")
    await stage.set_admin("guest", True)
    stage.make_guest("guest")
    await lore.start("general")
    for person in ("mei", "tom", "guest", "ola"):
        await lore.command("general", person, f"/remember {person} was here")
    assert sorted(statements(lore)) == ["mei was here", "tom was here"]


async def test_long_list_of_facts_is_paged(lore, stage):
    await lore.start("general")
    for number in range(12):
        await stage.command("general", "root", f"/remember rule {number} holds")
    await lore.settle()
    first = await lore.command("general", "mei", "/lore facts")
    page = first.text
    second = await lore.press(first.card, "More", "mei")
    assert ("12 facts, page 1 of 2" in page, "page 2 of 2" in second.text, second.card.buttons) == (
        True,
        True,
        [],
    )
    assert sorted(map(int, re.findall(r"rule (\d+)", page + second.text))) == list(range(12))
    assert "page 2 of 2" in (await lore.command("general", "mei", "/lore facts 2")).text


async def test_renamed_commands_work_and_chinese_notices_name_them(lore, stage, configure):
    configure(LORE_LANGUAGE="zh", LORE_COMMAND_NAMES="remember=keep, forget=drop, lore=memo")
    await lore.start("general")
    assert ("我是 Lore" in stage.shown[0].text, "`/drop me`" in stage.shown[0].text) == (True, True)
    assert "已固定为事实 1" in (await lore.command("general", "root", "/keep 周五发布")).text
    assert "已固定为事实 2" in (await lore.hear("general", "root", "@Lore： /keep 周一复盘")).text
    assert "只有管理员" in (await lore.ask("general", "mei", "/memo stop")).text
    preview = await lore.ask("general", "root", "/drop 周五")
    assert "已删除 0 条消息和 1 条事实" in (await lore.press(preview.card, "确认", "root")).text
    assert (statements(lore), lore.kept("general")) == (["周一复盘"], [])


@only_on("discord")
async def test_preview_that_cannot_be_sent_privately_is_not_shown(lore, stage):
    await lore.start("general")
    await lore.hear("general", "mei", "the code is kiwi42")
    stage.rest.closed_dms.add(stage.server.channel("dm-root"))
    assert (await lore.ask("general", "root", "/forget code")).text == lore.app.notices("use_slash")


def reaches_of(entry):
    wider = [form for form in ("wide", "open") if form in entry]
    return [{key: text for key, text in entry.items() if key not in wider}, *map(entry.get, wider)]


def entries(table):
    for key, entry in table.items():
        nested = all(isinstance(value, dict) for value in entry.values())
        yield from entries(entry) if nested else [(key, one) for one in reaches_of(entry)]


def test_every_notice_has_both_languages_with_the_same_placeholders():
    for key, entry in entries(catalogue()):
        assert entry.keys() == {"en", "zh"}, key
        english, chinese = (
            {field[1].partition(".")[0] for field in Formatter().parse(text) if field[1]}
            for text in entry.values()
        )
        assert english == chinese, key
        has_words = re.search("[A-Za-z]", re.sub("{.*?}", "", entry["en"]))
        assert re.search("[一-鿿]", entry["zh"]) or not has_words, key
