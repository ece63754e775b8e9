"""What the model replied, free of the SDK's types."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime

from memory.api import ToolCall, Usage

Write = Callable[[str], Awaitable[None]]  # takes each piece of text as it streams in


@dataclass(frozen=True)
class ModelReply:
    text: str
    stop_reason: str
    usage: Usage
    tool_calls: list[ToolCall]
    blocks: list[object]  # to be sent back unchanged, before the tools' results
    thought: bool
    refusal_category: str | None
    us_only: bool  # whether it was computed in the US by the account's choice, which costs more
    taken_over_by: str | None = None  # the model that wrote it, if the one that was asked refused


@dataclass(frozen=True)
class ModelListing:
    """What the server says of a model. A gateway may say nothing."""

    window: int | None = None
    lifecycle: str | None = None  # active, deprecated or retired
    retires: datetime | None = None
