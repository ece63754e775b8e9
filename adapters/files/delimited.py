"""CSV and TSV, as spreadsheets save them in any locale."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from adapters.files.limits import MAX_TEXT_CHARS, UnreadableFile
from adapters.files.tables import Table

_DELIMITERS = "\t;,|"  # a tie goes to the earlier: where semicolons part the cells, commas are decimal
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*(\r\n|\r|\n)', re.IGNORECASE)  # Excel's, which it does not show
_SAMPLE_ROWS = 200


def table(text: str, *, strict: bool = False) -> Table:
    """`strict` refuses a stray quotation mark, which would otherwise join the rows after it into one cell."""
    if declared := _DECLARATION.match(text):
        return Table.of(_rows(text[declared.end() :], declared[1], strict))
    delimiter = max(_DELIMITERS, key=lambda delimiter: _even_rows(text, delimiter))
    return Table.of(_rows(text, delimiter, strict))


def looks_like_table(text: str) -> bool:
    """Whatever its name: Excel saves "Unicode Text" as .txt, with tabs."""
    rows = Table.of(islice(_rows(text, "\t"), _SAMPLE_ROWS)).rows.values()
    return bool(_DECLARATION.match(text)) or sum(sum(map(bool, row)) > 1 for row in rows) > len(rows) / 2


def _even_rows(text: str, delimiter: str) -> int:
    """How many rows it cuts into the same number of cells. `csv.Sniffer` fails on a title above them."""
    widths = Counter(len(row) for row in islice(_rows(text, delimiter), _SAMPLE_ROWS) if len(row) > 1)
    return max(widths.values(), default=0)


def _rows(text: str, delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_TEXT_CHARS)
    rows = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    number = 1
    try:
        for row in rows:
            yield row
            number += 1
    except csv.Error:
        raise UnreadableFile(
            "damaged", f"Row {number} has a stray quotation mark; remove it, or put the whole cell in quotes."
        ) from None
