"""PDFs: each page's text and form fields, or its picture if it is a scan."""

import ctypes
from collections.abc import Callable, Iterator

import pypdfium2 as pdfium
from pypdfium2 import raw

from adapters.files import images, limits
from adapters.files.limits import at_most
from memory.records import Document, Picture, Section

_MARGIN = 0.1  # of each side, where scanners and printers stamp their lines
_STAMP_CHARS = 100  # a watermark or a caption has fewer, and a page of real text more
_SCAN_SHARE = 0.05  # of the page; a logo covers less, and a receipt more
_DRAWN_TEXT_OBJECTS = 50  # letters that were saved as outlines; rules and borders are fewer
_RENDERED_SIDE = 2_300  # twice what a model gets, so that scaling smooths thin strokes


def read(data: bytes) -> Document:
    pdf = _open(data)
    at_most(len(pdf), limits.MAX_PAGES, "pages")
    sections = []
    characters = scans = 0
    for number, page in enumerate(pdf, 1):
        words = page.get_textpage()
        fields = list(_filled_fields(page, words))
        text, body, picture = words.get_text_bounded(), _body(page, words), None
        if _is_scan(page, body):
            scans += 1
            text = text if body else ""  # a footer must not pass for the page
            picture = _picture(page) if scans <= limits.MAX_PICTURES else None
        sections.append(Section("\n".join([text, *fields]), f"page {number}", picture=picture))
        characters += len(text)
        at_most(characters, limits.MAX_TEXT_CHARS, "characters")
        page.close()
    return Document(tuple(sections), max(0, scans - limits.MAX_PICTURES))


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        needs_key = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise (limits.locked() if needs_key else limits.damaged()) from None
    pdf.init_forms()
    return pdf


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
    for position in range(raw.FPDFPage_GetAnnotCount(page) if page.formenv else 0):
        field = raw.FPDFPage_GetAnnot(page, position)
        if value := _value(page, field):
            yield f"{_label(page, words, field)}: {value}"
        raw.FPDFPage_CloseAnnot(field)


def _value(page: pdfium.PdfPage, field: object) -> str:
    if _is_box(page, field) and not raw.FPDFAnnot_IsChecked(page.formenv, field):
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, page, field)


def _label(page: pdfium.PdfPage, words: pdfium.PdfTextPage, field: object) -> str:
    """Its tooltip, or else the words to its left, since its name is often just "Text1"."""
    box = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(field, box)
    beside = "" if _is_box(page, field) else words.get_text_bounded(None, box.bottom, box.left, box.top)
    tooltip = _string(raw.FPDFAnnot_GetFormFieldAlternateName, page, field)
    label = tooltip or beside.strip() or _string(raw.FPDFAnnot_GetFormFieldName, page, field)
    return " ".join(label.split()).rstrip(":：")


def _is_box(page: pdfium.PdfPage, field: object) -> bool:
    kind = raw.FPDFAnnot_GetFormFieldType(page.formenv, field)
    return kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


def _string(getter: Callable[..., int], page: pdfium.PdfPage, field: object) -> str:
    size = getter(page.formenv, field, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(page.formenv, field, buffer, size)
    return bytes(buffer).decode("utf-16-le", errors="replace").rstrip("\0").strip()
