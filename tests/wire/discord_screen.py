"""What members see of Lore's messages, and the rules that those messages must keep."""

import json
import re
import unicodedata

from aiohttp import web

from tests.wire.discord_server import DM, PUBLIC_THREAD, SUPPRESS_EMBEDS
from tests.wire.stage import Shown

MESSAGE_MENU = 3
COMMAND_NAME = re.compile(r"[-_\w]{1,32}")
MASKED_LINK = re.compile(r"\[([^\[\]]*)\]\(<?([^()<>]*)>?\)")


class Refusal(Exception):
    def __init__(self, status, code):
        self.status = status
        self.code = code


def as_json(data, status=200, **headers):
    """The library cannot read the charset that `web.json_response` adds."""
    return web.Response(
        body=json.dumps(data).encode(), status=status, content_type="application/json", headers=headers
    )


def buttons_of(message):
    return [button for row in message.get("components") or () for button in row["components"]]


def label_of(button):
    return button.get("label") or button["emoji"]["name"]


def _size(command):
    return len(command["name"] + command.get("description", "")) + sum(map(_size, command.get("options", ())))


class Screen:
    def __init__(self, server):
        self.server = server
        self.shown = []
        self.faults = []
        self.sent = {}  # the payload of each message shown, by its id

    def require(self, kept, limit):
        if not kept:
            self.faults.append(f"limit: {limit}")
            raise Refusal(400, 50035)

    def inspect(self, body, flags=0):
        """Judge a send or an edit. `flags` are those that the message has already."""
        content, buttons = body.get("content") or "", buttons_of(body)
        self.require(0 < len(content.strip()) <= len(content) <= 2000, f"{len(content)} characters")
        self.require(
            all(len(label_of(b)) <= 80 and len(b["custom_id"]) <= 100 for b in buttons), "a long button"
        )
        self.require(len({button["custom_id"] for button in buttons}) == len(buttons), "buttons with one id")
        allowed = body.get("allowed_mentions") or {"parse": ["everyone"], "replied_user": True}
        if re.search(r"@everyone|@here|<@[!&]?\d+>", content) and any(allowed.values()):
            self.faults.append(f"ping: {content}")
        if body.get("message_reference") and allowed.get("replied_user"):
            self.faults.append("ping: a reply")
        if re.search(r"(?<!<)https?://", content) and not body.get("flags", flags) & SUPPRESS_EMBEDS:
            self.faults.append(f"preview: {content}")
        for label, _ in MASKED_LINK.findall(content):
            if any(unicodedata.category(character) == "So" for character in label):
                self.faults.append(f"a link that an emoji breaks: {label}")

    def inspect_table(self, commands):
        self.require(all(_size(command) <= 8000 for command in commands), "a command's characters")
        actions = [command for command in commands if command["type"] == MESSAGE_MENU]
        self.require(all(len(a["name"]) <= 32 and not a.get("description") for a in actions), "a menu action")
        self.inspect_commands([command for command in commands if command not in actions])

    def inspect_commands(self, commands):
        for command in commands:
            name = command["name"]
            self.require(COMMAND_NAME.fullmatch(name) and name == name.lower(), f"the command name {name}")
            self.require(0 < len(command["description"]) <= 100, f"the description of {name}")
            self.require(len(command.get("options", ())) <= 25, f"the options of {name}")
            self.inspect_commands(command.get("options", ()))

    def show(self, message, only_for=None):
        self.sent[message["id"]] = message
        shown = next((shown for shown in self.shown if shown.id == message["id"]), None)
        if shown is None:
            self.shown.append(shown := self._place(message, only_for))
        shown.text = MASKED_LINK.sub(r"\1 (\2)", message["content"]).replace(r"\_", "_")
        shown.buttons = [label_of(button) for button in buttons_of(message)]

    def remove(self, number):
        self.shown[:] = [shown for shown in self.shown if shown.id != number]

    def _place(self, message, only_for):
        channel = self.server.channels[message["channel_id"]]
        if channel["type"] == PUBLIC_THREAD:
            return Shown(message["id"], self.server.names[channel["parent_id"]], "", channel["id"], only_for)
        name = self.server.names[channel["id"]]
        answers = message.get("message_reference", {}).get("message_id")
        return Shown(message["id"], name, "", answers, name[3:] if channel["type"] == DM else only_for)
