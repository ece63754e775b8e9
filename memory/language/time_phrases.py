"""How English and Chinese name times. `periods` does the calendar's arithmetic on what is found here."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal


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


def _table(rows: dict[Any, str]) -> dict[str, Any]:
    return {word: meaning for meaning, words in rows.items() for word in words.split("|")}


def _numbered(rows: str, first: int) -> dict[str, int]:
    return _table(dict(enumerate(rows.split(), first)))


def _any_of(words: dict[str, Any]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_MONTHS = _numbered(
    "january|jan february|feb march|mar april|apr may june|jun july|jul august|aug september|sept|sep "
    "october|oct november|nov december|dec",
    first=1,
)
_WEEKDAYS = _numbered("monday tuesday wednesday thursday friday saturday sunday", first=0)
_SHORT_WEEKDAYS = _numbered("mon tue|tues wed|weds thu|thur|thurs fri sat sun", first=0)
_COUNTS = _numbered(
    "one|a|an two|couple three four five|few|几 six seven eight nine ten eleven twelve", first=1
)
_DIGITS = _numbered("零|〇 一 二|两 三 四 五 六 七 八 九", first=0)
_DAYS = _table(
    {-3: "大前", -2: "前|day before yesterday", -1: "昨|yesterday", 0: "今|today", 1: "明|tomorrow"}
)
_DAYS |= _table({2: "后|day after tomorrow", 3: "大后"})
_SHIFTS = _DAYS | _table({-2: "上上", -1: "last|上|去", 0: "this|to|这|本", 1: "next|下", 2: "下下"})
_UNITS = _table(
    {
        "minute": "minute|min|分钟",
        "hour": "hour|hr|小时|钟头",
        "day": "day|天",
        "week": "week|周|星期|礼拜",
        "month": "month|月",
        "quarter": "quarter|季度",
        "year": "year|年",
    }
)
_SHORT_UNITS = _table({"minute": "m", "hour": "h", "day": "d", "week": "w|wk", "month": "mo", "year": "y|yr"})
_HALVES = {"hour": (30, "minute"), "day": (12, "hour"), "month": (15, "day"), "year": (6, "month")}
_SEASONS = _table({3: "spring|春", 6: "summer|夏", 9: "autumn|fall|秋", 12: "winter|冬"})
_PARTS = _table(
    {
        "early": "early|beginning of|start of|初|上旬",
        "mid": "mid|middle of|中旬",
        "late": "late|end of|底|末|下旬",
        "last": "last week of|final week of|最后一周",
        "1": "first week of|第一周",
        "2": "second week of|第二周",
        "3": "third week of|第三周",
        "4": "fourth week of|第四周",
    }
)
# A night runs on into the next day, as people mean it.
_HOURS = _table(
    {
        (0, 6): "凌晨",
        (0, 12): "morning|早上|早晨|上午|早",
        (11, 14): "中午",
        (12, 18): "afternoon|下午",
        (17, 30): "evening|night|晚上|夜里|晚|夜",
    }
)
_MEANINGS: dict[str, dict[str, Any]] = {
    "month": _MONTHS,
    "weekday": _WEEKDAYS | _SHORT_WEEKDAYS | _numbered("一 二 三 四 五 六 日|天", first=0),
    "season": _SEASONS,
    "part": _PARTS,
    "hours": _HOURS,
    "shift": _SHIFTS,
    "days": _DAYS,
    "years": _SHIFTS,
    "weeks": _SHIFTS,
    "unit": _UNITS | _SHORT_UNITS,
    "back": _COUNTS,
    "forward": _COUNTS,
}

_ALONE = r"(?<![\w#$./:])"  # not the tail of a version, a price or an address
_WHOLE = r"(?![\w%]|[.:/]\d)"
_ORDINAL = rf"(?:st|nd|rd|th)?{_WHOLE}"
_MONTH = rf"(?P<month>{_any_of(_MONTHS)})\b(?!['’]s)"
# In lower case and before another word, "may" is the verb: "the plug-in may fail".
_NOT_VERB = r"(?!(?-i:may) (?!(?:and|or|to|last)\b)[a-z])"
_YEAR = rf"(?P<year>(?:19|20)\d\d){_WHOLE}"
_OF_YEAR = rf"(?:\.?(?:, ?| of | ){_YEAR}|(?: of)? (?P<years>last|this|next) year\b)"
_PART = rf"(?P<part>{_any_of(_PARTS)})[ -]"
_SHIFT = r"(?P<shift>last|this|next)"
_SEASON = r"(?P<season>spring|summer|autumn|fall|winter)\b(?! boot| back)"
_WEEKDAY = rf"(?P<weekday>{_any_of(_WEEKDAYS)})\b"
_SHORT_WEEKDAY = rf"(?P<weekday>{_any_of(_SHORT_WEEKDAYS)})\b(?! down\b|['’]t)"
_OF_WEEK = r"(?:(?: of)? (?P<weeks>last|this|next) week\b)"
_IN_DAY = rf"(?: ?(?P<hours>{_any_of(_HOURS)}))?"
_COUNT = rf"\d{{1,3}}|{_any_of(_COUNTS)}"
_UNIT = rf"(?P<unit>{_any_of(_UNITS)})s?"

_FIGURES = rf"(?=\d){_ALONE}(?<![a-z]-)(?<![=@^])"  # nor the tail of a ticket's number or a package's pin
_FULL_YEAR = r"(?P<year>(?:19|20)\d\d)"
_EITHER_ORDER = r"(?P<swappable>(?P<month>\d\d?){}(?P<day>\d\d?))"

_ZH_NUMBER = r"[\d一二两三四五六七八九十]{1,3}"
_ZH_ALONE = r"(?<![\d一二两三四五六七八九十第每])"
_ZH_COUNT = rf"{_ZH_NUMBER}|[几半]"
_ZH_YEAR = r"(?:(?P<year>(?:19|20)\d\d|[一二][九〇零][〇零一二三四五六七八九]{2})|(?P<years>[前去今明后]))年"
_ZH_SHIFT = r"(?<![马晚早线以一])(?P<shift>上上|下下|[上下这本])一?个?"
_ZH_DAY = rf"(?P<day>{_ZH_NUMBER})[日号](?:[到至~-](?P<last_day>{_ZH_NUMBER})[日号])?{_IN_DAY}"
_ZH_PART = rf"的?(?P<part>{_any_of(_PARTS)})"
# 上周一直 is "all last week", and 本周日程 is "this week's schedule".
_ZH_WEEKDAY = (
    r"(?P<weekday>一(?![直起定共些样般切])|[二三四五六]|日(?![志程报常记])|天(?![气天]))(?![个次])" + _IN_DAY
)

# Where two overlap, the earlier start wins, and then the longer one. An empty group labels its pattern:
# `bare` counts only after a word such as "in", and `figures` may be a version, a fraction or a score.
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"{_ALONE}(?<![a-z]-)(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?![\d.]\d|\d)",
        rf"{_FIGURES}(?P<figures>){_FULL_YEAR}\.(?P<month>\d\d?)\.(?P<day>\d\d?){_WHOLE}(?!-[a-z])",
        rf"{_FIGURES}(?P<figures>){_EITHER_ORDER.format('[-./]')}[-./]{_YEAR}",
        rf"{_FIGURES}(?P<figures>){_EITHER_ORDER.format('/')}(?:/(?P<short_year>\d\d))?{_WHOLE}(?!/)",
        rf"{_FIGURES}(?P<figures>){_FULL_YEAR}[-/](?P<month>\d\d){_WHOLE}(?![-/]\w)",
        rf"{_FIGURES}(?P<figures>)(?P<month>\d\d?)/{_YEAR}",
        rf"\b{_MONTH}\.? (?:the )?(?P<day>\d\d?){_ORDINAL}"
        rf"(?:(?: ?[-–] ?| to )(?P<last_day>\d\d?){_ORDINAL}(?! (?:{_any_of(_MONTHS)})\b))?{_OF_YEAR}?",
        rf"{_ALONE}(?P<day>\d\d?){_ORDINAL}(?:(?: ?[-–] ?| to | and )(?P<last_day>\d\d?){_ORDINAL})?"
        rf" (?:of )?{_NOT_VERB}{_MONTH}{_OF_YEAR}?",
        rf"\b(?:{_PART})?{_MONTH}{_OF_YEAR}",
        rf"\b(?:{_PART}|{_SHIFT} ){_NOT_VERB}{_MONTH}(?! \d)",
        rf"\b(?:{_PART})?{_SEASON}{_OF_YEAR}",
        rf"\b(?:{_SHIFT}|(?:in|during|over|(?<=since )the)(?: the)?) {_SEASON}"
        r"(?!,? (?:of )?(?:\d|last|this))",
        rf"\bq(?P<quarter>[1-4]){_OF_YEAR}",
        rf"\b{_PART}{_YEAR}",
        rf"\b(?P<bare>){_NOT_VERB}{_MONTH}",
        rf"{_ALONE}(?P<bare>)(?P<year>19[7-9]\d|20[0-3]\d){_WHOLE}(?!-\d\d\b| (?:ms|[a-z]+(?<![aiu])s)\b)",
        rf"\b(?P<days>(?:day before )?yesterday|today|(?:day after )?tomorrow)\b{_IN_DAY}",
        r"\b(?P<shift>last|this|to) ?(?P<hours>morning|afternoon|evening|night)\b",
        rf"\b(?<!every )(?:{_SHIFT} )?{_WEEKDAY}{_IN_DAY}{_OF_WEEK}?",
        rf"\b(?:{_SHIFT}|on|by) {_SHORT_WEEKDAY}{_IN_DAY}{_OF_WEEK}?",
        rf"\b(?<!in )(?P<bare>){_SHORT_WEEKDAY}{_IN_DAY}",
        rf"\b(?!sat){_SHORT_WEEKDAY}{_IN_DAY}{_OF_WEEK}",
        rf"\b(?:{_SHIFT}|(?:over|during) the) (?P<weekend>weekend)\b",
        rf"\b(?:{_PART})?{_SHIFT} (?P<unit>week|month|quarter|year)\b",
        rf"{_ALONE}(?P<back>{_COUNT})(?: of)? {_UNIT} ago\b",
        rf"\bin (?:a )?(?P<forward>{_COUNT})(?: of)? {_UNIT}\b",
        rf"\b(?P<up_to_now>last|past) (?P<back>{_COUNT})(?: of)? {_UNIT}\b",
        rf"\b(?P<up_to_now>the last|past) {_UNIT}\b(?! of\b)",
        rf"\b(?P<up_to_now>next) (?P<forward>{_COUNT})(?: of)? {_UNIT}\b",
        rf"{_ZH_ALONE}(?:{_ZH_YEAR}的?)?(?P<month>{_ZH_NUMBER})月(?![天饼薪])份?(?:{_ZH_DAY}|{_ZH_PART})?",
        rf"{_ZH_ALONE}(?<![以之目过失]){_ZH_YEAR}"
        rf"(?:的?(?P<season>[春夏秋冬])[天季]|第?(?P<quarter>[一二三四1-4])季度|{_ZH_PART})?",
        r"(?P<days>(?<![以之目提当从])大?前|(?<![以之然最])大?后|(?<![说证聪])明|(?<!如)今|昨)"
        rf"(?:[天日](?!志)|(?<![前后])(?=[早晚夜])){_IN_DAY}",
        rf"(?:{_ZH_SHIFT}|{_ZH_ALONE})(?P<unit>周|星期|礼拜)(?:的?(?:周|星期))?"
        rf"(?:(?P<weekend>末)|{_ZH_WEEKDAY})",
        rf"{_ZH_SHIFT}(?P<unit>周(?![期围边年])|星期|礼拜|季度)",
        rf"{_ZH_SHIFT}(?P<unit>月)(?:{_ZH_DAY}|{_ZH_PART})?",
        rf"{_ZH_ALONE}(?P<back>{_ZH_COUNT})个?{_UNIT}(?<![\d一二三四五六七八九十]月)[以之]?前",
        rf"{_ZH_ALONE}(?P<forward>{_ZH_COUNT})个?{_UNIT}(?<![\d一二三四五六七八九十]月)[以之]?后",
        rf"(?P<up_to_now>最近|过去|近|(?<![提之以])前|这)的?(?P<back>{_ZH_COUNT})个?{_UNIT}",
        rf"(?P<up_to_now>未来|接下来|今后)的?(?P<forward>{_ZH_COUNT})个?{_UNIT}",
    )
]
# Forms that would be something else in a sentence, for a text that is known to be a time.
_TERSE_PATTERNS = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"\b(?P<instant>\d{4}-\d\d-\d\d[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d:?\d\d(?!-))?)",
        rf"{_FIGURES}{_FULL_YEAR}(?:[-./](?P<month>\d\d?))?{_WHOLE}",
        rf"{_FIGURES}{_FULL_YEAR}(?P<month>\d\d)(?P<day>\d\d){_WHOLE}",
        rf"{_FIGURES}{_FULL_YEAR} {_MONTH}(?: (?P<day>\d\d?){_ORDINAL})?",
        rf"{_FIGURES}{_EITHER_ORDER.format('[.]')}(?:\.(?P<short_year>\d\d))?{_WHOLE}(?! ?[a-z]+s\b)",
        rf"\b(?:{_FULL_YEAR}[-/ ]?)?q(?P<quarter>[1-4])\b",
        rf"\bq(?P<quarter>[1-4])[-/]{_YEAR}",
        r"第?(?P<quarter>[一二三四1-4])季度",
        rf"\b(?:{_PART})?{_SEASON}",
        r"\b(?P<weekend>weekend)\b",
        rf"(?P<up_to_now>(?:{_ALONE}(?P<back>{_COUNT})(?: of)? ?|^){_UNIT})\b(?<=[a-z])",
        rf"{_ALONE}(?P<up_to_now>(?P<back>\d{{1,3}}) ?(?P<unit>{_any_of(_SHORT_UNITS)})s?)\b",
        rf"{_ZH_ALONE}(?P<up_to_now>(?P<back>{_ZH_COUNT})个?{_UNIT})(?<![\d一二三四五六七八九十]月)(?<![a-z])",
    )
]
# How search boxes and programs write ranges, and the words for the same.
_NOTATIONS = [
    (re.compile(pattern, re.IGNORECASE), words)
    for pattern, words in (
        (r"^(.+?)(?: ?(?:\.{2,3}|to |until |-) ?(?:now|present)| ?\.{2,3}| onwards?)$", r"since \1"),
        (r"^\.{2,3} ?|<= ?|\b(?:up to|on or before) |^(?:to|through|till) ", "until "),
        (r">= ?|\bon or after ", "since "),
        (r" ?\.{2,3} ?| ?(?:->|→|—) ?| till |(?<=[\dz])/(?=\d{4}-)", " to "),
        (r"> ?|\bafter: ?", "after "),
        (r"< ?|\bbefore: ?", "before "),
    )
]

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
    rf"|{_any_of(_WEEKDAYS | _SHORT_WEEKDAYS)}),? |自从|截至)$",
    re.IGNORECASE,
)
_DATE_AFTER = re.compile(r"[那当]天|[日号]|的?会议|以来|[早晚]上|[上下]午| at \d")
_COUNTED_THINGS = re.compile(r" [a-z]+(?<![aiu])s\b")


def spans_in(text: str) -> Iterator[Span]:
    """The times that a sentence names, leaving out words and figures that are more likely something else."""
    matches = _matches(_normalized(text), _PATTERNS)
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
    for notation, words in _NOTATIONS:
        text = notation.sub(words, text)
    for first, last in _paired(_matches(text, _PATTERNS + _TERSE_PATTERNS), known=True):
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
            count, fields["unit"] = _HALVES.get(fields["unit"], (1, fields["unit"]))
        fields["shift"] = sign * count
    if {"few", "几"} & {*said.values()}:  # "a few days ago" names no single day
        fields["up_to_now"] = True
    return Phrase(**fields)


def _meaning(name: str, word: str) -> Any:
    if name in ("weekend", "up_to_now", "swappable"):
        return True
    if name == "instant":
        return word.upper()
    if word in _MEANINGS.get(name, ()):
        return _MEANINGS[name][word]
    tens, ten, ones = word.rpartition("十")
    return _number(tens or "1") * 10 + _number(ones) if ten else _number(ones)


def _number(digits: str) -> int:
    return int("0" + "".join(str(_DIGITS.get(digit, digit)) for digit in digits if digit not in "十半"))
