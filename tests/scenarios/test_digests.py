"""`/lore digest`, and the digests that come of it."""

from datetime import time, timedelta

import pytest

from memory.api import Job
from memory.language.schedules import Schedule
from tests.scenarios.running_lore import ago, citing, only_on, thinking
from tests.scenarios.test_time_zones import moves_to
from tests.support.channels import on_disk
from tests.wire.claude import Fails
from tests.wire.stage import until


def later():
    """Far enough from now that no test meets it by chance."""
    return f"daily {ago(hours=-6):%H:%M}"


def sent(lore, channel):
    return [one.text for one in lore.stage.shown if one.channel == channel and "Digest since" in one.text]


async def next_day(lore, clock, days=1):
    clock.advance(days=days)
    await dealt_with(lore)


async def dealt_with(lore):
    await until(lambda: not lore.app.memory.agenda.due(Job.DIGEST))
    await lore.settle()


async def scheduled(lore):
    await lore.start("general")
    await lore.command("general", "root", f"/lore digest {later()}")
    return await lore.hear("general", "mei", "We decided to launch on Friday")


@only_on("slack")
async def test_admins_set_the_schedule_and_anyone_sees_it(lore):
    await lore.start("general")
    await moves_to(lore, "root", "Asia/Shanghai")
    for person, words, reply in [
        ("tom", "daily 09:00", "admin"),
        ("tom", "", "digest is off"),
        ("root", "每周五下午四点半", "every Friday at 16:30 (Asia/Shanghai)"),
        ("root", "daily 25:00", "nothing has changed"),
        ("tom", "", "every Friday at 16:30"),
        ("root", "OFF", "digest is off"),
    ]:
        assert reply in (await lore.command("general", person, f"/lore digest {words}".strip())).text
    assert "LORE_REACH=workspace" in (await lore.command("dm-tom", "tom", "/lore digest daily 9")).text


async def test_a_digest_is_sent_once_with_links_and_a_quiet_day_costs_nothing(lore, claude, clock):
    said = await scheduled(lore)
    await lore.command("general", "root", "/remember venue = the pier")
    claude.answer = citing("Friday")
    await next_day(lore, clock)
    (digest,) = await until(lambda: sent(lore, "general"))
    assert lore.stage.link("general", said.message) in digest
    (request,) = claude.questions
    assert ("Write a short digest" in request.text, "venue = the pier" in request.text) == (True, True)
    assert "digest" in [total.purpose for total in lore.app.memory.spending.totals(clock())]

    await lore.restart()
    await next_day(lore, clock)
    assert (len(sent(lore, "general")), len(claude.questions)) == (1, 1)


@only_on("slack")
async def test_downtime_gives_one_digest_of_all_that_was_missed(lore, claude, clock):
    await scheduled(lore)
    await lore.stop()
    await lore.stage.say("general", "tom", "The venue must be the pier")
    clock.advance(days=4)
    await lore.start()
    await dealt_with(lore)
    assert len(await until(lambda: sent(lore, "general"))) == 1
    (request,) = claude.questions
    assert ("on Friday" in request.text, "the pier" in request.text) == (True, True)


@only_on("slack")
async def test_past_the_cap_a_digest_quotes(lore, claude, clock, configure):
    configure(LORE_MONTHLY_CAP_USD=0.0001)
    await scheduled(lore)
    await lore.command("general", "root", "/remember venue = the pier")
    await next_day(lore, clock)
    (digest,) = await until(lambda: sent(lore, "general"))
    assert ("launch on Friday" in digest, "venue = the pier" in digest, claude.questions) == (True, True, [])


@only_on("slack")
async def test_a_stopped_channel_gets_none(lore, claude, clock):
    await scheduled(lore)
    await lore.command("general", "root", "/lore stop")
    await next_day(lore, clock)
    assert (sent(lore, "general"), claude.questions) == ([], [])


