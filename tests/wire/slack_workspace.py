"""What the loopback Slack knows: people, conversations and messages, and the events that they cause.

A conversation whose name starts with "mpdm-" is a group DM.
"""

import html
import json
import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

TEAM = "T0000000001"
URL = "https://acme.slack.com/"
LORE = "U0000000LORE"
LORE_BOT = "B0000000LORE"
TYPED = re.compile(r"(https?://[^\s<>]+)|(?<![A-Za-z0-9])([@#])([A-Za-z][A-Za-z0-9_-]*)")


class Workspace:
    def __init__(self):
        self.users = {"Lore": {"id": LORE, "team_id": TEAM, "name": "lore", "is_bot": True}}
        self.channels = {}
        self.messages = {}  # by channel name, then by ts
        self.members = defaultdict(set)  # by channel name: people's names
        self.speakers = defaultdict(set)
        self.files = {}  # by id: the description and the bytes
        self.socket = None
        self.unacked = set()
        self._numbers = count(1)
        self._clock = 0
        self._stamps = set()

    def new_id(self, prefix):
        return f"{prefix}{next(self._numbers):010}"

    def stamp(self, time=None):
        micros = round((time or datetime.now(UTC)).timestamp() * 1_000_000)
        micros = micros if time else max(micros, self._clock)
        while micros in self._stamps:
            micros += 1
        self._stamps.add(micros)
        self._clock = self._clock if time else micros
        return f"{micros // 1_000_000}.{micros % 1_000_000:06}"

    def user(self, name):
        if name not in self.users:
            self.users[name] = {
                "id": self.new_id("U"),
                "team_id": TEAM,
                "name": name.lower(),
                "profile": {"display_name": name},
                "is_admin": name == "root",
                "is_bot": name == "alerts",
            }
        return self.users[name]

    def channel(self, name):
        if name not in self.channels:
            direct = name.startswith("dm-")
            self.channels[name] = {"id": self.new_id("D" if direct else "C"), "is_member": direct}
            self.channels[name] |= {"is_im": True} if direct else {"name": name, "is_private": False}
            if name.startswith("mpdm-"):
                self.channels[name] |= {"is_mpim": True, "is_private": True}
            self.messages[name] = {}
        return self.channels[name]

    def user_name(self, user_id):
        return next((name for name, user in self.users.items() if user["id"] == user_id), None)

    def channel_name(self, channel_id):
        return next((name for name, channel in self.channels.items() if channel["id"] == channel_id), None)

    def is_in(self, channel, person):
        """A full member joins a public channel by speaking there. Anyone else has to be let in."""
        user = self.users[person]
        free = (
            user["team_id"] == TEAM
            and not user.get("is_restricted")
            and not self.channels[channel]["is_private"]
        )
        return person in self.members[channel] or (free and person in self.speakers[channel])

    def mrkdwn(self, typed):
        """What Slack's client makes of typed text."""
        return TYPED.sub(self._tag, html.escape(typed, quote=False))

    def _tag(self, match):
        url, sign, name = match.groups()
        if url:
            return f"<{url}>"
        if sign == "#":
            return f"<#{self.channels[name]['id']}>" if name in self.channels else match[0]
        return f"<!{name}>" if name in ("everyone", "here", "channel") else f"<@{self.user(name)['id']}>"

    def replies(self, channel, root):
        thread = (message for message in self.messages[channel].values() if message.get("thread_ts") == root)
        return sorted(thread, key=order)

    def add(self, channel, message):
        """Enter a message in the history, and return the events of its creation."""
        self.messages[channel][message["ts"]] = message
        return [self.message_event(channel, message), *self._mentions(channel, message)]

    def change(self, channel, message):
        previous = self.messages[channel][message["ts"]]
        self.messages[channel][message["ts"]] = message
        change = {"subtype": "message_changed", "message": message, "previous_message": previous}
        return [self.message_event(channel, change | {"ts": self.stamp()}), *self._mentions(channel, message)]

    def remove(self, channel, ts):
        if self.replies(channel, ts):
            tombstone = {"subtype": "tombstone", "user": "USLACKBOT", "text": "This message was deleted."}
            return self.change(channel, tombstone | {"type": "message", "ts": ts})
        previous = self.messages[channel].pop(ts)
        removal = {"subtype": "message_deleted", "deleted_ts": ts, "previous_message": previous}
        return [self.message_event(channel, removal | {"ts": self.stamp()})]

    def react(self, channel, ts, user, name, added):
        message = dict(self.messages[channel][ts])
        users = {reaction["name"]: set(reaction["users"]) for reaction in message.pop("reactions", [])}
        users[name] = users.get(name, set()) | {user} if added else users.get(name, set()) - {user}
        listed = [
            {"name": name, "users": sorted(who), "count": len(who)} for name, who in users.items() if who
        ]
        self.messages[channel][ts] = message | ({"reactions": listed} if listed else {})

    def message_event(self, channel, fields):
        described = self.channel(channel)
        kind = "im" if described.get("is_im") else "group" if described.get("is_private") else "channel"
        place = {"channel": described["id"], "channel_type": kind, "event_ts": fields["ts"]}
        return fields | place | {"type": "message"}

    def _mentions(self, channel, message):
        if f"<@{LORE}>" not in message.get("text", "") or self.channel(channel).get("is_im"):
            return []
        return [self.message_event(channel, message) | {"type": "app_mention"}]

    async def publish(self, channel, events, retry=0):
        """Slack tells Lore only of the channels that it is in."""
        described = self.channel(channel)
        if described.get("is_mpim"):  # their messages take a scope that Lore lacks
            events = [event for event in events if event["type"] != "message"]
        for event in events if described["is_member"] else []:
            await self.emit(event, retry, shared=described.get("is_ext_shared", False))

    async def emit(self, event, retry=0, shared=False):
        payload = {"type": "event_callback", "team_id": TEAM, "event_id": self.new_id("Ev"), "event": event}
        await self.send("events_api", payload | {"is_ext_shared_channel": shared}, retry_attempt=retry)

    async def send(self, kind, payload, **more):
        if self.socket is not None:
            envelope = {"type": kind, "envelope_id": self.new_id("envelope-"), "payload": payload} | more
            self.unacked.add(envelope["envelope_id"])
            with suppress(ConnectionError):
                await self.socket.send_str(json.dumps(envelope))


def order(message):
    return float(message["ts"])
