"""Finding the phrases that name times in a text. `periods` does the calendar's arithmetic on them."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from memory.language.time_patterns import (
    DIGITS,
    HALVES,
    MEANINGS,
    NOTATIONS,
    PATTERNS,
    SHORT_WEEKDAYS,
    TERSE_PATTERNS,
    WEEKDAYS,
    any_of,
)


@dataclass(frozen=True)
class Phrase:
    """What a phrase says, in no language. It names a time from the year down, or counts units from now."""

    year: int | None = None
    season: int | None = None  # the month it begins with
    quarter: int | None = None
    month: int | None = None
    part: str | None = None  # of a month or longer: "early", "mid", "late", "last", or a week's number
    day: int | None = None
    last_day: int | None = None  # "May 3-9"
    weekday: int | None = None  # Monday is 0
    weekend: bool = False
    hours: tuple[int, int] | None = None
    shift: int | None = None  # last, this or next: -1, 0 or 1
    unit: str | None = None  # what `shift` counts
    up_to_now: bool = False  # "the last 3 days", against "3 days ago"
    swappable: bool = False  # "3/4": the month may be the day, and the day the month
    instant: str | None = None  # an ISO timestamp


Side = Literal["since", "after", "before", "until"]


@dataclass(frozen=True)
class Span:
    """One phrase, the two ends of a range, or everything on one side of a phrase."""

    first: Phrase
    last: Phrase | None = None
    side: Side | None = None


# June is also a name and 2022 a port, so a bare month or year needs one of these, or to be part of a range.
_LEAD = re.compile(r"\b(?:in|during|since|until|throughout) $", re.IGNORECASE)
# The words before a phrase, and those after it, that take everything on one side of it.
_SIDES: dict[Side, tuple[str, str]] = {
    "since": (r"\bsince (?:the )?|自从", "以来|至今|到现在"),
    "after": (r"\bafter (?:the )?", "[以之]?后"),
    "before": (r"\b(?:before|prior to) (?:the )?", "[以之]?前"),
    "until": (r"\buntil (?:the )?|截至|截止到?", "为止"),
}
_OPENS_RANGE = re.compile(r"\b(?:between|from) (?:the )?$", re.IGNORECASE)
_TO = re.compile(r" (?:to|until|through) (?:the )?| ?[-–~] ?|[到至]", re.IGNORECASE)
_AND = re.compile(r" (?:and|or) (?:the )?|[和与]", re.IGNORECASE)
_LONGEST_LEAD = len("improved from the ")
_SPACE_BY_CHINESE = re.compile(r" (?=[一-鿿])|(?<=[一-鿿]) ")
_DOTS_BETWEEN_DATES = re.compile(r"(?<=\d)\.\.(?=\d)")
# Every traditional character that a pattern here could meet.
_SIMPLIFIED = str.maketrans(
    "週個禮後兩幾號鐘頭時這過來現從與間裡裏馬線當說證聰誌報記氣樣圍邊餅為會",
    "周个礼后两几号钟头时这过来现从与间里里马线当说证聪志报记气样围边饼为会",
)

# The words around figures that make them a version, a score, a measure or an address.
_OTHER_BEFORE = re.compile(
    r"(?:\b(?:v|ver|version|build|release|(?:upgraded?|bump(?:ed)?|pin(?:ned)?) to"
    r"|scored?|rated|rating|ratio|won|lost|(?:went|rose|fell|up|down|improved) from"
    r"|step|page|part|slide|flat|apt|unit|suite)\b"
    r"|版本号?|[评得比]分|比例)(?: is| was|[是为])?[ :.]*$",
    re.IGNORECASE,
)
_OTHER_AFTER = re.compile(
    r" ?(?:of|off|inch|cups?|tsp|tbsp|stars?|points?|done|complete|passed|passing|failed)\b|[分个人]|版本"
    r"| \w+ (?:street|st|road|rd|avenue|ave|lane)\b",
    re.IGNORECASE,
)
# These make a date of figures that could be a fraction.
_DATE_BEFORE = re.compile(
    r"(?:\b(?:on|since|until|till|before|after|due|dated"
    rf"|{any_of(WEEKDAYS | SHORT_WEEKDAYS)}),? |自从|截至)$",
    re.IGNORECASE,
)
_DATE_AFTER = re.compile(r"[那当]天|[日号]|的?会议|以来|[早晚]上|[上下]午| at \d")
_COUNTED_THINGS = re.compile(r" [a-z]+(?<![aiu])s\b")


def spans_in(text: str) -> Iterator[Span]:
    """The times that a sentence names, leaving out words and figures that are more likely something else."""
    matches = _matches(_normalized(text), PATTERNS)
    matches = [match for match in matches if not _is_other_figures(match)]
    listed_from = None  # "in March and April"
    for first, last in _paired(matches):
        listed = listed_from is not None and _AND.fullmatch(first.string, listed_from, first.start())
        if last:
            if _is_sure(first) or _is_sure(last) or _OPENS_RANGE.search(_lead(first)):
                yield Span(_phrase(first), _phrase(last))
        elif _is_sure(first) or listed:
            listed_from = first.end()
            # What is asked about "after March" or "before March" was often said in March.
            yield Span(_phrase(first), side="since" if _side(first) == "since" else None)


def spans_meant(text: str) -> Iterator[Span]:
    """The times in a text that is known to be one, so that `2024`, `3/4` and `3 days` count."""
    text = _normalized(text)
    for notation, words in NOTATIONS:
        text = notation.sub(words, text)
    for first, last in _paired(_matches(text, PATTERNS + TERSE_PATTERNS), known=True):
        if last:
            yield Span(_phrase(first), _phrase(last))
        else:
            from_then = _lead(first).lower() == "from " and first.end() == len(text)
            yield Span(_phrase(first), side="since" if from_then else _side(first))


def _normalized(text: str) -> str:
    """The text in ordinary widths, single spaces and simplified characters."""
    text = " ".join(unicodedata.normalize("NFKC", text).split()).translate(_SIMPLIFIED)
    return _DOTS_BETWEEN_DATES.sub(" to ", _SPACE_BY_CHINESE.sub("", text))


def _matches(text: str, patterns: list[re.Pattern[str]]) -> list[re.Match[str]]:
    """The patterns' matches in order, with no two overlapping."""
    found = [match for pattern in patterns for match in pattern.finditer(text)]
    kept: list[re.Match[str]] = []
    for match in sorted(found, key=lambda match: (match.start(), -match.end())):
        if not kept or match.start() >= kept[-1].end():
            if kept and _is_weekday_of(kept[-1], match):
                kept.pop()
            kept.append(match)
    return kept


