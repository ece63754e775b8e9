"""What `lore doctor` asks of Slack. It posts nothing, and opens no socket that would take events."""

import json
from datetime import UTC, datetime

from slack_sdk.web.async_slack_response import AsyncSlackResponse

from adapters.platform import Button, Finding, PlatformError
from adapters.slack.api import Api, Refusal
from adapters.slack.layout import classic, lay_out, modern
from adapters.slack.manifest import SCOPES
from adapters.slack.tokens import identity, socket_url
from memory.errors import LoreError
from memory.records import Source

_SOURCE = Source("Mei", datetime(2026, 3, 14, tzinfo=UTC), "1", "https://example.com/1", "general")
_BUTTONS = (
    Button("Confirm", "1", danger=True),
    Button("👍", "2", rating=True),
    Button("👎", "3", rating=False),
)


async def examine(api: Api, app_token: str) -> list[Finding]:
    try:
        findings = [Finding("SLACK_BOT_TOKEN"), *_scopes(await identity(api)), await _sample_verdict(api)]
    except LoreError as error:
        findings = [_problem("SLACK_BOT_TOKEN", error)]
    try:
        await socket_url(api, app_token)
    except LoreError as error:
        return [*findings, _problem("SLACK_APP_TOKEN", error)]
    return [*findings, Finding("SLACK_APP_TOKEN")]


def _scopes(response: AsyncSlackResponse) -> list[Finding]:
    # A proxy may strip the header, and then there is nothing to judge by.
    if (header := response.headers.get("x-oauth-scopes")) is None:
        return []
    granted = {scope.strip() for scope in header.split(",")}
    missing = ", ".join(scope for scope in SCOPES if scope not in granted)
    problem = (
        f"The app lacks {missing}: paste the output of `lore manifest` into it again, then reinstall it."
    )
    return [Finding("Slack scopes", problem if missing else None)]


def _problem(setting: str, error: LoreError) -> Finding:
    if isinstance(error, PlatformError):
        return Finding(setting, f"{error}; check the network and LORE_SLACK_API_URL.")
    return Finding(setting, str(error))


async def _sample_verdict(api: Api) -> Finding:
    """Whether Slack would take the blocks that Lore sends."""
    subject = "Slack's verdict on a sample answer and card"
    (part,) = lay_out("The launch is on **Monday** [1].", [_SOURCE], _BUTTONS, answer=True)
    try:
        if not await _is_valid(api, classic(part)["blocks"]):
            return Finding(subject, "Slack rejects the card, so commands cannot respond; upgrade Lore.")
        if not await _is_valid(api, modern(part)["blocks"]):
            return Finding(
                subject, advice="Slack rejects the answer's Markdown, so Lore will use plainer blocks."
            )
    except PlatformError as error:
        return Finding(subject, advice=f"Slack gave none. {error}.")
    return Finding(subject)


async def _is_valid(api: Api, blocks: object) -> bool:
    try:
        await api.attempt("blocks.validate", blocks=json.dumps(blocks))
    except Refusal as refusal:
        if refusal.code != "invalid_blocks":
            raise
        return False
    return True
