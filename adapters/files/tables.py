"""A table from any format: its cells without the padding, and its sections."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from adapters.files.limits import MAX_CELLS, MAX_TEXT_CHARS, at_most
from adapters.files.text import tidy
from memory.records import Section

_MAX_TITLE_ROWS = 10


@dataclass(frozen=True)
class Table:
    rows: dict[int, list[str]]  # by the number that a spreadsheet shows; all equally wide
    place: str = ""

    @classmethod
    def of(cls, rows: Iterable[Iterable[str]], place: str = "") -> "Table":
        """Leaves out empty rows and columns."""
        filled: dict[int, dict[int, str]] = {}
        characters = 0
        for number, row in enumerate(rows, 1):
            cells = {column: text for column, cell in enumerate(row) if cell and (text := tidy(cell).strip())}
            if cells:
                filled[number] = cells
                characters += sum(map(len, cells.values()))
                at_most(characters, MAX_TEXT_CHARS, "characters")
        columns = sorted({column for cells in filled.values() for column in cells})
        at_most(len(filled) * len(columns), MAX_CELLS, "cells in a table")
        return cls({n: [cells.get(column, "") for column in columns] for n, cells in filled.items()}, place)

    def sections(self) -> Iterator[Section]:
        """Any title above the column names, and then the rows under them."""
        lines = [_line(row) for row in self.rows.values()]
        header = self._header_position()
        if header is None:
            yield Section("\n".join(lines), self.place)
        else:
            yield Section("\n".join(lines[:header]), self.place)
            yield Section("\n".join(lines[header + 1 :]), self.place, lines[header])

    def _header_position(self) -> int | None:
        """The first row that is more than half as full as the fullest near it. A title is not."""
        top = list(self.rows.values())[: _MAX_TITLE_ROWS + 1]
        half = max((sum(map(bool, row)) for row in top), default=0) / 2
        for position, (row, below) in enumerate(pairwise(top)):
            if sum(map(bool, row)) > max(1, half) and not _names_groups(row, below):
                return position
        return None


def _names_groups(row: list[str], below: list[str]) -> bool:
    """Whether its cells are merged, each over several of the column names below."""
    return bool(row[0]) and not all(row) and all(cell and not cell[0].isdigit() for cell in below)


def _line(row: list[str]) -> str:
    last = max(column for column, cell in enumerate(row) if cell)
    return " | ".join(" ".join(cell.split()) for cell in row[: last + 1])
