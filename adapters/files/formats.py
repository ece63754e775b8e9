"""Picks a file's reader. Its type comes from its bytes, since names lie; a name only tells texts apart.

A reader is imported when it is needed, so that a file pays for one library and Lore's own process for none.
"""

import io
import re
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Literal

from adapters.files import delimited, limits
from adapters.files.limits import UnreadableFile, at_most
from adapters.files.tables import Table
from adapters.files.text import decode, label, tidy
from memory.records import Document, Section

Format = Literal["image", "pdf", "word", "excel", "powerpoint", "email", "text"]

_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|\0...ftyp(hei[cxms]|mif1)", re.DOTALL)
_PDF = re.compile(rb"(\xef\xbb\xbf)?\s{0,8}%PDF-\d")
_HTML = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)[\s>]", re.IGNORECASE)
_ZIP = b"PK\3\4"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also the wrapper of a new file with a password
_OFFICE_PARTS: dict[str, Format] = {
    r"word/document\d*\.xml": "word",
    r"xl/workbook\.xml": "excel",
    r"ppt/presentation\.xml": "powerpoint",
}
_TABLE_SUFFIXES = (".csv", ".tsv")


def document_in(data: bytes, name: str, depth: int = 0) -> Document:
    """`depth` counts the e-mails that the file is attached to."""
    sections: list[Section] = []
    characters = pictures = 0
    room = limits.TEXT_OF_ANY_FILE + limits.TEXT_PER_BYTE * len(data)
    document = _read(data, name, depth)
    for section in document.sections:
        characters += len(section.header) + len(section.text)
        at_most(characters, limits.MAX_TEXT_CHARS, "characters")
        at_most(characters + len(sections) * limits.SECTION_CHARS, room, "characters for a file of its size")
        pictures += section.picture is not None
        picture = section.picture if pictures <= limits.MAX_PICTURES else None
        if (text := tidy(section.text).rstrip().lstrip("\n")) or picture:
            sections.append(replace(section, text=text, place=label(section.place), picture=picture))
    if not sections:
        raise UnreadableFile("empty", "The file holds no text; check that it is the right one.")
    return Document(tuple(sections), document.unread + max(0, pictures - limits.MAX_PICTURES))


def tables_in(data: bytes, name: str) -> list[Table] | str:
    kind = _format(data, name)
    if kind == "excel":
        from adapters.files import excel

        return excel.tables(data)
    if kind != "text" or _HTML.match(text := decode(data)):
        raise UnreadableFile("unsupported", "The file is not a table or plain text; save it as .xlsx or CSV.")
    at_most(len(text), limits.MAX_TEXT_CHARS, "characters")
    if _suffix(name) in _TABLE_SUFFIXES or delimited.looks_like_table(text):
        return [delimited.table(text, strict=True)]
    return tidy(text)


def _read(data: bytes, name: str, depth: int) -> Document:
    match _format(data, name):
        case "image":
            from adapters.files import images

            return images.read(data)
        case "pdf":
            from adapters.files import pdf

            return pdf.read(data)
        case "word":
            from adapters.files import word

            return _document(word.sections(data))
        case "excel":
            from adapters.files import excel

            return _document(section for table in excel.tables(data) for section in table.sections())
        case "powerpoint":
            from adapters.files import powerpoint

            return powerpoint.read(data)
        case "email":
            from adapters.files import mail

            at_most(depth, limits.MAX_EMAIL_DEPTH, "e-mails within e-mails")
            return mail.read(data, partial(document_in, depth=depth + 1))
        case "text":
            return _document(_text_sections(decode(data), name))


def _text_sections(text: str, name: str) -> Iterable[Section]:
    if _HTML.match(text) or _suffix(name) in (".html", ".htm", ".xhtml"):
        from adapters.files import web_page

        return web_page.sections(text)
    at_most(len(text), limits.MAX_TEXT_CHARS, "characters")
    is_table = _suffix(name) in _TABLE_SUFFIXES or (
        _suffix(name) == ".txt" and delimited.looks_like_table(text)
    )
    return delimited.table(text).sections() if is_table else [Section(text)]


def _format(data: bytes, name: str) -> Format:
    if _IMAGE.match(data):
        return "image"
    if _PDF.match(data):
        return "pdf"
    if data.startswith(_ZIP):
        return _office_format(data)
    if data.startswith(_OLD_OFFICE):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise limits.locked()
        raise UnreadableFile(
            "unsupported", "The file is in an old Office format; save it as .docx, .xlsx, .pptx or .eml."
        )
    return "email" if _suffix(name) == ".eml" else "text"


def _office_format(data: bytes) -> Format:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
    for main_part, kind in _OFFICE_PARTS.items():
        if any(re.fullmatch(main_part, part.filename) for part in parts):
            at_most(sum(part.file_size for part in parts), limits.MAX_UNPACKED_BYTES, "unpacked bytes")
            return kind
    raise UnreadableFile(
        "unsupported", "The file is a zip, but no .docx, .xlsx or .pptx; unpack it, or save it as one."
    )


def _document(sections: Iterable[Section]) -> Document:
    return Document(tuple(sections))


def _suffix(name: str) -> str:
    return PurePath(name).suffix.lower()
