"""Discord's HTTP API, as far as Lore uses it."""

import re
import time
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.wire.discord_screen import Refusal, as_json
from tests.wire.discord_server import (
    DM,
    EPHEMERAL,
    FORUM,
    GUILD,
    HISTORY,
    LORE,
    OPEN_THREADS,
    PUBLIC_THREAD,
    REACT,
    SEND,
    SEND_IN_THREADS,
    TOKEN,
    VIEW,
    now,
)
from tests.wire.stage import Stall

REQUESTS_PER_SECOND = 50
SECONDS_TO_ACKNOWLEDGE = 3
TOKEN_SECONDS = 15 * 60
DEFERRED_MESSAGE = 5
MESSAGE_CONTENT_LIMITED = 1 << 19
REQUIRE_TAG = 1 << 4


@dataclass
class Interaction:
    channel: str
    caller: str
    message: dict | None  # at first, the one whose button was pressed
    began: float = field(default_factory=time.monotonic)
    acknowledged: bool = False
    follow_ups: dict = field(default_factory=dict)


class Rest:
    def __init__(self, server, screen, gateway):
        self.server = server
        self.screen = screen
        self.gateway = gateway
        self.requests = []  # each as "METHOD path"
        self.failures = deque()  # the statuses with which the next requests fail
        self.commands = {}  # by server; those of DMs under None
        self.interactions = {}  # by token
        self.closed_dms = set()  # the channels of people who refuse DMs
        self.lookups_fail = False
        self.older_pages = Stall()
        self._recent = deque(maxlen=REQUESTS_PER_SECOND)

    def routes(self):
        server, message = self.server, "/channels/{channel}/messages/{message}"
        response = "/webhooks/{app}/{token}/messages"
        table = {
            "GET /users/@me": lambda _: server.users[LORE],
            "GET /users/{user}": lambda _, user: _found(server.users, user, 10013),
            "POST /users/@me/channels": self._open_dm,
            "GET /oauth2/applications/@me": self._application,
            "PUT /applications/{app}/commands": self._register,
            "PUT /applications/{app}/guilds/{guild}/commands": self._register,
            "GET /guilds/{guild}": lambda _, guild: _found({GUILD: server.guild()}, guild, 10004),
            "GET /guilds/{guild}/members/{user}": self._member,
            "GET /guilds/{guild}/channels": lambda _, guild: [
                channel for channel in server.guild_channels() if server.permissions(channel["id"])
            ],
            "GET /channels/{channel}/thread-members/{user}": self._thread_member,
            "GET /guilds/{guild}/threads/active": lambda _, guild: {
                "threads": server.threads(archived=False)
            },
            "GET /channels/{channel}": lambda _, channel: self._channel(channel),
            "GET /channels/{channel}/threads/archived/public": self._archived,
            "POST /channels/{channel}/threads": self._post_in_forum,
            "GET /channels/{channel}/messages": self._history,
            "POST /channels/{channel}/messages": self._send,
            f"POST {message}/threads": self._open_thread,
            f"GET {message}": self._message,
            f"PATCH {message}": self._edit,
            f"DELETE {message}": self._delete,
            f"PUT {message}/reactions/{{emoji}}/@me": self._react,
            "POST /interactions/{number}/{token}/callback": self._acknowledge,
            "POST /webhooks/{app}/{token}": self._follow_up,
            f"PATCH {response}/{{message}}": self._edit_response,
            f"DELETE {response}/@original": self._delete_original,
        }
        for route, action in table.items():
            method, path = route.split()
            yield web.route(method, f"/api/v10{path}", self._handler(action))

    def _handler(self, action):
        async def handle(request):
            given = await request.json() if request.can_read_body else request.query
            self.requests.append(f"{request.method} {request.path.removeprefix('/api/v10')}")
            if "before" in request.query:
                await self.older_pages.hold(request)
            try:
                if "token" not in request.match_info:
                    self._admit(request)
                return as_json(action(given, **request.match_info))
            except Refusal as refusal:
                body = {"code": refusal.code, "message": "Refused", "retry_after": 0.25, "global": True}
                return as_json(body, refusal.status, Via="1.1 loopback")

        return handle

    def _admit(self, request):
        if self.failures:
            raise Refusal(self.failures.popleft(), 0)
        if request.headers.get("Authorization") != f"Bot {TOKEN}":
            raise Refusal(401, 0)
        if self.lookups_fail and re.search(r"(members|users)/\d+$", request.path):
            raise Refusal(503, 0)
        if len(self._recent) == REQUESTS_PER_SECOND and time.monotonic() - self._recent[0] < 1:
            raise Refusal(429, 0)
        self._recent.append(time.monotonic())

    def _application(self, _):
        flags = MESSAGE_CONTENT_LIMITED if self.gateway.message_content else 0
        return {
            **{"id": LORE, "name": "Lore", "description": "", "icon": None, "verify_key": "", "flags": flags},
            **{"bot_public": False, "bot_require_code_grant": False, "owner": self.server.users[LORE]},
        }

    def _register(self, commands, app, guild=None):
        self.screen.inspect_table(commands)
        self.commands[guild] = commands
        return commands

    def _member(self, _, guild, user):
        _found(self.server.members, user, 10007)
        return self.server.member(user)

    def _thread_member(self, _, channel, user):
        self._channel(channel)
        if user not in self.server.thread_members[channel]:
            raise Refusal(404, 10007)
        return {"id": channel, "user_id": user, "join_timestamp": now(), "flags": 0}

    def _open_dm(self, body):
        name = self.server.users[str(body["recipient_id"])]["username"]
        return self.server.channels[self.server.channel(f"dm-{name}")]

    def _channel(self, number, needs=VIEW):
        channel = _found(self.server.channels, number, 10003)
        if not self.server.permissions(number) & needs:
            raise Refusal(403, 50013 if self.server.permissions(number) else 50001)
        return channel

    def _archived(self, query, channel):
        self._channel(channel, HISTORY)
        threads = [t for t in self.server.threads(archived=True) if t["type"] == PUBLIC_THREAD]
        threads = [
            t for t in threads if t["parent_id"] == channel and _archived_at(t) < query.get("before", "9")
        ]
        limit = self._limit(query)
        return {"threads": sorted(threads, key=_archived_at)[::-1][:limit], "has_more": len(threads) > limit}

    def _history(self, query, channel):
        self._channel(channel)
        if not self.server.permissions(channel) & HISTORY:
            return []
        numbers = sorted(int(m["id"]) for m in self.server.messages.values() if m["channel_id"] == channel)
        if "after" in query:
            page = [number for number in numbers if number > int(query["after"])][: self._limit(query)]
        else:
            page = [number for number in numbers if number < int(query.get("before", 1 << 63))][
                -self._limit(query) :
            ]
        return [self.server.messages[str(number)] for number in reversed(page)]

    def _limit(self, query):
        limit = int(query.get("limit", 50))
        self.screen.require(1 <= limit <= 100, f"a page of {limit}")
        return limit

    def _message(self, _, channel, message):
        self._channel(channel, HISTORY)
        if self.server.messages.get(message, {}).get("channel_id") != channel:
            raise Refusal(404, 10008)
        return self.server.messages[message]

    def _send(self, body, channel, number=None):
        kind = self._channel(channel, SEND_IN_THREADS if self._is_thread(channel) else SEND)["type"]
        self.screen.require(kind != FORUM, "a message in a forum")
        if kind == DM and channel in self.closed_dms:
            raise Refusal(403, 50007)
        self.screen.inspect(body)
        fields = {**_kept(body), **self._reply_fields(body.get("message_reference"), channel)}
        message = self.server.compose(channel, LORE, number=number, **fields)
        self.screen.show(message)
        self.server.publish("MESSAGE_CREATE", message)
        return message

    def _is_thread(self, channel):
        return "thread_metadata" in self.server.channels.get(channel, {})

    def _reply_fields(self, reference, channel):
        if reference is None:
            return {}
        self._channel(channel, HISTORY)
        target = self.server.messages.get(str(reference["message_id"]))
        if target is None:
            self.screen.require(reference.get("fail_if_not_exists") is False, "a reply to a deleted message")
            return {}
        return {"type": 19, "message_reference": {"channel_id": channel, "message_id": target["id"]}}

    def _open_thread(self, body, channel, message):
        self._channel(channel, OPEN_THREADS)
        _found(self.server.messages, message, 10008)
        if message in self.server.channels:
            raise Refusal(400, 160004)
        self.screen.require(0 < len(body["name"]) <= 100, "a thread's name")
        thread = self.server.thread(channel, message, body["name"])
        self.server.dispatch("THREAD_CREATE", thread)
        return thread

    def _post_in_forum(self, body, channel):
        forum = self._channel(channel, SEND)
        self.screen.require(body.get("applied_tags") or not forum.get("flags", 0) & REQUIRE_TAG, "no tag")
        thread = self.server.thread(channel, self.server.new_id(), body["name"])
        self.server.dispatch("THREAD_CREATE", thread)
        return {**thread, "message": self._send(body["message"], thread["id"], thread["id"])}

    def _edit(self, body, channel, message):
        edited = _found(self.server.messages, message, 10008)
        if self.server.channels[channel].get("thread_metadata", {}).get("archived"):
            raise Refusal(400, 50083)
        self.screen.inspect({"content": edited["content"]} | body, edited["flags"])  # what is left out stays
        edited.update(_kept(body), edited_timestamp=now())
        self.screen.show(edited)
        self.server.publish("MESSAGE_UPDATE", edited)
        return edited

    def _react(self, _, channel, message, emoji):
        self._channel(channel, REACT)
        reaction = {"emoji": {"id": None, "name": emoji}, "count": 1, "me": True}
        _found(self.server.messages, message, 10008).setdefault("reactions", []).append(reaction)

    def _delete(self, _, channel, message):
        self.screen.remove(self.server.messages.pop(message)["id"])
        self.server.dispatch("MESSAGE_DELETE", {"id": message, **self.server.place(channel)})

    def _acknowledge(self, body, number, token):
        interaction = self.interactions[token]
        self.screen.require(not interaction.acknowledged, "a second acknowledgement")
        self.screen.require(
            time.monotonic() - interaction.began < SECONDS_TO_ACKNOWLEDGE, "a late acknowledgement"
        )
        interaction.acknowledged = True
        if body["type"] == DEFERRED_MESSAGE:
            interaction.message = self._response(
                interaction, body.get("data", {}).get("flags", 0) & EPHEMERAL
            )
        return {"interaction": {"id": number}}

    def _response(self, interaction, flags):
        """An ephemeral message never enters the history."""
        message = self.server.compose(interaction.channel, LORE, "", flags=flags)
        return self.server.messages.pop(message["id"]) if flags & EPHEMERAL else message

    def _edit_response(self, body, app, token, message):
        interaction = self.interactions[token]
        messages = {"@original": interaction.message, **interaction.follow_ups}
        return self._fill(interaction, _found(messages, message, 10008), body)

    def _follow_up(self, body, app, token):
        interaction = self.interactions[token]
        message = self._response(interaction, body.get("flags", 0))
        interaction.follow_ups[message["id"]] = message
        return self._fill(interaction, message, body)

    def _fill(self, interaction, message, body):
        if time.monotonic() - interaction.began > TOKEN_SECONDS:
            raise Refusal(401, 50027)
        self.screen.require(interaction.acknowledged, "a response before the acknowledgement")
        self.screen.inspect(body, message["flags"])
        ephemeral = message["flags"] & EPHEMERAL
        message.update(_kept(body), flags=body.get("flags", 0) & ~EPHEMERAL | ephemeral)
        self.screen.show(message, interaction.caller if ephemeral else None)
        return message

    def _delete_original(self, _, app, token):
        self.screen.remove(self.interactions[token].message["id"])


def _found(table, key, code):
    if key not in table:
        raise Refusal(404, code)
    return table[key]


def _kept(body):
    return {key: body[key] for key in ("content", "flags", "components") if key in body}


def _archived_at(thread):
    return thread["thread_metadata"]["archive_timestamp"]
