"""Responses to commands and buttons, which only their caller sees."""

import logging
from dataclasses import dataclass
from functools import partial

from aiohttp import ClientError, ClientSession, ClientTimeout

from adapters.platform import Card, PlatformError
from adapters.slack.api import Api, Refusal
from adapters.slack.blocks import Json
from adapters.slack.layout import Part, deliver, lay_out

log = logging.getLogger(__name__)

RESPONSE_URL_USES = 5
TIMEOUT = ClientTimeout(total=30)


@dataclass
class Responder:
    """Prefers the response URL, which also works in conversations that Lore is not in."""

    api: Api
    channel: str
    user: str
    thread: str | None = None
    response_url: str | None = None
    replaces: bool = False  # the card whose button was pressed
    uses: int = 0

    async def respond(self, card: Card) -> None:
        for index, part in enumerate(lay_out(card.text, card.sources, card.buttons)):
            await self._send(part, replace=self.replaces and index == 0)

    async def _send(self, part: Part, *, replace: bool) -> None:
        if self.response_url and self.uses < RESPONSE_URL_USES:
            try:
                await deliver(part, partial(self._post_to, self.response_url, replace))
                return
            except PlatformError as error:
                log.info("Responding through the Web API instead: %s", error)
        place = {"channel": self.channel, "user": self.user, "thread_ts": self.thread}
        await deliver(part, lambda content: self.api.call("chat.postEphemeral", **place, **content))

    async def _post_to(self, url: str, replace: bool, content: Json) -> None:
        self.uses += 1
        quiet = {"response_type": "ephemeral", "unfurl_links": False, "unfurl_media": False}
        payload = content | quiet | {"replace_original": replace, "thread_ts": self.thread}
        given = {key: value for key, value in payload.items() if value is not None}
        try:
            async with (
                ClientSession(timeout=TIMEOUT, proxy=self.api.client.proxy) as session,
                session.post(url, json=given) as response,
            ):
                body = await response.read()
        except (ClientError, OSError) as error:
            raise PlatformError(f"Slack did not take a response: {type(error).__name__}") from None
        if b"invalid_blocks" in body:
            raise Refusal("a response", "invalid_blocks")
        if not response.ok:
            raise Refusal("a response", f"HTTP {response.status}")
