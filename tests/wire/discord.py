"""Discord on loopback, with discord.py in this process pointed at it."""

import json
import threading
from collections import defaultdict
from contextlib import AsyncExitStack, contextmanager
from unittest.mock import AsyncMock, patch

import discord
from aiohttp import web
from yarl import URL

from adapters.timings import PlatformTimings
from tests.wire.discord_gateway import Gateway
from tests.wire.discord_rest import Interaction, Rest
from tests.wire.discord_screen import MESSAGE_MENU, Screen, buttons_of, label_of
from tests.wire.discord_server import (
    ADMIN_ROLE,
    DM,
    FORUM,
    GUILD,
    HIDDEN,
    HISTORY,
    LORE,
    PRIVATE_THREAD,
    SEND,
    SEND_IN_THREADS,
    TOKEN,
    VIEW,
    WEBHOOK,
    Server,
    now,
)
from tests.wire.stage import until

COMMAND, PRESS = 2, 3
SUBCOMMAND = 1
THREAD_POINTER = 21
GUEST = 1 << 4


class DiscordStage:
    name = "discord"

    def __init__(self):
        self.env = {"DISCORD_TOKEN": TOKEN, "LORE_DISCORD_GUILDS": GUILD, "LORE_DISCORD_DMS": "true"}
        self.timings = PlatformTimings()  # for the adapter that connects
        self.gateway = Gateway()
        self.server = self.gateway.server = Server(self.gateway.dispatch)
        self.screen = Screen(self.server)
        self.rest = Rest(self.server, self.screen, self.gateway)
        self.shown = self.screen.shown
        self.faults = self.screen.faults
        self._created = {}  # each message as it was first posted
        self._files = {}
        self._languages = {}
        self._reactors = defaultdict(set)  # by message and emoji

    async def __aenter__(self):
        app = web.Application()
        gateways = [web.get(path, self.gateway.serve) for path in ("/", "/resume")]
        app.add_routes([*self.rest.routes(), *gateways, web.get("/cdn/{id}", self._file)])
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.port = runner.addresses[0][1]
        self._url = f"http://127.0.0.1:{self.port}"
        self.gateway.url = self._url.replace("http", "ws")
        self._exit = AsyncExitStack()
        self._exit.push_async_callback(runner.cleanup)
        self._exit.push_async_callback(self.gateway.close)
        for owner, name, value in (
            (discord.http.Route, "BASE", f"{self._url}/api/v10"),
            (discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", URL(self.gateway.url)),
            (discord.Client, "before_identify_hook", AsyncMock()),  # a pause of five seconds
        ):
            self._exit.enter_context(patch.object(owner, name, value))
        return self

    async def __aexit__(self, *error):
        await self._exit.aclose()
        # A client that is cancelled in mid-handshake leaves its heartbeat thread behind.
        for thread in threading.enumerate():
            if isinstance(thread, discord.gateway.KeepAliveHandler):
                thread.stop()

    @property
    def connections(self):
        return self.gateway.connections

    def channel_id(self, channel):
        return f"discord:{self.server.channel(channel)}"

    def person_id(self, person):
        return f"discord:{self.server.person(person)}"

    def link(self, channel, message):
        posted = self._created.get(message) or self.screen.sent.get(message)
        number = posted["channel_id"] if posted else self.server.channel(channel)
        return (
            f"https://discord.com/channels/{'@me' if channel.startswith('dm-') else GUILD}/{number}/{message}"
        )

    async def invite(self, channel):
        """A bot sees every channel of its server that is not closed to it."""
        if self.server.channels[self.server.channel(channel)].get("flags", 0) & HIDDEN:
            self.change_channel(channel, name=channel, flags=0, permission_overwrites=[])

    async def put_out(self, channel):
        overwrites = [_overwrite(GUILD, deny=VIEW)]
        self.change_channel(channel, name="___hidden___", flags=HIDDEN, permission_overwrites=overwrites)

    def forwarding(self, channel, message):
        original = self.server.messages[message]
        reference = {
            "type": 1,
            "guild_id": GUILD,
            "channel_id": original["channel_id"],
            "message_id": message,
        }
        snapshot = {key: value for key, value in original.items() if key not in ("author", "id")}
        return {"message_reference": reference, "message_snapshots": [{"message": snapshot}]}

    async def say(self, channel, person, text, *, thread=None, time=None, files=None, live=True, **fields):
        """Further `fields` go into the message's payload."""
        number = self.server.channel(channel)
        if thread and self.server.channels[number]["type"] != DM:
            number = self._open_thread(number, thread, live)
        fields.setdefault("number", self.server.new_id(time))
        fields["attachments"] = [self._attach(name, data) for name, data in (files or {}).items()]
        message = self.server.compose(number, self.server.person(person), self.server.markup(text), **fields)
        return self._post(message, live)

    async def bridge(self, channel, name, text, *, live=True):
        speaker = {**self.server.users[WEBHOOK], "username": name}
        message = self.server.compose(self.server.channel(channel), WEBHOOK, self.server.markup(text))
        message.update(author=speaker, webhook_id=WEBHOOK)
        return self._post(message, live)

    async def edit(self, channel, message, text, *, live=True):
        edited = self.server.messages[message]
        edited.update(self.server.wording(self.server.markup(text)), edited_timestamp=now())
        if live:
            self.server.publish("MESSAGE_UPDATE", edited)

    async def delete(self, channel, message, *, live=True):
        place = self.server.place(self.server.messages.pop(message)["channel_id"])
        self.screen.remove(message)
        if live:
            self.gateway.dispatch("MESSAGE_DELETE", {"id": message, **place})

    async def react(self, channel, message, person, emoji, *, added=True, live=True):
        """Any `emoji` in ASCII is the name of a custom one."""
        reactors, who = self._reactors[message, emoji], self.server.person(person)
        if (who in reactors) == added:
            return
        reactors ^= {who}
        target = self.server.messages[message]
        target["reactions"] = [
            {"emoji": _emoji(name), "count": len(people), "me": False}
            for (number, name), people in self._reactors.items()
            if number == message and people
        ]
        event = {"message_id": message, "user_id": who, "emoji": _emoji(emoji), "burst": False, "type": 0}
        if live:
            name = "MESSAGE_REACTION_ADD" if added else "MESSAGE_REACTION_REMOVE"
            self.gateway.dispatch(name, event | self.server.place(target["channel_id"]))

    async def preview(self, channel, message, url, title, description):
        target = self.server.messages[message]
        page = {"type": "link", "url": url, "title": title, "description": description}
        target["embeds"] = [*target["embeds"], page]
        self.server.publish("MESSAGE_UPDATE", target)

    async def remove_previews(self, channel, message, *, live=True):
        self.server.messages[message]["embeds"] = []
        if live:
            self.server.publish("MESSAGE_UPDATE", self.server.messages[message])

    async def redeliver(self, channel, message):
        self.server.publish("MESSAGE_CREATE", self._created[message])

    async def command(self, channel, person, line):
        """Discord's client sends only what was registered, so any other line is a ValueError."""
        data = _invocation(await self._offered(channel), self.server.markup(line.removeprefix("/")))
        self._interact(COMMAND, self.server.channel(channel), person, {**data, "id": self.server.new_id()})

    async def pick(self, channel, message, person, label):
        offered = await self._offered(channel)
        if not any(command["type"] == MESSAGE_MENU and command["name"] == label for command in offered):
            raise ValueError(f"Discord offers no action {label!r}")
        target = self.server.messages.get(message) or self.screen.sent[message]
        data = {"id": self.server.new_id(), "type": MESSAGE_MENU, "name": label, "target_id": message}
        self._interact(
            COMMAND, target["channel_id"], person, data | {"resolved": {"messages": {message: target}}}
        )

    def set_language(self, person, tag):
        """Lore learns of it with the person's next command or press."""
        self._languages[person] = tag

    async def press(self, shown, label, person):
        message = self.screen.sent[shown.id]
        token = next(button["custom_id"] for button in buttons_of(message) if label_of(button) == label)
        self._interact(
            PRESS, message["channel_id"], person, {"component_type": 2, "custom_id": token}, message
        )

    async def rename(self, person, name):
        """Without the members intent no event tells of it: the name shows when its bearer next speaks."""
        self.server.users[self.server.person(person)]["global_name"] = name

    async def set_admin(self, person, admin):
        self.server.members[self.server.person(person)]["roles"] = [ADMIN_ROLE] if admin else []

    def make_guest(self, person):
        self.server.members[self.server.person(person)]["flags"] = GUEST

    def make_outsider(self, person):
        self.server.members.pop(self.server.person(person), None)

    async def let_in(self, channel, person):
        self._admit(channel, person, True)

    async def shut_out(self, channel, person):
        self._admit(channel, person, False)

    @contextmanager
    def failing_lookups(self):
        self.rest.lookups_fail = True
        try:
            yield
        finally:
            self.rest.lookups_fail = False

    def make_private(self, channel):
        self.permit(channel, LORE, VIEW, True, live=False)
        self.permit(channel, GUILD, VIEW, False)

    def forbid_posting(self, channel, forbidden=True):
        self.permit(channel, LORE, SEND | SEND_IN_THREADS, False if forbidden else None)

    async def delete_channel(self, channel):
        self.gateway.dispatch("CHANNEL_DELETE", self.server.channels.pop(self.server.channel(channel)))

    async def forbid_history(self, channel, *, live=True):
        self.permit(channel, LORE, HISTORY, False, live=live)

    async def drop_connection(self):
        self.gateway.end_session()

    @contextmanager
    def outage(self):
        self.gateway.fall_silent()
        try:
            yield
        finally:
            self.gateway.reachable.set()

    def stalled_history(self):
        return self.rest.older_pages

    def export(self, channel, folder):
        number = self.server.channel(channel)
        said = [message for message in self.server.messages.values() if message["channel_id"] == number]
        contents = {
            "guild": {"id": GUILD, "name": "Acme"},
            "channel": {"id": number, "type": "GuildTextChat", "name": channel},
            "messages": [_exported(message) for message in said],
        }
        folder.mkdir(parents=True)
        (folder / f"{channel}.json").write_text(json.dumps(contents))
        return folder / f"{channel}.json"

    # What only Discord has.

    def change_channel(self, channel, *, live=True, **fields):
        changed = self.server.channels[self.server.channel(channel)]
        changed.update(fields)
        if live:
            self.gateway.dispatch(
                "THREAD_UPDATE" if "thread_metadata" in changed else "CHANNEL_UPDATE", changed
            )

    def permit(self, channel, target, rights, verdict, *, live=True):
        """Allow (True), deny (False) or leave open (None) some rights, and keep all else as it is."""
        overwrites = self.server.channels[self.server.channel(channel)]["permission_overwrites"]
        old = next((overwrite for overwrite in overwrites if overwrite["id"] == target), _overwrite(target))
        allow = int(old["allow"]) & ~rights | (rights if verdict is True else 0)
        deny = int(old["deny"]) & ~rights | (rights if verdict is False else 0)
        changed = [*(other for other in overwrites if other is not old), _overwrite(target, allow, deny)]
        self.change_channel(channel, live=live, permission_overwrites=changed)

    def open_private_thread(self, channel, name):
        """From then on `name` is a channel to the other methods, and `let_in` gives it members."""
        thread = self.server.thread(self.server.channel(channel), self.server.new_id(), name, PRIVATE_THREAD)
        self.server.names[thread["id"]] = name
        self.gateway.dispatch("THREAD_CREATE", thread)

    async def post_in_forum(self, forum, person, title, text):
        thread = self.server.thread(self.server.channel(forum, FORUM), self.server.new_id(), title)
        self.gateway.dispatch("THREAD_CREATE", thread)
        return await self.say(forum, person, text, thread=thread["id"], number=thread["id"])

    def name_thread(self, thread, name, *, live=True):
        self.server.channels[thread]["name"] = name
        self.server.channels[thread]["thread_metadata"]["archived"] = False
        if live:
            self.gateway.dispatch("THREAD_UPDATE", self.server.channels[thread])

    def archive(self, thread, time):
        self.server.channels[thread]["thread_metadata"].update(
            archived=True, archive_timestamp=time.isoformat()
        )
        self.gateway.dispatch("THREAD_UPDATE", self.server.channels[thread])

    def pin(self, message):
        self.server.messages[message]["pinned"] = True
        self.server.publish("MESSAGE_UPDATE", self.server.messages[message])

    def delete_thread(self, thread, *, live=True):
        deleted = self.server.channels.pop(thread)
        if live:
            self.gateway.dispatch("THREAD_DELETE", deleted)

    async def _offered(self, channel):
        scope = None if channel.startswith("dm-") else GUILD
        await until(lambda: scope in self.rest.commands)
        return self.rest.commands[scope]

    def _post(self, message, live):
        self._created[message["id"]] = dict(message)
        if live:
            self.server.publish("MESSAGE_CREATE", message)
        return message["id"]

    def _admit(self, channel, person, admitted):
        number, who = self.server.channel(channel), self.server.person(person)
        if self.server.channels[number]["type"] == PRIVATE_THREAD:
            members = self.server.thread_members[number]
            (members.add if admitted else members.discard)(who)
        else:
            self.permit(channel, who, VIEW, admitted or None)

    def _open_thread(self, parent, root, live):
        if root not in self.server.channels:
            thread = self.server.thread(parent, root)
            pointer = self.server.compose(root, self.server.person("root"), "", type=THREAD_POINTER)
            if live:
                self.gateway.dispatch("THREAD_CREATE", thread)
                self.server.publish("MESSAGE_CREATE", pointer)
        self.server.channels[root]["thread_metadata"]["archived"] = False
        return root

    def _attach(self, name, data):
        number = self.server.new_id()
        self._files[number] = data
        url = f"{self._url}/cdn/{number}"
        return {"id": number, "filename": name, "size": len(data), "url": url, "proxy_url": url}

    async def _file(self, request):
        return web.Response(body=self._files[request.match_info["id"]])

    def _interact(self, kind, channel, person, data, message=None):
        number, caller = self.server.new_id(), self.server.person(person)
        token = f"secret-{number}"
        self.rest.interactions[token] = Interaction(channel, person, message)
        place = self.server.place(channel)
        who = (
            {"member": self.server.member(caller)}
            if "guild_id" in place
            else {"user": self.server.users[caller]}
        )
        event = {
            "id": number,
            "type": kind,
            "token": token,
            "application_id": LORE,
            "version": 1,
            "locale": self._languages.get(person, "en-US"),
            "data": data,
        }
        event |= {"attachment_size_limit": 10 << 20, "channel": self.server.channels[channel], **place, **who}
        self.gateway.dispatch("INTERACTION_CREATE", event | ({"message": message} if message else {}))


def _overwrite(target, allow=0, deny=0):
    return {
        "id": target,
        "type": int(target not in (GUILD, ADMIN_ROLE)),
        "allow": str(allow),
        "deny": str(deny),
    }


def _emoji(name):
    return {"id": "77" if name.isascii() else None, "name": name}


def _exported(message):
    author, time = message["author"], discord.utils.snowflake_time(int(message["id"]))
    return {
        **{
            "id": message["id"],
            "type": "Default",
            "timestamp": time.isoformat(),
            "content": message["content"],
            "embeds": message["embeds"],
            "reactions": message.get("reactions", []),
        },
        "author": {
            "id": author["id"],
            "name": author["username"],
            "isBot": author["bot"],
            "discriminator": author["discriminator"],
        },
    }


def _invocation(commands, line):
    name, _, rest = line.strip().partition(" ")
    command = next((command for command in commands if command["name"] == name), None)
    if command is None or (rest and not command["options"]):
        raise ValueError(f"Discord offers no command that takes {line!r}")
    options = command["options"]
    if options and options[0]["type"] == SUBCOMMAND:
        given = [_invocation(options, rest)]
    else:
        given = [{"name": options[0]["name"], "type": options[0]["type"], "value": rest}] if rest else []
    return {"name": name, "type": command["type"], "options": given}
