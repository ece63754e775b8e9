"""Who and what Slack's ids stand for, cached. A failed look-up costs a name, never a message."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from time import monotonic
from typing import Generic, TypeVar

from adapters.platform import PlatformError
from adapters.slack import tokens
from adapters.slack.api import Api, Refusal, required
from adapters.slack.messages import PREFIX, Installation, read_channel, read_user
from adapters.slack.roster import Roster
from memory.records import Author, ChannelInfo

log = logging.getLogger(__name__)
T = TypeVar("T")

FRESH_SECONDS = 3600  # events report changes, so this only bounds the harm of a lost one
FAILED_SECONDS = 30  # trades a missing name against a failing call for every message


class Cache(Generic[T]):
    """Keeps one look-up in flight for each id, and the last known value if it fails."""

    def __init__(self, fetch: Callable[[str], Awaitable[T]]) -> None:
        self.known: dict[str, T] = {}
        self._fetch = fetch
        self._expiry: dict[str, float] = {}
        self._flying: dict[str, asyncio.Task[None]] = {}

    def lookups(self, keys: Iterable[str]) -> list[asyncio.Task[None]]:
        """What has to finish before these ids are up to date."""
        due = {key for key in keys if self._expiry.get(key, 0) <= monotonic()}
        for key in due - self._flying.keys():
            self._flying[key] = asyncio.create_task(self._look_up(key))
        return [self._flying[key] for key in due]

    def put(self, key: str, value: T) -> None:
        self.known[key] = value
        self._expiry[key] = monotonic() + FRESH_SECONDS

    def expire(self, key: str) -> None:
        self._expiry.pop(key, None)

    def expire_all(self) -> None:
        self._expiry.clear()

    def cancel(self) -> None:
        while self._flying:
            self._flying.popitem()[1].cancel()

    async def _look_up(self, key: str) -> None:
        try:
            self.put(key, await self._fetch(key))
        except PlatformError as error:
            log.warning("No name for %s: %s", key, error)
            self._expiry[key] = monotonic() + FAILED_SECONDS
        finally:
            self._flying.pop(key, None)


class Directory:
    def __init__(self, api: Api) -> None:
        self._api = api
        self.people = Cache(self._fetch_person)
        self.channels = Cache(self._fetch_channel)
        self.roster = Roster(api)
        self.group_dms: set[str] = set()
        self.archived: set[str] = set()
        self.workspace = Installation("https://slack.com", self.people.known, self.channels.known)

    async def identify(self) -> None:
        """Learn who Lore is, and where."""
        identity = await tokens.identity(self._api)
        self.workspace = replace(
            self.workspace,
            url=identity.get("url") or self.workspace.url,
            team=identity.get("team_id"),
            enterprise=identity.get("enterprise_id"),
            lore_user=identity.get("user_id"),
            lore_bot=identity.get("bot_id"),
        )

    async def identified(self) -> Installation:
        if not self.workspace.lore_user:
            await self.identify()
        return self.workspace

    async def language(self, user: str) -> str | None:
        """Not cached, since no event is known to report a change."""
        with suppress(PlatformError, TimeoutError):
            async with asyncio.timeout(self._api.timings.slack_names):
                response = await self._api.attempt("users.info", user=user, include_locale=True)
            return required(response, "user").get("locale") or None
        return None

    async def learn(self, people: Iterable[str], channels: Iterable[str], *, patient: bool = False) -> None:
        """Bring these ids up to date in `workspace`."""
        lookups = [
            *self.people.lookups(user for user in people if user != self.workspace.lore_user),
            *self.channels.lookups(channel for channel in channels if not is_dm(channel)),
        ]
        if lookups:
            await asyncio.wait(lookups, timeout=None if patient else self._api.timings.slack_names)

    def channel(self, channel: str) -> ChannelInfo:
        """As last known. One that Slack has not described counts as private."""
        return self.channels.known.get(channel) or ChannelInfo(
            PREFIX + channel, channel, "dm" if is_dm(channel) else "private"
        )

    def is_group_dm(self, channel: str, name: str | None = None) -> bool:
        """Slack will not describe one that Lore is not in, but its name tells."""
        named = (name or "").startswith("mpdm-") and channel not in self.channels.known
        return named or channel in self.group_dms

    async def refreshed(self, channel: str) -> ChannelInfo:
        self.channels.expire(channel)
        await self.learn([], [channel])
        return self.channel(channel)

    async def _fetch_person(self, user: str) -> Author:
        return read_user(
            {"id": user, **await self._api.field("users.info", "user", user=user)}, self.workspace
        )

    async def _fetch_channel(self, channel: str) -> ChannelInfo:
        try:
            described = await self._api.field("conversations.info", "channel", channel=channel)
        except Refusal as refusal:
            # Lore has no scope for group DMs, so this is how Slack tells of one.
            if "mpim:read" not in refusal.needed:
                raise
            described = {"is_mpim": True}
        if described.get("is_mpim"):
            self.group_dms.add(channel)
        (self.archived.add if described.get("is_archived") else self.archived.discard)(channel)
        return read_channel({"id": channel, **described})


def is_dm(channel: str) -> bool:
    # The one prefix that does not mislead. Asking Slack would take another scope.
    return channel.startswith("D")
