"""Excel workbooks: every sheet, with the values that formulas last gave."""

import io
from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.styles.numbers import BUILTIN_FORMATS

from adapters.files.cell_formats import shown
from adapters.files.limits import MAX_PAGES, MAX_TEXT_CHARS, at_most
from adapters.files.tables import Table

# A file gives these formats by number alone, and Excel shows them as the reader's locale has it.
# openpyxl takes the first two for American, and the East Asian dates and times for plain numbers.
BUILTIN_FORMATS.update(
    {14: "yyyy-mm-dd", 22: "yyyy-mm-dd hh:mm"}
    | dict.fromkeys((*range(27, 32), 36, *range(50, 55), 57, 58), "yyyy-mm-dd")
    | dict.fromkeys((32, 33, 34, 35, 55, 56), "hh:mm:ss")
)


def tables(data: bytes) -> list[Table]:
    workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    at_most(len(workbook.worksheets), MAX_PAGES, "sheets")
    found, characters = [], 0
    for sheet in workbook.worksheets:
        found.append(Table.of(_rows(sheet), f"sheet {sheet.title}"))
        characters += sum(len(cell) for row in found[-1].rows.values() for cell in row)
        at_most(characters, MAX_TEXT_CHARS, "characters")
    return found


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs write a size that is too small, or the largest there is
    for row in sheet.iter_rows():
        yield ["" if cell.value is None else shown(cell.value, cell.number_format or "") for cell in row]
