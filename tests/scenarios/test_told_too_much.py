"""Nobody is told what they may not read: not in the present channel, by a name, or by an answer in flight."""

import asyncio
import json

import pytest

from tests.scenarios.running_lore import citing, only_on, thinking
from tests.wire.claude import Says
from tests.wire.discord_server import GUILD, HISTORY
from tests.wire.stage import until

SECRET = "the door code is kiwi42"


@pytest.fixture
async def wide(lore, stage, configure):
    """Mei is in the private #hr."""
    configure(LORE_REACH="workspace")
    stage.make_private("hr")
    await stage.let_in("hr", "mei")
    await lore.start("general", "hr")
    lore.secret = (await lore.hear("hr", "root", SECRET)).message
    return lore


def everything_shown(stage):
    return "\n".join(shown.text for shown in stage.shown)


@only_on("discord")
@pytest.mark.parametrize("reach", ["channel", "workspace"])
async def test_a_member_who_may_not_read_history_gets_none_of_it(lore, stage, configure, reach):
    configure(LORE_REACH=reach)
    await lore.start("general")
    await lore.hear("general", "root", SECRET)
    await lore.command("general", "root", "/remember gate = kiwi42")
    stage.permit("general", stage.server.person("tom"), HISTORY, False)
    lines = [
        "catchup",
        "facts",
        "summary",
        "open",
        "why",
        "search door",
        "ask the door code?",
        "thorough door?",
    ]
    reactions = [await lore.command("general", "tom", f"/lore {line}") for line in lines]
    reactions += [await lore.command("general", "tom", "/remember gate = fig")]
    reactions += [await lore.ask("general", "tom", "what is the door code?")]
    assert [(one.requests, "kiwi42" in one.text, bool(one.text)) for one in reactions] == [
        ([], False, True)
    ] * 10
    assert "kiwi42" in (await lore.ask("general", "mei", "what is the door code?")).prompt


@only_on("discord")
async def test_an_age_restricted_channel_counts_only_for_questions_asked_in_it(wide, stage):
    stage.change_channel("hr", nsfw=True)
    assert "kiwi42" not in (await wide.command("general", "mei", "/lore search door code")).text
    assert "kiwi42" not in (await wide.hear("dm-mei", "mei", "the door code?")).prompt
    assert "kiwi42" in (await wide.command("hr", "mei", "/lore search door code")).text


@only_on("discord")
async def test_a_channel_of_an_unknown_type_denies_nobody(wide, stage):
    stage.server.channel("directory", 14)
    assert "kiwi42" in (await wide.hear("dm-mei", "mei", "the door code?")).prompt


@only_on("discord")
async def test_reach_off_covers_a_channels_private_threads(wide, stage):
    stage.open_private_thread("general", "plans")
    await stage.let_in("plans", "mei")
    await wide.enrol("plans")
    await wide.hear("plans", "root", "the vault code is plum77")
    assert "plum77" in (await wide.command("dm-mei", "mei", "/lore search vault code")).text
    await wide.command("general", "root", "/lore reach off")
    assert "plum77" not in (await wide.command("dm-mei", "mei", "/lore search vault code")).text
    assert "plum77" in (await wide.command("plans", "mei", "/lore search vault code")).text
    assert "used only here" in (await wide.command("plans", "mei", "/lore reach")).text


@only_on("slack")
async def test_a_channel_is_used_elsewhere_only_once_it_has_been_told(lore, stage, configure):
    await lore.start("general", "ops")
    await lore.hear("general", "root", SECRET)
    await lore.command("ops", "root", "/lore reach off")
    configure(LORE_REACH="workspace")
    stage.forbid_posting("general")
    await lore.restart()
    assert "kiwi42" not in (await lore.hear("dm-mei", "mei", "the door code?")).prompt
    stage.forbid_posting("general", False)
    await lore.restart()
    assert "kiwi42" in (await lore.hear("dm-mei", "mei", "the door code?")).prompt
    await lore.restart()
    assert [shown.channel for shown in stage.shown if "from anywhere" in shown.text] == ["general"]
    assert "from anywhere" in (await lore.command("ops", "root", "/lore reach on")).text


async def test_no_word_reaches_an_asker_who_was_removed_while_the_model_thought(wide, stage, claude):
    claude.answer = lambda _: "It is kiwi42. " * 40
    with thinking(claude, "the door code?"):
        await stage.say("dm-mei", "mei", "the door code?")
        await until(lambda: claude.questions)
        await stage.shut_out("hr", "mei")
    await wide.settle()
    assert "kiwi42" not in everything_shown(stage)
    assert "cannot confirm" in wide.told("mei")[-1]


