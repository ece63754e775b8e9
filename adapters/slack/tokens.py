"""Tries the two tokens, and tells a fault that the operator must mend from an outage."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from slack_sdk.web.async_slack_response import AsyncSlackResponse

from adapters.slack.api import Api, Refusal
from memory.errors import LoreError

FIXES = {
    "SLACK_BOT_TOKEN": "install the app and copy the xoxb- token from its OAuth & Permissions page",
    "SLACK_APP_TOKEN": "generate an xapp- token with connections:write on the app's Basic Information page",
}
TOKEN_FAULTS = {
    "account_inactive",
    "invalid_auth",
    "invalid_token",
    "missing_scope",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
}


async def identity(api: Api) -> AsyncSlackResponse:
    """Who the bot token belongs to."""
    with _trying("SLACK_BOT_TOKEN", api.token, api.url):
        return await api.call("auth.test")


async def socket_url(api: Api, app_token: str) -> str:
    with _trying("SLACK_APP_TOKEN", app_token, api.url):
        return str(await api.field("apps.connections.open", "url", app_token=app_token))


@contextmanager
def _trying(setting: str, token: str, url: str) -> Iterator[None]:
    if not re.match(r"https?://[^/]", url):
        raise LoreError("LORE_SLACK_API_URL is not a web address: unset it, or give one with https://.")
    # Slack would accept a user's token, and Lore would take that person's messages for its own.
    if not re.fullmatch(r"[!-~]+", token) or token.startswith("xoxp-"):
        raise LoreError(f"{setting} is missing or of the wrong kind: {FIXES[setting]}.")
    try:
        yield
    except Refusal as refusal:
        if refusal.code not in TOKEN_FAULTS:
            raise
        raise LoreError(f"Slack refused {setting} ({refusal.code}): {FIXES[setting]}.") from None
