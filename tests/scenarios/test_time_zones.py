"""Times are each person's own."""

from datetime import UTC, datetime

from bot.ops.doctor import findings
from memory.records import Author
from tests.scenarios.running_lore import only_on
from tests.support.channels import on_disk
from tests.support.claude_scripts import talk_of
from tests.wire.stage import until

LOS_ANGELES = "America/Los_Angeles"
SATURDAY_EVENING_THERE = datetime(2026, 3, 15, 2, tzinfo=UTC)


async def moves_to(lore, person, zone):
    if lore.stage.name == "discord":
        await lore.command("general", person, f"/lore timezone {zone}")
    else:
        lore.stage.workspace.user(person)["tz"] = zone
        await lore.react(lore.stage.rename(person, person))


async def test_the_reading_and_the_prompt_are_in_the_askers_zone(lore, claude):
    await lore.start("general")
    await moves_to(lore, "evan", LOS_ANGELES)
    assert f"({LOS_ANGELES}).\n" in (await lore.ask("general", "evan", "what is on today?")).prompt
    assert f"({LOS_ANGELES})." in claude.readings[-1].text
    assert "(UTC).\n" in (await lore.ask("general", "mei", "what is on today?")).prompt


@only_on("slack")
async def test_tomorrow_counts_from_its_authors_day(lore, stage, claude):
    def notes(request):
        fact = {"subject": "deploy", "value": "tomorrow", "statement": "The deploy is tomorrow"}
        fact |= {"line": min(talk_of(request)), "when": "future", "standing": False}
        return {"points": [], "facts": [fact]}

    claude.notes["EpisodeNotes"] = notes
    stage.workspace.user("evan")["tz"] = LOS_ANGELES
    for text in ("we deploy tomorrow", "the deploy is safe"):
        await stage.say("general", "evan", text, time=SATURDAY_EVENING_THERE, live=False)
    await lore.start("general")
    assert (await until(lambda: lore.memory("general").fact(1))).resolved == "2026-03-15"
    others = (await lore.ask("general", "mei", "when is the deploy?")).prompt
    assert "evan (on their 2026-03-14 Sat): we deploy tomorrow" in others
    assert "evan: the deploy is safe" in others
    own = (await lore.ask("general", "evan", "when is the deploy?")).prompt
    assert ("2026-03-14 Sat\n" in own, "on their" in own) == (True, False)


@only_on("slack")
async def test_a_slack_profile_is_followed_and_cannot_be_overruled(lore, stage):
    await lore.start("general")
    await moves_to(lore, "evan", LOS_ANGELES)
    evan, zones = Author(stage.person_id("evan"), ""), lore.app.memory.zones
    assert zones.own(evan) is None  # he has said nothing yet
    await lore.hear("general", "evan", "Off to Japan")
    await moves_to(lore, "evan", "Asia/Tokyo")
    assert "your profile" in (await lore.command("general", "evan", "/lore timezone Berlin")).text
    assert str(zones.own(evan)) == "Asia/Tokyo"


@only_on("discord")
async def test_a_stated_zone_is_confirmed_if_in_plain_words_and_goes_with_forget_me(lore, claude):
    await lore.start("general")
    for said, reply in [
        ("new york", "America/New_York"),
        ("北京时间", "Asia/Shanghai"),
        ("GMT+8", "no such"),
    ]:
        assert reply in (await lore.command("general", "mei", f"/lore timezone {said}")).text
    claude.reads("I live in", wanted="time_zone", when="Europe/Lisbon")
    card = (await lore.hear("dm-mei", "mei", "I live in Portugal")).shown[-1]
    assert "Asia/Shanghai" in (await lore.command("general", "mei", "/lore timezone")).text
    assert "Europe/Lisbon" in (await lore.press(card, "Confirm", "mei")).text
    await lore.press((await lore.command("general", "mei", "/forget me")).card, "Confirm", "mei")
    assert not on_disk("data", "Europe/Lisbon")
    assert "opted out" in (await lore.command("general", "mei", "/lore timezone Tokyo")).text


async def test_doctor_points_out_an_unset_zone(open_app, configure):
    async def subjects():
        found = []
        async for finding in findings(open_app()):
            if finding.subject == "Command names":  # the slow checks come after it
                break
            found.append(finding.subject)
        return found

    assert "LORE_TIMEZONE" in await subjects()
    configure(LORE_TIMEZONE="UTC")
    assert "LORE_TIMEZONE" not in await subjects()