@only_on("slack")
async def test_what_is_erased_while_a_digest_is_written_is_not_posted(lore, claude, clock):
    await scheduled(lore)
    secret = await lore.hear("general", "tom", "The code word is zeppelin")
    claude.answer = lambda request: "It is zeppelin." if "zeppelin" in request.text else "A launch."
    with thinking(claude, "zeppelin"):
        clock.advance(days=1)
        await until(lambda: claude.questions)
        await lore.react(lore.stage.delete("general", secret.message))
    (digest,) = await until(lambda: sent(lore, "general"))
    assert "A launch." in digest


async def test_my_digest_holds_the_channels_that_i_am_in_when_it_is_sent(
    lore, stage, claude, clock, configure
):
    configure(LORE_REACH="workspace")
    for channel in ("design", "owners"):
        stage.make_private(channel)
        for person in ("tom", "mei", "root"):
            await stage.let_in(channel, person)
    await lore.start("design", "owners")
    await lore.hear("design", "mei", "We decided on a teal logo")
    await lore.hear("owners", "mei", "We decided to sell the zeppelin")
    assert "I send you" in (await lore.command("dm-tom", "tom", f"/lore digest {later()}")).text
    await stage.shut_out("owners", "tom")
    await lore.settle()
    claude.answer = lambda request: f"Quite a hue [{request.line_of('teal')}]."
    await next_day(lore, clock)
    (digest,) = await until(lambda: sent(lore, "dm-tom"))
    (request,) = claude.questions
    assert ("design" in digest, "zeppelin" in request.text, "owners" in request.text) == (True, False, False)
    assert not on_disk("data", "Quite a hue")


@only_on("slack")
async def test_a_refused_digest_is_not_retried_and_the_next_one_covers_it(lore, stage, claude, clock):
    await scheduled(lore)
    schedules, number = lore.app.memory.digests.schedules, lore.record("general").number
    stage.forbid_posting("general")
    await next_day(lore, clock)
    await until(lambda: schedules.of(number).failures)
    stage.forbid_posting("general", forbidden=False)
    assert (sent(lore, "general"), len(claude.questions)) == ([], 1)
    await next_day(lore, clock)
    await until(lambda: sent(lore, "general"))
    assert "on Friday" in claude.questions[1].text


async def test_a_personal_digest_outlasts_a_failed_look_up(lore, stage, clock, configure, caplog):
    configure(LORE_REACH="workspace")
    await lore.start("general")
    await lore.hear("general", "mei", "We decided to launch on Friday")
    await lore.command("dm-mei", "mei", f"/lore digest {later()}")
    with stage.failing_lookups():
        clock.advance(days=1)
        await until(lambda: caplog.text.count("could not learn who may read") > 1)
    assert len(await until(lambda: sent(lore, "dm-mei"))) == 1


@only_on("slack")
async def test_a_digest_waits_out_an_outage_and_then_leaves_its_period_uncovered(lore, claude, clock):
    await scheduled(lore)
    answer, claude.answer = claude.answer, lambda _: Fails(500)
    clock.advance(hours=6, minutes=1)
    await until(lambda: claude.questions)
    await dealt_with(lore)
    assert sent(lore, "general") == []
    clock.advance(minutes=61)
    await dealt_with(lore)
    assert "launch on Friday" in (await until(lambda: sent(lore, "general")))[0]
    claude.answer = answer
    await next_day(lore, clock)
    await until(lambda: len(sent(lore, "general")) == 2)
    assert "launch on Friday" in claude.questions[-1].text


async def test_a_digest_in_plain_words_starts_only_at_a_press(lore, claude, clock):
    """With the default reach, it covers the channel in which it was ordered."""
    await lore.start("general", "design")
    await moves_to(lore, "tom", "Asia/Tokyo")
    claude.reads("every morning", wanted="digest", when="daily 09:00")
    card = (await lore.ask("general", "tom", "send me a digest every morning at 9")).card
    assert "#general by DM every day at 09:00 (Asia/Tokyo)" in card.text
    assert "Post it in the channel" not in card.buttons
    assert "is off" in (await lore.command("general", "tom", "/lore digest me")).text
    await lore.press(card, "Send it to me", "tom")
    await lore.hear("general", "mei", "Initech signed")
    await lore.hear("design", "mei", "The logo is teal")
    due = Schedule.of(time(0)).next(clock())  # nine in Tokyo
    await next_day(lore, clock, (due - clock()) / timedelta(days=1) - 0.0001)
    assert claude.questions == []
    await next_day(lore, clock, 0.001)
    await until(lambda: sent(lore, "dm-tom"))
    (request,) = claude.questions
    assert ("Initech signed" in request.text, "teal" in request.text) == (True, False)


