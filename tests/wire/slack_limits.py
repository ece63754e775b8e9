"""Slack's documented limits on a message, what in one would ping or be previewed, and how it reads."""

import html
import re

CALLS_A_MINUTE = {
    "apps.connections.open": 1,
    **dict.fromkeys(["chat.startStream", "chat.stopStream", "users.list", "users.conversations"], 20),
    **dict.fromkeys(["conversations.history", "conversations.replies", "conversations.info"], 50),
    **dict.fromkeys(["chat.update", "chat.delete"], 50),
    "chat.postMessage": 60,
    **dict.fromkeys(
        ["auth.test", "chat.appendStream", "chat.postEphemeral", "users.info", "files.info"], 100
    ),
}
BURST = 5
PING = re.compile(r"<(?:@|!(?:here|channel|everyone|group|subteam))|@(?:here|channel|everyone)\b")
ADDRESS = re.compile(r"https?://|www\.")
MASKED_LINK = re.compile(r"\]\(\s*<?https?://|<https?://[^>]*\|")
LINK = re.compile(r"<(https?://[^|>]+)\|([^>]*)>")


def broken_limit(content, text_limit):
    """The error code that Slack would return."""
    text, markdown, blocks = content.get("text"), content.get("markdown_text"), content.get("blocks") or []
    if text and markdown:
        return "markdown_text_conflict"
    if len(text or "") > text_limit or len(markdown or "") > 12_000:
        return "msg_too_long"
    if sum(len(block["text"]) for block in blocks if block["type"] == "markdown") > 12_000:
        return "msg_blocks_too_long"
    return "invalid_blocks" if len(blocks) > 50 or not all(map(_valid, blocks)) else None


def disturbances(content, previews_off):
    """Source links, in context blocks, may be labelled and may close a stream. Other links may not."""
    words = "\n".join([content.get("text") or "", *_words(content)])
    loose = [element["text"] for element in _elements(content, "context") if not element.get("verbatim")]
    notes = [element["text"] for element in _elements(content, "context")]
    if PING.search("\n".join([words, *loose])) or any(re.search("<[@!]", note) for note in notes):
        yield "a ping"
    if ADDRESS.search(words) and not previews_off:
        yield "a link preview"
    if MASKED_LINK.search(words):
        yield "an address behind a label"


def visible(content):
    notes = [LINK.sub(r"\2 (\1)", element["text"]) for element in _elements(content, "context")]
    return html.unescape("\n".join([*(_words(content) or [content.get("text") or ""]), *notes]))


def buttons(content):
    return {element["text"]["text"]: element for element in _elements(content, "actions")}


def _words(content):
    blocks = [block for block in content.get("blocks") or [] if block["type"] in ("markdown", "section")]
    return [block["text"] if block["type"] == "markdown" else block["text"]["text"] for block in blocks]


def _elements(content, kind):
    return [
        item for block in content.get("blocks") or [] if block["type"] == kind for item in block["elements"]
    ]


def _valid(block):
    match block:
        case {"type": "markdown", "text": text}:
            return bool(text.strip())
        case {"type": "section", "text": {"text": text}}:
            return 0 < len(text) <= 3000
        case {"type": "context", "elements": elements}:
            return 0 < len(elements) <= 10 and all(0 < len(element["text"]) <= 3000 for element in elements)
        case {"type": "actions", "elements": elements}:
            distinct = len({element["action_id"] for element in elements}) == len(elements)
            fitting = all(0 < len(e["text"]["text"]) <= 75 and 0 < len(e["value"]) <= 2000 for e in elements)
            return 0 < len(elements) <= 25 and distinct and fitting
    return False
