"""What a scenario may do on either platform. Each loopback server offers this, and more of its own.

People and channels go by name and are made on first use. "root" is an admin, "alerts" is a bot,
and the channel "dm-mei" is Mei's DM with Lore. In text, "@Lore" and "@name" become real mentions.
"""

import asyncio
from dataclasses import dataclass, field
from typing import Protocol


@dataclass
class Shown:
    """A message from Lore, as it now stands on the platform."""

    id: str
    channel: str
    text: str  # all that a reader sees, with the addresses of its links
    answers: str | None = None  # the message that it replies to, or the root of its thread
    only_for: str | None = None  # who alone can see it
    buttons: list[str] = field(default_factory=list)  # their labels


class Stage(Protocol):
    """An async context manager: a platform on loopback, with its documented limits enforced."""

    name: str  # "slack" or "discord"
    env: dict[str, str]  # the settings that point Lore at it
    shown: list[Shown]
    faults: list[str]  # every ping, link preview and broken limit that Lore caused
    connections: int  # how many sessions Lore has opened

    def channel_id(self, channel):
        """With its platform, as is `person_id`."""

    def person_id(self, person): ...

    def link(self, channel, message):
        """The message's permalink."""

    async def invite(self, channel):
        """Let Lore see the channel."""

    async def put_out(self, channel):
        """Undo `invite`."""

    def forwarding(self, channel, message):
        """The further arguments with which `say` forwards a message."""

    async def say(self, channel, person, text, *, thread=None, time=None, files=None, live=True):
        """Post a message and return its id. `files` maps names to bytes.

        With `live` off, or while Lore is away, it only enters the history. So do edits and deletes.
        """

    async def edit(self, channel, message, text, *, live=True): ...

    async def delete(self, channel, message, *, live=True): ...

    async def redeliver(self, channel, message):
        """Send the events of the message's creation again, even if it is deleted by now."""

    async def command(self, channel, person, line):
        """Run a slash command such as "/lore facts"."""

    async def press(self, shown, label, person): ...

    async def rename(self, person, name): ...

    async def set_admin(self, person, admin): ...

    def make_guest(self, person): ...

    def make_outsider(self, person):
        """From another organisation on Slack. On Discord, someone who is not in the server."""

    def make_private(self, channel): ...

    async def let_in(self, channel, person):
        """Add someone to a channel. They are then all that it takes to read a private one."""

    async def shut_out(self, channel, person):
        """Undo `let_in`."""

    def failing_lookups(self):
        """A context in which the platform cannot say who is in a channel, or who somebody is."""

    def forbid_posting(self, channel, forbidden=True):
        """Take away Lore's right to post, and leave its right to read."""

    async def bridge(self, channel, name, text, *, live=True):
        """Post through the one webhook or bridge, under a name of its own. Returns the id."""

    async def react(self, channel, message, person, emoji, *, added=True, live=True):
        """`emoji` is a character, such as "👍"."""

    async def preview(self, channel, message, url, title, description):
        """Add a web page's preview to a message, as the platform does after it was posted."""

    async def remove_previews(self, channel, message, *, live=True): ...

    async def pick(self, channel, message, person, label):
        """Choose an action in a message's menu."""

    def set_language(self, person, tag): ...

    async def delete_channel(self, channel): ...

    async def forbid_history(self, channel):
        """Take away Lore's right to read the history, as the platform shows that."""

    async def drop_connection(self):
        """End the session, so that Lore has to open a new one and nothing is replayed."""

    def outage(self):
        """A context in which the socket stays open but dead, and no other opens."""

    def stalled_history(self):
        """A context in which no page of history but the newest is served. Gives the requests that wait."""

    def export(self, channel, folder):
        """Write the channel's history as the platform's export tool does, and return its path."""


class Stall:
    """Holds requests back for the length of a `with` block."""

    def __init__(self):
        self._waiting = []
        self._open = asyncio.Event()
        self._open.set()

    def __enter__(self):
        self._open.clear()
        return self._waiting

    def __exit__(self, *_):
        self._open.set()

    async def hold(self, request):
        if not self._open.is_set():
            self._waiting.append(request)
            await self._open.wait()


async def until(condition, seconds=30):
    """Wait for `condition()` to be true, and return its value."""
    async with asyncio.timeout(seconds):
        while not (value := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return value
