from datetime import UTC, datetime

import pytest

from adapters.platform import Button, Card, Command, Picked, PlatformError, Pressed
from adapters.slack.layout import classic, lay_out
from memory.records import Source
from tests.wire.slack_listener import listening
from tests.wire.stage import until

DAY = datetime(2026, 3, 14, tzinfo=UTC)
URL = "https://acme.slack.com/archives/C1/p12"
EVERYWHERE = Button("Ask everywhere", "all:1")
RATINGS = (Button("👍", "up:1", rating=True), Button("👎", "down:1", rating=False))


@pytest.fixture
async def listener():
    async with listening() as listener:
        yield listener


def screen(listener):
    return [(shown.text, shown.only_for) for shown in listener.stage.shown]


async def command(listener, channel="general"):
    before = len(listener.all(Command))
    await listener.stage.command(channel, "mei", "/lore ask when?")
    return await listener.heard(Command, before + 1)


async def press(listener, label):
    await listener.stage.press(listener.stage.shown[0], label, "mei")
    return await listener.heard(Pressed)


async def answer(listener, channel, buttons):
    reply = await (await listener.hear(channel, "mei", "@Lore when?")).mention.reply()
    await reply.write("Monday")
    await reply.finish([], buttons)
    return listener.stage.shown[0]


def test_markdown_keeps_its_look_in_classic_blocks():
    (part,) = lay_out("## Facts\n**a** < b, `**c**`, https://a.example/?x=1&y=2.\n```sh\nls\n```")
    assert [block["text"]["text"] for block in classic(part)["blocks"]] == [
        "*Facts*\n*a* &lt; b, `**c**`, <https://a.example/?x=1&amp;y=2>.\n```\nls\n```"
    ]


async def test_a_response_reaches_a_channel_that_lore_is_not_in_without_pinging(listener):
    card = Card("@here <!channel> [see](https://a.example)", buttons=RATINGS)
    await (await command(listener, "elsewhere")).respond(card)
    (shown,) = listener.stage.shown
    assert (shown.channel, shown.buttons) == ("elsewhere", ["👍", "👎"])
    assert shown.text == "@\u2060here <!channel> [see] (https://a.example)"


async def test_a_command_in_lores_dm_is_answered_there(listener):
    asked = await command(listener, "dm-mei")
    await asked.respond(Card("Monday"))
    assert (asked.channel.kind, listener.stage.shown[0].channel) == ("dm", "dm-mei")


async def test_where_lore_may_not_post_it_reaches_the_asker_by_dm(listener):
    listener.stage.forbid_posting("general")
    mention = (await listener.hear("general", "mei", "@Lore when?")).mention
    with pytest.raises(PlatformError, match="restricted_action"):
        await listener.platform.announce(listener.stage.channel_id("general"), Card("Hello"))
    with pytest.raises(PlatformError, match="restricted_action"):
        await mention.reply()
    await mention.respond(Card("I may not post there"))
    assert [(shown.channel, shown.text) for shown in listener.stage.shown] == [
        ("dm-mei", "I may not post there")
    ]


async def test_a_commands_sign_of_life_shows_once_and_only_if_the_response_is_slow(listener):
    listener.stage.timings.slack_life_sign = 0.05
    quick, slow = [(await command(listener, channel)).respond for channel in ("general", "elsewhere")]
    for number in range(8):
        await quick(Card("Loading", interim=True))
        await slow(Card(f"Loading {number}", interim=True))
    await quick(Card("Monday"))
    await until(lambda: len(listener.stage.shown) == 2)
    await slow(Card("Tuesday"))
    assert screen(listener) == [("Monday", "mei"), ("Loading 0", "mei"), ("Tuesday", "mei")]


