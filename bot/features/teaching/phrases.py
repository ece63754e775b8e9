"""The literal openings for teaching and correcting Lore, which work even where no model reads the words."""

import re

from memory.api import Reading, Wanted
from memory.language.terms import is_question

_OPENINGS = {
    Wanted.PIN: re.compile(
        r"(?:please )?remember(?: that\b|:|(?= this\b))[\s:,]*|请?[记記]住[\s:,：，]*", re.I
    ),
    Wanted.CORRECTION: re.compile(r"that['’]?s wrong[\s,.:;]+it(?:['’]?s| is) +|不[对對][\s,，]*是", re.I),
}
_ADDRESS = re.compile(r"https?://\S+")


def literal_reading(text: str) -> Reading | None:
    """What "remember that…", "that's wrong, it's…" and their Chinese forms say. In doubt it is a question."""
    text = text.lstrip(" \n:,，：")
    for wanted, opening in _OPENINGS.items():
        found = opening.match(text)
        if found and (rest := text[found.end() :].strip()):
            plain, set_off = _ADDRESS.sub("", text), not {":", "："}.isdisjoint(found[0])
            asks = "?" in plain or "？" in plain or (is_question(plain) and not set_off)
            return None if asks else Reading(wanted=wanted, words=rest)
    return None
