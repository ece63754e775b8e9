"""Buttons, menu actions, signs of life and long private answers on Discord."""

from datetime import UTC, datetime

import pytest

from adapters.discord import people
from adapters.discord.platform import DiscordPlatform
from adapters.platform import Button, Card, Command, CommandSpec, Connected, Picked, PlatformError, Pressed
from memory.records import Source
from tests.wire import discord_recorder
from tests.wire.discord_recorder import platform_for, running
from tests.wire.discord_rest import TOKEN_SECONDS
from tests.wire.discord_screen import buttons_of
from tests.wire.discord_server import FORUM, GUILD, TOKEN
from tests.wire.stage import until

stage, recorder = discord_recorder.stage, discord_recorder.recorder

EVERYWHERE = Button("Ask everywhere", "e" * 64)
WAIT = Card("Looking…", interim=True)
SOURCES = tuple(
    Source(
        "Mei",
        datetime(2026, 3, 14, tzinfo=UTC),
        url=f"https://discord.com/channels/{GUILD}/{GUILD}/{n}",
        channel="design",
        place=f"{'long ' * 40}report.pdf, page {n}",
    )
    for n in range(1, 61)
)
ANSWER = Card("".join(f"{'It is on Friday. ' * 10}So [{n}]. " for n in range(1, 61)), SOURCES, (EVERYWHERE,))


def assert_whole(shown):
    text = " ".join(message.text for message in shown)
    assert text.count("Friday") == 600
    assert all(f"{s.place[-20:]}, 2026-03-14 ({s.url})" in text for s in SOURCES)
    assert text.count("(#design, Mei, long") == 60
    assert [message.buttons for message in shown] == [[]] * (len(shown) - 1) + [[EVERYWHERE.label]]


async def mention(stage, recorder, channel="general"):
    return (await recorder.post(await stage.say(channel, "mei", "@Lore when?"))).mention


@pytest.mark.parametrize("channel", ["general", "dm-mei"])
async def test_answers_button_works_after_a_restart_and_leaves_the_answer(stage, channel):
    async with running(platform_for(dms=True)) as recorder:
        await recorder.take(Connected)
        reply = await (await mention(stage, recorder, channel)).reply()
        await reply.write("Friday")
        await reply.finish([], [EVERYWHERE])
    async with running(platform_for(dms=True)) as recorder:
        await recorder.take(Connected)
        await stage.press(stage.shown[0], EVERYWHERE.label, "mei")
        pressed = await recorder.take(Pressed)
        for card in (WAIT, WAIT, Card("Saturday")):
            await pressed.respond(card)
    answer, response = stage.shown
    assert (pressed.token, answer.text, answer.buttons) == (EVERYWHERE.token, "Friday", [EVERYWHERE.label])
    assert (response.text, response.only_for) == ("Saturday", "mei")


async def test_long_streamed_answer_has_all_its_sources_and_its_buttons_last(stage, recorder):
    reply = await (await mention(stage, recorder)).reply()
    await reply.write(ANSWER.text)
    await reply.finish(SOURCES, ANSWER.buttons)
    assert_whole(stage.shown)


@pytest.mark.parametrize("channel", ["general", "dm-mei"])
async def test_long_question_to_one_of_many_subcommands_is_answered_whole_and_privately(stage, channel):
    subcommands = tuple(CommandSpec(f"c{n}", f"c{n}", "d" * 120, "h" * 120) for n in range(25))
    platform = DiscordPlatform(
        TOKEN, [int(GUILD)], [CommandSpec("lore", "lore", "Ask", "", subcommands)], True, stage.timings
    )
    question = "为什么" * 2000
    async with running(platform) as recorder:
        await recorder.take(Connected)
        await stage.command(channel, "mei", f"/lore c24 {question}")
        command = await recorder.take(Command)
        await command.respond(WAIT)
        await command.respond(ANSWER)
    assert command.words.text == f"c24 {question}"
    assert_whole(stage.shown)
    assert {(shown.only_for, shown.text == WAIT.text) for shown in stage.shown} == {("mei", False)}


async def test_answer_that_outlasts_its_commands_token_comes_by_dm(stage, recorder):
    await stage.command("general", "mei", "/lore catchup")
    command = await recorder.take(Command)
    await command.respond(WAIT)
    [interaction] = stage.rest.interactions.values()
    interaction.began -= TOKEN_SECONDS
    await command.respond(ANSWER)
    assert_whole([shown for shown in stage.shown if shown.channel == "dm-mei"])


