"""The blocks below a text, which hold its buttons."""

from collections.abc import Sequence

from adapters.platform import Button
from adapters.slack.blocks import Json

ACTION_ELEMENTS = 25
LABEL_CHARS = 75
# A press reports its block's id, which tells an answer from a card even after a restart.
ANSWER, CARD = "answer", "card"


def button_blocks(buttons: Sequence[Button], *, answer: bool, thumbs: bool) -> list[Json]:
    """Without `thumbs`, ratings are ordinary buttons."""
    ratings = {button.rating: button for button in buttons if button.rating is not None}
    paired = thumbs and len(ratings) == 2
    ordinary = [_button(*pair) for pair in enumerate(buttons) if not paired or pair[1].rating is None]
    starts = range(0, len(ordinary), ACTION_ELEMENTS)
    blocks = [{"type": "actions", "elements": ordinary[start : start + ACTION_ELEMENTS]} for start in starts]
    if paired:
        faces = {"positive_button": _face(ratings[True]), "negative_button": _face(ratings[False])}
        feedback = {"type": "feedback_buttons", "action_id": "rating", **faces}
        blocks.append({"type": "context_actions", "elements": [feedback]})
    kind = ANSWER if answer or ratings else CARD
    return [{**block, "block_id": f"{kind}-{index}"} for index, block in enumerate(blocks)]


def _button(index: int, button: Button) -> Json:
    element = {"type": "button", "action_id": f"button-{index}", **_face(button)}
    return element | {"style": "danger"} if button.danger else element


def _face(button: Button) -> Json:
    return {"text": {"type": "plain_text", "text": button.label[:LABEL_CHARS]}, "value": button.token}
