"""Markdown on its way out, as far as every platform treats it alike."""

import re

# Where to cut, best first: a paragraph, a line, a sentence, a clause, a word.
BREAKS = tuple(
    re.compile(pattern)
    for pattern in (r"\n\s*\n", r"\n", r"[.!?] +|[。！？]+[”」』）]?", r"[,;:] +|[，；：、]", r" +")
)
FENCE = re.compile(r"^ {0,8}(?P<mark>`{3,8}|~{3,8})(?P<language>[\w+#.-]{0,20})[ \t\r]*$", re.MULTILINE)
# A call such as handlers[0](event) holds no address, and is left as it is.
INLINE_LINK = re.compile(r"""\]\((?![\w ,'"=*+-]*\))""")
LINK_DEFINITION = re.compile(r"^([ \t>*+\d.)-]*\[(?:\\[\s\S]|[^\[\]\\]){1,999}\]):", re.MULTILINE)


def unmask_links(text: str) -> str:
    """Show every link's address. One space is enough to stop a link or an image from forming."""
    return LINK_DEFINITION.sub(r"\1 :", INLINE_LINK.sub("] (", text))


def split(text: str, limit: int) -> list[str]:
    """Cut text into pieces of at most `limit` characters, none of them blank.

    A code block that is cut is closed in one piece and reopened in the next, for which `limit`
    must be 100 or more. Appending to the text changes only the last piece.
    """
    pieces = []
    rest = text.lstrip()
    while len(rest.rstrip()) > limit:
        piece, rest = _first_piece(rest, limit)
        pieces.append(piece)
    return [piece.rstrip() for piece in (*pieces, rest) if piece.strip()]


def _first_piece(text: str, limit: int) -> tuple[str, str]:
    cut = _natural_cut(text, limit)
    if fence := _open_fence(text, cut):
        cut = _natural_cut(text, limit - len("\n") - max(len(f["mark"]) for f in _fences(text, cut)))
        fence = _open_fence(text, cut)
    if not fence:
        return text[:cut], text[cut:].lstrip()
    if not text[fence.end() : cut].strip():
        return text[: fence.start()], f"{fence[0].strip()}\n{text[max(cut, fence.end()) :]}"
    return f"{text[:cut].rstrip()}\n{fence['mark']}", _reopened(fence, text[cut:])


def _natural_cut(text: str, room: int) -> int:
    """The best break in the second half of the room, so that no piece is a mere scrap."""
    for pattern in BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, room // 2, room)]:
            return ends[-1]
    return room


def _fences(text: str, cut: int) -> list[re.Match[str]]:
    """The fence lines that start before the cut."""
    line_end = text.find("\n", cut)
    lines = FENCE.finditer(text, 0, len(text) if line_end < 0 else line_end)
    return [fence for fence in lines if fence.start() < cut]


def _open_fence(text: str, cut: int) -> re.Match[str] | None:
    opened = None
    for fence in _fences(text, cut):
        if not opened:
            opened = fence
        elif _closes(fence, opened):
            opened = None
    return opened


def _closes(fence: re.Match[str], opened: re.Match[str]) -> bool:
    return not fence["language"] and fence["mark"].startswith(opened["mark"])


def _reopened(opened: re.Match[str], rest: str) -> str:
    if (fence := FENCE.match(rest)) and _closes(fence, opened):
        return rest[fence.end() :].lstrip()
    return f"{opened[0].strip()}\n{rest}"
