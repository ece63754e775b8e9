"""Cutting a long text into pieces that each fit a passage."""

import math
import re
from collections.abc import Iterator

# In UTF-8 bytes, which follow tokens more evenly across scripts than characters do.
# A longer passage blurs its vector and wastes the prompt; a shorter one loses its context.
PASSAGE_BYTES = 1200
_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"\n", r"[.!?]\s|[。！？；]", r"[\s，]")]


def split(text: str) -> Iterator[str]:
    """Pieces of about equal size, cut at the most natural place near each end."""
    size = len(text.encode())
    target = math.ceil(size / math.ceil(size / PASSAGE_BYTES)) if size else 0
    start = 0
    while start < len(text):
        piece = text[start : start + PASSAGE_BYTES].encode()[:PASSAGE_BYTES].decode(errors="ignore")
        if start + len(piece) < len(text):
            piece = piece[: _cut(piece, len(piece) * target // PASSAGE_BYTES)]
        start += len(piece)
        if piece.strip():
            yield piece.strip()


def _cut(piece: str, ideal: int) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(piece, ideal * 2 // 3)]:
            return min(ends, key=lambda end: abs(end - ideal))
    return len(piece)
