"""Who views a Discord channel, and which other channels they can all read."""

import random
from itertools import chain, combinations, product

import discord
import pytest

from adapters.discord.audience import READ, viewers_can_read
from tests.wire import discord_recorder
from tests.wire.discord_server import ADMIN_ROLE, CONNECT, GUILD, HISTORY, VIEW, VOICE

stage, recorder = discord_recorder.stage, discord_recorder.recorder


@pytest.fixture
def readable(stage, recorder):
    async def readable(here, *others):
        """None if the audience may hold a guest."""
        names = {stage.channel_id(channel): channel for channel in others}
        audience = await recorder.platform.audience(stage.channel_id(here), list(names))
        return (
            [name for one, name in names.items() if one in audience.may_read]
            if audience.full_members
            else None
        )

    return readable


async def test_a_private_channel_is_read_only_by_the_audience_of_one_as_narrow(stage, readable):
    for channel in ("hr", "payroll"):
        stage.make_private(channel)
        stage.permit(channel, ADMIN_ROLE, VIEW, True)
    await stage.let_in("hr", "mei")
    assert await readable("general", "ops", "hr", "payroll") == ["ops"]
    assert await readable("hr", "ops", "payroll") == ["ops"]
    assert await readable("payroll", "ops", "hr") == ["ops", "hr"]


async def test_one_role_or_member_without_the_history_closes_a_channel_before_any_event(stage, readable):
    stage.permit("ops", ADMIN_ROLE, HISTORY, False, live=False)
    stage.permit("design", stage.server.person("mei"), VIEW, False, live=False)
    assert await readable("general", "ops", "design", "random") == ["random"]


async def test_no_private_thread_dm_or_age_restricted_channel_counts(stage, readable):
    stage.open_private_thread("general", "salaries")
    stage.change_channel("adults", nsfw=True)
    assert await readable("general", "salaries", "dm-mei", "adults") == []
    assert await readable("salaries", "general") == ["general"]


async def test_guests_may_be_in_a_voice_channel_and_wherever_they_are_let_in(stage, readable):
    stage.server.channel("lounge", VOICE, bitrate=64000, user_limit=0)
    assert await readable("general", "lounge") == []
    stage.permit("lounge", GUILD, CONNECT, True)
    assert await readable("general", "lounge") == ["lounge"]
    assert await readable("lounge", "general") is None
    stage.make_guest("gus")
    await stage.let_in("general", "gus")
    assert await readable("general", "ops") is None


def test_the_verdict_is_the_librarys_for_every_mix_of_roles():
    chance, state, verdicts = random.Random(0), discord.Client(intents=discord.Intents.none())._connection, []
    everyone, roles, members = 1, (2, 3, 4, 5), (10, 11, 12)

    def bits():
        return chance.choice([0, 0, VIEW, HISTORY, READ])

    def channel(guild):
        overwrites = [
            {"id": one, "type": int(one in members), "allow": (allow := bits()), "deny": bits() & ~allow}
            for one in (everyone, *roles, *members[1:])
            if chance.random() < 0.25
        ]
        data = {"id": 20, "type": 0, "name": "c", "position": 0, "permission_overwrites": overwrites}
        return discord.TextChannel(state=state, guild=guild, data=data)

    def member(guild, number, held):
        user = {"id": number, "username": "u", "discriminator": "0", "avatar": None}
        return discord.Member(data={"user": user, "roles": held, "flags": 0}, guild=guild, state=state)

    for _ in range(400):
        listed = [
            {"id": one, "name": "r", "permissions": bits() | chance.choice([0, READ])}
            for one in (everyone, *roles)
        ]
        guild = discord.Guild(data={"id": everyone, "roles": listed}, state=state)
        here, there = channel(guild), channel(guild)
        mixes = chain.from_iterable(combinations(roles, size) for size in range(len(roles) + 1))
        people = [member(guild, *one) for one in product(members, mixes)]
        viewers = [one for one in people if here.permissions_for(one).view_channel]
        verdicts.append(all(there.permissions_for(one).value & READ == READ for one in viewers))
        assert viewers_can_read(guild, here, there, READ, exempt=()) == verdicts[-1]
    assert 50 < sum(verdicts) < 350
