"""Cutting a long text into pieces that each fit a passage."""

import math
import re
from collections.abc import Iterator

# In UTF-8 bytes, which follow tokens more evenly across scripts than characters do.
# A longer passage blurs its vector and wastes the prompt; a shorter one loses its context.
PASSAGE_BYTES = 1200
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"\n", r"[.!?]\s|[。！？；]", r"[\s，]")]


def split(text: str, limit: int = PASSAGE_BYTES) -> Iterator[str]:
    """Pieces of about equal size, cut at the most natural place near each end."""
    size = len(text.encode())
    target = math.ceil(size / math.ceil(size / limit)) if size else 0
    start = 0
    while start < len(text):
        piece = text[start : start + limit].encode()[:limit].decode(errors="ignore")
        if start + len(piece) < len(text):
            piece = piece[: _cut(piece, len(piece) * target // limit)]
        start += len(piece)
        if piece.strip():
            yield piece.strip()


def split_table(header: str, rows: str) -> Iterator[str]:
    """Pieces of whole rows, each under the header. A header that would crowd them out is whole only once."""
    repeated = header.encode()[: PASSAGE_BYTES // 2].decode(errors="ignore")
    if repeated != header or not rows.strip():
        yield from split(header)
    room, piece = PASSAGE_BYTES - len(repeated.encode()) - 1, ""
    for row in rows.split("\n"):
        for line in [row] if len(row.encode()) <= room else split(row, room):
            if len(piece.encode()) + len(line.encode()) > room:
                yield f"{repeated}{piece}"
                piece = ""
            piece += f"\n{line}"
    if piece.strip():
        yield f"{repeated}{piece}"


def _cut(piece: str, ideal: int) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(piece, ideal * 2 // 3)]:
            return min(ends, key=lambda end: abs(end - ideal))
    return len(piece)
