"""For `lore doctor`: Slack's verdict on the blocks that Lore would send, with nothing posted."""

import json
from datetime import UTC, datetime

from adapters.platform import Button, Finding, PlatformError
from adapters.slack.api import Api, Refusal
from adapters.slack.layout import classic, lay_out, modern
from memory.records import Source

_SOURCE = Source("Mei", datetime(2026, 3, 14, tzinfo=UTC), "1", "https://example.com/1", "general")
_BUTTONS = (
    Button("Confirm", "1", danger=True),
    Button("👍", "2", rating=True),
    Button("👎", "3", rating=False),
)


async def validated(api: Api) -> Finding:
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
