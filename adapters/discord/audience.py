"""Whether every viewer of one channel can read another, by roles and overwrites alone.

Listing a server's members takes a privileged intent, so every mix of roles is taken to exist.
"""

from collections.abc import Collection, Iterable, Mapping
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import discord

VIEW = discord.Permissions(view_channel=True).value
READ = discord.Permissions(view_channel=True, read_message_history=True).value
READ_VOICE_CHAT = READ | discord.Permissions(connect=True).value


class Overwrite(NamedTuple):
    allow: int = 0
    deny: int = 0


class Holder(NamedTuple):
    """What a role or a member brings to the two channels. Those that are alike here are tried once."""

    granted: int = 0  # in the whole server
    here: Overwrite = Overwrite()
    there: Overwrite = Overwrite()


def viewers_can_read(
    guild: discord.Guild,
    here: discord.abc.GuildChannel,
    there: discord.abc.GuildChannel,
    needed: int,
    exempt: Collection[int],
) -> bool:
    """`exempt` has the roles and members that are no audience.

    Two roles are enough to find anyone who cannot: one that lets them in here, one that keeps them out there.
    """
    overwrites = _overwrites(here), _overwrites(there)

    def holder(number: int, granted: int = 0) -> Holder:
        return Holder(granted & READ_VOICE_CHAT, *(one.get(number, Overwrite()) for one in overwrites))

    everyone = holder(guild.id, guild.default_role.permissions.value)
    others = [role for role in guild.roles if not (role.is_default() or role.permissions.administrator)]
    roles = {holder(role.id, role.permissions.value) for role in others if role.id not in exempt}
    named = {number for one in overwrites for number in one if not guild.get_role(number)}
    members = {holder(number) for number in named if number not in exempt}
    for pair, member in product(combinations_with_replacement({Holder(), *roles}, 2), {Holder(), *members}):
        layers = [[everyone], pair, [member]]
        granted = everyone.granted | pair[0].granted | pair[1].granted
        views = _overwritten(granted, ([one.here for one in layer] for layer in layers)) & VIEW
        may = _overwritten(granted, ([one.there for one in layer] for layer in layers))
        if views and may & needed != needed:
            return False
    return True


def members_let_in(channel: discord.abc.GuildChannel) -> list[int]:
    return [one.id for one in channel._overwrites if one.is_member() and one.allow & VIEW]


def _overwrites(channel: discord.abc.GuildChannel) -> Mapping[int, Overwrite]:
    return {
        one.id: Overwrite(one.allow & READ_VOICE_CHAT, one.deny & READ_VOICE_CHAT)
        for one in channel._overwrites
    }


def _overwritten(granted: int, layers: Iterable[list[Overwrite]]) -> int:
    """A later layer wins, and within a layer an allow wins."""
    for layer in layers:
        for overwrite in layer:
            granted &= ~overwrite.deny
        for overwrite in layer:
            granted |= overwrite.allow
    return granted
