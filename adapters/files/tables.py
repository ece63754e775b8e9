"""A grid of cells from any format, and the tables and titles that stand in it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, groupby, islice, pairwise
from typing import NamedTuple

from adapters.files.limits import MAX_CELLS, MAX_TABLE_CHARS, at_most
from adapters.files.text import tidy
from memory.records import Section

Rows = dict[int, dict[int, str]]  # the filled cells, by row and then by column

_MAX_TITLE_ROWS = 10
# A number, a date or a formula, with any currency or unit. A year alone may well name a column.
_AMOUNT = re.compile(r"(?!(19|20)\d\d年?$)(\W*|[A-Z]{3} )\d[\d\W]*\w{0,3}\W*|=.+")


class Cell(NamedTuple):
    row: int
    column: int
    text: str
    height: int = 1  # more if it is merged
    width: int = 1
    bold: bool = False


@dataclass(frozen=True)
class Table:
    cells: Rows
    place: str = ""
    bold: frozenset[int] = frozenset()  # the rows whose every cell is

    @classmethod
    def of(cls, cells: Iterable[Cell], place: str = "") -> "Table":
        """A merged cell's text goes wherever it reaches, except along a row that it has to itself."""
        rows: Rows = {}
        merged, plain, characters = [], set[int](), 0
        for cell in cells:
            if cell.text and (text := tidy(cell.text).strip()):
                rows.setdefault(cell.row, {})[cell.column] = text
                at_most(characters := characters + len(text), MAX_TABLE_CHARS, "characters")
                if cell.height * cell.width > 1:
                    merged.append(cell)
                if not cell.bold:
                    plain.add(cell.row)
        columns = _columns(rows)
        at_most(len(rows) * len(columns), MAX_CELLS, "cells in a table")
        last = max(rows, default=0)
        for top, left, _, height, width, _ in merged:
            text, reached = rows[top][left], [c for c in columns if left <= c < left + width]
            for number in range(top, min(top + height, last + 1)):
                if rows.get(number, {}).keys() - {left}:
                    rows[number] |= dict.fromkeys(reached, text)
                    at_most(
                        characters := characters + len(text) * len(reached), MAX_TABLE_CHARS, "characters"
                    )
        return cls(dict(sorted(rows.items())), place, frozenset(rows.keys() - plain))

    @classmethod
    def of_spans(cls, rows: Iterable[Iterable[tuple[str, int, int]]]) -> "Table":
        """From each cell's text, height and width, where a row omits what a cell above it covers."""
        cells, taken_until = [], dict[int, int]()
        for number, row in enumerate(rows):
            free = (column for column in count() if taken_until.get(column, 0) <= number)
            for (text, height, width), column in zip(row, free, strict=False):
                at_most(len(taken_until) * number, MAX_CELLS, "cells in a table")
                cells.append(Cell(number, column, text, height, width))
                taken_until |= dict.fromkeys(range(column, column + width), number + height)
        return cls.of(cells)

    @cached_property
    def rows(self) -> dict[int, list[str]]:
        """By the number that a spreadsheet shows; all equally wide, and without empty rows and columns."""
        return _padded(self.cells)

    def sections(self) -> Iterator[Section]:
        """For each table in the grid: any title, the rows under their header, and any remarks below."""
        for rows in (rows for side in _side_by_side(self.cells) for rows in _stacked(side, self.bold)):
            names, end = _header_rows(rows), _last_row(rows)
            title = [row for number, row in rows.items() if not names or number < names[0]]
            yield Section(_prose(title), self.place)
            if names:
                top, *body = _padded({n: row for n, row in rows.items() if names[0] <= n <= end}).values()
                if len(names) > 1:
                    top = [" ".join(dict.fromkeys(pair)) for pair in zip(top, body.pop(0), strict=True)]
                yield Section("\n".join(map(_line, body)), self.place, _line(top))
                yield Section(_prose(row for number, row in rows.items() if number > end), self.place)


def _side_by_side(rows: Rows) -> Iterator[Rows]:
    """Cuts at an empty column, if what stands to its right has its own names, amounts and length."""
    for before, after in pairwise(_columns(rows)[1:-1]):
        if after > before + 1:
            left, right = _between(rows, 0, before), _between(rows, after, MAX_CELLS)
            named = all(_are_names([row.get(after, "0")]) for row in right.values())
            if named and max(left) != max(right) and not all(_are_names(r.values()) for r in right.values()):
                yield left
                yield from _side_by_side(right)
                return
    yield rows