def _is_weekday_of(first: re.Match[str], date: re.Match[str]) -> bool:
    """Whether the two are one day, as in "Tue, 25 July"."""
    gap = first.string[first.end() : date.start()]
    return bool(_said(first, "weekday") and _said(date, "day") and gap in (" ", ", ", ". ", " the "))


def _paired(
    matches: list[re.Match[str]], known: bool = False
) -> Iterator[tuple[re.Match[str], re.Match[str] | None]]:
    """Each match, with the next one if that ends its range."""
    waiting = matches[::-1]
    while waiting:
        first = waiting.pop()
        yield first, waiting.pop() if waiting and _is_range(first, waiting[-1], known) else None


def _lead(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _LONGEST_LEAD - 1) : match.start()]


def _said(match: re.Match[str], group: str) -> str | None:
    return match[group] if group in match.re.groupindex else None


def _side(match: re.Match[str]) -> Side | None:
    for side, (before, after) in _SIDES.items():
        if re.search(f"(?i)(?:{before})$", _lead(match)) or re.compile(after).match(
            match.string, match.end()
        ):
            return side
    return None


def _is_other_figures(match: re.Match[str]) -> bool:
    """Whether it is "24/7", or figures that the words beside them make something other than a date."""
    if "figures" not in match.re.groupindex or (
        "/" in match[0] and _said(match, "day") and _said(match, "year")
    ):
        return False
    measured = not _said(match, "year") and _OTHER_AFTER.match(match.string, match.end())
    return bool(match[0] == "24/7" or measured or _OTHER_BEFORE.search(_lead(match)))


def _is_sure(match: re.Match[str]) -> bool:
    """Whether its form, or a word beside it, shows that it is a time."""
    if "bare" in match.re.groupindex:
        return bool(_LEAD.search(_lead(match)))
    if "figures" not in match.re.groupindex or _said(match, "year") or match[0] == match.string:
        return True
    if _DATE_BEFORE.search(_lead(match)) or _DATE_AFTER.match(match.string, match.end()):
        return True
    # Fractions and scores have small numbers with no leading zero, or count something.
    numbers = match["month"], match["day"]
    odd = _said(match, "short_year") or any(int(number) > 12 or number[0] == "0" for number in numbers)
    return bool(odd) and not _COUNTED_THINGS.match(match.string, match.end())


def _is_range(first: re.Match[str], last: re.Match[str], known: bool) -> bool:
    gap, lead = first.string[first.end() : last.start()], _lead(first)
    opened = _OPENS_RANGE.search(lead)
    if _AND.fullmatch(gap):
        return bool(opened and "between" in lead.lower()) or last.string.startswith("之间", last.end())
    return bool(_TO.fullmatch(gap) and (known or opened or "bare" not in first.re.groupindex))


def _phrase(match: re.Match[str]) -> Phrase:
    said = {name: word.lower() for name, word in match.groupdict().items() if word}
    fields = {name: _meaning(name, word) for name, word in said.items()}
    if "short_year" in fields:
        year = fields.pop("short_year")
        fields["year"] = year + (2000 if year < 70 else 1900)
    for name in fields.keys() & {"days", "weeks", "years"}:
        fields |= {"shift": fields.pop(name), "unit": name.removesuffix("s")}
    if fields.keys() & {"up_to_now", "back", "forward"}:
        count, sign = (fields.pop("forward"), 1) if "forward" in fields else (fields.pop("back", 1), -1)
        if "半" in said.values():
            count, fields["unit"] = HALVES.get(fields["unit"], (1, fields["unit"]))
        fields["shift"] = sign * count
    if {"few", "几"} & {*said.values()}:  # "a few days ago" names no single day
        fields["up_to_now"] = True
    return Phrase(**fields)


def _meaning(name: str, word: str) -> Any:
    if name in ("weekend", "up_to_now", "swappable"):
        return True
    if name == "instant":
        return word.upper()
    if word in MEANINGS.get(name, ()):
        return MEANINGS[name][word]
    tens, ten, ones = word.rpartition("十")
    return _number(tens or "1") * 10 + _number(ones) if ten else _number(ones)


def _number(digits: str) -> int:
    return int("0" + "".join(str(DIGITS.get(digit, digit)) for digit in digits if digit not in "十半"))
