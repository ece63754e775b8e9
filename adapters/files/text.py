"""Bytes as text, and text as it is stored."""

import codecs
import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

from adapters.files.limits import MAX_PLACE_CHARS, MAX_TABLE_CHARS, UnreadableFile

# What Excel and Windows save. With every encoding to choose from, a short file is often misread.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "big5hkscs", "cp932", "cp1252")
_COLOUR_CODES = re.compile(rb"\x1b\[[0-9;]*[mK]")  # of a terminal's log
_LINE_BREAK = re.compile(r"\r\n|[\r\v\f\x85\u2028\u2029]")
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\ufeff\ufffe]")
# PDFs often give a radical or a ligature in place of the letters that look the same, which no search finds.
_LOOK_ALIKE = re.compile(r"[\u2e80-\u2fdf\uf900-\ufb06]")
_RADICALS = str.maketrans(  # those for which Unicode's normal forms have no character
    "⺁⺎⺏⺐⺒⺓⺛⺜⺝⺞⺠⺩⺬⺯⺽⻁⻄⻅⻆⻉⻊⻋⻑⻒⻓⻔⻗⻘⻙⻚⻛⻜⻝⻡⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻱⻲",
    "厂兀尣尢巳幺旡日月歺民王示糹臼虎西见角贝足车長镸长门雨青韦页风飞食首马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀",
)
_ROMAN = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def decode(data: bytes) -> str:
    import chardet

    data = _COLOUR_CODES.sub(b"", data)
    encoding = chardet.detect(
        data, max_bytes=MAX_TABLE_CHARS, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
    )["encoding"]
    if encoding is None:
        raise UnreadableFile(
            "unsupported", "The file is not text, a PDF, an Office file or an image; save it as one."
        )
    if codecs.lookup(encoding).name == "cp1252":  # which is also how UTF-8 with a stray byte looks
        import ftfy

        return ftfy.fix_encoding(data.decode("sloppy-windows-1252"))
    return data.decode(encoding, errors="replace")


def tidy(text: str) -> str:
    """With one kind of line break, no control characters, and no look-alikes."""
    if text.isascii() and text.isprintable():  # as most of a large table's cells are
        return text
    text = _LOOK_ALIKE.sub(lambda found: unicodedata.normalize("NFKC", found[0].translate(_RADICALS)), text)
    return _NOT_TEXT.sub("", _LINE_BREAK.sub("\n", text))


def label(name: str) -> str:
    """A name on one short line. A long one loses its middle, since its end tells the type or the page."""
    name, half = " ".join(tidy(name).split()), MAX_PLACE_CHARS // 2
    return name if len(name) <= MAX_PLACE_CHARS else f"{name[: half - 1]}…{name[-half:]}"


def marked(runs: Iterable[tuple[str, bool]]) -> str:
    """Joins pieces of text. Those that are struck out go between tildes: ~~4~~6."""
    text = ""
    for struck, run in groupby(runs, itemgetter(1)):
        piece = "".join(map(itemgetter(0), run))
        text += re.sub(r"\S(.*\S)?", r"~~\g<0>~~", piece) if struck else piece
    return text


def ordinal(number: int, style: str) -> str:
    """The label of a list's item, in a style such as "bullet", "decimal" or "upper_roman"."""
    label = str(number)
    if style.endswith("alpha") and 0 < number < 100:
        label = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style.endswith("roman") and 0 < number < 40:
        label = "x" * (number // 10) + _ROMAN[number % 10]
    return "-" if style == "bullet" else f"{label.upper() if style.startswith('upper') else label}."
