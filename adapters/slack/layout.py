"""Lays untrusted Markdown out as Slack messages that fit the limits and ping nobody."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote

from adapters.markup import split, unmask_links
from adapters.platform import Button
from adapters.slack.api import Api, Refusal, required
from adapters.slack.blocks import Json, escape
from memory.records import Source

T = TypeVar("T")

BLANK = "…"  # Slack refuses a message with no text
# Markdown may have 12,000, but Slack expands it into blocks, of which a message holds 50.
PART_CHARS = 3900
TEXT_BYTES = 3900  # chat.update takes 4,000 characters; counting bytes is safe for any script
SECTION_CHARS = 3000
CONTEXT_ELEMENTS = 10
CONTEXTS_PER_PART = 10
LABEL_CHARS = 75
URL_CHARS = 500

# Opens a mention, a broadcast or a labelled link. Code such as `a < b` or `<!DOCTYPE` stays as it is.
TAG_START = re.compile(r"<(?=[@#]|!(?!--|\[|DOCTYPE)|[a-zA-Z][\w+.-]*:(?!:)|[^<>\s|]{1,2000}\|)")
BARE_PING = re.compile(r"@(?=(?i:here|channel|everyone)|[UW][A-Z0-9]{8})")
WORD_JOINER = "\u2060"


@dataclass(frozen=True)
class Part:
    """What goes into one message."""

    text: str
    footer: tuple[Json, ...] = ()  # blocks of sources and buttons


def lay_out(text: str, sources: Sequence[Source] = (), buttons: Sequence[Button] = ()) -> list[Part]:
    *leading, last = split(_defused(text), PART_CHARS) or [BLANK]
    footers = _batches(_source_blocks(sources), CONTEXTS_PER_PART) or [[]]
    if buttons:
        footers[-1].append({"type": "actions", "elements": [_button(*pair) for pair in enumerate(buttons)]})
    closing = [Part(BLANK if index else last, tuple(footer)) for index, footer in enumerate(footers)]
    return [*map(Part, leading), *closing]


async def deliver(part: Part, send: Callable[[Json], Awaitable[T]]) -> T:
    """Send a part as Markdown or, if Slack will not render that, as plain text."""
    try:
        return await send(_content(part, [{"type": "markdown", "text": part.text}]))
    except Refusal as refusal:
        if refusal.code not in ("invalid_blocks", "msg_blocks_too_long"):
            raise
    sections = [{"type": "section", "text": _plain(text)} for text in split(part.text, SECTION_CHARS)]
    return await send(_content(part, sections))


async def post(api: Api, part: Part, channel: str, thread: str | None = None) -> str:
    """Post with previews off, and return the message's id."""
    place = {"channel": channel, "thread_ts": thread, "unfurl_links": False, "unfurl_media": False}
    response = await deliver(part, lambda content: api.call("chat.postMessage", **place, **content))
    return str(required(response, "ts"))


def _defused(text: str) -> str:
    return BARE_PING.sub("@" + WORD_JOINER, TAG_START.sub("&lt;", unmask_links(text)))


def _content(part: Part, blocks: Sequence[Json]) -> Json:
    notification = part.text.encode(errors="replace")[:TEXT_BYTES].decode(errors="ignore")
    return {"text": notification, "blocks": [*blocks, *part.footer]}


def _source_blocks(sources: Sequence[Source]) -> list[Json]:
    # Without `verbatim`, Slack would find mentions and links in an author's name.
    elements = [
        {"type": "mrkdwn", "text": _citation(number, source), "verbatim": True}
        for number, source in enumerate(sources, 1)
    ]
    return [{"type": "context", "elements": batch} for batch in _batches(elements, CONTEXT_ELEMENTS)]


def _citation(number: int, source: Source) -> str:
    author = " ".join(source.author[:LABEL_CHARS].split())
    label = escape(f"[{number}] {author}, {source.time:%Y-%m-%d}")
    url = quote(source.url or "", safe=":/?&=#%+,;@")
    linkable = url.startswith(("https://", "http://")) and len(url) <= URL_CHARS
    return f"<{escape(url)}|{label}>" if linkable else label


def _button(index: int, button: Button) -> Json:
    label = _plain(button.label[:LABEL_CHARS])
    element = {"type": "button", "action_id": f"button-{index}", "text": label, "value": button.token}
    return element | {"style": "danger"} if button.danger else element


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": text}


def _batches(items: Sequence[T], size: int) -> list[list[T]]:
    return [list(items[start : start + size]) for start in range(0, len(items), size)]
