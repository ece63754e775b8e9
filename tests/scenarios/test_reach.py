"""Private questions across channels, and catching up on all of them."""

import pytest

from tests.scenarios.running_lore import ago, citing, only_on, thinking
from tests.support.channels import on_disk
from tests.wire.claude import Says
from tests.wire.stage import until

LAUNCH, SALARY = "the launch code is kiwi42", "the salary code is plum77"


@pytest.fixture
async def team(lore, stage, configure):
    """Mei is in the private #hr, and Tom is not."""
    configure(LORE_REACH="workspace")
    stage.make_private("hr")
    for channel, person in (("hr", "mei"), ("general", "mei"), ("general", "tom")):
        await stage.let_in(channel, person)
    await lore.start("general", "hr")
    await lore.hear("general", "root", LAUNCH)
    await lore.hear("hr", "root", SALARY)
    return lore


async def test_a_dm_draws_on_what_its_asker_may_read_and_is_not_stored(team, claude):
    assert "plum77" not in (toms := await team.hear("dm-tom", "tom", "what are the codes?")).prompt
    assert "kiwi42" in toms.prompt
    claude.answer = lambda request: f"Quince31 says [{request.line_of('plum77')}]."
    assert "#hr" in (await team.hear("dm-mei", "mei", "what are the codes?")).text
    assert "Quince31" in (await team.hear("dm-mei", "mei", "and who said that?")).prompt
    assert not on_disk(team.app.memory.folder, "Quince31")


async def test_naming_a_channel_narrows_to_it_and_pins_count(team):
    await team.command("hr", "root", "/remember leave days = 28")
    prompt = (
        await team.command("dm-mei", "mei", "/lore ask what are the codes and leave days in #hr?")
    ).prompt
    assert ("plum77" in prompt, "leave days = 28" in prompt, "kiwi42" in prompt) == (True, True, False)


async def test_the_button_asks_again_everywhere_for_whoever_presses_even_after_a_restart(team, claude):
    asked = await team.ask("general", "tom", "what are the codes?")
    assert "plum77" not in asked.prompt
    await team.restart()
    claude.answer = citing("plum77")
    again = await team.press(asked.shown[-1], "Ask in all my channels", "mei")
    assert {shown.only_for for shown in again.shown} == {"mei"}
    assert "plum77" in again.text


async def test_reach_off_keeps_a_channel_out_of_every_other_place(team):
    assert "only admins" in (await team.command("hr", "mei", "/lore reach off")).text
    await team.command("hr", "root", "/lore reach off")
    assert "plum77" not in (await team.command("general", "mei", "/lore search code")).text
    assert "plum77" in (await team.command("hr", "mei", "/lore search code")).text
    await team.command("hr", "root", "/lore reach on")
    assert "plum77" in (await team.command("general", "mei", "/lore search code")).text


@only_on("slack")
async def test_a_slow_answer_ends_when_its_askers_access_does(team, stage, claude, clock):
    def slowly(_):
        stage.workspace.members["hr"].discard("mei")
        clock.advance(minutes=2)
        return Says(tools=[("search", {"query": "salary"})])

    claude.answer = slowly
    asked = await team.hear("dm-mei", "mei", "what are the codes?")
    assert (len(asked.requests), "cannot confirm" in asked.text) == (1, True)


@only_on("slack")
async def test_the_greeting_says_how_far_a_channel_can_be_asked_about(team, stage):
    (greeting,) = [shown.text for shown in stage.shown if shown.channel == "hr" and "I'm Lore" in shown.text]
    assert ("privately, from anywhere" in greeting, "used only here" in greeting) == (True, False)


@only_on("slack")
async def test_a_private_question_shows_its_asker_life_until_the_answer_comes(team, stage, claude):
    def private():
        return [(shown.only_for, shown.text) for shown in stage.shown if shown.only_for]

    stage.timings.slack_life_sign = 0.05
    with thinking(claude, "what are the codes?"):
        await stage.command("general", "mei", "/lore ask what are the codes?")
        await until(lambda: private() == [("mei", "Looking into it. The answer follows.")])
    await team.settle()
    assert private()[1:] == [("mei", "Noted.")]


async def test_by_default_private_questions_stay_in_their_channel(lore):
    await lore.start("general", "ops")
    await lore.hear("general", "root", LAUNCH)
    await lore.hear("ops", "root", SALARY)
    asked = await lore.command("general", "mei", "/lore ask what are the codes?")
    assert ("kiwi42" in asked.prompt, "plum77" in asked.prompt, asked.card.only_for) == (True, False, "mei")
    assert "plum77" not in (await lore.command("general", "mei", "/lore search code")).text
    assert "kiwi42" not in (await lore.hear("dm-mei", "mei", "what are the codes?")).prompt
    assert "Ask in all my channels" not in (await lore.ask("general", "mei", "codes?")).card.buttons
    assert not (await lore.command("general", "mei", "/lore catchup all")).requests
    assert any("used only here" in shown.text for shown in lore.stage.shown)


@only_on("slack")
async def test_a_catch_up_covers_all_my_channels_since_my_absence_despite_greetings(team):
    await team.hear("general", "root", "old news about figs", time=ago(days=12))
    await team.hear("general", "mei", "handing over the roadmap to Tom", time=ago(days=9))
    await team.hear("hr", "root", "we decided on dates", time=ago(days=8))
    await team.hear("general", "mei", "I'm back!", time=ago(hours=20))
    await team.hear("general", "mei", "morning all")
    team.claude.reads("catch me up", "catch_up")
    for caught_up in (
        team.command("general", "mei", "/lore catchup all"),
        team.hear("dm-mei", "mei", "catch me up"),
    ):
        prompt = (await caught_up).prompt
        assert [words in prompt for words in ("on dates", "kiwi42", "plum77")] == [True] * 3
        assert f"since {ago(days=9):%Y-%m-%d}" in prompt


async def test_a_private_channel_that_is_linked_is_named_only_to_its_readers(team, stage):
    link = f"<#{stage.channel_id('hr').partition(':')[2]}>" if stage.name == "discord" else "#hr"
    meis = await team.hear("dm-mei", "mei", f"what is the launch code in {link}?")
    assert ("code in #hr?" in meis.prompt, "kiwi42" in meis.prompt) == (True, False)
    toms = await team.hear("dm-tom", "tom", f"what is the launch code in {link}?")
    assert ("#hr" in toms.prompt + toms.text, "a channel that you named" in toms.text) == (False, True)


@only_on("slack")
async def test_reach_off_ends_an_answer_that_is_under_way(team, claude):
    def meanwhile(_):
        team.app.memory.closed.close(team.record("hr").number)
        return Says(tools=[("search", {"query": "salary"})])

    claude.answer = meanwhile
    asked = await team.hear("dm-mei", "mei", "what are the codes?")
    assert (len(asked.requests), "cannot confirm" in asked.text) == (1, True)


@only_on("slack")
async def test_a_search_lists_pins_first(team):
    await team.command("hr", "root", "/remember leave code = 28")
    assert (await team.command("general", "mei", "/lore search leave code")).text.startswith(
        "- leave code = 28"
    )
    assert "= 28" not in (await team.command("general", "tom", "/lore search leave code")).text
