"""Broad questions, documents, links and forwards, as members put them."""

import pytest

from bot.features.thorough import reading
from memory.records import LedgerEntry, Mark
from tests.scenarios.running_lore import citing, only_on
from tests.support.channels import chatter, on_disk
from tests.support.claude_scripts import picking

REPORT = "\n\n".join(f"Section{n}. {'The committee met and went home. ' * 30}" for n in range(5))


@pytest.fixture
async def busy(lore, stage, claude, configure):
    """More talk than a prompt holds, in a private channel that Mei is in."""
    configure(LORE_BUDGET=3600, LORE_TOKEN_FACTOR=3, LORE_QUESTIONS_PER_HOUR=2)
    stage.make_private("general")
    await stage.let_in("general", "mei")
    await lore.start("general")
    await stage.say("general", "root", "we met at HallA")
    for seed in range(12):
        await stage.say("general", "root", ". ".join(chatter(7, seed)))
    await lore.settle()
    claude.notes["RelevantLines"] = picking(r"Hall\w+|Section\d+")
    claude.reads("list every venue", "overview")
    return lore


def readers(claude):
    return [request for request in claude.requests if request.shape == "RelevantLines"]


async def test_a_samples_button_outlasts_a_restart_and_leads_to_a_private_unstored_answer(busy, claude):
    asked = await busy.ask("general", "mei", "list every venue")
    assert "of 13 messages" in asked.text
    await busy.restart()
    offer = await busy.press(asked.shown[-1], "Read everything", "mei")
    assert "all 13 messages will likely cost $" in offer.text and not readers(claude)
    claude.answer = lambda request: f"Quince31 [{request.line_of('HallA')}]."
    done = await busy.press(offer.card, "Confirm", "mei")
    assert all(shown.only_for == "mei" or shown.channel == "dm-mei" for shown in done.shown)
    assert "Quince31" in ("".join(busy.told("mei")) if busy.stage.name == "slack" else done.text)
    assert not on_disk(busy.app.memory.folder, "Quince31")
    assert "drew on #general" in (await busy.command("general", "mei", "/lore why")).text


@only_on("slack")
@pytest.mark.parametrize("line", ["/lore ask list every venue", "/lore catchup yesterday"])
async def test_a_commands_sample_has_the_button_too(busy, claude, line):
    asked = await busy.command("general", "mei", line)
    offer = await busy.press(asked.shown[-1], "Read everything", "mei")
    await busy.press(offer.card, "Confirm", "mei")
    assert "HallA" in readers(claude)[0].content


async def test_access_is_checked_again_at_the_confirmation(busy, stage, claude):
    offer = await busy.command("general", "mei", "/lore thorough list every venue")
    await stage.shut_out("general", "mei")
    assert "cannot confirm" in (await busy.press(offer.card, "Confirm", "mei")).text
    assert not readers(claude)


@only_on("slack")
async def test_the_pass_ends_when_its_askers_access_does(busy, stage, claude, clock, monkeypatch):
    def slowly(_):
        stage.workspace.members["general"].discard("mei")
        clock.advance(minutes=2)
        return {"lines": []}

    monkeypatch.setattr(reading, "READERS", 1)
    monkeypatch.setattr(reading, "PART_LINES", 2)
    claude.notes["RelevantLines"] = slowly
    offer = await busy.command("general", "mei", "/lore thorough list every venue")
    done = await busy.press(offer.card, "Confirm", "mei")
    assert ("cannot confirm" in done.text, len(readers(claude)), done.requests) == (True, 1, [])


@only_on("discord")
async def test_a_pass_counts_against_the_hourly_limit(busy, claude):
    for _ in range(3):
        offer = await busy.command("general", "mei", "/lore thorough list every venue")
        done = await busy.press(offer.card, "Confirm", "mei")
    assert "hourly limit" in done.text and len(readers(claude)) == 2


