"""Who is a full member, and who a guest or an outsider. All ids here are Slack's own."""

import asyncio
import logging
from collections.abc import Collection

from cachetools import TTLCache

from adapters.platform import PlatformError, Rights
from adapters.slack.api import LONGEST_PAGE, Api, listing, pages
from adapters.slack.blocks import Json
from adapters.slack.messages import SYSTEM_USERS, Installation, is_outsider

log = logging.getLogger(__name__)

KEPT_SECONDS = 3600  # events report changes, so this only bounds the harm of a lost one
ASKED_SINGLY = 10  # people; for more, the workspace's list is cheaper than a request for each
MAX_PEOPLE = 200_000
LARGE_CHANNEL = 100  # members, whose list may take several requests
MAX_CHANNELS = 200


def rights(user: Json, workspace: Installation) -> Rights:
    limited = user.get("is_restricted") or user.get("is_ultra_restricted")
    if limited or not is_active_person(user) or is_outsider(user, workspace):
        return Rights.GUEST
    # An admin of a sister workspace in the same organisation is no admin of this one.
    ours = user.get("team_id") in (None, workspace.team, workspace.enterprise)
    ruling = any(user.get(flag) for flag in ("is_admin", "is_owner", "is_primary_owner"))
    return Rights.ADMIN if ours and ruling else Rights.MEMBER


def is_active_person(user: Json) -> bool:
    return not (user.get("deleted") or user.get("is_bot") or user.get("id") in SYSTEM_USERS)


def may_browse(user: Json, workspace: Installation) -> bool:
    """A full member of this very workspace, and not only of its organisation."""
    teams = [user.get("team_id"), *((user.get("enterprise_user") or {}).get("teams") or [])]
    return rights(user, workspace) is not Rights.GUEST and workspace.team in filter(None, teams)


class Roster:
    """Cached, since Slack has no flag for a channel with guests, and describes only 100 people a minute."""

    def __init__(self, api: Api) -> None:
        self.changes = 0  # events that may have changed who reads a channel
        self._api = api
        self._limited: TTLCache[str, bool] = TTLCache(MAX_PEOPLE, KEPT_SECONDS)
        self._members: TTLCache[str, tuple[int | None, set[str]]] = TTLCache(MAX_CHANNELS, KEPT_SECONDS)
        self._listing: asyncio.Task[None] | None = None

    async def members(self, channel: str, count: int | None) -> set[str]:
        """A large channel's are kept until someone joins, or Slack's `count` of them changes."""
        if (kept := self._members.get(channel)) and kept[0] == count:
            return kept[1]
        listed = await listing(
            self._api.call, "conversations.members", "members", channel=channel, limit=LONGEST_PAGE
        )
        members = set(map(str, listed))
        if len(members) > LARGE_CHANNEL:
            self._members[channel] = count, members
        return members

    async def any_limited(self, people: Collection[str], workspace: Installation) -> bool:
        """Whether any of them may not browse the public channels. Bots and closed accounts do not count."""
        if len(self._unknown(people)) > ASKED_SINGLY:
            if not self._listing or self._listing.done():
                self._listing = asyncio.create_task(self._list(workspace))
            await asyncio.wait([self._listing])  # it outlasts a timeout, and serves the next question
        if len(unknown := self._unknown(people)) > ASKED_SINGLY:
            raise PlatformError("Slack did not say who is in a channel")
        for person in unknown:
            self._note(await self._api.field("users.info", "user", user=person), workspace)
        return any(self._limited.get(person, True) for person in people)

    def changed(self, user: Json, workspace: Installation) -> None:
        limited = _is_limited(user, workspace)
        self.changes += limited and not self._limited.get(user["id"])
        self._limited[user["id"]] = limited

    def joined(self, person: str, channel: str) -> None:
        self._members.pop(channel, None)
        self.changes += self._limited.pop(person, True)

    def forget(self) -> None:
        """For when events may have been missed."""
        self.changes += 1
        self._limited.clear()
        self._members.clear()
        if self._listing:
            self._listing.cancel()

    def _unknown(self, people: Collection[str]) -> list[str]:
        """Those who have to be looked up: none, once one is known to be limited."""
        known = [self._limited.get(person) for person in people]
        return [] if any(known) else [person for person in people if person not in self._limited]

    def _note(self, user: Json, workspace: Installation) -> None:
        """An event that came while the request was under way is newer."""
        self._limited.setdefault(user["id"], _is_limited(user, workspace))

    async def _list(self, workspace: Installation) -> None:
        try:
            async for users, _ in pages(self._api.call, "users.list", "members", limit=LONGEST_PAGE):
                for user in users:
                    self._note(user, workspace)
        except PlatformError as error:
            log.warning("%s", error)


def _is_limited(user: Json, workspace: Installation) -> bool:
    return is_active_person(user) and not may_browse(user, workspace)
