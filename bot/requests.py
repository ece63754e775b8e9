"""A prompt in the API's form."""

import base64
from typing import Any

from memory.prompt import Prompt
from memory.records import Picture

_BREAKPOINT = {"cache_control": {"type": "ephemeral"}}


def parameters_for(prompt: Prompt) -> dict[str, Any]:
    """Facts and the summary come from members, so they stay out of the system prompt."""
    system = _text(prompt.instructions) | ({} if prompt.stable else _BREAKPOINT)
    content = [_text(prompt.stable) | _BREAKPOINT] if prompt.stable else []
    for caption, picture in prompt.pictures:
        content += [_text(caption), image_block(picture)]
    messages = [{"role": "user", "content": [*content, _text(prompt.body)]}]
    return {"system": [system], "messages": messages} | ({"tools": prompt.tools} if prompt.tools else {})


def image_block(picture: Picture) -> dict[str, Any]:
    data = base64.b64encode(picture.data).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}}


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
