"""Excel workbooks from before 2007 (.xls), with the values that their formulas last gave."""

import re
from collections.abc import Iterator
from typing import Any

import xlrd

from adapters.files.cell_formats import BUILT_IN, shown
from adapters.files.limits import locked
from adapters.files.sheets import Sheet
from adapters.files.tables import Cell
from adapters.files.text import marked

# xlrd passes over drawings. Each one's record gives its type: a shape, chart, text box or picture.
_DRAWING = re.compile(rb"\x5d\0..\x15\0\x12\0[\x02\x05\x06\x08\x1e]\0", re.DOTALL)


def sheets(data: bytes) -> Iterator[Sheet]:
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True)
    except xlrd.XLRDError as error:
        raise locked() if "encrypted" in str(error) else error from None
    filtered = {name.scope for name in book.name_obj_list if name.name == "_FilterDatabase"}
    yield Sheet("", pictures=len(_DRAWING.findall(data)))
    for source in book.sheets():
        if source.visibility:
            yield Sheet(source.name, hidden=True)
            continue
        rows = {n + 1 for n, row in source.rowinfo_map.items() if row.hidden and not row.outline_level}
        yield Sheet(
            source.name,
            _cells(book, source),
            hidden_rows=set() if source.number in filtered else rows,
            hidden_columns={n + 1 for n, column in source.colinfo_map.items() if column.hidden},
            notes=[(row + 1, column + 1, note.text) for (row, column), note in source.cell_note_map.items()],
        )


def _cells(book: Any, sheet: Any) -> Iterator[Cell]:
    sizes = {(top, left): (end - top, right - left) for top, end, left, right in sheet.merged_cells}
    for row in range(sheet.nrows):
        for column, cell in enumerate(sheet.row(row)):
            style = book.xf_list[cell.xf_index]
            code = BUILT_IN.get(style.format_key) or book.format_map[style.format_key].format_str
            convert = {xlrd.XL_CELL_BOOLEAN: bool, xlrd.XL_CELL_ERROR: xlrd.error_text_from_code.get}
            value = convert[cell.ctype](cell.value) if cell.ctype in convert else cell.value
            text = shown(value, code or "", from_1904=bool(book.datemode))
            starts, fonts = zip(
                (0, style.font_index), *sheet.rich_text_runlist_map.get((row, column), ()), strict=True
            )
            runs = zip(starts, (*starts[1:], None), fonts, strict=True)
            text = marked(
                (text[start:end], bool(book.font_list[font].struck_out)) for start, end, font in runs
            )
            height, width = sizes.get((row, column), (1, 1))
            yield Cell(
                row + 1, column + 1, text, height, width, book.font_list[style.font_index].weight > 400
            )
