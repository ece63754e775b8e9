"""A prompt in the API's form."""

import base64
from typing import Any

from bot.model.replies import ModelReply
from memory.api import Prompt
from memory.records import Picture

# The tools themselves must stay, or the thinking blocks that follow them are refused.
NO_MORE_TOOLS = {"tool_choice": {"type": "none"}}
# Holds nothing from any chat, so a server that rejects it has another reason.
GREETING = {"messages": [{"role": "user", "content": "Reply with one word."}]}
THINKING = ("thinking", "redacted_thinking")  # types of block
_GO_ON = "Your reply was cut off. Write only the rest, from exactly where it stopped."
_BREAKPOINT = {"cache_control": {"type": "ephemeral"}}


def parameters_for(prompt: Prompt) -> dict[str, Any]:
    """The first request. Facts and the summary come from members, so they stay out of the system prompt."""
    system = _text(prompt.instructions) | ({} if prompt.stable else _BREAKPOINT)
    content = [_text(prompt.stable) | _BREAKPOINT] if prompt.stable else []
    for caption, picture in prompt.pictures:
        content += [_text(caption), image_block(picture)]
    messages = [{"role": "user", "content": [*content, _text(prompt.body)]}]
    return {"system": [system], "messages": messages} | ({"tools": prompt.tools} if prompt.tools else {})


def with_results(parameters: dict[str, Any], reply: ModelReply, results: dict[str, str]) -> dict[str, Any]:
    """The request with a round of tools appended. Thinking is bound to all that came before it."""
    if reply.taken_over_by:
        parameters = handed_to(reply.taken_over_by, parameters)
    found = [{"type": "tool_result", "tool_use_id": call, "content": text} for call, text in results.items()]
    turns = [{"role": "assistant", "content": reply.blocks}, {"role": "user", "content": found}]
    return parameters | {"messages": [*parameters["messages"], *turns]}


def handed_to(model: str, parameters: dict[str, Any]) -> dict[str, Any]:
    """The request for another model. The thinking so far is left out, since it is bound to its own model."""
    messages = [
        turn | {"content": [block for block in turn["content"] if block.type not in THINKING]}
        if turn["role"] == "assistant"
        else turn
        for turn in parameters["messages"]
    ]
    return parameters | {"model": model, "messages": messages}


def continuing(parameters: dict[str, Any], written: str) -> dict[str, Any]:
    """The request for the rest of a reply that broke off. Newer models refuse to finish a turn for us."""
    turns = [{"role": "assistant", "content": written}, {"role": "user", "content": _GO_ON}]
    tools = NO_MORE_TOOLS if "tools" in parameters else {}
    return parameters | tools | {"messages": [*parameters["messages"], *turns]}


def image_block(picture: Picture) -> dict[str, Any]:
    data = base64.b64encode(picture.data).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}}


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