@only_on("discord")
async def test_an_admin_chooses_whose_digest_is_meant_and_must_still_be_one(lore, stage, claude, configure):
    configure(LORE_LANGUAGE="zh")
    await lore.start("general")
    await moves_to(lore, "root", "Asia/Shanghai")
    claude.reads("发简报", wanted="digest", when="weekdays 09:00 17:30")
    claude.reads("别发了", wanted="digest", when="off")
    card = (await lore.ask("general", "root", "工作日早晚各发简报")).card
    assert (
        "每周一至周五 09:00、17:30（Asia/Shanghai）在 #general"
        in (await lore.press(card, "发在频道里", "root")).text
    )
    card = (await lore.ask("general", "root", "简报别发了")).card
    assert card.buttons[:2] == ["停止频道的简报", "取消"]
    await stage.set_admin("root", False)
    await lore.press(card, "停止频道的简报", "root")
    assert "17:30" in (await lore.command("general", "tom", "/lore digest")).text


async def test_my_digest_keeps_to_its_list_of_channels(lore, stage, claude, clock, configure):
    configure(LORE_REACH="workspace")
    stage.make_private("owners")
    await stage.let_in("owners", "root")
    await lore.start("general", "design", "owners")
    await lore.hear("general", "tom", "Initech signed")
    await lore.hear("design", "tom", "The logo is teal")
    assert "Nothing has changed" in (await lore.command("dm-tom", "tom", "/lore digest 9 #owners")).text
    await lore.command("dm-tom", "tom", "/lore digest mon thu 9 #design")
    assert (
        "of #design by DM every day" in (await lore.command("dm-tom", "tom", f"/lore digest {later()}")).text
    )
    assert "Digest since" in (await lore.command("dm-tom", "tom", "/lore digest now")).text
    await next_day(lore, clock)
    await until(lambda: len(claude.questions) == 2)
    assert [("teal" in one.text, "Initech" in one.text) for one in claude.questions] == [(True, False)] * 2
    assert "of your channels" in (await lore.command("dm-tom", "tom", "/lore digest all")).text


@only_on("slack")
async def test_anyone_can_have_a_channels_digest_now_and_a_quiet_one_costs_nothing(lore, claude):
    await lore.start("general")
    assert "nothing new" in (await lore.command("general", "tom", "/lore digest now")).text
    assert claude.questions == []
    await lore.hear("general", "mei", "Initech signed")
    now = await lore.command("general", "tom", "/lore digest now")
    assert ("Initech signed" in now.prompt, "news, decisions, finished work" in now.prompt) == (True, True)
    assert "is off" in (await lore.command("general", "tom", "/lore digest")).text


@only_on("slack")
@pytest.mark.parametrize("reach", ["channel", "workspace"])
async def test_a_listed_public_channel_need_not_be_joined(lore, stage, claude, clock, configure, reach):
    configure(LORE_REACH=reach)
    await lore.start("sales")
    await lore.command("sales", "tom", f"/lore digest me {later()} #sales")
    await stage.shut_out("sales", "tom")
    await lore.hear("sales", "mei", "Initech signed")
    await next_day(lore, clock)
    assert (len(sent(lore, "dm-tom")), len(claude.questions)) == (1, 1)


@only_on("slack")
async def test_a_digest_of_one_channel_stops_when_its_reader_is_shut_out(lore, stage, claude, clock):
    stage.make_private("owners")
    for person in ("root", "tom"):
        await stage.let_in("owners", person)
    await lore.start("owners")
    assert "#owners" in (await lore.command("owners", "tom", f"/lore digest me {later()}")).text
    await stage.shut_out("owners", "tom")
    await lore.hear("owners", "root", "We decided to sell the zeppelin")
    await next_day(lore, clock)
    assert (sent(lore, "dm-tom"), claude.questions) == ([], [])
