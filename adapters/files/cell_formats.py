"""A cell's value as Excel shows it, since people search for the 00123 or the 15% that they saw."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cache, lru_cache

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

# A file gives these formats by number alone, and Excel shows them as the reader's locale has it.
# openpyxl takes the first two for American, and the East Asian dates and times for plain numbers.
BUILT_IN = (
    BUILTIN_FORMATS
    | {14: "yyyy-mm-dd", 22: "yyyy-mm-dd hh:mm"}
    | dict.fromkeys((*range(27, 32), 36, *range(50, 55), 57, 58), "yyyy-mm-dd")
    | dict.fromkeys((32, 33, 34, 35, 55, 56), "hh:mm:ss")
)

_TOKEN = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].|general|am/pm|y+|m+|d+|h+|s+|a{3,}|.', re.IGNORECASE)
_DIGITS = ("0", "#", "?")
_NOT_FOLLOWED = re.compile(
    r"[0#]e[+-]|[?#]/[?#\d]|\[[<>=]", re.IGNORECASE
)  # exponents, fractions, conditions
_is_date = cache(is_date_format)
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)  # room for any float


@lru_cache(4096, typed=True)  # a column repeats its dates and amounts
def shown(value: object, number_format: str, *, from_1904: bool = False) -> str:
    if isinstance(value, float) and _is_date(number_format):
        with suppress(OverflowError, ValueError):  # a number that is no date stays a number
            value = from_excel(
                value, MAC_EPOCH if from_1904 else WINDOWS_EPOCH, is_timedelta_format(number_format)
            )
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}"), number_format)  # Excel keeps 15 digits
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        length = f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}"
        return f"{length}:{seconds:02}" if "s" in number_format.lower() else length
    if isinstance(value, time):
        value = datetime.combine(date(1900, 1, 1), value)
    if isinstance(value, date) and not isinstance(value, datetime):
        value = datetime.combine(value, time())
    if isinstance(value, datetime):
        return _moment(value, _parts(number_format)[0])
    return str(value)


@cache
def _parts(number_format: str) -> list[list[str]]:
    """The tokens for a positive number, and perhaps for a negative one and for zero."""
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(number_format):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and its locale: [$€-407]
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*":  # a colour, or padding
        return ""
    return token.strip('"').removeprefix("\\")


def _number(value: Decimal, number_format: str) -> str:
    if not number_format or _NOT_FOLLOWED.search(number_format):
        return f"{value:f}"
    parts = _parts(number_format)
    own_sign = value < 0 and len(parts) > 1 and bool({"-", "("} & set("".join(map(_literal, parts[1]))))
    tokens = parts[1] if own_sign else parts[0]  # red alone would lose the sign
    sign = "-" if value < 0 and not own_sign else ""
    if any(token in _DIGITS for token in tokens):
        return sign + _digits(abs(value) * 100 ** tokens.count("%"), tokens)
    plain = f"{abs(value):f}"
    return sign + ("".join(plain if t.lower() in ("general", "@") else _literal(t) for t in tokens) or plain)


def _digits(value: Decimal, tokens: list[str]) -> str:
    places = [position for position, token in enumerate(tokens) if token in (*_DIGITS, ".")]
    before, pattern, after = tokens[: places[0]], tokens[places[0] : places[-1] + 1], tokens[places[-1] + 1 :]
    while after[:1] == [","]:  # in thousands
        value, after = value / 1000, after[1:]
    point = pattern.index(".") if "." in pattern else len(pattern)
    decimals = [token for token in pattern[point:] if token in _DIGITS]
    rounded = value.quantize(Decimal(10) ** -len(decimals), context=_ROUNDING)
    whole, _, fraction = f"{rounded:f}".partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    number = _whole(whole, pattern[:point]) + (f".{fraction}" if fraction else "")
    return "".join([*map(_literal, before), number, *map(_literal, after)])


def _whole(digits: str, pattern: list[str]) -> str:
    """Fills the pattern from the right, as for the postcode 000-0000."""
    if "," in pattern:
        return f"{int(digits):,}"
    left, filled = list(digits.zfill(pattern.count("0"))), []
    for token in reversed(pattern):
        filled.append(_literal(token) if token not in _DIGITS else left.pop() if left else "")
    return "".join([*left, *reversed(filled)])


def _moment(value: datetime, tokens: list[str]) -> str:
    codes = [token.lower() for token in tokens]
    hour = (value.hour % 12 or 12) if "am/pm" in codes else value.hour
    names = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A", "am/pm": "%p"}
    names |= {"yyy": "%Y", "mmmmm": "%b", "aaa": "%a", "aaaa": "%A"}
    texts = []
    for position, code in enumerate(codes):
        month_or_minute = value.minute if _is_minute(codes, position) else value.month
        numbers = {"d": value.day, "h": hour, "m": month_or_minute, "s": value.second}
        if code in names:
            texts.append(value.strftime(names[code]))
        elif code[0] in numbers:
            texts.append(str(numbers[code[0]]).zfill(len(code)))
        else:
            texts.append(_literal(tokens[position]))
    return "".join(texts) if any(code[0] in "ymdhs" for code in codes) else value.isoformat(" ")


def _is_minute(codes: list[str], position: int) -> bool:
    """An `m` is the month, unless it follows hours or comes before seconds."""
    earlier = [code[0] for code in codes[:position] if code[0] in "ymdhs"]
    later = [code[0] for code in codes[position + 1 :] if code[0] in "ymdhs"]
    return earlier[-1:] == ["h"] or later[:1] == ["s"]
