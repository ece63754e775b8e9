"""Slack as a `Platform`."""

from collections.abc import Mapping, Sequence

from adapters.platform import Access, Audience, Card, CommandSpec, Finding, Handler, Page, Posted, Rights
from adapters.slack import access, doctor
from adapters.slack.api import Api, listing
from adapters.slack.directory import Directory
from adapters.slack.dispatcher import Dispatcher
from adapters.slack.events import Events
from adapters.slack.history import History
from adapters.slack.interactions import Interactions
from adapters.slack.layout import deliver, lay_out, post_card
from adapters.slack.messages import PREFIX, read_channel
from adapters.slack.posts import Posts
from adapters.slack.replies import retract
from adapters.slack.roster import rights
from adapters.slack.sessions import Sessions
from adapters.timings import PlatformTimings
from memory.records import ChannelInfo


class SlackPlatform:
    name = "slack"
    by_invitation = True
    speakers_may_read = True

    def __init__(
        self,
        bot_token: str,
        app_token: str,
        commands: Sequence[CommandSpec],
        api_url: str,
        timings: PlatformTimings,
    ) -> None:
        self._api = Api(bot_token, api_url, timings)
        self._app_token = app_token.strip()
        self._directory = Directory(self._api)
        self._posts = Posts(self._api, self._directory)
        self._events = Events(self._api, self._directory)
        self._interactions = Interactions(self._api, self._directory, commands)
        self._history = History(self._api, self._posts)
        self._readership = access.Readership(self._api, self._directory)
        self._sessions = Sessions(self._api, self._app_token, self._directory)
        self._dispatcher: Dispatcher | None = None

    @property
    def idle(self) -> bool:
        return self._dispatcher is None or self._dispatcher.idle

    @property
    def alive(self) -> bool:
        return self._sessions.alive

    @property
    def audience_changes(self) -> int:
        return self._directory.roster.changes

    async def check(self) -> list[Finding]:
        return await doctor.examine(self._api, self._app_token)

    async def run(self, handle: Handler) -> None:
        dispatcher = self._dispatcher = Dispatcher(self._api, self._events, self._interactions, handle)
        try:
            await self._sessions.run(dispatcher)
        finally:
            await dispatcher.stop()
            self._directory.people.cancel()
            self._directory.channels.cancel()
            self._directory.roster.forget()

    async def rights(self, channel: str, author: str) -> Rights:
        workspace = await self._directory.identified()
        return rights(await self._api.field("users.info", "user", user=_own(author)), workspace)

    async def access(
        self, author: str, channels: Sequence[str], *, background: bool = False
    ) -> Mapping[str, Access]:
        wanted = {_own(channel) for channel in channels if channel.startswith(PREFIX)}
        found = await self._readership.readable(_own(author), wanted, background=background)
        return {PREFIX + channel: how for channel, how in found.items()}

    async def audience(self, channel: str, others: Sequence[str]) -> Audience:
        wanted = {_own(other) for other in others if other.startswith(PREFIX)}
        public = await self._readership.readable_by_all(_own(channel), wanted)
        return Audience(public is not None, frozenset(PREFIX + one for one in public or ()))

    async def server_of(self, channel: str) -> str | None:
        return None

    async def parent_of(self, channel: str) -> str | None:
        return None

    async def name_of(self, author: str, channel: str) -> str | None:
        await self._directory.learn([_own(author)], [], patient=True)
        found = self._directory.people.known.get(_own(author))
        return found.name if found else None

    async def language(self, author: str) -> str | None:
        return await self._directory.language(_own(author))

    async def admins(self) -> Sequence[str]:
        workspace = await self._directory.identified()
        users = await listing(self._api.call, "users.list", "members")
        return [PREFIX + user["id"] for user in users if rights(user, workspace) is Rights.ADMIN]

    async def invitations(self) -> Sequence[ChannelInfo]:
        joined = await access.channels_of(self._api.call, exclude_archived=True)
        for channel in joined:
            self._directory.channels.put(channel["id"], read_channel(channel))
        return [self._directory.channel(channel["id"]) for channel in joined]

    async def direct_conversations(self) -> Sequence[ChannelInfo]:
        listed = await listing(self._api.call, "users.conversations", "channels", types="im")
        return [self._directory.channel(one["id"]) for one in listed]

    async def history(self, channel: str, cursor: str | None) -> Page:
        return await self._history.page(_own(channel), cursor)

    async def thread(
        self, channel: str, thread: str, *, after: str | None = None, urgent: bool = False
    ) -> Sequence[Posted]:
        return await self._history.thread(_own(channel), thread, after, urgent=urgent)

    async def announce(self, channel: str, card: Card) -> None:
        await post_card(self._api, card, _own(channel))

    async def retract(self, channel: str, parts: Sequence[str], notice: str) -> None:
        await retract(self._api, _own(channel), parts, notice)

    async def whisper(self, author: str, card: Card) -> str:
        # Slack takes a user's id for their DM with the app.
        return await post_card(self._api, card, _own(author))

    async def revise(self, message: str, text: str) -> None:
        (channel, ts), part = message.split("/"), lay_out(text)[0]
        await deliver(part, lambda content: self._api.call("chat.update", channel=channel, ts=ts, **content))


def _own(prefixed: str) -> str:
    return prefixed.removeprefix(PREFIX)
