"""An answer on its way into Slack: streamed where that works, else posted and then updated."""

import asyncio
import logging
import re
import string
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from adapters.platform import Button, PlatformError
from adapters.slack.api import Api, required
from adapters.slack.layout import BLANK, Part, deliver, lay_out, post
from adapters.slack.messages import Installation, moment, permalink, person
from memory.records import Message, Source

log = logging.getLogger(__name__)

ADDRESS = re.compile(r"://|www\.|\w\.[a-z]{2,24}[/?]", re.IGNORECASE)
WORD_CHARACTERS = string.ascii_letters + string.digits + string.punctuation


@dataclass(frozen=True)
class Place:
    """Where an answer goes, and for whom. Slack's own ids."""

    channel: str
    thread: str | None
    question: str
    user: str
    team: str | None


@dataclass
class Draft:
    """One message of an answer."""

    api: Api
    place: Place
    ts: str
    shown: Part
    streaming: bool = False
    previews_off: bool = True

    @classmethod
    async def streamed(cls, api: Api, place: Place) -> "Draft":
        response = await api.attempt(
            "chat.startStream",
            channel=place.channel,
            thread_ts=place.thread,
            recipient_user_id=place.user,
            recipient_team_id=place.team,
        )
        return cls(api, place, required(response, "ts"), Part(""), streaming=True, previews_off=False)

    @classmethod
    async def posted(cls, api: Api, place: Place, part: Part) -> "Draft":
        return cls(api, place, await post(api, part, place.channel, place.thread), part)

    async def show(self, part: Part, *, final: bool) -> None:
        # A stream has no switch for link previews, so it gives way to a post before its first address.
        if not self.previews_off and ADDRESS.search(part.text):
            await self._repost(part)
        elif not (self.streaming and await self._extend(part, final)):
            await self._end_stream()
            await self._update(part, final)
        self.shown = part

    async def _extend(self, part: Part, final: bool) -> bool:
        """False if the stream cannot get there: it only grows, and Slack ends it after some minutes."""
        if not part.text.startswith(self.shown.text):
            return False
        added = part.text.removeprefix(self.shown.text) or None
        try:
            if final:
                await self._call("chat.stopStream", markdown_text=added, blocks=part.footer() or None)
                self.streaming = False
            elif added:
                await self._call("chat.appendStream", markdown_text=added)
        except PlatformError as error:
            log.info("Going on with an answer by updates: %s", error)
            return False
        return True

    async def _end_stream(self) -> None:
        if self.streaming:
            self.streaming = False
            with suppress(PlatformError):
                await self._call("chat.stopStream")

    async def _update(self, part: Part, final: bool) -> None:
        if part == self.shown:
            return
        try:
            await deliver(part, lambda content: self._call("chat.update", **content))
        except PlatformError:
            if not final:
                raise
            await self._repost(part)

    async def _repost(self, part: Part) -> None:
        await self._end_stream()
        successor = await post(self.api, part, self.place.channel, self.place.thread)
        with suppress(PlatformError):
            await self._call("chat.delete")
        self.ts, self.previews_off = successor, True

    async def delete(self) -> None:
        await self._call("chat.delete")

    async def _call(self, method: str, **arguments: object) -> None:
        await self.api.call(method, channel=self.place.channel, ts=self.ts, **arguments)


class SlackReply:
    def __init__(self, first: Draft, workspace: Installation) -> None:
        self._drafts = [first]
        self._workspace = workspace
        self._text = ""
        self._finishing = asyncio.Event()
        self._pump: asyncio.Task[None] | None = None

    @classmethod
    async def begin(cls, api: Api, place: Place, workspace: Installation) -> "SlackReply":
        if place.thread:  # Slack streams only into threads
            try:
                return cls(await Draft.streamed(api, place), workspace)
            except PlatformError as error:
                log.info("Posting an answer instead of streaming it: %s", error)
        return cls(await Draft.posted(api, place, Part(BLANK)), workspace)

    async def write(self, text: str) -> None:
        self._text += text
        if not self._pump or self._pump.done():
            self._pump = asyncio.create_task(self._keep_up())

    async def take_back(self) -> None:
        self._text = ""
        await self._stop_pump()
        self._finishing.clear()
        while len(self._drafts) > 1:
            await self._drafts.pop().delete()
        await self._drafts[0].show(Part(BLANK if self._drafts[0].shown.text else ""), final=False)

    async def _stop_pump(self) -> None:
        self._finishing.set()
        if self._pump:
            await self._pump

    async def finish(self, sources: Sequence[Source], buttons: Sequence[Button] = ()) -> Message:
        await self._stop_pump()
        await self._show(lay_out(self._text, sources, buttons, answer=True), final=True)
        ts, place = self._drafts[0].ts, self._drafts[0].place
        return Message(
            id=ts,
            author=person(self._workspace.lore_user or "", self._workspace),
            time=moment(ts),
            text=self._text,
            thread=place.thread,
            reply_to=place.question,
            url=permalink(self._workspace.url, place.channel, ts, place.thread),
        )

    async def _keep_up(self) -> None:
        """Ends once it has caught up, so that an abandoned reply leaves no task behind."""
        sent = ""
        while sent != (text := self._whole_words()) and not self._finishing.is_set():
            sent = text
            try:
                await self._show(lay_out(text), final=False)
            except PlatformError as error:
                log.warning("An answer is falling behind: %s", error)
            last = self._drafts[-1]
            pause = last.api.timings.slack_append if last.streaming else last.api.timings.slack_update
            with suppress(TimeoutError):
                await asyncio.wait_for(self._finishing.wait(), pause)

    def _whole_words(self) -> str:
        """The last word waits, since the next chunk could make a ping or an address of it."""
        return self._text.rstrip(WORD_CHARACTERS).rstrip()

    async def _show(self, parts: Sequence[Part], *, final: bool) -> None:
        first = self._drafts[0]
        for index, part in enumerate(parts):
            if index < len(self._drafts):
                await self._drafts[index].show(part, final=final or index < len(parts) - 1)
            else:
                self._drafts.append(await Draft.posted(first.api, first.place, part))
