"""The state of one Discord server, kept as the payloads that describe it."""

import re
from base64 import urlsafe_b64encode
from collections import defaultdict
from datetime import UTC, datetime
from itertools import count

GUILD, LORE, LORE_ROLE, ADMIN_ROLE = "800000000000000001", "800000000000000002", "81", "82"
WEBHOOK = "800000000000000003"
TOKEN = urlsafe_b64encode(LORE.encode()).decode().rstrip("=") + ".loopback.stage"

MANAGE_SERVER, VIEW, SEND, HISTORY, SEND_IN_THREADS = 1 << 5, 1 << 10, 1 << 11, 1 << 16, 1 << 38
REACT, OPEN_THREADS = 1 << 6, 1 << 35
CONNECT, MANAGE_THREADS = 1 << 20, 1 << 34
HIDDEN = 1 << 17  # the flag of a channel that Lore may not view
VOICE = 2
TEXT, DM, PUBLIC_THREAD, PRIVATE_THREAD, FORUM = 0, 1, 11, 12, 15
SUPPRESS_EMBEDS, EPHEMERAL = 1 << 2, 1 << 6
EPOCH_MS = 1_420_070_400_000


def now():
    return datetime.now(UTC).isoformat()


class Server:
    def __init__(self, dispatch):
        self.dispatch = dispatch
        self.users = {
            LORE: {"id": LORE, "username": "lore-bot", "discriminator": "0", "avatar": None, "bot": True}
        }
        self.users[WEBHOOK] = {**self.users[LORE], "id": WEBHOOK, "discriminator": "0000"}
        self.members = {LORE: {"roles": [LORE_ROLE], "flags": 0, "joined_at": now()}}
        self.channels = {}
        self.messages = {}
        self.thread_members = defaultdict(set)
        self.granted = (
            VIEW | SEND | HISTORY | SEND_IN_THREADS | OPEN_THREADS | REACT
        )  # to everyone, Lore included
        self.names = {}  # the scenario's name for each channel id
        self._people = {"Lore": LORE}
        self._serial = count(1)

    def new_id(self, time=None):
        milliseconds = int((time or datetime.now(UTC)).timestamp() * 1000)
        return str((milliseconds - EPOCH_MS << 22) + next(self._serial))

    def person(self, name):
        if name not in self._people:
            number = self._people[name] = self.new_id()
            self.users[number] = {**self.users[LORE], "id": number, "username": name, "bot": name == "alerts"}
            self.members[number] = {**self.members[LORE], "roles": [ADMIN_ROLE] if name == "root" else []}
        return self._people[name]

    def member(self, number):
        return {**self.members[number], "user": self.users[number]}

    def channel(self, name, kind=TEXT, **fields):
        if number := next((number for number, known in self.names.items() if known == name), None):
            return number
        number = self.new_id()
        self.names[number] = name
        if name.startswith("dm-"):
            self.channels[number] = {
                "id": number,
                "type": DM,
                "recipients": [self.users[self.person(name[3:])]],
            }
        else:
            basics = {"id": number, "type": kind, "guild_id": GUILD, "name": name, "position": 0}
            self.channels[number] = {**basics, "permission_overwrites": [], **fields}
            self.dispatch("CHANNEL_CREATE", self.channels[number])
        return number

    def thread(self, parent, number, name="a thread", kind=PUBLIC_THREAD):
        metadata = {"archived": False, "auto_archive_duration": 1440, "archive_timestamp": now()}
        self.channels[number] = {
            **{"id": number, "type": kind, "guild_id": GUILD, "parent_id": parent, "name": name},
            **{"owner_id": LORE, "message_count": 0, "member_count": 1, "thread_metadata": metadata},
        }
        return self.channels[number]

    def threads(self, *, archived):
        threads = [channel for channel in self.channels.values() if "thread_metadata" in channel]
        return [thread for thread in threads if thread["thread_metadata"]["archived"] == archived]

    def permissions(self, channel):
        """Lore's own. A thread follows its parent."""
        channel = self.channels[channel]
        if "thread_metadata" in channel:
            return self.permissions(channel["parent_id"])
        granted = self.granted
        overwrites = {overwrite["id"]: overwrite for overwrite in channel.get("permission_overwrites", ())}
        for overwrite in filter(None, map(overwrites.get, (GUILD, LORE_ROLE, LORE))):
            granted = granted & ~int(overwrite["deny"]) | int(overwrite["allow"])
        return granted if granted & VIEW else 0

    def guild(self):
        root = self.person("root")
        roles = [
            {"id": GUILD, "name": "@everyone", "permissions": str(self.granted)},
            {
                "id": LORE_ROLE,
                "name": "lore-bot",
                "permissions": "0",
                "managed": True,
                "tags": {"bot_id": LORE},
            },
            {"id": ADMIN_ROLE, "name": "admins", "permissions": str(MANAGE_SERVER)},
        ]
        # An owner has every right, so root can stop being an admin only by handing the server over.
        owner = root if self.members.get(root, {}).get("roles") else self.person("founder")
        return {"id": GUILD, "name": "Acme", "owner_id": owner, "roles": roles}

    def guild_channels(self):
        return [channel for channel in self.channels.values() if "position" in channel]

    def guild_create(self):
        contents = {
            "channels": self.guild_channels(),
            "threads": self.threads(archived=False),
            "members": [self.member(LORE)],
        }
        return {**self.guild(), **contents, "unavailable": False}

    def compose(self, channel, author, content, number=None, **fields):
        message = {
            **{"id": number or self.new_id(), "channel_id": channel, "author": self.users[author], "type": 0},
            **{"timestamp": now(), "edited_timestamp": None, "flags": 0, "attachments": [], "embeds": []},
            **self.wording(content),
            **fields,
        }
        self.messages[message["id"]] = message
        self.channels[channel]["last_message_id"] = message["id"]
        return message

    def wording(self, content):
        people = dict.fromkeys(re.findall(r"<@!?(\d+)>", content))
        return {
            "content": content,
            "mentions": [self.users[number] for number in people if number in self.users],
            "mention_roles": re.findall(r"<@&(\d+)>", content),
            "mention_everyone": "@everyone" in content,
        }

    def markup(self, text):
        """Turn "@name" into a mention, as the picker does."""
        pattern = r"(?a)(?<![\w</])@(?!everyone|here)([A-Za-z]\w*)"
        return re.sub(pattern, lambda name: f"<@{self.person(name[1])}>", text)

    def publish(self, event, message):
        """Only the gateway says which server a message is in, and gives nicknames. It counts no reactions."""
        message = {key: value for key, value in message.items() if key != "reactions"}
        if self.channels[message["channel_id"]]["type"] == DM:
            self.dispatch(event, message)
        elif self.permissions(message["channel_id"]):
            mentions = [{**user, **self._membership(user)} for user in message["mentions"]]
            extras = {"guild_id": GUILD, "mentions": mentions, **self._membership(message["author"])}
            self.dispatch(event, {**message, **extras})

    def place(self, channel):
        """How an event says where it happened."""
        return {
            "channel_id": channel,
            **({} if self.channels[channel]["type"] == DM else {"guild_id": GUILD}),
        }

    def _membership(self, user):
        return {"member": self.members[user["id"]]} if user["id"] in self.members else {}
