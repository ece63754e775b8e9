"""Lays untrusted Markdown out as Slack messages that fit the limits and ping nobody."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from slack_sdk.web.async_slack_response import AsyncSlackResponse

from adapters.citations import SOURCE_LINK, with_citations
from adapters.markup import split
from adapters.platform import Button, Card
from adapters.slack.api import Api, Refusal, required
from adapters.slack.blocks import Json, escape
from adapters.slack.footer import button_blocks
from memory.records import Source

T = TypeVar("T")

BLANK = "…"  # Slack refuses a message with no text
# Markdown may have 12,000, but Slack expands it into blocks, of which a message holds 50.
PART_CHARS = 3900
TEXT_BYTES = 3900  # chat.update takes 4,000 characters; counting bytes is safe for any script
SECTION_CHARS = 3000

# Opens a mention, a broadcast or a labelled link. Code such as `a < b` or `<!DOCTYPE` stays as it is.
TAG_START = re.compile(r"<(?=[@#]|!(?!--|\[|DOCTYPE)|[a-zA-Z][\w+.-]*:(?!:)|[^<>\s|]{1,2000}\|)")
BARE_PING = re.compile(r"@(?=(?i:here|channel|everyone)|[UW][A-Z0-9]{8})")
WORD_JOINER = "\u2060"
CODE = re.compile(r"(```.*?```|`[^`\n]+`)", re.DOTALL)
FENCE_LANGUAGE = re.compile(r"\A```[\w+#.-]+\n")
BOLD = re.compile(r"\*\*([^*\n]+)\*\*|^#{1,6} +\**([^*\n]+)\**$", re.MULTILINE)
LINK = re.compile(SOURCE_LINK.pattern + r"|https?://(?:[\w/:?=#%+,;.~@!$-]|&amp;){0,500}[\w/=]", re.ASCII)


@dataclass(frozen=True)
class Part:
    """What goes into one message."""

    text: str
    buttons: tuple[Button, ...] = ()
    answer: bool = False  # no response to its buttons may replace it

    def footer(self, *, thumbs: bool = True) -> list[Json]:
        return button_blocks(self.buttons, answer=self.answer, thumbs=thumbs)


def lay_out(
    text: str, sources: Sequence[Source] = (), buttons: Sequence[Button] = (), *, answer: bool = False
) -> list[Part]:
    *leading, last = split(_defused(with_citations(text, sources)), PART_CHARS) or [BLANK]
    return [*map(Part, leading), Part(last, tuple(buttons), answer and bool(buttons))]


async def deliver(part: Part, send: Callable[[Json], Awaitable[T]]) -> T:
    """Send a part as Markdown or, if Slack will not render that, in its classic blocks."""
    try:
        return await send(modern(part))
    except Refusal as refusal:
        if refusal.code not in ("invalid_blocks", "msg_blocks_too_long"):
            raise
    return await send(classic(part))


def modern(part: Part) -> Json:
    return _content(part, [{"type": "markdown", "text": part.text}, *part.footer()])


def classic(part: Part) -> Json:
    """In sections and plain buttons, which every way of posting takes."""
    # Without `verbatim`, Slack would find mentions and links in the text.
    sections = [
        {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}}
        for text in split(_as_mrkdwn(part.text), SECTION_CHARS)
    ]
    return _content(part, [*sections, *part.footer(thumbs=False)])


async def post(api: Api, part: Part, channel: str, thread: str | None = None) -> str:
    """Post, and return the message's id."""
    return str(required(await _post(api, part, channel, thread), "ts"))


async def post_card(api: Api, card: Card, channel: str, thread: str | None = None) -> str:
    """Returns "<channel>/<id>" of its last message. For a user's id, the channel is their DM."""
    for part in lay_out(card.text, card.sources, card.buttons):
        response = await _post(api, part, channel, thread)
    return f"{response.get('channel', channel)}/{required(response, 'ts')}"


async def _post(api: Api, part: Part, channel: str, thread: str | None) -> AsyncSlackResponse:
    place = {"channel": channel, "thread_ts": thread, "unfurl_links": False, "unfurl_media": False}
    return await deliver(part, lambda content: api.call("chat.postMessage", **place, **content))


def _defused(text: str) -> str:
    return BARE_PING.sub("@" + WORD_JOINER, TAG_START.sub("&lt;", text))


def _as_mrkdwn(defused: str) -> str:
    """Bold, headings, code and addresses carry over. Other Markdown is readable as it is."""
    pieces = CODE.split(escape(defused).replace("&amp;lt;", "&lt;"))
    prose, code = pieces[::2], pieces[1::2]
    pieces[::2] = [LINK.sub(_mrkdwn_link, BOLD.sub(r"*\1\2*", text)).replace(r"\_", "_") for text in prose]
    pieces[1::2] = [FENCE_LANGUAGE.sub("```\n", text) for text in code]
    return "".join(pieces)


def _mrkdwn_link(link: re.Match[str]) -> str:
    return f"<{link['url']}|{link['day']}>" if link["day"] else f"<{link[0]}>"


def _content(part: Part, blocks: Sequence[Json]) -> Json:
    notification = SOURCE_LINK.sub(r"\g<day>", part.text).encode(errors="replace")[:TEXT_BYTES]
    return {"text": notification.decode(errors="ignore"), "blocks": list(blocks)}