async def test_forget_reports_success_only_once_an_answer_in_flight_is_taken_back(wide, stage, claude):
    def answer(request):
        if "tool_result" in json.dumps(request.body) or "kiwi42" not in request.text:
            return "I have nothing on that."
        return Says("It is kiwi42, I think. " * 20, tools=[("search", {"query": "hold on"})])

    claude.answer = answer
    with thinking(claude, "hold on"):
        await stage.say("dm-mei", "mei", "the door code?")
        await until(lambda: "kiwi42" in everything_shown(stage) and len(claude.questions) == 2)
        await stage.command("hr", "root", "/forget door code is")
        preview = await until(lambda: next((one for one in stage.shown if "Confirm" in one.buttons), None))
        await stage.press(preview, "Confirm", "root")
        await until(lambda: "Erased 1 message" in everything_shown(stage))
        assert "kiwi42" not in "".join(wide.told("mei"))
    await wide.settle()
    assert wide.told("mei")[-1].startswith("I have nothing on that.")


@only_on("slack")
async def test_a_follow_up_whose_earlier_turn_is_erased_is_written_anew(wide, stage, claude):
    claude.answer = citing("kiwi42")
    await wide.hear("dm-mei", "mei", "the door code?")
    claude.answer = lambda request: "First try. " * 40 if "kiwi42" in request.text else "Second try."
    with thinking(claude, "kiwi42"):
        await stage.say("dm-mei", "mei", "and who said that?")
        await until(lambda: len(claude.questions) == 2)
        await stage.delete("hr", wide.secret)
        await until(lambda: not wide.kept("hr"))
    await wide.settle()
    assert wide.told("mei")[-1] == "Second try."


@only_on("slack")
async def test_a_guest_learns_no_other_channels_name(wide, stage, claude):
    stage.make_guest("gus")
    await stage.invite("takeover")
    await stage.let_in("general", "gus")
    await wide.hear("general", "root", "the plan moved to #takeover, see #general and #12")
    claude.answer = lambda request: (
        Says(tools=[("search", {"query": "plan"})]) if len(claude.questions) == 1 else "No."
    )
    for reaction in [
        await wide.hear("dm-gus", "gus", "what is the plan in #takeover?"),
        await wide.ask("general", "gus", "where did the plan move?"),
        await wide.command("general", "gus", "/lore search plan moved"),
    ]:
        seen = reaction.text + "".join(request.text for request in reaction.requests)
        assert ("takeover" in seen, "see #general and #12" in seen) == (False, True)
    assert "#takeover" in (await wide.command("general", "mei", "/lore search plan moved")).text


async def test_tagged_channels_keep_their_places_in_the_question(wide, stage):
    for name in ("finance", "hr-news"):
        stage.make_private(name) if name == "finance" else await stage.invite(name)
        await stage.let_in(name, "mei")
        await wide.enrol(name)

    def tag(name):
        return f"<#{stage.channel_id(name).partition(':')[2]}>" if stage.name == "discord" else f"#{name}"

    asked = await wide.hear("dm-mei", "mei", f"What did {tag('finance')} refuse to pay for {tag('hr')}?")
    assert "What did #finance refuse to pay for #hr?" in asked.prompt
    asked = await wide.hear("dm-mei", "mei", f"Is the door code in {tag('hr-news')} or {tag('hr')}?")
    assert ("in #hr-news or #hr?" in asked.prompt, "kiwi42" in asked.prompt) == (True, True)


@only_on("slack")
async def test_why_does_not_name_a_deleted_file(lore, stage, claude):
    await lore.start("general")
    shared = await lore.hear("general", "root", "see this", files={"layoffs.txt": b"The code is kiwi42."})
    claude.answer = citing("kiwi42")
    await lore.ask("general", "mei", "what is the code?")
    assert "layoffs.txt" in (await lore.command("general", "mei", "/lore why")).text
    [file] = stage.workspace.messages["general"][shared.message]["files"]
    await lore.react(stage.workspace.emit({"type": "file_deleted", "file_id": file["id"]}))
    assert "layoffs" not in (await lore.command("general", "mei", "/lore why")).text


@only_on("discord")
async def test_a_typed_remember_shows_a_members_offer_to_the_admin_alone(lore, stage):
    await lore.start("general")
    offered = await lore.command("general", "mei", "/remember my raise = 9000")
    await lore.press(offered.card, offered.card.buttons[0], "mei")
    shown = (await lore.ask("general", "root", "/remember")).card
    assert ("9000" in shown.text, shown.channel) == (True, "dm-root")


@only_on("discord")
async def test_a_discord_channel_is_public_only_if_all_may_read_its_history(lore, stage):
    await lore.start("general", "adults", "drop-box")
    await lore.stop()
    stage.change_channel("adults", nsfw=True, live=False)
    stage.permit("drop-box", GUILD, HISTORY, False, live=False)
    stage.permit("drop-box", stage.server.person("Lore"), HISTORY, True, live=False)
    lore.launch()
    await until(lambda: lore.record("adults").info.kind == lore.record("drop-box").info.kind == "private")
    assert await asyncio.to_thread(lambda: lore.record("general").info.kind) == "public"
