"""Who is told what the library holds, under the narrowest reach."""

import pytest

from tests.scenarios.running_lore import citing, only_on
from tests.support.channels import on_disk
from tests.wire.stage import until

LEAVE = "how many days of leave do we get?"


@pytest.fixture
async def team(lore, stage, configure, tmp_path):
    (tmp_path / "shelf" / "hr").mkdir(parents=True)
    (tmp_path / "shelf" / "hr" / "leave.txt").write_text("Leave is kiwi25 days")
    configure(LORE_LIBRARY="shelf")
    await stage.let_in("general", "mei")
    await lore.start("general")
    await until(lambda: on_disk("data", "kiwi25"))
    return lore


async def test_a_private_answer_draws_on_it_for_a_full_member_only(team, stage, claude):
    stage.make_guest("gus")
    await stage.let_in("general", "gus")
    assert "kiwi25" not in (await team.command("general", "gus", f"/lore ask {LEAVE}")).prompt
    claude.answer = citing("kiwi25")
    assert "hr/leave.txt" in (await team.command("general", "mei", f"/lore ask {LEAVE}")).text
    assert "hr/leave.txt" in (await team.hear("dm-mei", "mei", LEAVE)).text


@only_on("slack")
async def test_a_running_lore_follows_changes_until_the_setting_is_gone(team, tmp_path, monkeypatch):
    (tmp_path / "shelf" / "hr" / "leave.txt").write_text("Leave is kiwi28 days")
    await until(lambda: not on_disk("data", "kiwi25"))
    assert "kiwi28" in (await team.hear("dm-mei", "mei", LEAVE)).prompt
    monkeypatch.delenv("LORE_LIBRARY")
    await team.restart()
    assert "kiwi28" not in (await team.hear("dm-mei", "mei", LEAVE)).prompt


async def test_a_posted_answer_draws_on_it_until_a_guest_joins(team, stage, claude):
    claude.answer = citing("kiwi25")
    assert "hr/leave.txt" in (await team.ask("general", "mei", LEAVE)).text
    claude.answer = lambda _: "I do not know."
    stage.make_guest("gus")
    await stage.let_in("general", "gus")
    assert "kiwi25" not in (await team.ask("general", "mei", LEAVE)).prompt


@only_on("slack")
async def test_a_posted_answer_keeps_its_channels_talk_and_can_be_followed_up_and_corrected(team, claude):
    await team.hear("general", "tom", "Leave requests go to plum77")
    claude.answer = lambda request: f"Quince31 [{request.line_of('kiwi25')}]."
    asked = await team.ask("general", "mei", LEAVE)
    assert "plum77" in asked.prompt
    further = await team.hear("general", "mei", "and for part-timers?", thread=asked.message)
    assert "Quince31" in further.prompt
    offered = await team.ask("general", "root", "that's wrong, it's 28 days", thread=asked.message)
    assert not offered.requests and "28 days" in offered.text


@only_on("slack")
async def test_a_posted_answer_is_taken_back_when_its_file_is_removed(team, stage, claude, tmp_path):
    claude.answer = citing("kiwi25")
    await team.ask("general", "mei", LEAVE)
    (tmp_path / "shelf" / "hr" / "leave.txt").unlink()
    (tmp_path / "shelf" / "wifi.txt").write_text("Heron")
    await until(lambda: not any("kiwi25" in shown.text for shown in stage.shown))
