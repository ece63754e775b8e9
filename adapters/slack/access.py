"""What someone may do and read, asked of Slack each time. All ids here are Slack's own."""

import asyncio
import logging
from collections.abc import Collection

from adapters.platform import Access, PlatformError, Rights
from adapters.slack.api import Api, listing
from adapters.slack.blocks import Json
from adapters.slack.directory import Directory
from adapters.slack.messages import SYSTEM_USERS, Installation, is_outsider, read_channel

log = logging.getLogger(__name__)

ACCESS_SECONDS = 10.0  # a member is waiting
LONGEST_PAGE = 999


def rights(user: Json, workspace: Installation) -> Rights:
    limited = user.get("is_restricted") or user.get("is_ultra_restricted")
    if limited or not _is_active_person(user) or is_outsider(user, workspace):
        return Rights.GUEST
    # An admin of a sister workspace in the same organisation is no admin of this one.
    ours = user.get("team_id") in (None, workspace.team, workspace.enterprise)
    ruling = any(user.get(flag) for flag in ("is_admin", "is_owner", "is_primary_owner"))
    return Rights.ADMIN if ours and ruling else Rights.MEMBER


async def readable(api: Api, directory: Directory, user: str, channels: Collection[str]) -> dict[str, Access]:
    """Three requests at most, up to a thousand channels. If one fails, nothing may be read."""
    try:
        async with asyncio.timeout(ACCESS_SECONDS):
            return await _access(api, await directory.identified(), user, set(channels))
    except (PlatformError, TimeoutError) as error:
        log.warning("Slack did not say what %s may read: %s", user, str(error) or "no answer in time")
        return {}


async def channels_of(api: Api, user: str | None = None, *, exclude_archived: bool = False) -> list[Json]:
    """Someone's channels, or else Lore's own. Never a DM."""
    return await listing(
        api.call,
        "users.conversations",
        "channels",
        user=user,
        types="public_channel,private_channel",
        exclude_archived=exclude_archived,
        limit=LONGEST_PAGE,
    )


async def _access(api: Api, workspace: Installation, user_id: str, wanted: set[str]) -> dict[str, Access]:
    user = await api.field("users.info", "user", user=user_id)
    if not _is_active_person(user):
        return {}
    outsider = is_outsider(user, workspace)
    joined = [each for each in await channels_of(api, user_id) if not outsider or read_channel(each).shared]
    found = {channel["id"]: Access.JOINED for channel in joined}
    if wanted - found.keys() and _may_browse(user, workspace):
        public = [channel for channel in await channels_of(api) if _is_open(channel, workspace)]
        found = {channel["id"]: Access.OPEN for channel in public} | found
    return {channel: how for channel, how in found.items() if channel in wanted}


def _is_active_person(user: Json) -> bool:
    return not (user.get("deleted") or user.get("is_bot") or user.get("id") in SYSTEM_USERS)


def _may_browse(user: Json, workspace: Installation) -> bool:
    """A full member of this very workspace, and not only of its organisation."""
    teams = [user.get("team_id"), *((user.get("enterprise_user") or {}).get("teams") or [])]
    return rights(user, workspace) is not Rights.GUEST and workspace.team in filter(None, teams)


def _is_open(channel: Json, workspace: Installation) -> bool:
    ours = channel.get("context_team_id") in (None, workspace.team)
    return ours and read_channel(channel).kind == "public"
