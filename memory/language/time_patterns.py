"""The words and patterns by which English and Chinese name times."""

import re
from typing import Any


def _table(rows: dict[Any, str]) -> dict[str, Any]:
    return {word: meaning for meaning, words in rows.items() for word in words.split("|")}


def _numbered(rows: str, first: int) -> dict[str, int]:
    return _table(dict(enumerate(rows.split(), first)))


def any_of(words: dict[str, Any]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_MONTHS = _numbered(
    "january|jan february|feb march|mar april|apr may june|jun july|jul august|aug september|sept|sep "
    "october|oct november|nov december|dec",
    first=1,
)
WEEKDAYS = _numbered("monday tuesday wednesday thursday friday saturday sunday", first=0)
SHORT_WEEKDAYS = _numbered("mon tue|tues wed|weds thu|thur|thurs fri sat sun", first=0)
_COUNTS = _numbered(
    "one|a|an two|couple three four five|few|几 six seven eight nine ten eleven twelve", first=1
)
DIGITS = _numbered("零|〇 一 二|两 三 四 五 六 七 八 九", first=0)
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
HALVES = {"hour": (30, "minute"), "day": (12, "hour"), "month": (15, "day"), "year": (6, "month")}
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
MEANINGS: dict[str, dict[str, Any]] = {
    "month": _MONTHS,
    "weekday": WEEKDAYS | SHORT_WEEKDAYS | _numbered("一 二 三 四 五 六 日|天", first=0),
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
_MONTH = rf"(?P<month>{any_of(_MONTHS)})\b(?!['’]s)"
# In lower case and before another word, "may" is the verb: "the plug-in may fail".
_NOT_VERB = r"(?!(?-i:may) (?!(?:and|or|to|last)\b)[a-z])"
_YEAR = rf"(?P<year>(?:19|20)\d\d){_WHOLE}"
_OF_YEAR = rf"(?:\.?(?:, ?| of | ){_YEAR}|(?: of)? (?P<years>last|this|next) year\b)"
_PART = rf"(?P<part>{any_of(_PARTS)})[ -]"
_SHIFT = r"(?P<shift>last|this|next)"
_SEASON = r"(?P<season>spring|summer|autumn|fall|winter)\b(?! boot| back)"
_WEEKDAY = rf"(?P<weekday>{any_of(WEEKDAYS)})\b"
_SHORT_WEEKDAY = rf"(?P<weekday>{any_of(SHORT_WEEKDAYS)})\b(?! down\b|['’]t)"
_OF_WEEK = r"(?:(?: of)? (?P<weeks>last|this|next) week\b)"
_IN_DAY = rf"(?: ?(?P<hours>{any_of(_HOURS)}))?"
_COUNT = rf"\d{{1,3}}|{any_of(_COUNTS)}"
_UNIT = rf"(?P<unit>{any_of(_UNITS)})s?"

_FIGURES = rf"(?=\d){_ALONE}(?<![a-z]-)(?<![=@^])"  # nor the tail of a ticket's number or a package's pin
_FULL_YEAR = r"(?P<year>(?:19|20)\d\d)"
_EITHER_ORDER = r"(?P<swappable>(?P<month>\d\d?){}(?P<day>\d\d?))"

_ZH_NUMBER = r"[\d一二两三四五六七八九十]{1,3}"
_ZH_ALONE = r"(?<![\d一二两三四五六七八九十第每])"
_ZH_COUNT = rf"{_ZH_NUMBER}|[几半]"
_ZH_YEAR = r"(?:(?P<year>(?:19|20)\d\d|[一二][九〇零][〇零一二三四五六七八九]{2})|(?P<years>[前去今明后]))年"
_ZH_SHIFT = r"(?<![马晚早线以一])(?P<shift>上上|下下|[上下这本])一?个?"
_ZH_DAY = rf"(?P<day>{_ZH_NUMBER})[日号](?:[到至~-](?P<last_day>{_ZH_NUMBER})[日号])?{_IN_DAY}"
_ZH_PART = rf"的?(?P<part>{any_of(_PARTS)})"
# 上周一直 is "all last week", and 本周日程 is "this week's schedule".
_ZH_WEEKDAY = (
    r"(?P<weekday>一(?![直起定共些样般切])|[二三四五六]|日(?![志程报常记])|天(?![气天]))(?![个次])" + _IN_DAY
)

# Where two overlap, the earlier start wins, and then the longer one. An empty group labels its pattern:
# `bare` counts only after a word such as "in", and `figures` may be a version, a fraction or a score.
PATTERNS = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"{_ALONE}(?<![a-z]-)(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?![\d.]\d|\d)",
        rf"{_FIGURES}(?P<figures>){_FULL_YEAR}\.(?P<month>\d\d?)\.(?P<day>\d\d?){_WHOLE}(?!-[a-z])",
        rf"{_FIGURES}(?P<figures>){_EITHER_ORDER.format('[-./]')}[-./]{_YEAR}",
        rf"{_FIGURES}(?P<figures>){_EITHER_ORDER.format('/')}(?:/(?P<short_year>\d\d))?{_WHOLE}(?!/)",
        rf"{_FIGURES}(?P<figures>){_FULL_YEAR}[-/](?P<month>\d\d){_WHOLE}(?![-/]\w)",
        rf"{_FIGURES}(?P<figures>)(?P<month>\d\d?)/{_YEAR}",
        rf"\b{_MONTH}\.? (?:the )?(?P<day>\d\d?){_ORDINAL}"
        rf"(?:(?: ?[-–] ?| to )(?P<last_day>\d\d?){_ORDINAL}(?! (?:{any_of(_MONTHS)})\b))?{_OF_YEAR}?",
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
        rf"\b(?<!every )(?<!black )(?<!cyber )(?:{_SHIFT} )?{_WEEKDAY}{_IN_DAY}{_OF_WEEK}?",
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
TERSE_PATTERNS = [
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
        rf"{_ALONE}(?P<up_to_now>(?P<back>\d{{1,3}}) ?(?P<unit>{any_of(_SHORT_UNITS)})s?)\b",
        rf"{_ZH_ALONE}(?P<up_to_now>(?P<back>{_ZH_COUNT})个?{_UNIT})(?<![\d一二三四五六七八九十]月)(?<![a-z])",
    )
]
# How search boxes and programs write ranges, and the words for the same.
NOTATIONS = [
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
