"""What is sent to a model, and its form in the API."""

import base64
from dataclasses import dataclass, replace
from typing import Any

from bot.model.replies import ModelReply
from memory.api import Prompt
from memory.records import Picture

THINKING = ("thinking", "redacted_thinking")  # types of block
_GO_ON = "Your reply was cut off. Write only the rest, from exactly where it stopped."
_BREAKPOINT = {"cache_control": {"type": "ephemeral"}}

Content = str | list[Any]


@dataclass(frozen=True)
class Conversation:
    """Only ever appended to, since a model's thinking is bound to all that came before it."""

    turns: tuple[Content, ...]  # the user's and the model's in turn
    system: Content = ""
    tools: tuple[Any, ...] = ()
    tools_off: bool = False  # their definitions must stay, or the thinking that followed them is refused
    handed_to: str | None = None  # the model that took over after a refusal

    @classmethod
    def about(cls, prompt: Prompt) -> "Conversation":
        """Facts and the summary come from members, so they stay out of the system prompt."""
        system = _text(prompt.instructions) | ({} if prompt.stable else _BREAKPOINT)
        content = [_text(prompt.stable) | _BREAKPOINT] if prompt.stable else []
        for caption, picture in prompt.pictures:
            content += [_text(caption), _image(picture)]
        return cls(([*content, _text(prompt.body)],), [system], tuple(prompt.tools))

    @classmethod
    def asking(cls, instructions: str, content: str | Picture) -> "Conversation":
        return cls(([_image(content)] if isinstance(content, Picture) else content,), instructions)

    def without_chat(self) -> "Conversation":
        """A server that rejects this has another reason than what members wrote."""
        return replace(self, turns=GREETING.turns)

    def with_results(self, reply: ModelReply, results: dict[str, str]) -> "Conversation":
        """With a round of tools appended."""
        before = self.for_model(reply.taken_over_by) if reply.taken_over_by else self
        found = [
            {"type": "tool_result", "tool_use_id": call, "content": text} for call, text in results.items()
        ]
        return replace(before, turns=(*before.turns, reply.blocks, found))

    def for_model(self, model: str) -> "Conversation":
        """Without the thinking so far, which is bound to its own model."""
        turns = (
            turn
            if isinstance(turn, str)
            else [one for one in turn if getattr(one, "type", "") not in THINKING]
            for turn in self.turns
        )
        return replace(self, turns=tuple(turns), handed_to=model)

    def continuing(self, written: str) -> "Conversation":
        """Asking for the rest of a reply that broke off. Newer models refuse to finish a turn for us."""
        return replace(self, turns=(*self.turns, written, _GO_ON), tools_off=True)

    def parameters(self) -> dict[str, Any]:
        messages = [
            {"role": "assistant" if n % 2 else "user", "content": one} for n, one in enumerate(self.turns)
        ]
        choice = {"type": "none"} if self.tools and self.tools_off else None
        given = {
            "system": self.system,
            "messages": messages,
            "tools": list(self.tools),
            "tool_choice": choice,
        }
        return {name: value for name, value in given.items() if value}


GREETING = Conversation(("Reply with one word.",))


def _image(picture: Picture) -> dict[str, Any]:
    data = base64.b64encode(picture.data).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}}


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
