"""CSV and TSV, as spreadsheets save them in any locale."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from adapters.files.limits import MAX_TABLE_CHARS, UnreadableFile
from adapters.files.tables import Cell, Table

_DELIMITERS = "\t;,|"  # a tie goes to the earlier: where semicolons part the cells, commas are decimal
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*(\r\n|\r|\n)', re.IGNORECASE)  # Excel's, which it does not show
_SAMPLE_ROWS = 200


def table(text: str, *, strict: bool = False) -> Table:
    """`strict` refuses a stray quotation mark, which is otherwise taken for a letter."""
    if declared := _DECLARATION.match(text):
        return _table(_rows(text[declared.end() :], declared[1], strict))
    delimiter = max(_DELIMITERS, key=lambda delimiter: _even_rows(text, delimiter))
    return _table(_rows(text, delimiter, strict))


def looks_like_table(text: str) -> bool:
    """Whatever its name: Excel saves "Unicode Text" as .txt, with tabs."""
    rows = _table(islice(_rows(text, "\t"), _SAMPLE_ROWS)).rows.values()
    return bool(_DECLARATION.match(text)) or sum(sum(map(bool, row)) > 1 for row in rows) > len(rows) / 2


def _even_rows(text: str, delimiter: str) -> int:
    """How many rows it cuts into the same number of cells. `csv.Sniffer` fails on a title above them."""
    widths = Counter(len(row) for row in islice(_rows(text, delimiter), _SAMPLE_ROWS) if len(row) > 1)
    return max(widths.values(), default=0)


def _table(rows: Iterable[list[str]]) -> Table:
    return Table.of(Cell(n, column, text) for n, row in enumerate(rows, 1) for column, text in enumerate(row))


def _rows(text: str, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_TABLE_CHARS)
    reader = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    lines = io.StringIO(text, newline="").readlines()
    start = width = number = 0
    while start < len(lines):
        number, row = number + 1, None
        rows = reader(map(lines.__getitem__, range(start, len(lines))), strict=True)
        with suppress(csv.Error):
            row = next(rows)
        # Two stray marks pair up, and join lines that are each a whole row.
        spanned = lines[start : start + rows.line_num] if row else []
        joined = len(spanned) > 1 and all(line.count(delimiter) + 1 == width for line in spanned)
        if row is None or (joined and len(row) != width):
            if strict:
                fix = "remove it, or put the whole cell in quotes"
                raise UnreadableFile("damaged", f"Row {number} has a stray quotation mark; {fix}.")
            unpaired = lines[start].count('"') % 2
            row = next(rows := reader([lines[start]], quotechar=None if unpaired else '"'))
        start, width = start + rows.line_num, len(row) if len(row) > 1 else width
        yield row