@pytest.mark.parametrize("channel", ["general", "dm-mei"])
@pytest.mark.parametrize("button", [EVERYWHERE, *RATINGS])
async def test_a_press_under_an_answer_is_met_privately_and_leaves_the_answer(listener, channel, button):
    shown = await answer(listener, channel, (EVERYWHERE, *RATINGS))
    pressed = await press(listener, button.label)
    await pressed.respond(Card("Looking", interim=True))
    await pressed.respond(Card("Found"))
    assert (pressed.token, shown.buttons) == (button.token, ["Ask everywhere", "👍", "👎"])
    assert screen(listener) == [("Monday", None), ("Found", "mei" if channel == "general" else None)]
    assert {each.answers for each in listener.stage.shown} == {shown.answers}


async def test_an_answer_in_a_dm_stays_even_with_no_ratings(listener):
    await answer(listener, "dm-mei", (EVERYWHERE,))
    await (await press(listener, EVERYWHERE.label)).respond(Card("Found"))
    assert screen(listener) == [("Monday", None), ("Found", None)]


@pytest.mark.parametrize(("refusals", "form"), [([], "feedback_buttons"), (["invalid_blocks"], "button")])
async def test_ratings_take_slacks_own_form_where_it_is_accepted(listener, refusals, form):
    listener.stage.api.errors |= {"chat.update": list(refusals)}
    shown = await answer(listener, "general", RATINGS)
    assert [action["type"] for action in listener.stage.api.buttons[shown.id].values()] == [form] * 2


async def test_rating_a_private_answer_leaves_it(listener):
    await (await command(listener)).respond(Card("Monday", buttons=RATINGS))
    await (await press(listener, "👎")).respond(Card("Noted"))
    assert screen(listener) == [("Monday", "mei"), ("Noted", "mei")]


async def test_a_public_card_outlasts_a_press(listener):
    card = Card("Digest [1]", (Source("Bo", DAY),), (EVERYWHERE,))
    await listener.platform.announce(listener.stage.channel_id("general"), card)
    await (await press(listener, EVERYWHERE.label)).respond(Card("Found"))
    assert screen(listener) == [("Digest (Bo, 2026-03-14)", None), ("Found", "mei")]


async def test_a_whispered_card_is_replaced_by_the_response_to_its_button(listener):
    await listener.platform.whisper(
        listener.stage.person_id("mei"), Card("Pin it?", buttons=(Button("Pin", "1"),))
    )
    await (await press(listener, "Pin")).respond(Card("Pinned"))
    assert [(shown.channel, shown.text, shown.buttons) for shown in listener.stage.shown] == [
        ("dm-mei", "Pinned", [])
    ]


async def test_every_citation_of_a_long_answer_keeps_its_link(listener):
    source = Source("Mei 🌸 :tada: |>", DAY, "1.2", URL, channel="设计", place="q3_report.pdf, page 3")
    reply = await (await listener.hear("general", "mei", "@Lore when?")).mention.reply()
    await reply.write("- Monday [1]\n" * 60)
    await reply.finish([source], RATINGS)
    lines = [line for shown in listener.stage.shown for line in shown.text.splitlines()]
    assert lines == [f"- Monday (#设计, Mei 🌸 :tada:, q3_report.pdf, page 3, 2026-03-14 ({URL}))"] * 60
    assert [shown.buttons for shown in listener.stage.shown] == [[], ["👍", "👎"]]


@pytest.mark.parametrize("threaded", [False, True])
async def test_a_picked_message_comes_whole_and_is_answered_privately_in_its_place(listener, threaded):
    root = await listener.stage.say("general", "ana", "plans") if threaded else None
    posted = await listener.hear("general", "bo", "Launch is on Monday", thread=root)
    await listener.stage.pick("general", posted.message.id, "mei", "Remember this")
    picked = await listener.heard(Picked)
    await picked.respond(Card("Pin it?"))
    assert (picked.name, picked.caller.name, picked.post.message) == ("remember", "mei", posted.message)
    assert [(shown.only_for, shown.answers) for shown in listener.stage.shown] == [("mei", root)]
