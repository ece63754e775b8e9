"""Telling a table's totals rows from its data, so that no sum counts them twice."""

import math
import re
from collections.abc import Sequence

from memory.language.cells import TypedColumn

_WORD = (
    r"(?:grand |sub-? ?)?totals?|sum|average|(?:gesamt|zwischen)?summe|gesamt|sous-total|totale|totaal"
    r"|[合总總小共累] ?[计計]|总额|汇总|平均"
)
_ONLY_THE_WORD = re.compile(rf"\W*(?:{_WORD})\W*", re.IGNORECASE)
_WITH_THE_WORD = re.compile(rf"(?<![a-z])(?:{_WORD})(?![a-z])", re.IGNORECASE)
ROUNDING = 0.001  # a sheet shows its cells rounded, and sums them unrounded


def totals_among(rows: Sequence[Sequence[str]], columns: Sequence[TypedColumn]) -> list[int]:
    """The places of the rows that sum others up.

    The word is not enough, since a vendor may be called Total: the row must add up, or say nothing else.
    """
    numbers = [column.values for column in columns if column.kind == "number"]
    wordy = [place for place, column in enumerate(columns) if column.kind != "number"]
    whole = part = [0.0] * len(numbers)  # the sums since the top, and since the last total
    found: list[int] = []
    for place, row in enumerate(rows):
        values = [value if isinstance(value := column[place], int | float) else 0 for column in numbers]
        labels = {cell for cell in row if len(cell) < 60 and _WITH_THE_WORD.search(cell)}
        plain = any(map(_ONLY_THE_WORD.fullmatch, labels))
        bare = bool(wordy or labels) and {row[column] for column in wordy} <= {"", *labels}
        last, run = place == len(rows) - 1, place - found[-1] - 1 if found else place
        is_total = (plain or bare or bool(labels and last)) and (
            (_agrees(values, part) and (run > 1 or bool(labels)))
            or (_agrees(values, whole) and place > 1)
            or any(cell.upper().startswith(("=SUM", "=SUBTOTAL")) for cell in row)
            # It may be out of date, be an average, or stand on top.
            or (plain and bare and (len(wordy) > 1 or last or not place or (bool(found) and not run)))
        )
        if is_total:
            found.append(place)
            part = [0.0] * len(numbers)
        else:
            whole, part = ([a + b for a, b in zip(sums, values, strict=True)] for sums in (whole, part))
    return found


def _agrees(values: Sequence[float], sums: Sequence[float]) -> bool:
    """Whether the row's largest number is the sum above it. Smaller ones may be rates, or agree by chance."""
    value, total = max(zip(values, sums, strict=True), key=lambda pair: abs(pair[0]), default=(0, 0))
    return bool(value) and math.isclose(value, total, rel_tol=ROUNDING)