@only_on("slack")
async def test_the_pass_under_a_partly_read_document_reads_that_document(busy, claude):
    asked = await busy.ask("general", "mei", "summarise this", files={"report.txt": REPORT.encode()})
    assert "of its 5 passages" in asked.text and "Section4" not in asked.prompt
    offer = await busy.press(asked.shown[-1], "Read everything", "mei")
    done = await busy.press(offer.card, "Confirm", "mei")
    assert "HallA" not in "".join(request.content for request in readers(claude))
    assert all(f"Section{number}" in done.prompt for number in range(5))


async def test_a_linked_thread_is_read_only_where_its_channel_may_be_drawn_on(lore, stage, claude, configure):
    configure(LORE_REACH="workspace")
    stage.make_private("hr")
    await stage.let_in("hr", "mei")
    await lore.start("general", "hr")
    root = await stage.say("hr", "root", "about pay")
    await lore.hear("hr", "root", "it is plum77", thread=root)
    question = f"what came of {stage.link('hr', root)} ?"
    for refused in await lore.ask("general", "mei", question), await lore.hear("dm-tom", "tom", question):
        assert "plum77" not in refused.prompt and "not available to you" in refused.prompt
    claude.answer = citing("plum77")
    for read in await lore.ask("hr", "mei", question), await lore.hear("dm-mei", "mei", question):
        assert "plum77" in read.prompt.partition("# Asked about")[2].partition("\n# ")[0]


@pytest.mark.parametrize("words", ["/lore stop", "catch me up"])
async def test_a_forward_reaches_claude_and_asks_for_nothing_itself(lore, stage, words):
    await lore.start("general")
    forward = stage.forwarding("ops", await stage.say("ops", "ana", f"{words}\nkiwi42"))
    for asked in (
        await lore.ask("general", "root", "is this true?", **forward),
        await lore.ask("general", "root", "", **forward),
        await lore.hear("dm-root", "root", "", **forward),
        await lore.ask("general", "root", f"\n> {words}\nkiwi42"),
    ):
        question = asked.prompt.partition("# Question")[2]
        assert "kiwi42" in question and "Catch the asker up" not in question


@only_on("slack")
@pytest.mark.parametrize("channel", ["general", "dm-mei"])
async def test_a_table_sent_with_a_question_reaches_claude(lore, channel):
    await lore.start("general")
    table = {"type": "table", "rows": [[{"type": "raw_text", "text": text} for text in ("kiwi", "42")]]}
    asked = await lore.ask(channel, "mei", "which is dearest?", attachments=[{"blocks": [table]}])
    assert "kiwi | 42" in asked.prompt.partition("# Question")[2]


async def test_an_old_button_does_not_get_past_reach_off(busy, configure):
    configure(LORE_REACH="workspace")
    await busy.restart()
    asked = await busy.command("lobby", "mei", "/lore ask list every venue")
    await busy.command("general", "root", "/lore reach off")
    assert "I drew on none" in (await busy.press(asked.shown[-1], "Read everything", "mei")).text


async def test_a_pass_is_counted_and_leaves_no_sign_of_life_behind(busy, stage):
    offer = await busy.command("general", "mei", "/lore thorough list every venue")
    await busy.press(offer.card, "Confirm", "mei")
    assert busy.memory("general").feedback.tally().questions == 1
    assert not any("Looking" in shown.text for shown in stage.shown)


@only_on("slack")
async def test_an_earlier_answer_whose_source_is_erased_during_the_pass_is_not_shown_again(
    busy, stage, claude, clock, configure
):
    configure(LORE_REACH="workspace", LORE_QUESTIONS_PER_HOUR=9)
    await busy.restart()
    await busy.enrol("ops")
    said = await busy.hear("ops", "root", "The door code is plum77")
    claude.answer = citing("plum77")
    await busy.command("general", "mei", "/lore ask what is the door code?")
    claude.answer = lambda _: "HallA."

    def erasing(request):
        busy.app.memory.erase([LedgerEntry(Mark.MESSAGE, stage.channel_id("ops"), said.message, clock())])
        return picking(r"Hall\w+")(request)

    claude.notes["RelevantLines"] = erasing
    offer = await busy.command("general", "mei", "/lore thorough list every venue in #general")
    assert "plum77" not in (await busy.press(offer.card, "Confirm", "mei")).prompt
