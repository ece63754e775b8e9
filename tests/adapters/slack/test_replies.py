from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.platform import Button, Card, Command, PlatformError, Pressed
from adapters.slack.layout import classic, lay_out
from memory.records import Role, Source
from tests.wire import slack_limits as limits
from tests.wire.slack_listener import listening
from tests.wire.stage import until

DAY = datetime(2026, 3, 14, tzinfo=UTC)
SOURCES = (Source("Mei", DAY, "1.2", "https://acme.slack.com/archives/C1/p12?a=1&b=2"), Source("root", DAY))
CITED = "(Mei, 2026-03-14 (https://acme.slack.com/archives/C1/p12?a=1&b=2); root, 2026-03-14)"


@pytest.fixture
async def listener():
    async with listening(slack_update=0) as listener:
        yield listener


async def begin(listener, channel="general", **options):
    posted = await listener.hear(channel, "mei", "@Lore when?", **options)
    return await posted.mention.reply()


async def write_and_see(listener, reply, text, visible):
    await reply.write(text)
    await until(lambda: any(visible in shown.text for shown in listener.stage.shown))


def texts(listener):
    return [shown.text for shown in listener.stage.shown]


async def test_an_answer_shows_life_then_grows_then_cites(listener):
    reply = await begin(listener)
    (shown,) = listener.stage.shown
    await write_and_see(listener, reply, "Launch is on Mon", "Launch is on")
    await reply.write("day [1][2].")
    message = await reply.finish(SOURCES)
    assert texts(listener) == [f"Launch is on Monday {CITED}."]
    assert (message.id, message.text, message.author.role) == (
        shown.id,
        "Launch is on Monday [1][2].",
        Role.LORE,
    )
    assert message.thread == message.reply_to == shown.answers
    assert message.url == listener.stage.link("general", shown.id)


async def test_the_questions_thread_shows_that_lore_is_working_until_words_come(listener):
    root = await listener.stage.say("general", "bo", "plans")
    reply = await begin(listener, thread=root)
    assert [(shown.text, shown.answers) for shown in listener.stage.shown] == [("⏳ …", root)]
    await write_and_see(listener, reply, "周一发布", "周一发布")
    await reply.finish([])
    assert texts(listener) == ["周一发布"]


async def test_a_dm_is_answered_outside_any_thread(listener):
    reply = await begin(listener, "dm-mei")
    await reply.write("Monday")
    await reply.finish([])
    assert [(shown.channel, shown.text, shown.answers) for shown in listener.stage.shown] == [
        ("dm-mei", "Monday", None)
    ]


@pytest.mark.parametrize("error", ["outage", "ratelimited"])
async def test_an_answer_is_posted_whole_if_updates_fail(listener, error):
    listener.stage.api.broken["chat.update"] = error
    reply = await begin(listener)
    await reply.write("Launch is on Monday.")
    message = await reply.finish([])
    assert [(shown.id, shown.text) for shown in listener.stage.shown] == [
        (message.id, "Launch is on Monday.")
    ]


async def test_markdown_that_slack_will_not_render_goes_in_classic_blocks(listener):
    listener.stage.api.errors["chat.postMessage"] = ["invalid_blocks"]
    await listener.platform.announce(listener.stage.channel_id("general"), Card("word " * 700))
    assert [text.split() for text in texts(listener)] == [["word"] * 700]


async def test_a_reply_that_cannot_start_raises(listener):
    listener.stage.api.broken |= {"chat.postMessage": "outage"}
    with pytest.raises(PlatformError):
        await begin(listener)


async def test_an_empty_answer_leaves_no_empty_message(listener):
    await (await begin(listener)).finish([])
    assert texts(listener) == ["…"]


async def test_a_ping_split_across_chunks_reaches_nobody(listener):
    reply = await begin(listener)
    await write_and_see(listener, reply, "one <", "one")
    await write_and_see(listener, reply, "!channel> two <@", "two")
    await write_and_see(listener, reply, "U1> three @every", "three")
    await reply.write("one [1]")
    await reply.finish([Source("<!here> @channel", DAY)])
    assert texts(listener)[0].startswith("one <!channel> two <@U1> three @\u2060everyone (")
    assert listener.stage.faults == []


