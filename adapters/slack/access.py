"""What someone may do and read, asked of Slack each time. All ids here are Slack's own."""

import asyncio
from collections.abc import Collection

from adapters.platform import Access, PlatformError
from adapters.slack.api import LONGEST_PAGE, Api, Call, Pacer, Refusal, listing
from adapters.slack.blocks import Json
from adapters.slack.directory import Directory
from adapters.slack.messages import Installation, is_outsider, read_channel
from adapters.slack.roster import is_active_person, may_browse

ACCESS_SECONDS = 75.0  # for a member who waits: long enough for a rate limit to pass
BACKGROUND_CALLS = 25  # of the 50 a minute that users.conversations has for the whole workspace
AUDIENCE_SECONDS = 8.0  # after which a posted answer makes do with its own channel


class Readership:
    def __init__(self, api: Api, directory: Directory) -> None:
        self._api = api
        self._directory = directory
        self._pacer = Pacer(api, BACKGROUND_CALLS)

    async def readable(self, user: str, channels: Collection[str], *, background: bool) -> dict[str, Access]:
        """Costs three requests, up to a thousand channels."""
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

    async def readable_by_all(self, channel: str, others: set[str]) -> list[str] | None:
        """The public ones among the others, or None if a guest or an outsider can read the channel.

        Costs three requests, and more while the roster does not know the channel's members.
        """
        try:
            async with asyncio.timeout(AUDIENCE_SECONDS):
                workspace = await self._directory.identified()
                if await self._has_limited_readers(channel, workspace):
                    return None
                return (
                    [one for one in await self._public(others, workspace) if one in others] if others else []
                )
        except TimeoutError:
            raise PlatformError(f"Slack did not say in time who is in {channel}") from None

    async def _has_limited_readers(self, channel: str, workspace: Installation) -> bool:
        described = await self._api.field(
            "conversations.info", "channel", channel=channel, include_num_members=True
        )
        # Another workspace can open its side to people who are not among the members.
        if read_channel(described).shared or described.get("is_org_shared"):
            return True
        roster = self._directory.roster
        members = await roster.members(channel, described.get("num_members"))
        return await roster.any_limited(members - {workspace.lore_user}, workspace)

    async def _access(self, user_id: str, wanted: set[str], *, background: bool) -> dict[str, Access]:
        workspace = await self._directory.identified()
        user = await self._api.field("users.info", "user", user=user_id)
        if not is_active_person(user):
            return {}
        outsider = is_outsider(user, workspace)
        joined = await channels_of(self._pacer.call if background else self._api.call, user_id)
        found = {one["id"]: Access.JOINED for one in joined if not outsider or read_channel(one).shared}
        if not background and wanted - found.keys() and may_browse(user, workspace):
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


def _is_open(channel: Json, workspace: Installation) -> bool:
    ours = channel.get("context_team_id") in (None, workspace.team)
    return ours and read_channel(channel).kind == "public"
