"""Excel workbooks (.xlsx). openpyxl converts their values, but its loader is not used.

That refuses Strict files and any style that it finds odd, and gives either a formula or its result.
"""

import io
import re
from collections.abc import Callable, Iterator
from string import digits

from lxml import etree
from openpyxl.formula.translate import Translator
from openpyxl.utils.cell import (
    column_index_from_string,
    coordinate_to_tuple,
    get_column_letter,
    range_boundaries,
)
from openpyxl.utils.datetime import from_ISO8601
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.cell_range import CellRange

from adapters.files.cell_formats import BUILT_IN, shown
from adapters.files.limits import UnreadableFile
from adapters.files.package import Element, Package, attribute, is_on, text_of
from adapters.files.sheets import Sheet
from adapters.files.tables import Cell
from adapters.files.text import marked

_TRUE = ("1", "true")
_CONVERTERS: dict[str, Callable[[str], object]] = {"n": float, "b": _TRUE.__contains__, "d": from_ISO8601}
_LAST_COLUMN = 16_384
_PLAIN = ("", False, False)
_THREAD_PREAMBLE = re.compile(r"\[[^]]+]\s+.*?linkid=870924\s*", re.DOTALL)  # Excel's advice to old versions


def sheets(data: bytes) -> Iterator[Sheet]:
    return _Workbook(Package(data)).sheets()


class _Workbook:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._name = next(iter(package.linked("", "officeDocument").values()), "xl/workbook.xml")
        if self._name.endswith(".bin"):
            raise UnreadableFile("unsupported", "The file is a binary workbook; save it as .xlsx.")
        self._book = package.xml(self._name)
        self._from_1904 = attribute(self._book.find("{*}workbookPr"), "date1904") in _TRUE
        self._never_calculated = attribute(self._book.find("{*}calcPr"), "fullCalcOnLoad") in _TRUE
        self._strings = [_runs(s) for part in package.follow(self._name, "sharedStrings") for s in part]
        self._styles = dict(
            enumerate(s for part in package.follow(self._name, "styles") for s in _styles(part))
        )

    def sheets(self) -> Iterator[Sheet]:
        parts = self._package.linked(self._name, "worksheet")
        for entry in self._book.iterfind("{*}sheets/{*}sheet"):
            part = parts.get(attribute(entry, "id"))
            sheet = Sheet(entry.get("name"), hidden=not part or entry.get("state", "visible") != "visible")
            if part and not sheet.hidden:
                self._add_cells(sheet, part)
                self._add_notes_and_drawings(sheet, part)
            yield sheet

    def _add_cells(self, sheet: Sheet, part: str) -> None:
        cells: dict[tuple[int, int], Cell] = {}
        formulas: dict[str, Translator] = {}
        rows: Element = etree.iterparse(
            io.BytesIO(self._package.parts[part]), tag="{*}row", resolve_entities=False
        )
        number = 0
        for _, row in rows:
            number, column = int(row.get("r", number + 1)), 0
            if row.get("hidden") in _TRUE and row.get("outlineLevel", "0") == "0":
                sheet.hidden_rows.add(number)
            for cell in row.iterchildren("{*}c"):
                letters = cell.get("r", "").rstrip(digits)
                column = column_index_from_string(letters) if letters else column + 1
                if len(cell):
                    cells[number, column] = self._cell(cell, number, column, formulas)
            row.clear()
        for merge in rows.root.iterfind("{*}mergeCells/{*}mergeCell"):
            area = CellRange(merge.get("ref"))
            if cell := cells.get(corner := (area.min_row, area.min_col)):
                cells[corner] = cell._replace(height=area.size["rows"], width=area.size["columns"])
        sheet.cells = cells.values()
        _settle_what_is_hidden(sheet, rows.root, self._package.follow(part, "table"))

    def _cell(self, cell: Element, row: int, column: int, formulas: dict[str, Translator]) -> Cell:
        number_format, struck, bold = self._styles.get(int(cell.get("s") or 0), _PLAIN)
        kind, inside = cell.get("t", "n"), {child.tag.rpartition("}")[2]: child for child in cell}
        value = (inside["v"].text or "") if "v" in inside else ""
        unsaved = value in ("", "0") if self._never_calculated else not value and kind != "str"
        runs: list[tuple[str, bool | None]]
        if "f" in inside and unsaved:
            runs = [(_formula(inside["f"], f"{get_column_letter(column)}{row}", formulas), None)]
        elif "is" in inside:
            runs = _runs(inside["is"])
        elif kind == "s" and value:
            runs = self._strings[int(value)]
        else:
            convert = _CONVERTERS.get(kind, unescape)
            runs = [(value.strip() and shown(convert(value), number_format, from_1904=self._from_1904), None)]
        return Cell(
            row, column, marked((text, struck if own is None else own) for text, own in runs), bold=bold
        )

    def _add_notes_and_drawings(self, sheet: Sheet, part: str) -> None:
        for notes in self._package.follow(part, "comments"):
            for note in notes.iterfind("{*}commentList/{*}comment"):
                text = _THREAD_PREAMBLE.sub("", "".join(text for text, _ in _runs(note.find("{*}text"))))
                sheet.notes.append((*coordinate_to_tuple(note.get("ref").partition(":")[0]), text))
        for drawing in self._package.follow(part, "drawing"):
            etree.strip_elements(drawing, "{*}Fallback")
            for shape in drawing.iter("{*}sp", "{*}pic", "{*}graphicFrame"):
                lines = ["".join(map(text_of, line.iter("{*}t"))) for line in shape.iter("{*}p")]
                is_read = shape.tag.endswith("}sp") and shape.find("*/{*}cNvPr[@hidden='1']") is None
                sheet.text_boxes += filter(None, lines if is_read else ())
                sheet.pictures += not is_read


