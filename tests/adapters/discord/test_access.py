"""Who may read which Discord channel."""

import pytest

from adapters.platform import Access, Connected, PlatformError
from tests.wire import discord_recorder
from tests.wire.discord_recorder import platform_for, running
from tests.wire.discord_server import ADMIN_ROLE, CONNECT, GUILD, HISTORY, MANAGE_THREADS, VIEW, VOICE
from tests.wire.stage import until

stage, recorder = discord_recorder.stage, discord_recorder.recorder


@pytest.fixture
def readable(stage, recorder):
    async def readable(person, *channels):
        names = {stage.channel_id(channel): channel for channel in channels}
        found = await recorder.platform.access(stage.person_id(person), list(names))
        assert set(found.values()) <= {Access.JOINED}
        return [name for channel, name in names.items() if channel in found]

    return readable


async def test_private_channel_is_read_by_those_let_in_and_by_the_owner(stage, readable):
    stage.make_private("hr")
    await stage.let_in("hr", "mei")
    assert [await readable(person, "general", "hr") for person in ("mei", "ana", "root")] == [
        ["general", "hr"],
        ["general"],
        ["general", "hr"],
    ]
    await stage.shut_out("hr", "mei")
    assert await readable("mei", "general", "hr") == ["general"]


async def test_changes_count_before_any_event_tells_of_them(stage, readable):
    stage.make_private("hr")
    stage.permit("hr", ADMIN_ROLE, VIEW, True)
    await stage.set_admin("mei", True)
    assert await readable("mei", "general", "hr") == ["general", "hr"]
    await stage.set_admin("mei", False)
    stage.permit("general", stage.server.person("mei"), HISTORY, False, live=False)
    assert await readable("mei", "general", "hr") == []


async def test_voice_chat_needs_connect(stage, readable):
    stage.server.channel("lounge", VOICE, bitrate=64000, user_limit=0)
    assert await readable("mei", "lounge") == []
    stage.permit("lounge", GUILD, CONNECT, True)
    assert await readable("mei", "lounge") == ["lounge"]


async def test_private_thread_needs_its_parent_and_membership_or_manage_threads(stage, readable):
    stage.open_private_thread("general", "salaries")
    await stage.let_in("salaries", "mei")
    stage.permit("general", stage.server.person("bo"), MANAGE_THREADS, True)
    people = ("mei", "bo", "ana")
    assert [person for person in people if await readable(person, "salaries")] == ["mei", "bo"]
    stage.make_private("general")
    assert [person for person in people if await readable(person, "salaries")] == []
    await stage.let_in("general", "mei")
    await stage.shut_out("salaries", "mei")
    assert await readable("mei", "general", "salaries") == ["general"]


async def test_guest_reads_only_where_let_in_and_an_outsider_nowhere(stage, readable):
    for person in ("gus", "eve"):
        await stage.let_in("ops", person)
    stage.make_guest("gus")
    stage.make_outsider("eve")
    assert [await readable(person, "general", "ops") for person in ("gus", "eve")] == [["ops"], []]


async def test_no_dm_and_no_hidden_deleted_or_foreign_channel_is_readable(stage):
    channels = [stage.channel_id(name) for name in ("general", "dm-root", "hidden", "gone")]
    async with running(platform_for(dms=True)) as recorder:
        with pytest.raises(PlatformError, match="not connected"):
            await recorder.platform.access(stage.person_id("root"), channels)
        await recorder.take(Connected)
        await stage.put_out("hidden")
        await stage.delete_channel("gone")
        asked = [*channels, "slack:C1", "discord:wiki"]
        assert list(await recorder.platform.access(stage.person_id("root"), asked)) == channels[:1]
        assert await recorder.platform.access("slack:U1", asked) == {}


async def test_failed_or_slow_look_up_is_an_error_and_no_verdict(stage, readable):
    assert await readable("mei", "general") == ["general"]
    with stage.failing_lookups(), pytest.raises(PlatformError):
        await readable("mei", "general")
    stage.timings.discord_look_up = 0.05
    stage.rest.failures.append(502)  # the library tries again after a second
    with pytest.raises(PlatformError):
        await readable("mei", "general")


async def test_three_hundred_channels_cost_three_requests(stage):
    channels = [stage.channel_id(f"room-{n}") for n in range(300)]
    async with running(platform_for()) as recorder:
        await recorder.take(Connected)
        await until(lambda: None in stage.rest.commands)
        stage.rest.requests.clear()
        assert list(await recorder.platform.access(stage.person_id("mei"), channels)) == channels
    assert len(stage.rest.requests) == 3
