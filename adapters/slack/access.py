"""What someone may do and read, asked of Slack each time. All ids here are Slack's own."""

import asyncio
from collections.abc import Collection

from adapters.platform import Access, PlatformError, Rights
from adapters.slack.api import Api, Call, Pacer, Refusal, listing
from adapters.slack.blocks import Json
from adapters.slack.directory import Directory
from adapters.slack.messages import SYSTEM_USERS, Installation, is_outsider, read_channel

ACCESS_SECONDS = 75.0  # for a member who waits: long enough for a rate limit to pass
BACKGROUND_CALLS = 25  # of the 50 a minute that users.conversations has for the whole workspace
LONGEST_PAGE = 999


def rights(user: Json, workspace: Installation) -> Rights:
    limited = user.get("is_restricted") or user.get("is_ultra_restricted")
    if limited or not _is_active_person(user) or is_outsider(user, workspace):
        return Rights.GUEST
    # An admin of a sister workspace in the same organisation is no admin of this one.
    ours = user.get("team_id") in (None, workspace.team, workspace.enterprise)
    ruling = any(user.get(flag) for flag in ("is_admin", "is_owner", "is_primary_owner"))
    return Rights.ADMIN if ours and ruling else Rights.MEMBER


class Readership:
    """Costs three requests, up to a thousand channels."""

    def __init__(self, api: Api, directory: Directory) -> None:
        self._api = api
        self._directory = directory
        self._pacer = Pacer(api, BACKGROUND_CALLS)

    async def readable(self, user: str, channels: Collection[str], *, background: bool) -> dict[str, Access]:
        try:
            async with asyncio.timeout(None if background else ACCESS_SECONDS):
                found = await self._access(user, set(channels), background=background)
        except TimeoutError:
            raise PlatformError(f"Slack did not say in time what {user} may read") from None
        except Refusal as refusal:
            if refusal.code != "user_not_found":
                raise
            return {}
        return {channel: how for channel, how in found.items() if channel in channels}

    async def _access(self, user_id: str, wanted: set[str], *, background: bool) -> dict[str, Access]:
        workspace = await self._directory.identified()
        user = await self._api.field("users.info", "user", user=user_id)
        if not _is_active_person(user):
            return {}
        outsider = is_outsider(user, workspace)
        joined = await channels_of(self._pacer.call if background else self._api.call, user_id)
        found = {one["id"]: Access.JOINED for one in joined if not outsider or read_channel(one).shared}
        if not background and wanted - found.keys() and _may_browse(user, workspace):
            return dict.fromkeys(await self._public(wanted - found.keys(), workspace), Access.OPEN) | found
        return found

    async def _public(self, wanted: set[str], workspace: Installation) -> list[str]:
        """An archived channel is no longer among Lore's own. It cannot change, so the directory serves."""
        own, directory = await channels_of(self._api.call), self._directory
        others = wanted - {channel["id"] for channel in own}
        await directory.learn([], others, patient=True)
        archived = [one for one in others & directory.archived if directory.channel(one).kind == "public"]
        return [channel["id"] for channel in own if _is_open(channel, workspace)] + archived


async def channels_of(call: Call, user: str | None = None, *, exclude_archived: bool = False) -> list[Json]:
    """Someone's channels, or else Lore's own. Never a DM."""
    return await listing(
        call,
        "users.conversations",
        "channels",
        user=user,
        types="public_channel,private_channel",
        exclude_archived=exclude_archived,
        limit=LONGEST_PAGE,
    )


def _is_active_person(user: Json) -> bool:
    return not (user.get("deleted") or user.get("is_bot") or user.get("id") in SYSTEM_USERS)


def _may_browse(user: Json, workspace: Installation) -> bool:
    """A full member of this very workspace, and not only of its organisation."""
    teams = [user.get("team_id"), *((user.get("enterprise_user") or {}).get("teams") or [])]
    return rights(user, workspace) is not Rights.GUEST and workspace.team in filter(None, teams)


def _is_open(channel: Json, workspace: Installation) -> bool:
    ours = channel.get("context_team_id") in (None, workspace.team)
    return ours and read_channel(channel).kind == "public"
