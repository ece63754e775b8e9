"""Who reads a Slack channel, and which other channels they may all read."""

import pytest

from adapters.platform import PlatformError
from tests.wire.slack import SlackStage
from tests.wire.slack_listener import platform_for

OTHERS = ("ops", "hr", "dm-mei")


@pytest.fixture
async def stage():
    async with SlackStage() as stage:
        for channel in ("general", *OTHERS):
            await stage.invite(channel)
        stage.make_private("hr")
        for channel in ("general", "hr"):
            await stage.let_in(channel, "mei")
        yield stage


@pytest.fixture
def readable(stage):
    platform = platform_for(stage)

    async def readable(here="general"):
        """None if the audience holds more than full members."""
        names = {stage.channel_id(channel): channel for channel in OTHERS if channel != here}
        audience = await platform.audience(stage.channel_id(here), list(names))
        assert audience.full_members or not audience.may_read
        return {names[one] for one in audience.may_read} if audience.full_members else None

    return readable


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({}, {"ops"}),
        ({"is_bot": True}, {"ops"}),
        ({"is_restricted": True, "deleted": True}, {"ops"}),
        ({"is_restricted": True}, None),
        ({"is_ultra_restricted": True}, None),
        ({"team_id": "T7"}, None),
    ],
)
async def test_one_guest_or_outsider_among_the_members_closes_the_public_channels(
    stage, readable, flags, expected
):
    await stage.let_in("general", "bo")
    stage.workspace.user("bo").update(flags)
    assert await readable() == expected
    assert await readable("hr") == {"ops"}


@pytest.mark.parametrize("flag", ["is_ext_shared", "is_pending_ext_shared", "is_org_shared"])
async def test_a_shared_channel_may_have_readers_who_are_not_listed(stage, readable, flag):
    stage.workspace.channel("general")[flag] = True
    assert await readable() is None


async def test_changes_count_at_once_though_no_event_told_of_them(stage, readable):
    assert await readable() == {"ops"}
    stage.make_private("ops")
    assert await readable() == set()
    stage.make_guest("gus")
    await stage.let_in("general", "gus")
    assert await readable() is None


@pytest.mark.parametrize(
    "method", ["conversations.info", "conversations.members", "users.info", "users.conversations"]
)
async def test_a_failed_look_up_is_an_error_and_no_verdict(stage, readable, method):
    stage.api.broken[method] = "outage"
    with pytest.raises(PlatformError):
        await readable()


async def test_two_thousand_members_are_listed_once_and_never_asked_about_singly(stage, readable):
    stage.api.page_size = 999
    for number in range(2000):
        await stage.let_in("general", f"member{number}")
    stage.make_guest("gus")
    assert await readable() == {"ops"}
    each_time = {"conversations.info": 1, "users.conversations": 1}
    assert stage.api.calls == each_time | {"auth.test": 1, "conversations.members": 3, "users.list": 3}
    stage.api.calls.clear()
    assert await readable() == {"ops"}
    assert stage.api.calls == each_time
    await stage.let_in("general", "gus")
    assert await readable() is None
