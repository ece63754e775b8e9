"""Lays untrusted Markdown out as Slack messages that fit the limits and ping nobody."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from adapters.markup import split, unmask_links
from adapters.platform import Button
from adapters.slack.api import Api, Refusal, required
from adapters.slack.blocks import Json, escape
from adapters.slack.footer import batches, button_blocks, mrkdwn, source_blocks
from memory.records import Source

T = TypeVar("T")

BLANK = "…"  # Slack refuses a message with no text
# Markdown may have 12,000, but Slack expands it into blocks, of which a message holds 50.
PART_CHARS = 3900
TEXT_BYTES = 3900  # chat.update takes 4,000 characters; counting bytes is safe for any script
SECTION_CHARS = 3000
CONTEXTS_PER_PART = 10

# Opens a mention, a broadcast or a labelled link. Code such as `a < b` or `<!DOCTYPE` stays as it is.
TAG_START = re.compile(r"<(?=[@#]|!(?!--|\[|DOCTYPE)|[a-zA-Z][\w+.-]*:(?!:)|[^<>\s|]{1,2000}\|)")
BARE_PING = re.compile(r"@(?=(?i:here|channel|everyone)|[UW][A-Z0-9]{8})")
WORD_JOINER = "\u2060"
CODE = re.compile(r"(```.*?```|`[^`\n]+`)", re.DOTALL)
FENCE_LANGUAGE = re.compile(r"\A```[\w+#.-]+\n")
BOLD = re.compile(r"\*\*([^*\n]+)\*\*|^#{1,6} +\**([^*\n]+)\**$", re.MULTILINE)
WEB_ADDRESS = re.compile(r"https?://(?:[\w/:?=#%+,;.~@!$-]|&amp;){0,500}[\w/=]", re.ASCII)


@dataclass(frozen=True)
class Part:
    """What goes into one message."""

    text: str
    sources: tuple[Json, ...] = ()  # as blocks
    buttons: tuple[Button, ...] = ()
    answer: bool = False  # no response to its buttons may replace it

    def footer(self, *, thumbs: bool = True) -> list[Json]:
        return [*self.sources, *button_blocks(self.buttons, answer=self.answer, thumbs=thumbs)]


def lay_out(
    text: str, sources: Sequence[Source] = (), buttons: Sequence[Button] = (), *, answer: bool = False
) -> list[Part]:
    *leading, last = split(_defused(text), PART_CHARS) or [BLANK]
    lists = batches(source_blocks(sources), CONTEXTS_PER_PART) or [[]]
    closing = [Part(BLANK if index else last, tuple(blocks)) for index, blocks in enumerate(lists)]
    if buttons:
        closing[-1] = replace(closing[-1], buttons=tuple(buttons), answer=answer)
    return [*map(Part, leading), *closing]


async def deliver(part: Part, send: Callable[[Json], Awaitable[T]]) -> T:
    """Send a part as Markdown or, if Slack will not render that, in its classic blocks."""
    try:
        return await send(_content(part, [{"type": "markdown", "text": part.text}, *part.footer()]))
    except Refusal as refusal:
        if refusal.code not in ("invalid_blocks", "msg_blocks_too_long"):
            raise
    return await send(classic(part))


def classic(part: Part) -> Json:
    """In sections, contexts and plain buttons, which every way of posting takes."""
    texts = split(_as_mrkdwn(part.text), SECTION_CHARS)
    sections = [{"type": "section", "text": mrkdwn(text)} for text in texts]
    return _content(part, [*sections, *part.footer(thumbs=False)])


async def post(api: Api, part: Part, channel: str, thread: str | None = None) -> str:
    """Post with previews off, and return the message's id."""
    place = {"channel": channel, "thread_ts": thread, "unfurl_links": False, "unfurl_media": False}
    response = await deliver(part, lambda content: api.call("chat.postMessage", **place, **content))
    return str(required(response, "ts"))


def _defused(text: str) -> str:
    return BARE_PING.sub("@" + WORD_JOINER, TAG_START.sub("&lt;", unmask_links(text)))


def _as_mrkdwn(defused: str) -> str:
    """Bold, headings, code and addresses carry over. Other Markdown is readable as it is."""
    pieces = CODE.split(escape(defused).replace("&amp;lt;", "&lt;"))
    prose, code = pieces[::2], pieces[1::2]
    pieces[::2] = [WEB_ADDRESS.sub(r"<\g<0>>", BOLD.sub(r"*\1\2*", text)) for text in prose]
    pieces[1::2] = [FENCE_LANGUAGE.sub("```\n", text) for text in code]
    return "".join(pieces)


def _content(part: Part, blocks: Sequence[Json]) -> Json:
    notification = part.text.encode(errors="replace")[:TEXT_BYTES].decode(errors="ignore")
    return {"text": notification, "blocks": list(blocks)}