def _settle_what_is_hidden(sheet: Sheet, root: Element, tables: list[Element]) -> None:
    for span in root.iterfind("{*}cols/{*}col"):
        if span.get("hidden") in _TRUE:
            last = min(int(span.get("max")), _LAST_COLUMN)
            sheet.hidden_columns.update(range(int(span.get("min")), last + 1))
    for holder in (root, *tables):
        if filtered := attribute(holder.find("{*}autoFilter"), "ref"):
            _, top, _, bottom = range_boundaries(filtered)
            if bottom == top:  # whole columns, or only their header
                bottom = None
            sheet.hidden_rows = {n for n in sheet.hidden_rows if not (top or 0) <= n <= (bottom or n)}


def _styles(part: Element) -> Iterator[tuple[str, bool, bool]]:
    """For each style, its number format, and whether it is struck out and bold."""
    codes = {int(f.get("numFmtId")): f.get("formatCode") for f in part.iterfind("{*}numFmts/{*}numFmt")}
    fonts = {
        n: (is_on(f.find("{*}strike")), is_on(f.find("{*}b")))
        for n, f in enumerate(part.iterfind("{*}fonts/*"))
    }
    for style in part.iterfind("{*}cellXfs/*"):
        number = int(style.get("numFmtId", 0))
        yield (
            codes.get(number, BUILT_IN.get(number, "")),
            *fonts.get(int(style.get("fontId", 0)), (False, False)),
        )


def _runs(string: Element) -> list[tuple[str, bool | None]]:
    """Its pieces, and whether each is struck out; None where the cell's style decides."""
    pieces = ((run, run.find("{*}rPr")) for run in (string, *string.iterchildren("{*}r")))
    return [
        (unescape(text.text or ""), None if style is None else is_on(style.find("{*}strike")))
        for run, style in pieces
        for text in run.iterchildren("{*}t")
    ]


def _formula(formula: Element, address: str, shared: dict[str, Translator]) -> str:
    """A formula that was filled down is written only in its first cell."""
    group = formula.get("si")
    if formula.text and group:
        shared[group] = Translator(f"={formula.text}", address)
    return shared[group].translate_formula(address) if group in shared else f"={formula.text or ''}"
