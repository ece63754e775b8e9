"""Responses to commands, buttons and mentions, which only their caller sees."""

import logging
from dataclasses import dataclass
from enum import Enum, auto

from aiohttp import ClientError, ClientSession, ClientTimeout

from adapters.platform import Card, PlatformError
from adapters.slack.api import Api, Refusal, proxy_for
from adapters.slack.layout import Part, classic, deliver, lay_out, post

log = logging.getLogger(__name__)

RESPONSE_URL_USES = 5
INTERIM_USES = 2  # the others are kept for the response itself
TIMEOUT = ClientTimeout(total=30)
# The bot, which has the notices, never hears of a group DM.
NO_GROUP_DMS = Card(
    "I don't work in group DMs. Ask me in a channel, or send me a DM.\n"
    "我无法在群组私信中工作。请在频道里问我，或直接私信我。"
)


class Original(Enum):
    """The one message that a response URL can replace."""

    PENDING = auto()  # a command's is its first response
    REPLACEABLE = auto()
    KEPT = auto()


@dataclass
class Responder:
    """Tries the response URL, which works where Lore is not, an ephemeral message, and lastly a DM."""

    api: Api
    channel: str
    user: str
    thread: str | None = None
    response_url: str | None = None
    original: Original = Original.KEPT
    uses: int = 0
    responded: bool = False

    async def respond(self, card: Card) -> None:
        # A sign of life that cannot take another's place would only pile up.
        if card.interim and self.responded and (self.original is Original.KEPT or self.uses >= INTERIM_USES):
            return
        self.responded = True
        for part in lay_out(card.text, card.sources, card.buttons):
            await self._send(part)
            replaceable = card.interim and self.original is not Original.KEPT
            self.original = Original.REPLACEABLE if replaceable else Original.KEPT

    async def _send(self, part: Part) -> None:
        routes = [self._by_url, self._ephemerally]
        if self.thread and self.original is Original.KEPT:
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
        payload = classic(part) | quiet | {"replace_original": self.original is Original.REPLACEABLE}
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
