"""The blocks below a text: its sources and its buttons."""

from collections.abc import Sequence
from typing import TypeVar
from urllib.parse import quote

from adapters.platform import Button
from adapters.slack.blocks import Json, escape
from memory.records import Source

T = TypeVar("T")

CONTEXT_ELEMENTS = 10
ACTION_ELEMENTS = 25
LABEL_CHARS = 75
URL_CHARS = 500
# A press reports its block's id, which tells an answer from a card even after a restart.
ANSWER, CARD = "answer", "card"


def source_blocks(sources: Sequence[Source]) -> list[Json]:
    elements = [mrkdwn(_citation(number, source)) for number, source in enumerate(sources, 1)]
    return [{"type": "context", "elements": batch} for batch in batches(elements, CONTEXT_ELEMENTS)]


def button_blocks(buttons: Sequence[Button], *, answer: bool, thumbs: bool) -> list[Json]:
    """Without `thumbs`, ratings are ordinary buttons."""
    ratings = {button.rating: button for button in buttons if button.rating is not None}
    paired = thumbs and len(ratings) == 2
    ordinary = [_button(*pair) for pair in enumerate(buttons) if not paired or pair[1].rating is None]
    blocks = [{"type": "actions", "elements": batch} for batch in batches(ordinary, ACTION_ELEMENTS)]
    if paired:
        faces = {"positive_button": _face(ratings[True]), "negative_button": _face(ratings[False])}
        feedback = {"type": "feedback_buttons", "action_id": "rating", **faces}
        blocks.append({"type": "context_actions", "elements": [feedback]})
    kind = ANSWER if answer or ratings else CARD
    return [{**block, "block_id": f"{kind}-{index}"} for index, block in enumerate(blocks)]


def mrkdwn(text: str) -> Json:
    # Without `verbatim`, Slack would find mentions and links in the text.
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def batches(items: Sequence[T], size: int) -> list[list[T]]:
    return [list(items[start : start + size]) for start in range(0, len(items), size)]


def _citation(number: int, source: Source) -> str:
    """Only the date is the link, which an emoji or markup in a name would break."""
    channel = source.channel and "#" + source.channel.removeprefix("#")
    names = (" ".join(name[:LABEL_CHARS].split()) for name in (source.author, channel) if name)
    # The end of a place is its page.
    place = [" ".join(source.place[-2 * LABEL_CHARS :].split())] if source.place else []
    day = f"{source.time:%Y-%m-%d}"
    url = quote(source.url or "", safe=":/?&=#%+,;@")
    if url.startswith(("https://", "http://")) and len(url) <= URL_CHARS:
        day = f"<{escape(url)}|{day}>"
    return f"[{number}] " + ", ".join([*map(escape, [*names, *place]), day])


def _button(index: int, button: Button) -> Json:
    element = {"type": "button", "action_id": f"button-{index}", **_face(button)}
    return element | {"style": "danger"} if button.danger else element


def _face(button: Button) -> Json:
    return {"text": {"type": "plain_text", "text": button.label[:LABEL_CHARS]}, "value": button.token}
