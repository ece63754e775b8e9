"""Keeping from a guest the names of channels that they may not read, which others' messages mention."""

import re
from collections.abc import Callable, Iterable

from memory.records import UNNAMED_CHANNEL, Author

# Not the end of an address, and not a number such as "#12".
_TAG = re.compile(r"(?<![A-Za-z0-9/&])#(?!\d+(?![\w-]))([\w-]+)")


def hiding_from(reader: Author, known: Iterable[str]) -> Callable[[str], str]:
    """What makes a text fit for the reader, who may know the channels with these names.

    Stored text does not tell a channel's name from another word after "#", so those are hidden too.
    """
    names = "|".join(map(re.escape, [UNNAMED_CHANNEL, "DM", *known]))
    allowed = re.compile(rf"(?:{names})(?![A-Za-z0-9_-])")

    def hide(text: str) -> str:
        return _TAG.sub(lambda tag: tag[0] if allowed.match(tag[1]) else f"#{UNNAMED_CHANNEL}", text)

    return hide if reader.guest else str
