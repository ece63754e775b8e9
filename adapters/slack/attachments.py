"""Tells a message's attachments apart: its own content, forwards, and previews of its links."""

import re

from adapters.slack.blocks import Json, body, lines

CHAT_KEYS = ("is_share", "is_msg_unfurl", "is_reply_unfurl", "is_thread_root_unfurl", "message_blocks")
LINK_KEYS = ("is_app_unfurl", "from_url", "original_url")
CHAT_ADDRESS = re.compile(
    r"https?://(?:[\w.-]+\.)?(?:slack(?:-gov)?\.com/(?:archives|client|docs|files|lists)|discord(?:app)?\.com/channels)/",
    re.IGNORECASE,
)


def content(message: Json) -> list[str]:
    """The tables and the alerts that belong to the message itself, as mrkdwn."""
    return [words(each) for each in _all(message) if not _has(each, *CHAT_KEYS, *LINK_KEYS)]


def shares(message: Json) -> list[Json]:
    return [each for each in _all(message) if each.get("is_share")]


def previews(message: Json) -> list[str]:
    """Of web pages only. That of a chat message holds another channel's words, out of an erasure's reach."""
    pages = (each for each in _all(message) if _has(each, *LINK_KEYS) and not _shows_chat(each))
    return [lines([page.get("title"), body(page)]) for page in pages]


def words(attachment: Json) -> str:
    title, address = attachment.get("title"), attachment.get("title_link")
    fields = (
        ": ".join(str(field[key]) for key in ("title", "value") if field.get(key) not in (None, ""))
        for field in attachment.get("fields") or []
    )
    heading = f"<{address}|{title}>" if title and address else title
    said = body(attachment | {"blocks": attachment.get("blocks") or _forwarded_blocks(attachment)})
    return lines([attachment.get("pretext"), heading, said, *fields]) or attachment.get("fallback") or ""


def _forwarded_blocks(share: Json) -> list[Json]:
    messages = (entry.get("message") or {} for entry in share.get("message_blocks") or [])
    return [block for message in messages for block in message.get("blocks") or []]


def _shows_chat(attachment: Json) -> bool:
    addresses = (attachment.get(key) or "" for key in ("from_url", "original_url", "app_unfurl_url"))
    return _has(attachment, *CHAT_KEYS, "channel_id") or any(map(CHAT_ADDRESS.match, addresses))


def _all(message: Json) -> list[Json]:
    return message.get("attachments") or []


def _has(attachment: Json, *keys: str) -> bool:
    return any(attachment.get(key) for key in keys)
