"""A Slack on loopback, with its Web API and Socket Mode, as a `Stage`."""

import asyncio
import json
import mimetypes
import unicodedata
from contextlib import contextmanager
from unittest.mock import patch

from aiohttp import WSMsgType, web

from adapters.timings import PlatformTimings
from tests.wire.slack_api import APP_TOKEN, BOT_TOKEN, WebApi
from tests.wire.slack_workspace import LORE, TEAM, URL, Workspace
from tests.wire.stage import until

EMOJI_NAMES = {"👍": "+1", "👎": "-1", "🎉": "tada"}
OTHER_TEAM = "T0000000002"
BRIDGE = "B00000BRIDGE"


class SlackStage:
    name = "slack"

    def __init__(self, minute=1.0):
        """Rate limits are real here, but their minute is short by default."""
        # For the adapter. However busy the machine is, no response counts as slow unless a test says so.
        self.timings = PlatformTimings(slack_minute=minute, slack_reconnect=0.01, slack_life_sign=600)
        self.workspace = Workspace()
        self.api = WebApi(self.workspace, minute)
        self.shown = self.api.shown
        self.faults = self.api.faults
        self.env = {}
        self.connections = 0
        self.downloads = []  # the path of each
        self._creations = {}
        self._sockets = []

    async def __aenter__(self):
        app = web.Application()
        app.router.add_route("*", "/api/{method}", self.api.handle)
        app.router.add_post("/respond/{key}", self.api.respond)
        app.router.add_get("/socket", self._socket)
        app.router.add_get("/files/{id}", self._file)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.api.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.env = {
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_APP_TOKEN": APP_TOKEN,
            "LORE_SLACK_API_URL": f"{self.api.origin}/api/",
        }
        return self

    async def __aexit__(self, *_):
        for socket in self._sockets:
            await socket.close()
        await self._runner.cleanup()

    def channel_id(self, channel):
        return "slack:" + self.workspace.channel(channel)["id"]

    def person_id(self, person):
        return "slack:" + self.workspace.user(person)["id"]

    def link(self, channel, message):
        channel_id = self.workspace.channel(channel)["id"]
        link = f"{URL}archives/{channel_id}/p{message.replace('.', '')}"
        created = self._creations.get((channel, message), [{}])[0]
        thread = self.workspace.messages[channel].get(message, created).get("thread_ts")
        return f"{link}?thread_ts={thread}&cid={channel_id}" if thread else link

    async def invite(self, channel):
        described = self.workspace.channel(channel)
        if described["is_member"]:
            return
        described["is_member"] = True
        joined = {"type": "member_joined_channel", "user": LORE, "channel": described["id"], "team": TEAM}
        notice = {"subtype": "channel_join", "user": LORE, "text": "Lore has joined the channel"}
        events = self.workspace.add(channel, notice | {"ts": self.workspace.stamp()})
        await self.workspace.publish(channel, [joined, *events])

    async def put_out(self, channel):
        described = self.workspace.channel(channel)
        described["is_member"] = False
        await self.workspace.emit({"type": "channel_left", "channel": described["id"]})

    def forwarding(self, channel, message):
        original = self.workspace.messages[channel][message]
        share = {"is_share": True, "author_id": original["user"], "text": original["text"]}
        return {"attachments": [share | {key: original[key] for key in ("files",) if key in original}]}

    async def say(self, channel, person, text, *, thread=None, time=None, files=None, live=True, **fields):
        """`fields` go into Slack's message as they are."""
        self.workspace.channel(channel)
        user = self.workspace.user(person)
        message = {"type": "message", "ts": self.workspace.stamp(time), "text": self.workspace.mrkdwn(text)}
        message |= {"user": user["id"], "team": user["team_id"]}
        self.workspace.speakers[channel].add(person)
        if user["is_bot"]:
            message |= {"bot_id": "B" + user["id"][1:], "bot_profile": {"name": person}}
        if thread:
            message["thread_ts"] = thread
        if files:
            message |= {"subtype": "file_share", "files": [self._upload(*file) for file in files.items()]}
        events = self._creations[channel, message["ts"]] = self.workspace.add(channel, message | fields)
        await self.workspace.publish(channel, events if live else [])
        return message["ts"]

    async def edit(self, channel, message, text, *, live=True):
        changed = self.workspace.messages[channel][message] | {"text": self.workspace.mrkdwn(text)}
        if "bot_id" not in changed:
            changed["edited"] = {"user": changed["user"], "ts": self.workspace.stamp()}
        events = self.workspace.change(channel, changed)
        await self.workspace.publish(channel, events if live else [])

    async def delete(self, channel, message, *, live=True):
        events = self.workspace.remove(channel, message)
        self.shown[:] = [shown for shown in self.shown if shown.id != message]
        await self.workspace.publish(channel, events if live else [])

    async def redeliver(self, channel, message):
        await self.workspace.publish(channel, self._creations[channel, message], retry=1)

    async def command(self, channel, person, line):
        name, _, text = line.partition(" ")
        payload = {
            "command": name,
            "text": self.workspace.mrkdwn(text),
            "team_id": TEAM,
            "channel_id": self.workspace.channel(channel)["id"],
            "channel_name": self.workspace.channel(channel).get("name", "directmessage"),
            "user_id": self.workspace.user(person)["id"],
            "response_url": self.api.response_url(channel, person),
        }
        await self._interact("slash_commands", payload)

    async def press(self, shown, label, person):
        channel_id = self.workspace.channel(shown.channel)["id"]
        container = {"type": "message", "message_ts": shown.id, "channel_id": channel_id}
        container |= {"is_ephemeral": shown.only_for is not None}
        payload = {
            "type": "block_actions",
            "team": {"id": TEAM},
            "user": {"id": self.workspace.user(person)["id"], "team_id": TEAM},
            "channel": {"id": channel_id},
            "container": container | ({"thread_ts": shown.answers} if shown.answers else {}),
            "actions": [self.api.buttons[shown.id][label]],
            # Nobody can replace a card that only someone else sees.
            "response_url": self.api.response_url(
                shown.channel, person, shown if shown.only_for in (None, person) else None
            ),
        }
        await self._interact("interactive", payload)

    async def rename(self, person, name):
        self.workspace.user(person)["profile"] = {"display_name": name}
        await self.workspace.emit({"type": "user_change", "user": self.workspace.user(person)})

    async def set_admin(self, person, admin):
        self.workspace.user(person)["is_admin"] = admin
        await self.workspace.emit({"type": "user_change", "user": self.workspace.user(person)})

    def make_guest(self, person):
        self.workspace.user(person)["is_restricted"] = True

    def make_private(self, channel):
        self.workspace.channel(channel)["is_private"] = True

    def make_outsider(self, person):
        self.workspace.user(person)["team_id"] = OTHER_TEAM

    async def let_in(self, channel, person):
        """Letting in an outsider shares the channel."""
        if self.workspace.user(person)["team_id"] == OTHER_TEAM:
            await self.share(channel)
        self.workspace.members[channel].add(person)
        await self._membership("member_joined_channel", channel, person)

    async def shut_out(self, channel, person):
        self.workspace.members[channel].discard(person)
        self.workspace.speakers[channel].discard(person)
        await self._membership("member_left_channel", channel, person)

    def failing_lookups(self):
        return patch.dict(self.api.broken, {"users.info": "outage", "users.conversations": "outage"})

    def forbid_posting(self, channel, forbidden=True):
        (self.api.read_only.add if forbidden else self.api.read_only.discard)(channel)

    async def bridge(self, channel, name, text, *, live=True):
        self.workspace.channel(channel)
        message = {"type": "message", "ts": self.workspace.stamp(), "text": self.workspace.mrkdwn(text)}
        message |= {"subtype": "bot_message", "bot_id": BRIDGE, "username": name}
        events = self._creations[channel, message["ts"]] = self.workspace.add(channel, message)
        await self.workspace.publish(channel, events if live else [])
        return message["ts"]

    async def react(self, channel, message, person, emoji, *, added=True, live=True):
        """Also takes Slack's name for an emoji. Returns the event."""
        name = emoji if emoji.isascii() else EMOJI_NAMES.get(emoji) or _described(emoji)
        user = self.workspace.user(person)["id"]
        self.workspace.react(channel, message, user, name, added)
        event = {"type": "reaction_added" if added else "reaction_removed", "user": user, "reaction": name}
        event["item"] = {"type": "message", "channel": self.workspace.channel(channel)["id"], "ts": message}
        event["event_ts"] = self.workspace.stamp()
        await self.workspace.publish(channel, [event] if live and "reactions:read" in self.api.scopes else [])
        return event

    async def preview(self, channel, message, url, title, description):
        previewed = self.workspace.messages[channel][message]
        page = {"from_url": url, "original_url": url, "title": title, "title_link": url, "text": description}
        attachments = [*previewed.get("attachments", []), page]
        changed, *_ = self.workspace.change(channel, previewed | {"attachments": attachments})
        await self.workspace.publish(channel, [changed])

    async def remove_previews(self, channel, message, *, live=True):
        changed, *_ = self.workspace.change(
            channel, self.workspace.messages[channel][message] | {"attachments": []}
        )
        await self.workspace.publish(channel, [changed] if live else [])

    async def pick(self, channel, message, person, label):
        described = self.workspace.channel(channel)
        payload = {
            "type": "message_action",
            "callback_id": "remember",  # Lore's one action, whatever its label
            "team": {"id": TEAM},
            "user": {"id": self.workspace.user(person)["id"], "team_id": TEAM},
            "channel": {"id": described["id"], "name": described.get("name", "directmessage")},
            "message_ts": message,
            "message": self.workspace.messages[channel][message],
            "response_url": self.api.response_url(channel, person),
        }
        await self._interact("interactive", payload)

    def set_language(self, person, tag):
        self.workspace.user(person)["locale"] = tag

    async def delete_channel(self, channel):
        described = self.workspace.channel(channel)
        described["is_member"] = False
        self.api.deleted.add(channel)
        await self.workspace.emit({"type": "channel_deleted", "channel": described["id"]})

    async def forbid_history(self, channel):
        self.api.forbidden.add(channel)

    async def drop_connection(self):
        socket, self.workspace.socket = self.workspace.socket, None
        if socket is not None:
            await socket.close()

    @contextmanager
    def outage(self):
        over = self.api.gates["apps.connections.open"] = asyncio.Event()
        self.go_silent()
        try:
            yield
        finally:
            over.set()

    def stalled_history(self):
        return self.api.older_pages

    def export(self, channel, folder):
        (folder / channel).mkdir(parents=True)
        contents = {
            "users.json": self.workspace.users.values(),
            "channels.json": [self.workspace.channel(channel)],
            f"{channel}/2026-01-01.json": self.workspace.messages[channel].values(),
        }
        for name, items in contents.items():
            (folder / name).write_text(json.dumps(list(items)))
        return folder

    # What only Slack has.

    async def share(self, channel, *, live=True):
        """With another organisation."""
        described = self.workspace.channel(channel)
        described["is_ext_shared"] = True
        if live:
            await self.workspace.emit({"type": "channel_shared", "channel": described["id"]})

    async def archive(self, channel, *, live=True):
        """That puts Lore out of a public channel, though its members can still search it."""
        described = self.workspace.channel(channel)
        described |= {"is_archived": True, "is_member": described["is_private"]}
        for kind in ("channel_archive", "channel_left") if live else ():
            await self.workspace.emit({"type": kind, "channel": described["id"]})

    async def unarchive(self, channel):
        described = self.workspace.channel(channel)
        described["is_archived"] = False
        await self.workspace.emit({"type": "channel_unarchive", "channel": described["id"]})

    def delete_file_unnoticed(self, channel, message):
        for file in self.workspace.messages[channel][message]["files"]:
            kept = {"id": file["id"], "mode": "tombstone"}
            file.clear()
            file.update(kept)

    async def edit_canvas(self, channel, file, page, *, live=True):
        self.workspace.files[file["id"]] = (
            file | {"channels": [self.workspace.channel(channel)["id"]]},
            page,
        )
        if live:
            await self.workspace.emit({"type": "file_change", "file_id": file["id"]})

    async def change_id(self, channel):
        described = self.workspace.channel(channel)
        old, described["id"] = described["id"], self.workspace.new_id("C")
        change = {"type": "channel_id_changed", "old_channel_id": old, "new_channel_id": described["id"]}
        await self.workspace.emit(change)

    async def ask_for_new_socket(self, reason="warning"):
        """Returns the old one, which stays open."""
        socket = self.workspace.socket
        await socket.send_json({"type": "disconnect", "reason": reason})
        return socket

    def canvas(self, title, page):
        """A file for a message's `files`. It is served as HTML, of another size than it declares."""
        file = self._upload(title, page)
        file |= {"mode": "quip", "filetype": "quip", "mimetype": "application/vnd.slack-docs", "size": 1}
        return file

    def go_silent(self):
        """Leave the socket open, but send nothing more on it, not even a pong."""
        self.workspace.socket = None

    async def _membership(self, kind, channel, person):
        ids = {"user": self.workspace.user(person)["id"], "channel": self.workspace.channel(channel)["id"]}
        await self.workspace.publish(channel, [{"type": kind} | ids])

    async def _interact(self, kind, payload):
        await until(lambda: self.workspace.socket is not None)
        await self.workspace.send(kind, payload, accepts_response_payload=True)

    def _upload(self, name, data):
        file_id = self.workspace.new_id("F")
        file = {"id": file_id, "name": name, "size": len(data), "mimetype": mimetypes.guess_type(name)[0]}
        file |= {"mode": "hosted", "url_private": f"{self.api.origin}/files/{file_id}"}
        self.workspace.files[file_id] = (file, data)
        return file

    async def _file(self, request):
        self.downloads.append(request.path_qs)
        if "to" in request.query:
            raise web.HTTPFound(request.query["to"])
        if (
            request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}"
            or "files:read" not in self.api.scopes
        ):
            return web.Response(
                text="<html><title>Slack</title>Sign in to Acme</html>", content_type="text/html"
            )
        file, data = self.workspace.files[request.match_info["id"]]
        return web.Response(
            body=data, content_type="text/html" if file["mode"] == "quip" else file["mimetype"]
        )

    async def _socket(self, request):
        socket = web.WebSocketResponse(autoping=False)
        await socket.prepare(request)
        self._sockets.append(socket)
        await socket.send_json({"type": "hello", "num_connections": 1})
        self.workspace.socket = socket
        self.connections += 1
        try:
            async for frame in socket:
                if frame.type is WSMsgType.PING and socket is self.workspace.socket:
                    await socket.pong(frame.data)
                elif frame.type is WSMsgType.TEXT:
                    self.workspace.unacked.discard(frame.json()["envelope_id"])
        finally:
            if socket is self.workspace.socket:
                self.workspace.socket = None
        return socket


def _described(emoji):
    return unicodedata.name(emoji[0]).lower().replace(" ", "_")