def _stacked(rows: Rows, bold: frozenset[int]) -> Iterator[Rows]:
    """Cuts at empty rows, where a new header follows. Other empty rows only space one table out."""
    table: Rows = {}
    for _, numbered in groupby(enumerate(rows), key=lambda pair: pair[1] - pair[0]):
        block = {number: rows[number] for _, number in numbered}
        if table and _has_own_header(block, table, bold):
            end = _last_row(table)
            titles = {number: table.pop(number) for number in list(table) if number > end}
            yield table
            table = titles
        table |= block
    yield table


def _has_own_header(block: Rows, above: Rows, bold: frozenset[int]) -> bool:
    """Whether it opens with a row of names that is unlike the rows around it."""
    names = _header_rows(block)
    if not (names and _are_names((header := block[names[0]]).values())):
        return False
    if not (previous := next((row for row in reversed(above.values()) if len(row) > 1), None)):
        return False
    near = [previous, *(row for number, row in block.items() if names[0] < number <= names[0] + 3)]
    return (
        not _are_names(row[column] for row in near for column in row.keys() & header.keys())
        or (names[0] in bold and max(block) not in bold)
        or min(block) - next(reversed(above)) > 2
        or bool(set(header).difference(previous, *islice(above.values(), _MAX_TITLE_ROWS)))
    )


def _header_rows(rows: Rows) -> list[int]:
    """The first row that is more than half as full as the fullest near it, which a title is not.

    If its cells are merged over the names of several columns, the row of those names comes with it.
    """
    top = list(islice(rows.items(), _MAX_TITLE_ROWS + 1))
    half = max((len(row) for _, row in top), default=0) / 2
    for (number, row), (next_number, below) in pairwise(top):
        over_names = _are_names(below.values())
        if len(row) > max(1, half) and not (over_names and min(row) == min(below) and len(row) < len(below)):
            groups = any(row[a] == row[b] and below.get(a) != below.get(b) for a, b in pairwise(sorted(row)))
            return [number, next_number] if groups and over_names else [number]
    return []


def _last_row(rows: Rows) -> int:
    """Where a table ends. Lone cells after that, beyond an empty row, are remarks or the next one's title."""
    number = next((number for number in reversed(rows) if len(rows[number]) > 1), 0)
    while number + 1 in rows:
        number += 1
    return number


def _are_names(cells: Iterable[str]) -> bool:
    return not any(_AMOUNT.fullmatch(cell[:40]) for cell in cells)


def _columns(rows: Rows) -> list[int]:
    return sorted({column for row in rows.values() for column in row})


def _between(rows: Rows, first: int, last: int) -> Rows:
    cut = {n: {c: text for c, text in row.items() if first <= c <= last} for n, row in rows.items()}
    return {number: row for number, row in cut.items() if row}


def _padded(rows: Rows) -> dict[int, list[str]]:
    columns = _columns(rows)
    return {number: [row.get(column, "") for column in columns] for number, row in rows.items()}


def _prose(rows: Iterable[dict[int, str]]) -> str:
    return "\n".join(" | ".join(row[column] for column in sorted(row)) for row in rows)


def _line(row: list[str]) -> str:
    """Splitting it at " | " gives the cells back, since a bar within one has a backslash before it."""
    return " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row)


def in_order(blocks: Iterable[str | Table], place: str = "") -> Iterator[Section]:
    """A section for each run of lines, and those of each table. Tables with no other place are numbered."""
    numbers = count(1)
    lines: list[str] = []
    for block in blocks:
        if isinstance(block, Table):
            yield Section(flattened(lines), place)
            yield from replace(block, place=place or f"table {next(numbers)}").sections()
            lines = []
        else:
            lines.append(block)
    yield Section(flattened(lines), place)


def flattened(blocks: Iterable[str | Table]) -> str:
    """As plain lines, for what stands within a cell or a note."""
    lines = (_prose(block.cells.values()) if isinstance(block, Table) else block for block in blocks)
    return "\n".join(line for line in lines if line.strip())
