"""Reading a table's cells, which are stored as they were shown, as numbers and dates."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Value = str | int | float | None

_CURRENCY = (
    r"(?:US|[ACRS]|AU|CA|HK|NT|NZ)?[$€£¥₹₩₽₪₺₫฿]|USD|EUR|GBP|CNY|RMB|JPY|CHF|CAD|AUD|HKD|SGD|INR|kr\.?"
)
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−–])? ?(?P<currency>{_CURRENCY})? ?(?P<inner>[-−–(])? ?"
    r"(?P<digits>(?:\d{1,3}(?:[ '’]\d{3})+|\d+)(?:[.,]\d+)*|\.\d+)(?:[.,]-)?(?P<power>[eE][-+]?\d{1,2})?\)?"
    r" ?(?P<unit>[^\d\s()][^\d()]{0,9}?)??(?P<after>-)?\)?"
)
# By their decimal mark. India groups by two.
_WRITTEN_WITH = {
    ".": re.compile(r"(?:[1-9]\d{0,2}(?:(?:,\d{2,3})*,\d{3})?|[1-9]\d{3,14}|0?)(?:\.\d+)?"),
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})*|[1-9]\d{3,14}|0)(?:,\d+)?"),
}
_EUROS_WITH_A_POINT = re.compile(r"(?:€|EUR) ?\d+\.\d{3}|\d\.\d{3} ?(?:€|EUR)")
_DAY_FIRST, _MONTH_FIRST = ("%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y"), ("%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y")
_PLAIN_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%d.%m.%Y", "%d.%m.%y"),
    *("%d-%b-%y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%A, %B %d, %Y"),
)
_DATE_AND_TIME = re.compile(
    r"(?P<date>.{5,32}?\d日?)(?:[ T](?P<hour>\d\d?)(?P<rest>:\d\d.*?)(?: ?(?P<half>[AP])M)?)?"
)
_STRUCK = re.compile(r"~~.+?~~")
_NOTHING = re.compile(r"(?:[$€£¥] *)?[-–—]*(?: *[$€£¥])?")  # as an accountant's format shows it
SAMPLE = 200  # distinct cells, by which a column's kind is judged


@dataclass(frozen=True)
class TypedColumn:
    values: list[Value]
    kind: Literal["text", "number", "date"] = "text"
    labels: Sequence[str | None] = ()  # each filled cell's unit, or its text if it has no value
    example: tuple[str, Value] | None = None  # a cell, and what it was taken for


def cells_of(line: str) -> list[str]:
    """A stored row's cells, without what is struck out."""
    cells = line.split(" | ")
    if "\\|" in line or "~~" in line:
        return [_STRUCK.sub("", cell.replace("\\|", "|")).strip() for cell in cells]
    return cells


def typed_columns(columns: Sequence[Sequence[str]]) -> list[TypedColumn]:
    """A column is of numbers or dates if most of its cells are. Blank cells have no value."""
    filled = [[cell for cell in dict.fromkeys(column) if not _NOTHING.fullmatch(cell)] for column in columns]
    amounts = [_amounts(cells) if _suits(_amounts, cells) else {} for cells in filled]
    marks = [_decimal_marks(found.values()) for found in amounts]
    # Where no cell decides, a point is decimal, unless it would give euros three decimals.
    in_thousands = any(_EUROS_WITH_A_POINT.search(cell) for found in amounts for cell in found)
    usual = sum(marks, Counter({"," if in_thousands else ".": 0.5}))
    typed = []
    for column, cells, found, own in zip(columns, filled, amounts, marks, strict=True):
        numbers = _numbers(found, (own or usual).most_common(1)[0][0])
        if len(numbers) * 2 > len(cells):
            typed.append(_typed(column, "number", cells, numbers))
        elif len(dates := _dates(cells) if _suits(_dates, cells) else {}) * 2 > len(cells):
            typed.append(_typed(column, "date", cells, dates))
        else:
            typed.append(TypedColumn([cell or None for cell in column]))
    return typed


Readings = dict[str, tuple[Value, str]]  # each cell's value and unit


def _typed(
    column: Sequence[str], kind: Literal["number", "date"], filled: list[str], read: Readings
) -> TypedColumn:
    labels = {cell: read[cell][1] if cell in read else cell for cell in filled}
    shown = max(list(read)[:SAMPLE], key=len)
    return TypedColumn(
        [read[cell][0] if cell in read else None for cell in column],
        kind,
        [labels.get(cell) for cell in column],
        (shown, read[shown][0]),
    )


def _suits(reader: Callable[[list[str]], Sized], cells: list[str]) -> bool:
    sample = cells[:: 1 + len(cells) // SAMPLE]
    return len(reader(sample)) * 3 > len(sample)


def _amounts(cells: list[str]) -> dict[str, re.Match[str]]:
    short = (cell for cell in cells if len(cell) < 40)
    return {
        cell: found for cell in short if (found := _AMOUNT.fullmatch(unicodedata.normalize("NFKC", cell)))
    }


def _marks_of(amount: re.Match[str]) -> tuple[str, list[str]]:
    """Its digits, and the decimal marks with which they make sense: both for "1,234", and none for "007"."""
    digits = re.sub("[ '’]", "", amount["digits"])
    return digits, [mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(digits)]


def _decimal_marks(amounts: Iterable[re.Match[str]]) -> Counter[str]:
    return Counter(marks[0] for _, marks in map(_marks_of, amounts) if len(marks) == 1)


def _numbers(amounts: dict[str, re.Match[str]], usual_mark: str) -> Readings:
    """Nothing if any has a leading zero, as postcodes and part numbers do."""
    numbers: Readings = {}
    for cell, amount in amounts.items():
        digits, marks = _marks_of(amount)
        if digits.isdecimal() and not marks:
            return {}
        if marks:
            mark = usual_mark if usual_mark in marks else marks[0]
            plain = digits.replace("," if mark == "." else ".", "").replace(",", ".") + (
                amount["power"] or ""
            )
            negative = (
                amount["open"] or amount["inner"] or amount["after"] or amount["sign"] not in (None, "+")
            )
            value = int(plain) if plain.isdecimal() and len(plain) < 19 else float(plain)
            numbers[cell] = -value if negative else value, (amount["currency"] or "") + (amount["unit"] or "")
    return numbers


def _dates(cells: list[str]) -> Readings:
    """Where no cell shows whether the day or the month comes first, such cells are left unread."""
    split = {cell: found for cell in cells if (found := _DATE_AND_TIME.fullmatch(cell))}
    days = {found["date"] for found in split.values()}
    plain = _parsed(days, _PLAIN_DATES)
    one, other = (_parsed(days - plain.keys(), formats) for formats in (_DAY_FIRST, _MONTH_FIRST))
    known = plain | ({} if len(one) == len(other) else max(one, other, key=len))
    return {
        cell: (known[found["date"]] + _time(found), "")
        for cell, found in split.items()
        if found["date"] in known
    }


def _time(cell: re.Match[str]) -> str:
    if not cell["hour"]:
        return ""
    hour = int(cell["hour"]) % 12 + 12 * (cell["half"] == "P") if cell["half"] else int(cell["hour"])
    return f" {hour:02}{cell['rest']}"


def _parsed(days: set[str], formats: Sequence[str]) -> dict[str, str]:
    parsed: dict[str, str] = {}
    for written in formats:  # outermost, since `strptime` keeps only a few formats compiled
        for day in days - parsed.keys():
            with suppress(ValueError):
                parsed[day] = datetime.strptime(day, written).date().isoformat()  # noqa: DTZ007
    return parsed
