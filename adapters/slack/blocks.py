"""Flattens Block Kit blocks and attachments into mrkdwn, the markup of a message's plain text."""

import html
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

CONTROLS = {"actions", "input", "context_actions"}
RUNS = {"rich_text_section", "rich_text_preformatted", "rich_text_quote"}


def escape(text: str) -> str:
    return html.escape(text, quote=False)


def lines(parts: Iterable[str | None]) -> str:
    return "\n".join(part for part in parts if part)


def body(message: Json) -> str:
    """What a message itself says, without its attachments."""
    text: str = message.get("text") or ""
    blocks = message.get("blocks") or []
    # For what a person typed, the blocks only repeat the text.
    if text and all(block.get("type") == "rich_text" for block in blocks):
        return text
    shown = lines(map(flatten, blocks))
    return shown if text in shown else lines([text, shown])


def attachment_body(attachment: Json) -> str:
    title, address = attachment.get("title"), attachment.get("title_link")
    fields = (
        ": ".join(str(field[key]) for key in ("title", "value") if field.get(key) not in (None, ""))
        for field in attachment.get("fields") or []
    )
    heading = f"<{address}|{title}>" if title and address else title
    return lines([attachment.get("pretext"), heading, body(attachment), *fields]) or (
        attachment.get("fallback") or ""
    )


def flatten(node: Json) -> str:
    """The words in a block, or in any element of one."""
    match node:
        case {"type": kind} if kind in CONTROLS:
            return ""
        case {"type": "mrkdwn", "text": str(text)}:
            return text
        case {"type": "link", "url": url}:
            return f"<{escape(url)}|{escape(node.get('text') or url)}>"
        case {"type": "user", "user_id": user}:
            return f"<@{user}>"
        case {"type": "channel", "channel_id": channel}:
            return f"<#{channel}>"
        case {"type": "broadcast", "range": audience}:
            return f"<!{audience}>"
        case {"type": "emoji", "name": name}:
            return f":{name}:"
        case {"type": "table", "rows": rows}:
            return lines(" | ".join(flatten(cell or {}) for cell in row) for row in rows)
        case {"type": kind, "elements": elements} if kind in RUNS:
            return "".join(map(flatten, elements))
        case {"text": str(text)} | {"alt_text": str(text)}:
            return escape(text)
    children = [node.get("text"), *(node.get("fields") or []), *(node.get("elements") or [])]
    return lines(flatten(child) for child in children if child)
