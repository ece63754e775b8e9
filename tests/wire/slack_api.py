"""The loopback Slack's Web API, with its response URLs."""

import asyncio
import json
import math
from collections import Counter, defaultdict
from time import monotonic

from aiohttp import web

from adapters.slack.manifest import SCOPES
from tests.wire import slack_limits as limits
from tests.wire.slack_workspace import LORE, LORE_BOT, TEAM, URL, order
from tests.wire.stage import Shown, Stall

BOT_TOKEN = "xoxb-loopback"
APP_TOKEN = "xapp-loopback"


class Refused(Exception):
    def __init__(self, code, retry_after=1, **fields):
        super().__init__(code)
        self.retry_after = retry_after
        self.fields = fields


class WebApi:
    def __init__(self, workspace, minute):
        self.minute = minute  # in seconds
        self.workspace = workspace
        self.origin = ""
        self.shown = []
        self.faults = []
        self.calls = Counter()
        self.errors = defaultdict(list)  # by method: the error codes of its next calls
        self.broken = {}  # by method: the error code of every call
        self.gates = {}  # by method: an event that its calls wait for
        self.older_pages = Stall()
        self.scopes = list(SCOPES)
        self.page_size = 100
        self.enterprise = None
        self.away = set()  # people's names
        self.refused = Counter()  # by method: the calls that were over the rate limit
        self.forbidden = set()
        self.read_only = set()
        self.deleted = set()
        self.buttons = {}  # by the id of what shows them
        self._previews_off = set()
        self._recent = defaultdict(list)
        self._responses = {}

    async def handle(self, request):
        method = request.match_info["method"]
        body = await (request.json() if request.content_type == "application/json" else request.post())
        self.calls[method] += 1
        if method in self.gates:
            await self.gates[method].wait()
        if "latest" in request.query:
            await self.older_pages.hold(request)
        try:
            self._admit(method, request.headers.get("Authorization"))
            result = getattr(self, method.replace(".", "_"))({**request.query, **body})
            result = await result if asyncio.iscoroutine(result) else result
        except Refused as refusal:
            return _refusal(refusal)
        return web.json_response({"ok": True} | result, headers={"x-oauth-scopes": ",".join(self.scopes)})

    def _admit(self, method, authorization):
        if code := self.errors[method].pop(0) if self.errors[method] else self.broken.get(method):
            raise Refused(code)
        if authorization != f"Bearer {APP_TOKEN if method == 'apps.connections.open' else BOT_TOKEN}":
            swapped = authorization in (f"Bearer {APP_TOKEN}", f"Bearer {BOT_TOKEN}")
            raise Refused("not_allowed_token_type" if swapped else "invalid_auth")
        if method not in limits.CALLS_A_MINUTE:
            raise Refused("unknown_method")
        since = monotonic() - self.minute
        recent = self._recent[method] = [time for time in self._recent[method] if time > since]
        if len(recent) >= limits.CALLS_A_MINUTE[method] + limits.BURST:
            self.refused[method] += 1
            raise Refused("ratelimited", math.ceil(recent[0] - since))
        recent.append(monotonic())

    def auth_test(self, _):
        identity = {"url": URL, "team": "Acme", "team_id": TEAM, "user_id": LORE, "bot_id": LORE_BOT}
        return identity | {"enterprise_id": self.enterprise}

    def apps_connections_open(self, _):
        return {"url": self.origin.replace("http", "ws") + "/socket"}

    def users_info(self, given):
        if not (name := self.workspace.user_name(given["user"])):
            raise Refused("user_not_found")
        user = self.workspace.users[name]
        told = given.get("include_locale") in ("1", "true") and user["team_id"] == TEAM
        return {"user": {key: value for key, value in user.items() if key != "locale" or told}}

    def users_list(self, given):
        return self._page("members", list(self.workspace.users.values()), given)

    def users_conversations(self, given):
        person = self.workspace.user_name(given.get("user", LORE))
        if not person:
            raise Refused("user_not_found")
        types = given.get("types", "public_channel").split(",")
        if "im" in types and "im:read" not in self.scopes:
            raise Refused("missing_scope", needed="im:read")
        archived_too = given.get("exclude_archived") not in ("1", "true")
        joined = [
            channel
            for name, channel in self.workspace.channels.items()
            if _type(channel) in types
            and self._seen_in(name, person)
            and (archived_too or not channel.get("is_archived"))
        ]
        return self._page("channels", joined, given)

    def _seen_in(self, channel, person):
        """Someone else's private channel is listed only if Lore is in it too."""
        described = self.workspace.channels[channel]
        if person == "Lore":
            return described["is_member"]
        visible = channel not in self.deleted and (described["is_member"] or not described["is_private"])
        return visible and self.workspace.is_in(channel, person)

    def files_info(self, given):
        return {"file": self.workspace.files[given["file"]][0]}

    def conversations_info(self, given):
        channel = self.workspace.channels[self._known(given)]
        if channel.get("is_mpim") and "mpim:read" not in self.scopes:
            raise Refused("missing_scope", needed="mpim:read")
        if given.get("include_num_members") in ("1", "true"):
            channel = channel | {"num_members": len(self._members(self._known(given)))}
        return {"channel": channel}

    def conversations_members(self, given):
        return self._page("members", self._members(self._known(given)), given)

    def _members(self, channel):
        return [user["id"] for name, user in self.workspace.users.items() if self._seen_in(channel, name)]

    def conversations_history(self, given):
        channel, latest = self._readable(given), float(given.get("latest", "inf"))
        listed = [
            message
            for message in self.workspace.messages[channel].values()
            if order(message) < latest
            and ("thread_ts" not in message or message.get("subtype") == "thread_broadcast")
        ]
        page = self._page("messages", sorted(listed, key=order, reverse=True), given)
        return page | {"messages": [self._as_root(channel, message) for message in page["messages"]]}

    def conversations_replies(self, given):
        channel = self._readable(given)
        if not (root := self.workspace.messages[channel].get(given["ts"])):
            raise Refused("thread_not_found")
        replies, oldest = self.workspace.replies(channel, given["ts"]), float(given.get("oldest", 0))
        page = self._page("messages", [reply for reply in replies if order(reply) > oldest], given)
        return page | {"messages": [self._as_root(channel, root), *page["messages"]]}

    async def chat_postMessage(self, given):
        if person := self.workspace.user_name(given["channel"]):
            given["channel"] = self.workspace.channel(f"dm-{person}")["id"]
        self._fit(given, 40_000)
        quiet = given.get("unfurl_links") is False and given.get("unfurl_media") is False
        return await self._create(given, quiet)

    def chat_postEphemeral(self, given):
        self._fit(given, 40_000)
        person = self.workspace.user_name(given["user"])
        shown = Shown(self.workspace.stamp(), self._writable(given), "", given.get("thread_ts"), person)
        self._show(shown, given, previews_off=True)
        return {"message_ts": shown.id}

    async def chat_update(self, given):
        self._fit(given, 4000)
        return await self._rewrite(given, given)

    async def chat_delete(self, given):
        channel, _ = self._own(given)
        self.shown[:] = [shown for shown in self.shown if shown.id != given["ts"]]
        await self.workspace.publish(channel, self.workspace.remove(channel, given["ts"]))
        return {}

    def blocks_validate(self, given):
        if code := limits.broken_limit({"blocks": json.loads(given["blocks"])}, 0):
            raise Refused(code)
        return {}

    def response_url(self, channel, person, source=None):
        """`source` is the original, which a response may replace. A command has none."""
        key = self.workspace.new_id("response")
        self._responses[key] = (channel, person, source)
        return f"{self.origin}/respond/{key}"

    async def respond(self, request):
        key, content = request.match_info["key"], await request.json()
        channel, person, source = self._responses[key]
        self.calls[key] += 1
        if code := self.broken.get("response_url"):
            return web.Response(status=404, text=code)
        known = all(block["type"] in limits.RESPONSE_BLOCKS for block in content.get("blocks", []))
        code = limits.broken_limit(content, 40_000) if known else "invalid_blocks"
        if code := "used_url" if self.calls[key] > 5 else code:
            self.faults.append(code)
            return web.Response(status=400, text=code)
        private = content.get("response_type") != "in_channel"
        # A response's `thread_ts` is ignored.
        fresh = Shown(self.workspace.stamp(), channel, "", None, person if private else None)
        self._show(source if source and content.get("replace_original") else fresh, content, private)
        return web.Response(text="ok")

    async def _create(self, given, previews_off):
        channel, ts = self._writable(given), self.workspace.stamp()
        kept = {key: given[key] for key in ("text", "blocks", "thread_ts") if key in given}
        message = {"type": "message", "ts": ts, "user": LORE, "bot_id": LORE_BOT} | kept
        if previews_off:
            self._previews_off.add(ts)
        self._show(Shown(ts, channel, "", given.get("thread_ts")), message, previews_off)
        await self.workspace.publish(channel, self.workspace.add(channel, message))
        return {"channel": given["channel"], "ts": ts}

    async def _rewrite(self, given, content):
        channel, message = self._own(given)
        message = message | {"text": content.get("text", ""), "blocks": content.get("blocks", [])}
        shown = next(shown for shown in self.shown if shown.id == given["ts"])
        self._show(shown, message, given["ts"] in self._previews_off)
        await self.workspace.publish(channel, self.workspace.change(channel, message))
        return {"channel": given["channel"], "ts": given["ts"]}

    def _show(self, shown, content, previews_off):
        self.faults.extend(limits.disturbances(content, previews_off))
        self.buttons[shown.id] = limits.buttons(content)
        shown.text, shown.buttons = limits.visible(content), list(self.buttons[shown.id])
        # An ephemeral message to someone who is not there is accepted, and lost.
        if shown not in self.shown and shown.only_for not in self.away:
            self.shown.append(shown)

    def _fit(self, content, text_limit):
        empty = not any(content.get(key) for key in ("text", "blocks"))
        if code := "no_text" if empty else limits.broken_limit(content, text_limit):
            self._fault(code)

    def _fault(self, code):
        self.faults.append(code)
        raise Refused(code)

    def _known(self, given):
        if not (channel := self.workspace.channel_name(given["channel"])) or channel in self.deleted:
            raise Refused("channel_not_found")
        return channel

    def _joined(self, given):
        if not self.workspace.channels[channel := self._known(given)]["is_member"]:
            raise Refused("not_in_channel")
        return channel

    def _writable(self, given):
        if (channel := self._joined(given)) in self.read_only:
            raise Refused("restricted_action")
        return channel

    def _readable(self, given):
        if (channel := self._joined(given)) in self.forbidden:
            raise Refused("missing_scope")
        return channel

    def _own(self, given):
        channel = self._joined(given)
        message = self.workspace.messages[channel].get(given["ts"])
        if not message or message.get("user") != LORE:
            raise Refused("message_not_found")
        return channel, message

    def _as_root(self, channel, message):
        if not (replies := self.workspace.replies(channel, message["ts"])):
            return message
        thread = {"thread_ts": message["ts"], "reply_count": len(replies), "latest_reply": replies[-1]["ts"]}
        return message | thread

    def _page(self, key, items, given):
        start = int(given.get("cursor", 0))
        end = start + min(int(given.get("limit", 100)), self.page_size)
        cursor = str(end) if end < len(items) else ""
        return {key: items[start:end], "has_more": bool(cursor), "response_metadata": {"next_cursor": cursor}}


def _type(channel):
    if channel.get("is_im") or channel.get("is_mpim"):
        return "im" if channel.get("is_im") else "mpim"
    return "private_channel" if channel["is_private"] else "public_channel"


def _refusal(refusal):
    body = {"ok": False, "error": str(refusal)} | refusal.fields
    if body["error"] == "outage":
        return web.Response(status=503, text="<h1>Down</h1>", content_type="text/html")
    if body["error"] == "ratelimited":
        return web.json_response(body, status=429, headers={"Retry-After": str(refusal.retry_after)})
    return web.json_response(body)
