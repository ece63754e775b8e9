"""Calls to Slack's Web API: rate limits are waited out, and errors hold neither text nor tokens."""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Awaitable, Callable
from time import monotonic
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError
from slack_sdk.proxy_env_variable_loader import load_http_proxy_from_env
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from adapters.platform import PlatformError
from adapters.slack.blocks import Json
from adapters.timings import PlatformTimings

PAGE_SIZE = 200  # the most that Slack advises
LONGEST_PAGE = 999  # for lists that a member waits for
RETRY_SECONDS = 30  # for a rate limit that names no time
LOOPBACK = {"localhost", "127.0.0.1", "::1"}

# Slack's libraries log whole payloads and the socket's secret address, so they get no say.
SILENT = logging.Logger("slack")
SILENT.disabled = True

Call = Callable[..., Awaitable[AsyncSlackResponse]]  # takes a method and its arguments


class Refusal(PlatformError):
    """Slack answered, with an error code."""

    def __init__(self, method: str, code: str, retry_after: float = 0, needed: str = "") -> None:
        super().__init__(f"Slack refused {method}: {code}")
        self.code = code
        self.retry_after = retry_after
        self.needed = needed  # the scopes that would have helped


class Api:
    def __init__(self, token: str, url: str, timings: PlatformTimings) -> None:
        self.url = url
        self.timings = timings
        self.token = token.strip()
        self.client = AsyncWebClient(self.token, base_url=url, logger=SILENT, retry_handlers=[])
        self.client.proxy = proxy_for(url)

    async def call(self, method: str, **arguments: Any) -> AsyncSlackResponse:
        while True:
            try:
                return await self.attempt(method, **arguments)
            except Refusal as refusal:
                if refusal.code != "ratelimited":
                    raise
                await asyncio.sleep(refusal.retry_after)

    async def attempt(self, method: str, **arguments: Any) -> AsyncSlackResponse:
        """For a call that is better dropped than late: a rate limit is a refusal like any other."""
        try:
            response: AsyncSlackResponse = await getattr(self.client, method.replace(".", "_"))(**arguments)
        except SlackApiError as error:
            raise _refusal(method, error.response) from None
        except (ClientError, OSError) as error:
            raise PlatformError(f"Slack did not answer {method}: {type(error).__name__}") from None
        except AttributeError:
            # How the SDK takes a plain-text body, such as a proxy's greeting.
            raise Refusal(method, "unreadable_response") from None
        return response

    async def field(self, method: str, key: str, **arguments: Any) -> Any:
        return required(await self.call(method, **arguments), key)


class Pacer:
    """Keeps background calls to a part of each method's rate limit, so that the rest is left to members."""

    def __init__(self, api: Api, calls_a_minute: int) -> None:
        self._api = api
        self._calls: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=calls_a_minute))

    async def call(self, method: str, **arguments: Any) -> AsyncSlackResponse:
        calls, minute = self._calls[method], self._api.timings.slack_minute
        while len(calls) == calls.maxlen and (wait := calls[0] + minute - monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(wait)
        calls.append(monotonic())
        return await self._api.call(method, **arguments)

    async def at_once(self, method: str, **arguments: Any) -> AsyncSlackResponse:
        """Call without waiting. It is counted all the same, so that the background gives way."""
        self._calls[method].append(monotonic())
        return await self._api.attempt(method, **arguments)


async def pages(
    call: Call, method: str, key: str, **arguments: Any
) -> AsyncIterator[tuple[list[Json], bool]]:
    """Each page's items, and whether more follow. A short or empty page is not the end."""
    arguments.setdefault("limit", PAGE_SIZE)
    cursor = None
    while True:
        response = await call(method, cursor=cursor, **arguments)
        cursor = response.get("response_metadata", Json()).get("next_cursor")
        yield required(response, key), bool(cursor or response.get("has_more"))
        if not cursor:
            return


async def listing(call: Call, method: str, key: str, **arguments: Any) -> list[Json]:
    return [item async for items, _ in pages(call, method, key, **arguments) for item in items]


def proxy_for(url: str) -> str | None:
    """The SDK takes a proxy from the environment, but overlooks NO_PROXY."""
    host = urlsplit(url).hostname or ""
    return None if host in LOOPBACK or proxy_bypass(host) else load_http_proxy_from_env(SILENT)


def required(response: AsyncSlackResponse, key: str) -> Any:
    if (value := response.get(key)) is None:
        raise PlatformError(f"Slack's response has no {key}")
    return value


def _refusal(method: str, response: object) -> Refusal:
    if not isinstance(response, AsyncSlackResponse):
        return Refusal(method, "unreadable_response")
    data = response.data if isinstance(response.data, dict) else {}
    code = data.get("error")
    if response.status_code == 429 or code == "ratelimited":
        wait = response.headers.get("Retry-After", "")
        return Refusal(method, "ratelimited", int(wait) if wait.isdecimal() else RETRY_SECONDS)
    return Refusal(method, code or f"HTTP {response.status_code}", needed=data.get("needed") or "")
