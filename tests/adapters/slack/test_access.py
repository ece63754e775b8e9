import pytest

from adapters.platform import Access, PlatformError
from tests.wire.slack import SlackStage
from tests.wire.slack_listener import platform_for
from tests.wire.slack_workspace import TEAM

CHANNELS = ("general", "ops", "hr", "board", "dm-mei", "mpdm-mei--bo-1")
HERS = {"ops": Access.JOINED, "hr": Access.JOINED}


@pytest.fixture
async def stage():
    async with SlackStage() as stage:
        for channel in CHANNELS:
            await stage.invite(channel)
        for channel in ("hr", "board"):
            stage.make_private(channel)
        for channel in ("ops", "hr", "dm-mei", "mpdm-mei--bo-1"):
            await stage.let_in(channel, "mei")
        yield stage


@pytest.fixture
def readable(stage):
    platform = platform_for(stage)

    async def readable(person="mei", channels=CHANNELS):
        names = {stage.channel_id(channel): channel for channel in channels}
        found = await platform.access(stage.person_id(person), list(names))
        return {names[channel]: how for channel, how in found.items()}

    return readable


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({}, HERS | {"general": Access.OPEN}),
        ({"is_admin": True}, HERS | {"general": Access.OPEN}),
        ({"is_restricted": True}, HERS),
        ({"is_ultra_restricted": True}, HERS),
        ({"deleted": True}, {}),
        ({"is_bot": True}, {}),
    ],
)
async def test_only_a_full_member_reads_public_channels_that_she_is_not_in(stage, readable, flags, expected):
    stage.workspace.user("mei").update(flags)
    assert await readable() == expected


async def test_an_outsider_reads_only_the_shared_channels_that_he_is_in(stage, readable):
    stage.make_outsider("bo")
    await stage.share("general")
    await stage.let_in("ops", "bo")
    assert await readable("bo") == {"ops": Access.JOINED}


@pytest.mark.parametrize(("teams", "more"), [(["T7"], {}), (["T7", TEAM], {"general": Access.OPEN})])
async def test_belonging_to_the_organisation_opens_no_other_workspace(stage, readable, teams, more):
    stage.api.enterprise = "E1"
    stage.workspace.user("mei").update(team_id="T7", enterprise_user={"enterprise_id": "E1", "teams": teams})
    assert await readable() == HERS | more


async def test_a_public_channel_of_another_workspace_takes_membership(stage, readable):
    stage.workspace.channel("general")["context_team_id"] = "T7"
    assert await readable() == HERS


async def test_changes_count_at_once_though_no_event_told_of_them(stage, readable):
    assert len(await readable()) == 3
    stage.make_private("general")
    await stage.shut_out("hr", "mei")
    assert await readable() == {"ops": Access.JOINED}


async def test_a_failed_look_up_is_an_error_and_no_verdict(stage, readable):
    with stage.failing_lookups(), pytest.raises(PlatformError):
        await readable()
    for errors in (["outage"], [None, "outage"]):
        stage.api.errors["users.conversations"] = errors
        with pytest.raises(PlatformError):
            await readable()
    stage.api.errors["users.conversations"] = ["ratelimited"]  # which is waited out
    assert len(await readable()) == 3


async def test_three_hundred_channels_take_three_requests(stage, readable):
    stage.api.page_size = 999
    channels = [f"team-{number}" for number in range(300)]
    for channel in channels:
        await stage.invite(channel)
    assert await readable(channels=channels) == dict.fromkeys(channels, Access.OPEN)
    assert stage.api.calls == {"auth.test": 1, "users.info": 1, "users.conversations": 2}


async def test_a_language_is_known_for_members_and_never_an_error(stage):
    platform = platform_for(stage)
    stage.make_outsider("bo")
    for person in ("mei", "bo"):
        stage.set_language(person, "zh-CN")
    assert [await platform.language(stage.person_id(person)) for person in ("mei", "bo")] == ["zh-CN", None]
    with stage.failing_lookups():
        assert await platform.language(stage.person_id("mei")) is None