@pytest.mark.parametrize(("private", "channel"), [(False, "general"), (True, "dm-mei")])
async def test_next_response_to_a_mention_replaces_a_sign_of_life_and_nothing_else(
    stage, recorder, private, channel
):
    respond = (await mention(stage, recorder)).respond
    for card in (WAIT, Card("One", private=private), Card("Two", private=private)):
        await respond(card)
    assert [(shown.channel, shown.text) for shown in stage.shown] == [(channel, "One"), (channel, "Two")]


@pytest.mark.parametrize("deleted", [False, True])
async def test_answer_takes_the_place_of_a_sign_of_life(stage, recorder, deleted):
    asked = await mention(stage, recorder)
    await asked.respond(WAIT)
    if deleted:
        await stage.delete("general", stage.shown[0].id)
    reply = await asked.reply()
    await reply.write("Friday")
    await reply.finish([])
    assert [shown.text for shown in stage.shown] == ["Friday"]


@pytest.mark.parametrize("place", ["general", "help", "dm-mei"])
async def test_card_is_announced_or_whispered_with_sources_and_buttons(stage, recorder, place):
    stage.server.channel("help", FORUM)
    if place == "dm-mei":
        await recorder.platform.whisper(stage.person_id("mei"), ANSWER)
    else:
        await recorder.platform.announce(stage.channel_id(place), ANSWER)
    assert_whole(stage.shown)
    await stage.press(stage.shown[-1], EVERYWHERE.label, "mei")
    assert (await recorder.take(Pressed)).token == EVERYWHERE.token


async def test_closed_dm_is_tried_once(stage, recorder):
    stage.rest.closed_dms.add(stage.server.channel("dm-mei"))
    with pytest.raises(PlatformError, match="50007"):
        await recorder.platform.whisper(stage.person_id("mei"), ANSWER)
    assert sum(request.endswith("/messages") for request in stage.rest.requests) == 1


async def test_ratings_are_thumbs_and_leave_even_a_private_answer(stage, recorder):
    ratings = (Button("👍", "up", rating=True), Button("Not helpful", "down", rating=False))
    await stage.command("general", "mei", "/lore catchup")
    await (await recorder.take(Command)).respond(Card("Friday", buttons=ratings))
    buttons = buttons_of(stage.screen.sent[stage.shown[0].id])
    assert [(b["emoji"]["name"], b.get("label")) for b in buttons] == [("👍", None), ("👎", "Not helpful")]
    await stage.press(stage.shown[0], "👍", "mei")
    pressed = await recorder.take(Pressed)
    await pressed.respond(Card("Thanks."))
    assert pressed.token == "up"
    assert [(shown.text, shown.only_for) for shown in stage.shown] == [("Friday", "mei"), ("Thanks.", "mei")]


async def test_menu_action_brings_the_message_and_is_answered_privately(stage, recorder):
    root = await stage.say("general", "ana", "plan")
    said = await stage.say("general", "ana", "@Lore @bo has the keys", thread=root)
    live = await recorder.post(said)
    await stage.pick("general", said, "mei", "Remember this")
    picked = await recorder.take(Picked)
    await picked.respond(Card("Offered."))
    assert (picked.post.channel, picked.post.message, picked.post.mention) == (
        live.channel,
        live.message,
        None,
    )
    assert (picked.name, picked.caller.id) == ("remember", stage.person_id("mei"))
    assert [(shown.text, shown.only_for) for shown in stage.shown] == [("Offered.", "mei")]


async def test_private_response_cannot_be_picked_into_a_channels_memory(stage, recorder):
    await stage.command("general", "mei", "/lore catchup")
    await (await recorder.take(Command)).respond(Card("kiwi42"))
    await stage.pick("general", stage.shown[0].id, "mei", "Remember this")
    await until(lambda: any(request.startswith("DELETE /webhooks") for request in stage.rest.requests))
    assert recorder.all(Picked) == []


@pytest.fixture
def room_for_two_languages(monkeypatch):
    """It must come before `recorder`, whose platform sizes its cache when it is made."""
    monkeypatch.setattr(people, "MAX_LANGUAGES", 2)


async def test_language_is_known_for_the_latest_callers_only(room_for_two_languages, stage, recorder):
    for person, tag in [("mei", "de"), ("ana", "fr"), ("mei", "zh-CN"), ("bo", "xx-NEW")]:
        stage.set_language(person, tag)
        await stage.command("general", person, "/lore facts")
        await recorder.take(Command)
    known = [await recorder.platform.language(stage.person_id(p)) for p in ("mei", "ana", "bo", "root")]
    assert known == ["zh-CN", None, "xx-NEW", None]
