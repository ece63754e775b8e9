"""Flattens Block Kit blocks into mrkdwn, the markup of a message's plain text."""

import html
from collections.abc import Iterable, Iterator
from typing import Any

Json = dict[str, Any]

CONTROLS = {"actions", "input", "context_actions", "button"}
RUNS = {"rich_text_section", "rich_text_preformatted", "rich_text_quote"}
# Where a block of any kind, known or not, keeps words for people to read.
WORD_KEYS = {"title", "subtitle", "text", "body", "description", "details", "caption", "alt_text", "fallback"}


def escape(text: str) -> str:
    return html.escape(text, quote=False)


def lines(parts: Iterable[str | None]) -> str:
    return "\n".join(part for part in parts if part)


def body(message: Json) -> str:
    """What a message itself says, without its attachments."""
    text: str = message.get("text") or ""
    blocks = message.get("blocks") or []
    rich = [block for block in blocks if block.get("type") == "rich_text"]
    # For what a person typed, rich text only repeats the text. An app's text may be a mere headline.
    typed = message.get("user") and not message.get("bot_id")
    if text and (typed or _repeats(lines(map(flatten, rich)), text)):
        blocks = [block for block in blocks if block not in rich]
    shown = lines(map(flatten, blocks))
    return shown if text in shown else lines([text, shown])


def flatten(node: Json) -> str:
    """The words in a block, or in any element of one."""
    match node:
        case {"type": kind} if kind in CONTROLS:
            return ""
        case {"type": "mrkdwn", "text": str(text)}:
            return text
        case {"type": "link", "url": url}:
            return f"<{escape(url)}|{escape(node['text'])}>" if node.get("text") else f"<{escape(url)}>"
        case {"type": "user", "user_id": user}:
            return f"<@{user}>"
        case {"type": "channel", "channel_id": channel}:
            return f"<#{channel}>"
        case {"type": "usergroup"}:
            return "<!subteam>"
        case {"type": "broadcast", "range": audience}:
            return f"<!{audience}>"
        case {"type": "emoji", "name": name}:
            return f":{name}:"
        case {"type": "raw_number", "value": int() | float() | str() as number}:
            return escape(str(node.get("text") or number))
        case {"type": "table" | "data_table", "rows": rows}:
            return lines([*_words(node.get("caption")), *(" | ".join(map(_cell, row)) for row in rows)])
        case {"type": kind, "elements": elements} if kind in RUNS:
            return "".join(map(flatten, elements))
    inner = (value for key, value in node.items() if key in WORD_KEYS or isinstance(value, dict | list))
    return lines(words for value in inner if value is not node.get("accessory") for words in _words(value))


def _words(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield escape(value)
    elif isinstance(value, dict):
        yield flatten(value)
    elif isinstance(value, list):
        yield from (words for item in value if not isinstance(item, str) for words in _words(item))


def _cell(cell: object) -> str:
    return " ".join(_words(cell)).replace("\n", " ")


def _repeats(shown: str, text: str) -> bool:
    """Whether the text has all of its letters, in order. Their markup differs."""
    rest = iter(text)
    return all(letter in rest for letter in shown if letter.isalnum())
