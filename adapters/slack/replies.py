"""An answer on its way into Slack: posted with previews off, and then updated as it grows.

Slack's own streams have no switch for previews, so they would unfurl every citation.
"""

import asyncio
import logging
import string
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from adapters.platform import Button, PlatformError, Unreadable
from adapters.slack.api import Api, Refusal
from adapters.slack.layout import Part, deliver, lay_out, post
from adapters.slack.messages import Installation, moment, permalink, person
from memory.records import Message, Source

log = logging.getLogger(__name__)

# In the message itself, since Slack keeps a thread's own status for apps that are declared as agents.
WORKING = Part("⏳ …")
WORD_CHARACTERS = string.ascii_letters + string.digits + string.punctuation
FORBIDDEN = ("channel_not_found", "not_in_channel", "is_archived", "cant_delete_message")


@dataclass(frozen=True)
class Place:
    """Where an answer goes. Slack's own ids."""

    channel: str
    thread: str | None
    question: str


@dataclass
class Draft:
    """One message of an answer."""

    ts: str
    shown: Part


async def retract(api: Api, channel: str, parts: Sequence[str], notice: str) -> None:
    """Replace an answer with a notice. A channel that Slack cannot find may only be closed to Lore."""
    with suppress(Refusal):
        await deliver(
            Part(notice), lambda content: api.call("chat.update", channel=channel, ts=parts[0], **content)
        )
        parts = parts[1:]
    for ts in parts:
        try:
            await api.call("chat.delete", channel=channel, ts=ts)
        except Refusal as refusal:
            if refusal.code != "message_not_found":
                raise Unreadable(str(refusal)) if refusal.code in FORBIDDEN else refusal from None


class SlackReply:
    def __init__(self, api: Api, place: Place, workspace: Installation) -> None:
        self._api = api
        self._place = place
        self._workspace = workspace
        self._drafts: list[Draft] = []
        self._text = ""
        self._finishing = asyncio.Event()
        self._pump: asyncio.Task[None] | None = None

    @classmethod
    async def begin(cls, api: Api, place: Place, workspace: Installation) -> "SlackReply":
        """The placeholder also proves that Lore may post here, before an answer is paid for."""
        reply = cls(api, place, workspace)
        await reply._show([WORKING], final=True)
        return reply

    @property
    def parts(self) -> list[str]:
        return [draft.ts for draft in self._drafts]

    async def write(self, text: str) -> None:
        self._text += text
        if not self._pump or self._pump.done():
            self._pump = asyncio.create_task(self._keep_up())

    async def take_back(self) -> None:
        self._text = ""
        await self._stop_pump()
        self._finishing.clear()
        await self._show([WORKING], final=True)

    async def finish(self, sources: Sequence[Source], buttons: Sequence[Button] = ()) -> Message:
        await self._stop_pump()
        await self._show(lay_out(self._text, sources, buttons, answer=True), final=True)
        ts, place = self._drafts[0].ts, self._place
        return Message(
            id=ts,
            author=person(self._workspace.lore_user or "", self._workspace),
            time=moment(ts),
            text=self._text,
            thread=place.thread,
            reply_to=place.question,
            url=permalink(self._workspace.url, place.channel, ts, place.thread),
        )

    async def _stop_pump(self) -> None:
        self._finishing.set()
        if self._pump:
            await self._pump

    async def _keep_up(self) -> None:
        """Ends once it has caught up, so that an abandoned reply leaves no task behind."""
        sent = ""
        while sent != (text := self._whole_words()) and not self._finishing.is_set():
            sent = text
            try:
                await self._show(lay_out(text), final=False)
            except PlatformError as error:
                log.info("An answer is falling behind: %s", error)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._finishing.wait(), self._api.timings.slack_update)

    def _whole_words(self) -> str:
        """The last word waits, since the next chunk could make a ping of it."""
        return self._text.rstrip(WORD_CHARACTERS).rstrip()

    async def _show(self, parts: Sequence[Part], *, final: bool) -> None:
        for index, part in enumerate(parts):
            if index == len(self._drafts):
                self._drafts.append(await self._post(part))
            elif part != self._drafts[index].shown:
                self._drafts[index] = await self._update(self._drafts[index], part, final=final)
        while len(self._drafts) > len(parts):
            await self._delete(self._drafts.pop())

    async def _update(self, draft: Draft, part: Part, *, final: bool) -> Draft:
        """All answers share one rate limit. Under it a draft is skipped, and a final text is posted anew."""
        message = {"channel": self._place.channel, "ts": draft.ts}
        try:
            await deliver(part, lambda content: self._api.attempt("chat.update", **message, **content))
        except PlatformError:
            if not final:
                raise
            successor = await self._post(part)
            with suppress(PlatformError):
                await self._delete(draft)
            return successor
        return Draft(draft.ts, part)

    async def _post(self, part: Part) -> Draft:
        return Draft(await post(self._api, part, self._place.channel, self._place.thread), part)

    async def _delete(self, draft: Draft) -> None:
        await self._api.call("chat.delete", channel=self._place.channel, ts=draft.ts)
