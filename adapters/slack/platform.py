"""Slack as a `Platform`."""

import asyncio
import logging
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import monotonic

from adapters.platform import (
    CommandSpec,
    Finding,
    Handler,
    Page,
    PlatformError,
    Posted,
    Rights,
    ThreadHead,
    Unreadable,
)
from adapters.slack import tokens
from adapters.slack.api import Api, Refusal
from adapters.slack.blocks import Json
from adapters.slack.connection import Connection
from adapters.slack.directory import Directory
from adapters.slack.dispatcher import Dispatcher
from adapters.slack.events import Events
from adapters.slack.layout import lay_out, post
from adapters.slack.messages import PREFIX, Workspace, is_outsider, read_channel
from adapters.slack.posts import Posts
from memory.records import ChannelInfo

log = logging.getLogger(__name__)

# The pause before a new session doubles from the first to the longest, until a session outlasts that.
FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 60.0
FORBIDDEN = {"access_denied", "channel_not_found", "missing_scope", "no_permission", "not_in_channel"}


class SlackPlatform:
    name = "slack"
    by_invitation = True

    def __init__(
        self,
        bot_token: str,
        app_token: str,
        commands: Sequence[CommandSpec],
        api_url: str = "https://slack.com/api/",
    ) -> None:
        self._api = Api(bot_token, api_url)
        self._app_token = app_token.strip()
        self._directory = Directory(self._api)
        self._posts = Posts(self._api, self._directory)
        self._events = Events(self._api, self._directory, commands)
        self._connection: Connection | None = None

    @property
    def alive(self) -> bool:
        return self._connection is not None and self._connection.alive

    async def check(self) -> list[Finding]:
        """Try both tokens and the scopes, without opening a socket that would take events."""
        return await tokens.check(self._api, self._app_token)

    async def run(self, handle: Handler) -> None:
        dispatcher = Dispatcher(self._api, self._events, handle)
        pause = FIRST_PAUSE_SECONDS
        try:
            while True:
                started = monotonic()
                await self._session(dispatcher)
                if monotonic() - started > LONGEST_PAUSE_SECONDS:
                    pause = FIRST_PAUSE_SECONDS
                await asyncio.sleep(pause * random.uniform(0.5, 1))
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
        finally:
            await dispatcher.stop()
            self._directory.people.cancel()
            self._directory.channels.cancel()

    async def rights(self, channel: str, author: str) -> Rights:
        workspace = await self._workspace()
        return _rights(await self._api.field("users.info", "user", user=_own(author)), workspace)

    async def admins(self) -> Sequence[str]:
        workspace = await self._workspace()
        users = await self._api.listing("users.list", "members")
        return [PREFIX + user["id"] for user in users if _rights(user, workspace) is Rights.ADMIN]

    async def invitations(self) -> Sequence[ChannelInfo]:
        joined = await self._api.listing(
            "users.conversations", "channels", types="public_channel,private_channel", exclude_archived=True
        )
        for channel in joined:
            self._directory.channels.put(channel["id"], read_channel(channel))
        return [self._directory.channel(channel["id"]) for channel in joined]

    async def history(self, channel: str, cursor: str | None) -> Page:
        """The cursor is a message's id, since Slack's own cursors expire."""
        raws, more = await self._stretch(_own(channel), cursor)
        outside_threads = [raw for raw in raws if raw.get("thread_ts") in (None, raw["ts"])]
        # A root that is only a tombstone still heads its thread.
        heads = [ThreadHead(raw["ts"], raw.get("latest_reply")) for raw in raws if raw.get("reply_count")]
        posts = await self._read(channel, outside_threads)
        return Page(tuple(posts), tuple(heads), raws[-1]["ts"] if more else None)

    async def thread(self, channel: str, thread: str) -> Sequence[Posted]:
        try:
            with _reading():
                raws = await self._api.listing(
                    "conversations.replies", "messages", channel=_own(channel), ts=thread
                )
        except Refusal as refusal:
            if refusal.code != "thread_not_found":
                raise
            return []
        # Every page repeats the root.
        return await self._read(channel, list({raw["ts"]: raw for raw in raws}.values()))

    async def announce(self, channel: str, text: str) -> None:
        for part in lay_out(text):
            await post(self._api, part, _own(channel))

    async def whisper(self, author: str, text: str) -> None:
        # Slack takes a user's id for their DM with the app.
        await self.announce(author, text)

    async def _workspace(self) -> Workspace:
        if not self._directory.workspace.lore_user:
            await self._directory.identify()
        return self._directory.workspace

    async def _stretch(self, channel: str, before: str | None) -> tuple[list[Json], bool]:
        """The newest messages before one, and whether there are older ones."""
        with _reading():
            pages = self._api.pages("conversations.history", "messages", channel=channel, latest=before)
            async for raws, more in pages:
                if raws:
                    return sorted(raws, key=lambda raw: float(raw["ts"]), reverse=True), more
        return [], False

    async def _read(self, channel: str, raws: Sequence[Json]) -> list[Posted]:
        await self._workspace()
        return await self._posts.read(_own(channel), raws, patient=True)

    async def _session(self, dispatcher: Dispatcher) -> None:
        def greeted() -> None:
            self._directory.people.expire_all()
            self._directory.channels.expire_all()
            dispatcher.connected()

        try:
            await self._directory.identify()
            url = await tokens.socket_url(self._api, self._app_token)
            self._connection = Connection(dispatcher.app, url, greeted)
            await self._connection.serve()
            log.info("The session with Slack has ended; opening another")
        except PlatformError as error:
            log.warning("%s; trying again", error)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if refusal.code in FORBIDDEN:
            raise Unreadable(str(refusal)) from None
        raise


def _own(prefixed: str) -> str:
    return prefixed.removeprefix(PREFIX)


def _rights(user: Json, workspace: Workspace) -> Rights:
    limited = any(user.get(flag) for flag in ("is_restricted", "is_ultra_restricted", "is_bot", "deleted"))
    if limited or is_outsider(user, workspace):
        return Rights.GUEST
    # An admin of a sister workspace in the same organisation is no admin of this one.
    ours = user.get("team_id") in (None, workspace.team, workspace.enterprise)
    ruling = any(user.get(flag) for flag in ("is_admin", "is_owner", "is_primary_owner"))
    return Rights.ADMIN if ours and ruling else Rights.MEMBER
