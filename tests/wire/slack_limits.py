"""Slack's documented limits on a message, what in one would ping or be previewed, and how it reads."""

import html
import re

CALLS_A_MINUTE = {
    "apps.connections.open": 1,
    **dict.fromkeys(["blocks.validate", "users.list"], 20),
    **dict.fromkeys(["conversations.history", "conversations.replies", "conversations.info"], 50),
    **dict.fromkeys(["chat.update", "chat.delete", "users.conversations"], 50),
    "chat.postMessage": 60,
    "conversations.members": 100,
    **dict.fromkeys(["auth.test", "chat.postEphemeral", "users.info", "files.info"], 100),
}
BURST = 5
PING = re.compile(r"<(?:@|!(?:here|channel|everyone|group|subteam))|@(?:here|channel|everyone)\b")
ADDRESS = re.compile(r"https?://|www\.")
MASKED_LINK = re.compile(r"\]\(\s*<?https?://|<https?://[^>]*\|")
LINK = re.compile(r"<(https?://[^|>]+)\|([^>]*)>")
MARKDOWN_LINK = re.compile(r"\[([^\[\]]*)\]\((https?://[^\s()]+)\)")
CITATION = re.compile(r"(?<!!)\[\d{4}-\d\d-\d\d\]\(https?://[^\s()]+\)|<https?://[^|>]+\|\d{4}-\d\d-\d\d>")
BARE_LINK = re.compile(r"<(https?://[^|>]+)>")
RESPONSE_BLOCKS = {"section", "context", "actions"}  # those that a response URL is known to take


def broken_limit(content, text_limit):
    """The error code that Slack would return."""
    text, markdown, blocks = content.get("text"), content.get("markdown_text"), content.get("blocks") or []
    if text and markdown:
        return "markdown_text_conflict"
    if len(text or "") > text_limit or len(markdown or "") > 12_000:
        return "msg_too_long"
    if sum(len(block["text"]) for block in blocks if block["type"] == "markdown") > 12_000:
        return "msg_blocks_too_long"
    ids = [block["block_id"] for block in blocks if "block_id" in block]
    valid = len(blocks) <= 50 and len(set(ids)) == len(ids) and all(map(_valid, blocks))
    return None if valid else "invalid_blocks"


def disturbances(content, previews_off):
    """A citation's date may be a link. No other words may."""
    words = "\n".join([content.get("text") or "", *_words(content)])
    if PING.search(words):
        yield "a ping"
    if ADDRESS.search(words) and not previews_off:
        yield "a link preview"
    if MASKED_LINK.search(CITATION.sub("", words)):
        yield "an address behind a label"


def visible(content):
    texts = [
        MARKDOWN_LINK.sub(r"\1 (\2)", block["text"]).replace(r"\_", "_")
        if block["type"] == "markdown"
        else LINK.sub(r"\2 (\1)", BARE_LINK.sub(r"\1", block["text"]["text"]))
        for block in content.get("blocks") or []
        if block["type"] in ("markdown", "section")
    ]
    return html.unescape("\n".join(texts or [content.get("text") or ""]))


def buttons(content):
    """By label: the action that a press reports."""
    found = {}
    for block in content.get("blocks") or []:
        for element in block["elements"] if block["type"] in ("actions", "context_actions") else []:
            named = {key: element[key] for key in ("type", "action_id")} | {"block_id": block.get("block_id")}
            faces = [element[key] for key in ("positive_button", "negative_button") if key in element]
            found |= {face["text"]["text"]: named | {"value": face["value"]} for face in faces or [element]}
    return found


def _words(content):
    blocks = [block for block in content.get("blocks") or [] if block["type"] in ("markdown", "section")]
    return [
        block["text"] if block["type"] == "markdown" else BARE_LINK.sub(r"\1", block["text"]["text"])
        for block in blocks
    ]


def _valid(block):
    match block:
        case {"type": "markdown", "text": text}:
            return bool(text.strip())
        case {"type": "section", "text": {"text": text}}:
            return 0 < len(text) <= 3000
        case {"type": "actions", "elements": elements}:
            distinct = len({element["action_id"] for element in elements}) == len(elements)
            return 0 < len(elements) <= 25 and distinct and all(map(_fitting, elements))
        case {"type": "context_actions", "elements": [{"positive_button": up, "negative_button": down}]}:
            return _fitting(up) and _fitting(down)
    return False


def _fitting(button):
    return 0 < len(button["text"]["text"]) <= 75 and 0 < len(button["value"]) <= 2000
