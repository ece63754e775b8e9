"""Making a member's text fit to be stored or sent."""

import re

from memory.language.masking import mask

# JSON can carry both. SQLite refuses half a surrogate pair, and its text functions stop at a NUL.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def safe(text: str) -> str:
    """The text without credentials, and without characters that SQLite cannot hold."""
    return mask(storable(text))


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)
