"""OpenDocument files. anydoc reads texts and slides, once hidden parts and comments are taken out."""

from collections.abc import Iterable, Iterator
from itertools import product

import anydoc

from adapters.files import anydoc_blocks
from adapters.files.limits import MAX_CELLS, MAX_PAGES, at_most, locked
from adapters.files.package import Element, Package, attribute, remove, text_of
from adapters.files.sheets import Sheet
from adapters.files.tables import Cell, flattened, in_order
from adapters.files.text import marked
from memory.records import Document, Section

_HIDING = {("display", "none"), ("display", "false"), ("visibility", "hidden")}
_STRIKING = {("text-line-through-style", "solid"), ("text-line-through-type", "single")}


def read_text(data: bytes) -> Document:
    package, body = _opened(data)
    remove(body.iter("{*}tracked-changes"))
    hidden = remove(_hidden(body, _styles(package, _HIDING)))
    comments = Section(_take_comments(body), "comments")
    for part in package.matching("(content|styles).xml"):
        for level in part.xpath("//*[starts-with(@*[local-name() = 'num-format'], '一')]"):
            prefix = f"{{{level.nsmap['style']}}}num-prefix"
            level.set(prefix, level.get(prefix, "") + anydoc_blocks.IN_CHINESE)
    text = anydoc_blocks.read(package.saved(), "odt")
    margins = (m for part in package.matching("styles.xml") for m in part.iterfind(".//{*}master-page/*"))
    around = Section(flattened(dict.fromkeys(map(_paragraphs, margins))), "header and footer")
    return Document((*text.sections, around, comments), hidden + text.unread)


def read_slides(data: bytes) -> Document:
    package, body = _opened(data)
    at_most(len(slides := body.findall("{*}page")), MAX_PAGES, "slides")
    unread = remove(_hidden(body, _styles(package, _HIDING)))
    sections: list[Section] = []
    for number, slide in enumerate(slides, 1):
        remove(slide.iter("{*}page-number"))
        spoken, comments = flattened(map(_paragraphs, slide.iter("{*}notes"))), _take_comments(slide)
        remove(slide.iter("{*}notes"))
        body[:] = [slide]  # anydoc does not say where a slide ends
        document = anydoc.to_document(package.saved(), "odp")
        shown = [*anydoc_blocks.blocks(document.blocks, {}), spoken and f"Speaker notes: {spoken}"]
        sections += [*in_order(shown, f"slide {number}"), Section(comments, f"slide {number}, comments")]
        unread += len(document.assets)
    return Document(tuple(sections), unread)


def sheets(data: bytes) -> Iterator[Sheet]:
    package, body = _opened(data)
    hiding, striking = _styles(package, _HIDING), _styles(package, _STRIKING)
    for table in body.iterchildren("{*}table"):
        sheet = Sheet(attribute(table, "name"), hidden=attribute(table, "style-name") in hiding)
        if not sheet.hidden:
            shapes = list(table.iter("{*}frame", "{*}custom-shape"))
            sheet.text_boxes = [text for shape in shapes if (text := _paragraphs(shape))]
            sheet.pictures = sum(shape.find("{*}image") is not None for shape in shapes)
            remove(shapes)
            sheet.cells = list(_cells(table, sheet, striking))
        yield sheet


def _cells(table: Element, sheet: Sheet, striking: set[str]) -> Iterator[Cell]:
    """Also tells the sheet of its notes, and of its hidden rows and columns."""
    column_styles, count = dict[int, str](), 0
    for column, numbers in _repeated(table.iter("{*}table-column"), "columns"):
        sheet.hidden_columns.update(numbers if attribute(column, "visibility") == "collapse" else ())
        column_styles |= dict.fromkeys(numbers, attribute(column, "default-cell-style-name"))
    for row, rows in _repeated(table.iter("{*}table-row"), "rows"):
        if attribute(row, "visibility") == "collapse" and not row.getparent().tag.endswith("group"):
            sheet.hidden_rows.update(rows)
        for cell, columns in _repeated(row, "columns"):
            if cell.find("{*}annotation") is not None:
                sheet.notes.append((rows[0], columns[0], _take_comments(cell)))
            for span in cell.iter("{*}span"):
                span.text = marked([(span.text or "", attribute(span, "style-name") in striking)])
            if cell.tag.endswith("}table-cell") and (text := _paragraphs(cell) or attribute(cell, "value")):
                struck = attribute(cell, "style-name", column_styles.get(columns[0], "")) in striking
                text = marked([(text, struck and "~~" not in text)])
                height, width = (
                    int(attribute(cell, f"number-{n}-spanned", "1")) for n in ("rows", "columns")
                )
                at_most(count := count + len(rows) * len(columns), MAX_CELLS, "cells in a table")
                yield from (Cell(r, c, text, height, width) for r, c in product(rows, columns))


def _opened(data: bytes) -> tuple[Package, Element]:
    package = Package(data)
    if b"encryption-data" in package.parts.get("META-INF/manifest.xml", b""):
        raise locked()
    body = package.xml("content.xml").find("{*}body/*")
    for space in body.iter("{*}s", "{*}tab", "{*}line-break"):
        space.text = " "
    return package, body


def _styles(package: Package, settings: set[tuple[str, str]]) -> set[str]:
    """The names of those with any of the settings."""
    styles = (s for part in package.matching("(content|styles).xml") for s in part.iterfind("*/{*}style"))
    return {attribute(style, "name") for style in styles if any(_has(rule, settings) for rule in style)}


def _has(element: Element, settings: set[tuple[str, str]]) -> bool:
    return any(attribute(element, name) == value for name, value in settings)


def _hidden(body: Element, hiding: set[str]) -> Iterator[Element]:
    parts = body.iter("{*}p", "{*}h", "{*}span", "{*}section", "{*}page", "{*}frame", "{*}custom-shape")
    return (part for part in parts if _has(part, _HIDING) or attribute(part, "style-name") in hiding)


def _repeated(elements: Iterable[Element], unit: str) -> Iterator[tuple[Element, range]]:
    """Each with the numbers of the rows or columns that it stands for."""
    numbers = range(1)
    for element in elements:
        numbers = range(numbers.stop, numbers.stop + int(attribute(element, f"number-{unit}-repeated", "1")))
        yield element, numbers


def _paragraphs(element: Element) -> str:
    return "\n".join(map(text_of, element.iter("{*}p"))).strip()


def _take_comments(element: Element) -> str:
    notes = list(element.iter("{*}annotation"))
    lines = [": ".join(filter(None, (note.findtext("{*}creator"), _paragraphs(note)))) for note in notes]
    remove(notes)
    return "\n".join(lines)
