"""How long a pin may be, and how its making is told."""

from collections.abc import Sequence

from bot.notices import Notices, excerpt
from memory.teaching import Pinned

# A fact is never cut, so it has to fit in a layer of the prompt.
MAX_PIN_CHARS = 1500


def fits(text: str) -> bool:
    return 0 < len(text.strip()) <= MAX_PIN_CHARS


def outcome(pinned: Sequence[Pinned], say: Notices) -> str:
    return "\n".join(
        say(f"remember.{key}", number=fact.number, text=excerpt(fact.statement))
        for one in pinned
        for key, fact in (("pinned", one.fact), ("replaces", one.replaced))
        if fact
    )
