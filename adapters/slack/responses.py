"""Responses to commands, buttons and mentions, which only their caller sees."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import ClientError, ClientSession, ClientTimeout

from adapters.platform import Card, PlatformError
from adapters.slack.api import Api, Refusal, proxy_for
from adapters.slack.directory import is_dm
from adapters.slack.layout import Part, classic, deliver, lay_out, post, post_card

log = logging.getLogger(__name__)

RESPONSE_URL_USES = 5
TIMEOUT = ClientTimeout(total=30)
# The bot, which has the notices, never hears of a group DM.
NO_GROUP_DMS = Card(
    "I don't work in group DMs. Ask me in a channel, or send me a DM.\n"
    "我无法在群组私信中工作。请在频道里问我，或直接私信我。"
)


@dataclass
class Responder:
    """Tries the response URL, which works where Lore is not, an ephemeral message, and lastly a DM.

    In Lore's own DM it posts an ordinary message, since an ephemeral one is lost on a reload.
    """

    api: Api
    channel: str
    user: str
    thread: str | None = None
    response_url: str | None = None
    replacing: bool = False  # the card whose button was pressed, which is all that a response URL can replace
    uses: int = 0
    _life_sign: asyncio.Task[None] | None = None

    async def respond(self, card: Card) -> None:
        if card.interim and not self.replacing:
            self._life_sign = self._life_sign or asyncio.create_task(self._show_if_slow(card))
            return
        if self._life_sign:
            self._life_sign.cancel()
        if await self._posted_in_dm(card):
            return
        if card.sent_by_dm:  # an ephemeral message reaches only someone who is still there
            with suppress(PlatformError):
                await post_card(self.api, card, self.user)
                card = Card(card.sent_by_dm)
        await self._show(card)

    async def _posted_in_dm(self, card: Card) -> bool:
        """Slack refuses it in a DM between people, where a command can be typed too."""
        if self.replacing or not is_dm(self.channel):
            return False
        try:
            await post_card(self.api, card, self.channel, self.thread)
        except PlatformError:
            return False
        return True

    async def _show_if_slow(self, card: Card) -> None:
        await asyncio.sleep(self.api.timings.slack_life_sign)
        with suppress(PlatformError):
            await self._show(card)

    async def _show(self, card: Card) -> None:
        for part in lay_out(card.text, card.sources, card.buttons):
            await self._send(part)
            self.replacing &= card.interim

    async def _send(self, part: Part) -> None:
        routes = [self._by_url, self._ephemerally]
        if self.thread and not self.replacing:
            routes.reverse()  # a response URL cannot start a message in a thread
        for route in routes:
            try:
                await route(part)
                return
            except PlatformError as error:
                log.debug("Responding another way: %s", error)
        await post(self.api, part, self.user)

    async def _ephemerally(self, part: Part) -> None:
        place = {"channel": self.channel, "user": self.user, "thread_ts": self.thread}
        await deliver(part, lambda content: self.api.call("chat.postEphemeral", **place, **content))

    async def _by_url(self, part: Part) -> None:
        if not self.response_url or self.uses >= RESPONSE_URL_USES:
            raise PlatformError("No response URL is left")
        self.uses += 1
        quiet = {"response_type": "ephemeral", "unfurl_links": False, "unfurl_media": False}
        payload = classic(part) | quiet | {"replace_original": self.replacing}
        try:
            async with (
                ClientSession(timeout=TIMEOUT, proxy=proxy_for(self.response_url)) as session,
                session.post(self.response_url, json=payload) as response,
            ):
                body = await response.read()
        except (ClientError, OSError) as error:
            raise PlatformError(f"Slack did not take a response: {type(error).__name__}") from None
        if b"invalid_blocks" in body or not response.ok:
            raise Refusal("a response", f"HTTP {response.status}")
