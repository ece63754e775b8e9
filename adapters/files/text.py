"""Bytes as text, and text as it is stored."""

import re

from adapters.files.limits import MAX_PLACE_CHARS, MAX_TEXT_CHARS, UnreadableFile

# What Excel and Windows save. With every encoding to choose from, a short file is often misread.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "big5hkscs", "cp932", "cp1252")
_COLOUR_CODES = re.compile(rb"\x1b\[[0-9;]*[mK]")  # of a terminal's log
_LINE_BREAK = re.compile(r"\r\n|[\r\v\f\x85\u2028\u2029]")
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\ufeff\ufffe]")


def decode(data: bytes) -> str:
    import chardet

    data = _COLOUR_CODES.sub(b"", data)
    encoding = chardet.detect(
        data, max_bytes=4 * MAX_TEXT_CHARS, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
    )["encoding"]
    if encoding is None:
        raise UnreadableFile(
            "unsupported", "The file is not text, a PDF, an Office file or an image; save it as one."
        )
    return data.decode(encoding, errors="replace")


def tidy(text: str) -> str:
    """With one kind of line break, and no control characters."""
    return _NOT_TEXT.sub("", _LINE_BREAK.sub("\n", text))


def label(name: str) -> str:
    """A name on one short line. A long one loses its middle, since its end tells the type or the page."""
    name, half = " ".join(tidy(name).split()), MAX_PLACE_CHARS // 2
    return name if len(name) <= MAX_PLACE_CHARS else f"{name[: half - 1]}…{name[-half:]}"
