"""What the model replied, free of the SDK's types."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from memory.api import ToolCall, Usage

Write = Callable[[str], Awaitable[None]]  # takes each piece of text as it streams in


@dataclass(frozen=True)
class ModelReply:
    text: str
    stop_reason: str
    usage: Usage
    tool_calls: list[ToolCall]
    blocks: list[object]  # to be sent back unchanged, before the tools' results
