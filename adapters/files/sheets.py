"""What workbooks of every format have in common."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from adapters.files.limits import MAX_PAGES, MAX_TABLE_CHARS, at_most
from adapters.files.tables import Cell, Table
from memory.records import Document, Section


@dataclass
class Sheet:
    name: str
    cells: Iterable[Cell] = ()
    hidden: bool = False
    hidden_rows: set[int] = field(default_factory=set)  # not those that a filter or an outline folds away
    hidden_columns: set[int] = field(default_factory=set)
    notes: list[tuple[int, int, str]] = field(default_factory=list)  # with the row and column of each
    text_boxes: list[str] = field(default_factory=list)
    pictures: int = 0


def read(sheets: Iterable[Sheet]) -> Document:
    sections: list[Section] = []
    unread = 0
    for sheet, table, left_out in shown(sheets):
        notes = (
            f"Note on {_letters(column)}{row} ({table.cells.get(row, {}).get(column, 'empty')[:40]}): {text}"
            for row, column, text in sheet.notes
            if row not in sheet.hidden_rows and column not in sheet.hidden_columns
        )
        sections += [*table.sections(), Section("\n".join(notes), f"{table.place}, notes")]
        sections.append(Section("\n".join(sheet.text_boxes), f"{table.place}, text boxes"))
        unread += left_out + sheet.pictures
    return Document(tuple(sections), unread)


def shown(sheets: Iterable[Sheet]) -> Iterator[tuple[Sheet, Table, int]]:
    """Each with its visible cells, and how many of its hidden parts hold something."""
    characters = 0
    for number, sheet in enumerate(sheets, 1):
        at_most(number, MAX_PAGES, "sheets")
        cells = [cell for cell in sheet.cells if cell.text]
        at_most(
            characters := characters + sum(len(cell.text) for cell in cells), MAX_TABLE_CHARS, "characters"
        )
        rows = sheet.hidden_rows & {cell.row for cell in cells}
        columns = sheet.hidden_columns & {cell.column for cell in cells}
        visible = (cell for cell in cells if cell.row not in rows and cell.column not in columns)
        yield sheet, Table.of(visible, f"sheet {sheet.name}"), sheet.hidden + len(rows) + len(columns)


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""