async def test_an_address_is_shown_in_full_and_never_previewed(listener):
    reply = await begin(listener)
    await write_and_see(listener, reply, "See ![this](htt", "See")
    await write_and_see(listener, reply, "ps://a.example/?q=secret) for ", "for")
    await reply.write("more.")
    message = await reply.finish([])
    assert texts(listener) == ["See ![this] (https://a.example/?q=secret) for more."]
    assert (message.id, listener.stage.faults) == (listener.stage.shown[0].id, [])


async def test_a_long_answer_is_split_with_its_fences_whole(listener):
    code = [f"deploy(step={number}, note='周五用 Redis 部署')" for number in range(300)]
    reply = await begin(listener)
    await write_and_see(listener, reply, "```python\n" + "\n".join(code[:90]) + "\n", "step=80")
    await reply.write("\n".join(code[90:]) + "\n```\nSo [1][2]")
    message = await reply.finish(SOURCES)
    assert len(texts(listener)) > 2
    assert all(text.count("```") == 2 for text in texts(listener))
    assert [line for text in texts(listener) for line in text.splitlines() if "deploy" in line] == code
    assert [text for text in texts(listener) if CITED in text] == texts(listener)[-1:]
    assert message.id == listener.stage.shown[0].id


@given(
    st.lists(st.sampled_from([*"<@!|>[]() \n`", "here", "U1", "https://a.example", "字" * 2000])).map("".join)
)
def test_no_text_pings_or_hides_an_address(text):
    for part in lay_out(text):
        content = {"text": part.text}
        assert part.text.strip()
        assert not limits.broken_limit(content, 4000)
        assert not list(limits.disturbances(content, previews_off=True))
        assert not limits.broken_limit(classic(part), 4000)
        assert not list(limits.disturbances(classic(part), previews_off=True))


def test_code_that_only_looks_like_a_tag_is_untouched():
    code = "<!DOCTYPE html> vector<std::string> if a < b && c > d: @cache"
    assert lay_out(code)[0].text == code


async def run_command(listener, line="/keep x", channel="general"):
    await listener.stage.command(channel, "mei", line)
    return await listener.heard(Command)


async def test_a_command_comes_under_the_bots_name_for_it_and_is_answered_privately(listener):
    command = await run_command(listener, "/keep owner = @bo & @Lore", "elsewhere")
    assert (command.name, command.caller.name, command.channel.name) == ("remember", "mei", "elsewhere")
    assert command.words.text == "owner = @bo & @Lore"
    assert [person.id for person in command.words.people] == [listener.stage.person_id("bo")]
    await command.respond(Card("Kept [1][2]", SOURCES))
    assert [(shown.text, shown.only_for) for shown in listener.stage.shown] == [(f"Kept {CITED}", "mei")]


async def test_a_mentioned_command_is_answered_privately_in_its_thread(listener):
    root = await listener.stage.say("general", "bo", "plans")
    posted = await listener.hear("general", "mei", "@Lore /lore facts", thread=root)
    await posted.mention.respond(Card("None yet"))
    assert [(shown.only_for, shown.answers) for shown in listener.stage.shown] == [("mei", root)]


async def test_a_press_returns_its_token_and_the_response_replaces_the_card(listener):
    buttons = (Button("Confirm", "yes:7", danger=True), Button("Cancel", "no:7"))
    await (await run_command(listener)).respond(Card("Erase 3?", buttons=buttons))
    await listener.stage.press(listener.stage.shown[0], "Confirm", "mei")
    pressed = await listener.heard(Pressed)
    assert (pressed.token, pressed.caller.id) == ("yes:7", listener.stage.person_id("mei"))
    await pressed.respond(Card("Erased"))
    assert [(shown.text, shown.buttons) for shown in listener.stage.shown] == [("Erased", [])]


async def test_a_card_longer_than_the_response_url_allows_arrives_whole(listener):
    card = Card("fact [1]\n" * 400, SOURCES, (Button("More", "page:2"),))
    await (await run_command(listener)).respond(card)
    whole = "\n".join(texts(listener))
    assert (whole.count("fact"), whole.count("a=1&b=2))")) == (400, 400)
    assert {shown.only_for for shown in listener.stage.shown} == {"mei"}
    assert [shown for shown in listener.stage.shown if shown.buttons] == listener.stage.shown[-1:]


async def test_a_response_outlives_its_url(listener):
    listener.stage.api.broken["response_url"] = "expired_url"
    await (await run_command(listener)).respond(Card("Late"))
    assert [(shown.text, shown.only_for) for shown in listener.stage.shown] == [("Late", "mei")]
