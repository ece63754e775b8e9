"""Picks a file's reader. Its type comes from its bytes, since names lie; a name only tells texts apart.

A reader is imported when it is needed, so that a file pays for its own libraries and Lore's process for none.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from adapters.files import delimited, limits, sheets
from adapters.files.limits import UnreadableFile, at_most
from adapters.files.tables import Table
from adapters.files.text import decode, label, tidy
from memory.records import Document, Section

_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|\0...ftyp(hei[cxms]|mif1)", re.DOTALL)
_PDF = re.compile(rb"(\xef\xbb\xbf)?\s{0,8}%PDF-\d")
_HTML = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)[\s>]", re.IGNORECASE)
_ZIP = b"PK\3\4"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also the wrapper of a new file with a password
_WORKBOOKS = ("xlsx", "xls", "ods")
_TABLE_SUFFIXES = (".csv", ".tsv")


def document_in(data: bytes, name: str, depth: int = 0) -> Document:
    """`depth` counts the e-mails that the file is attached to."""
    sections: list[Section] = []
    prose = characters = pictures = 0
    room = limits.TEXT_OF_ANY_FILE + limits.TEXT_PER_BYTE * len(data)
    document = _read(data, name, depth)
    for section in document.sections:
        characters += len(section.header) + len(section.text)
        prose += 0 if section.header else len(section.text)
        at_most(prose, limits.MAX_TEXT_CHARS, "characters")
        at_most(characters, limits.MAX_TABLE_CHARS, "characters")
        at_most(characters + len(sections) * limits.SECTION_CHARS, room, "characters for a file of its size")
        pictures += section.picture is not None
        picture = section.picture if pictures <= limits.MAX_PICTURES else None
        text = section.text if section.header else tidy(section.text).rstrip().lstrip("\n")
        if text or section.header or picture:
            sections.append(replace(section, text=text, place=label(section.place), picture=picture))
    if not sections and document.unread:
        raise UnreadableFile("empty", "The file holds only pictures or hidden parts; save it as a PDF.")
    if not sections:
        raise UnreadableFile("empty", "The file holds no text; check that it is the right one.")
    return Document(tuple(sections), document.unread + max(0, pictures - limits.MAX_PICTURES))


def tables_in(data: bytes, name: str) -> list[Table] | str:
    kind = _format(data, name)
    if kind in _WORKBOOKS:
        return [table for _, table, _ in sheets.shown(_sheets(data, kind))]
    if kind != "text" or _HTML.match(text := decode(data)):
        raise UnreadableFile("unsupported", "The file is not a table or plain text; save it as .xlsx or CSV.")
    at_most(len(text), limits.MAX_TEXT_CHARS, "characters")
    if _suffix(name) in _TABLE_SUFFIXES or delimited.looks_like_table(text):
        return [delimited.table(text, strict=True)]
    return tidy(text)


def _read(data: bytes, name: str, depth: int) -> Document:
    match kind := _format(data, name):
        case "image":
            from adapters.files import images

            return images.read(data)
        case "pdf":
            from adapters.files import pdf

            return pdf.read(data)
        case "email":
            from adapters.files import mail

            at_most(depth, limits.MAX_EMAIL_DEPTH, "e-mails within e-mails")
            return mail.read(data, partial(document_in, depth=depth + 1))
        case "text":
            return _read_text(decode(data), name)
    return sheets.read(_sheets(data, kind)) if kind in _WORKBOOKS else _read_office(data, kind)


def _read_office(data: bytes, kind: str) -> Document:
    import anydoc
    from office_oxide import OfficeOxideError

    from adapters.files import open_document, slides, word

    readers = {"docx": word.read_docx, "doc": word.read_doc}
    readers |= {"pptx": slides.read_pptx, "ppt": slides.read_ppt}
    readers |= {"odt": open_document.read_text, "odp": open_document.read_slides}
    try:
        return readers[kind](data)
    except anydoc.ResourceLimitError:
        raise UnreadableFile("too_large", "The file has too many parts; split it.") from None
    except (anydoc.ConvertError, OfficeOxideError) as error:
        if isinstance(error, anydoc.EncryptedError) or re.search("encrypted|password", str(error)):
            raise limits.locked() from None
        raise


def _sheets(data: bytes, kind: str) -> Iterator[sheets.Sheet]:
    from adapters.files import excel, old_excel, open_document

    return {"xlsx": excel.sheets, "xls": old_excel.sheets, "ods": open_document.sheets}[kind](data)


def _read_text(text: str, name: str) -> Document:
    if _HTML.match(text) or _suffix(name) in (".html", ".htm", ".xhtml"):
        from adapters.files import web_page

        return web_page.read(text)
    is_table = _suffix(name) in _TABLE_SUFFIXES or (
        _suffix(name) == ".txt" and delimited.looks_like_table(text)
    )
    at_most(len(text), limits.MAX_TABLE_CHARS if is_table else limits.MAX_TEXT_CHARS, "characters")
    return Document(tuple(delimited.table(text).sections() if is_table else [Section(text)]))


def _format(data: bytes, name: str) -> str:
    if _IMAGE.match(data):
        return "image"
    if _PDF.match(data):
        return "pdf"
    if data.startswith((_ZIP, _OLD_OFFICE)):
        return _office_format(data, name)
    if data.startswith(rb"{\rtf"):
        raise UnreadableFile("unsupported", "The file is in Rich Text Format; save it as .docx.")
    return "email" if _suffix(name) == ".eml" else "text"


def _office_format(data: bytes, name: str) -> str:
    import anydoc

    if data.startswith(_ZIP):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            at_most(
                sum(part.file_size for part in archive.infolist()),
                limits.MAX_UNPACKED_BYTES,
                "unpacked bytes",
            )
    elif "EncryptedPackage".encode("utf-16-le") in data:
        raise limits.locked()
    kind = anydoc.format_from_bytes(data)
    if kind is None and not data.startswith(_ZIP) and _suffix(name) in (".doc", ".xls", ".ppt"):
        raise limits.damaged()
    if kind in (None, "epub"):
        raise UnreadableFile(
            "unsupported",
            "The file is an archive, or another program's; unpack it, or save it as a PDF or .eml.",
        )
    return "xls" if kind == "xlsx" and data.startswith(_OLD_OFFICE) else str(kind)


def _suffix(name: str) -> str:
    return PurePath(name).suffix.lower()
