"""PDFs: each page's text, form fields and comments, or its picture if it is a scan."""

import ctypes
import math
from collections.abc import Callable, Iterator

import pypdfium2 as pdfium
from pypdfium2 import raw

from adapters.files import images, limits
from adapters.files.limits import at_most
from adapters.files.text import marked
from memory.records import Document, Picture, Section

_MARGIN = 0.1  # of each side, where scanners and printers stamp their lines
_STAMP_CHARS = 100  # a watermark or a caption has fewer, and a page of real text more
_SCAN_SHARE = 0.05  # of the page; a logo covers less, and a receipt more
_BACKGROUND_SHARE = 0.8  # a picture that covers more is a backdrop, or the scan whose text this is
_RULE_HEIGHT = 3  # in points; a thicker shape is no line
_DRAWN_TEXT_OBJECTS = 50  # letters that were saved as outlines; rules and borders are fewer
_RENDERED_SIDE = 2_300  # twice what a model gets, so that scaling smooths thin strokes


def read(data: bytes) -> Document:
    pdf = _open(data)
    at_most(len(pdf), limits.MAX_PAGES, "pages")
    sections = []
    characters = scans = figures = 0
    for number, page in enumerate(pdf, 1):
        words = page.get_textpage()
        fields = list(_filled_fields(page, words))
        text, body, picture = _text(page, words), _body(page, words), None
        if _is_scan(page, body):
            scans += 1
            text = text if body else ""  # a footer must not pass for the page
            picture = _picture(page) if scans <= limits.MAX_PICTURES else None
        else:
            shares = (
                _area(item) / math.prod(page.get_size())
                for item in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
            )
            figures += sum(_SCAN_SHARE < share < _BACKGROUND_SHARE for share in shares)
        sections.append(Section("\n".join([text, *fields]), f"page {number}", picture=picture))
        sections.append(
            Section("\n".join(filter(None, map(_comment, _annotations(page)))), f"page {number}, comments")
        )
        characters += len(text)
        at_most(characters, limits.MAX_TEXT_CHARS, "characters")
        page.close()
    return Document(tuple(sections), figures + max(0, scans - limits.MAX_PICTURES))


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        needs_key = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise (limits.locked() if needs_key else limits.damaged()) from None
    pdf.init_forms()
    return pdf


def _text(page: pdfium.PdfPage, words: pdfium.PdfTextPage) -> str:
    """A PDF has no style for struck text, only a line that is drawn through it."""
    shapes = (item.get_bounds() for item in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1))
    lines = [box for box in shapes if box[3] - box[1] < _RULE_HEIGHT < box[2] - box[0]] + list(_strikes(page))
    struck: set[int] = set()
    boxes: list[tuple[float, float, float, float]] = []
    for left, bottom, right, top in lines:
        if words.get_text_bounded(left, (height := (bottom + top) / 2), right, height + 0.1).strip():
            boxes = boxes or [words.get_charbox(index, loose=True) for index in range(words.count_chars())]
            crossed = {
                index: x2 - x1
                for index, (x1, y1, x2, y2) in enumerate(boxes)
                if left < (x1 + x2) / 2 < right and abs(height - (y1 + y2) / 2) < (y2 - y1) / 5
            }
            if sum(crossed.values()) > (right - left) * 0.7:  # a chart's grid runs on past a label
                struck |= crossed.keys()
    if not struck:
        return str(words.get_text_bounded())
    return marked(
        (chr(raw.FPDFText_GetUnicode(words, index)), index in struck) for index in range(len(boxes))
    )


def _annotations(page: pdfium.PdfPage) -> Iterator[object]:
    for position in range(raw.FPDFPage_GetAnnotCount(page)):
        yield (annotation := raw.FPDFPage_GetAnnot(page, position))
        raw.FPDFPage_CloseAnnot(annotation)


def _strikes(page: pdfium.PdfPage) -> Iterator[tuple[float, float, float, float]]:
    """The boxes of what a reviewer struck out."""
    box = raw.FS_QUADPOINTSF()
    for mark in _annotations(page):
        if raw.FPDFAnnot_GetSubtype(mark) == raw.FPDF_ANNOT_STRIKEOUT:
            for position in range(raw.FPDFAnnot_CountAttachmentPoints(mark)):
                raw.FPDFAnnot_GetAttachmentPoints(mark, position, box)
                yield box.x1, box.y3, box.x2, box.y1


def _comment(note: object) -> str:
    if raw.FPDFAnnot_GetSubtype(note) in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_WIDGET):
        return ""
    author, text = (_string(raw.FPDFAnnot_GetStringValue, note, key) for key in (b"T", b"Contents"))
    return f"{author}: {text}" if author and text else text


def _body(page: pdfium.PdfPage, words: pdfium.PdfTextPage) -> str:
    left, bottom, right, top = page.get_bbox()
    x, y = (right - left) * _MARGIN, (top - bottom) * _MARGIN
    return "".join(filter(str.isalnum, words.get_text_bounded(left + x, bottom + y, right - x, top - y)))


def _is_scan(page: pdfium.PdfPage, body: str) -> bool:
    if len(body) >= _STAMP_CHARS:
        return False
    objects = list(page.get_objects())
    covered = sum(_area(item) for item in objects if item.type == raw.FPDF_PAGEOBJ_IMAGE)
    drawn = not body and len(objects) > _DRAWN_TEXT_OBJECTS
    return bool(drawn or covered > _SCAN_SHARE * page.get_width() * page.get_height())


def _area(item: pdfium.PdfObject) -> float:
    while item.container is not None:  # only the outermost object is measured in the page's units
        item = item.container
    left, bottom, right, top = item.get_bounds()
    return float((right - left) * (top - bottom))


def _picture(page: pdfium.PdfPage) -> Picture:
    return images.picture_of(page.render(scale=_RENDERED_SIDE / max(page.get_size())).to_pil())


def _filled_fields(page: pdfium.PdfPage, words: pdfium.PdfTextPage) -> Iterator[str]:
    """A form's values are no part of its pages' text."""
    for field in _annotations(page) if page.formenv else ():
        if value := _value(page, field):
            yield f"{_label(page, words, field)}: {value}"


def _value(page: pdfium.PdfPage, field: object) -> str:
    if _is_box(page, field) and not raw.FPDFAnnot_IsChecked(page.formenv, field):
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, page.formenv, field)


def _label(page: pdfium.PdfPage, words: pdfium.PdfTextPage, field: object) -> str:
    """Its tooltip, or else the words to its left, since its name is often just "Text1"."""
    box = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(field, box)
    beside = "" if _is_box(page, field) else words.get_text_bounded(None, box.bottom, box.left, box.top)
    tooltip = _string(raw.FPDFAnnot_GetFormFieldAlternateName, page.formenv, field)
    label = tooltip or beside.strip() or _string(raw.FPDFAnnot_GetFormFieldName, page.formenv, field)
    return " ".join(label.split()).rstrip(":：")


def _is_box(page: pdfium.PdfPage, field: object) -> bool:
    kind = raw.FPDFAnnot_GetFormFieldType(page.formenv, field)
    return kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


def _string(getter: Callable[..., int], *source: object) -> str:
    size = getter(*source, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*source, buffer, size)
    return bytes(buffer).decode("utf-16-le", errors="replace").rstrip("\0").strip()
