"""The terminal as a platform. Every line is addressed to Lore, and whoever types it is an admin."""

import asyncio
import re
import threading
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future
from datetime import datetime
from typing import TextIO

from adapters.platform import (
    Access,
    Audience,
    Button,
    Card,
    Handler,
    Mention,
    Page,
    Posted,
    Pressed,
    Rights,
    Words,
)
from memory.records import MAX_MESSAGE_CHARS, Author, ChannelInfo, Message, Role, Source

LORE = Author("terminal:lore", "Lore", Role.LORE)
TAKEN_BACK = "\n\n(Lore takes that back.)\n\n"  # a terminal cannot unprint

_MENTION = re.compile(r"\s*@lore\b[\s:,，：]*", re.IGNORECASE | re.ASCII)
_COMMAND = re.compile(r"/([\w-]+)(?:\s|$)")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Without the characters that would steer a terminal."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def source_lines(sources: Sequence[Source]) -> str:
    return "".join(f"[{number}] {_described(source)}\n" for number, source in enumerate(sources, 1))


def _described(source: Source) -> str:
    parts = [source.channel and f"#{source.channel}", source.author, source.place, f"{source.time:%Y-%m-%d}"]
    return " ".join(f"{', '.join(filter(None, parts))} {source.url or source.id or ''}".split())


async def next_line(lines: Iterator[str]) -> str:
    """Empty at the end. Read on a daemon thread, since Ctrl-C cannot cancel one that waits for a key."""
    line: Future[str] = Future()

    def read() -> None:
        if line.set_running_or_notify_cancel():
            try:
                line.set_result(next(lines, ""))
            except Exception as error:
                line.set_exception(error)

    threading.Thread(target=read, daemon=True).start()
    return await asyncio.wrap_future(line)


class Terminal:
    name = "terminal"
    by_invitation = False
    speakers_may_read = True
    alive = True
    idle = True  # it reads no line while it handles one
    audience_changes = 0
    parts = ()  # what is printed cannot be retracted

    def __init__(
        self,
        channel: ChannelInfo,
        user: Author,
        commands: Collection[str],
        clock: Callable[[], datetime],
        keys: TextIO,
        screen: TextIO,
    ) -> None:
        self._channel = channel
        self._user = user
        self._commands = commands
        self._clock = clock
        self._keys = keys
        self._screen = screen
        self._buttons: tuple[Button, ...] = ()
        self._closed: OSError | None = None

    async def run(self, handle: Handler) -> None:
        """Returns at the end of the input."""
        while line := await self._read_line():
            text, buttons, self._buttons = line.strip(), self._buttons, ()
            if button := _chosen(buttons, text):
                await handle(Pressed(self._user, button.token, self._respond))
            elif refusal := self._refusal(text):
                self._show(f"{refusal}\n")
            elif text:
                await handle(self._posted(text))

    async def rights(self, channel: str, author: str) -> Rights:
        return Rights.ADMIN

    async def server_of(self, channel: str) -> str | None:
        return None

    async def parent_of(self, channel: str) -> str | None:
        return None

    async def direct_conversations(self) -> Sequence[ChannelInfo]:
        return ()

    async def access(
        self, author: str, channels: Sequence[str], *, background: bool = False
    ) -> Mapping[str, Access]:
        return dict.fromkeys(channels, Access.JOINED)

    async def audience(self, channel: str, others: Sequence[str]) -> Audience:
        return Audience(full_members=True, may_read=frozenset(others))

    async def retract(self, channel: str, parts: Sequence[str], notice: str) -> None:
        self._show(f"{notice}\n")

    async def name_of(self, author: str, channel: str) -> str | None:
        return None

    async def language(self, author: str) -> str | None:
        return None

    async def invitations(self) -> Sequence[ChannelInfo]:
        return ()

    async def history(self, channel: str, cursor: str | None) -> Page:
        return Page((), (), None)

    async def thread(
        self, channel: str, thread: str, *, after: str | None = None, urgent: bool = False
    ) -> Sequence[Posted]:
        return ()

    async def announce(self, channel: str, card: Card) -> None:
        await self._respond(card)

    async def admins(self) -> Sequence[str]:
        return ()

    async def whisper(self, author: str, card: Card) -> str:
        await self._respond(card)
        return ""

    async def revise(self, message: str, text: str) -> None:
        """What is printed stays."""

    async def write(self, text: str) -> None:
        self._show(text)

    async def take_back(self) -> None:
        self._show(TAKEN_BACK)

    async def finish(self, sources: Sequence[Source], buttons: Sequence[Button] = ()) -> Message:
        await self._respond(Card("", tuple(sources), tuple(buttons)))
        return Message(uuid.uuid4().hex, LORE, self._clock(), "")

    def _refusal(self, text: str) -> str | None:
        if len(text) > MAX_MESSAGE_CHARS:
            return f"That line is over the limit of {MAX_MESSAGE_CHARS:,} characters; send a shorter one."
        # Or else the words of a mistyped /forget would be stored, and sent to the model.
        if (command := _COMMAND.match(_unmentioned(text))) and command[1].casefold() not in self._commands:
            return f"There is no /{command[1]}; the commands are /{', /'.join(self._commands)}."
        return None

    def _posted(self, text: str) -> Posted:
        async def reply() -> "Terminal":
            return self

        words = Words(_unmentioned(text))
        message = Message(uuid.uuid4().hex, self._user, self._clock(), text)
        return Posted(self._channel, message, Mention(words, reply, self._respond))

    async def _respond(self, card: Card) -> None:
        self._buttons = card.buttons
        choices = "  ".join(f"{key}) {button.label}" for key, button in _keyed(card.buttons).items())
        self._show(f"{card.text}\n{source_lines(card.sources)}{choices}\n")

    def _show(self, text: str) -> None:
        try:
            print(printable(text), end="", file=self._screen, flush=True)
        except OSError as error:  # the bot would log it and go on asking the model, for nobody
            self._closed = error

    async def _read_line(self) -> str:
        if self._keys.isatty():
            self._show("> ")
        if self._closed:
            raise self._closed
        return await next_line(self._keys)


def _unmentioned(text: str) -> str:
    mentioned = _MENTION.match(text)
    return text[mentioned.end() :] if mentioned else text


def _keyed(buttons: Sequence[Button]) -> dict[str, Button]:
    """Ratings take "+" and "-". They follow every answer, after which "1" or "y" may be meant for Lore."""
    choices = [button for button in buttons if button.rating is None]
    ratings = {"+" if button.rating else "-": button for button in buttons if button.rating is not None}
    return {str(place): button for place, button in enumerate(choices, 1)} | ratings


def _chosen(buttons: Sequence[Button], typed: str) -> Button | None:
    """By its key or label. "y" is the first choice, and "n" the last of several."""
    choices = [button for button in buttons if button.rating is None]
    answers = {"y": choices[0], "yes": choices[0]} if choices else {}
    answers |= {"n": choices[-1], "no": choices[-1]} if len(choices) > 1 else {}
    answers |= _keyed(buttons) | {button.label.casefold(): button for button in buttons}
    return answers.get(typed.casefold())
