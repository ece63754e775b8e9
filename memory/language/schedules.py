"""Times that come back every week, and how people write them in English and Chinese."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from itertools import product

from cronsim import CronSim

from memory.language.terms import fold

EVERY_DAY, WORKING_DAYS, WEEKEND = range(7), range(5), range(5, 7)  # 0 is Monday
USUAL_TIME = time(9)
MAX_TIMES = 6  # in a schedule, since each digest is paid for
MAX_CHARS = 200

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_ZH_WEEKDAYS = {day: number for number, day in enumerate("一二三四五六日")} | {"天": 6}
_ZH_DIGITS = {digit: number for number, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}
_SIMPLIFIED = str.maketrans("週點禮兩個鐘與", "周点礼两个钟与")
_ZH_NUMBER = "(?:[一二三四五]?十[一二三四五六七八九]?|[零〇]?[零一二两三四五六七八九])"
_DAY = r"(?:mon|tues?|wed(?:nes|s)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)?\.?"
_ZH_WEEK, _ZH_DAY = "个?(?:周|星期|礼拜)", "[一二三四五六日天]"
_WORD = re.compile(
    rf"""
      (?P<range> {_DAY}\ ?(?:[-–]|to|through)\ ?{_DAY} | {_ZH_WEEK}{_ZH_DAY}[-~到至](?:{_ZH_WEEK})?{_ZH_DAY} )
    | (?P<days> {_DAY} | {_ZH_WEEK}{_ZH_DAY}(?:[、,和]?{_ZH_DAY}(?![点时]|(?<=二)十))* )  # 周一三点: Mon, 3
    | (?P<working> (?:week|work(?:ing\ )?)days? | 个?工作日 ) | (?P<weekend> weekends? | 个?周末 )
    | (?P<daily> daily | days? | (?<=每)[天日] ) | (?P<weekly> week(?:ly)? | {_ZH_WEEK} )
    | (?P<time> (?P<noon>noon) | midnight
      | (?P<part>凌晨|早[上晨]?|上午|中午|下午|傍晚|晚上?)?\ ?
        (?P<hour>[0-9]{{1,2}}|{_ZH_NUMBER})
        (?: [:.h]?(?P<minute>[0-5][0-9]) | \ ?o['’]clock
          | \ ?[点时][钟整]?
            (?:\ ?(?P<half>半)|\ ?(?P<zh_minute>[0-9]{{1,2}}|{_ZH_NUMBER})\ ?分?(?![点时]))? )?
        (?![0-9]|\ ?(?:days|weeks)\b) (?:\ ?(?P<meridiem>[ap])\.?m\.?)? )
    | (?P<morning> mornings? | 早[上晨]? | 上午 )
    | (?P<filler> [ ,;&/、。的和与及每] | every | each | and | on | at )
    | (?P<unknown> . )
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Schedule:
    turns: frozenset[tuple[int, time]]  # each a weekday, and a time on the wall clock

    @classmethod
    def of(cls, at: time, days: Iterable[int] = EVERY_DAY) -> "Schedule":
        return cls(frozenset((day, at) for day in days))

    def days_by_time(self) -> dict[time, tuple[int, ...]]:
        times = sorted({at for _, at in self.turns})
        return {at: tuple(day for day in EVERY_DAY if (day, at) in self.turns) for at in times}

    def next(self, after: datetime) -> datetime:
        """Its next turn in the zone of `after`. The result is in UTC, where times always compare rightly.

        A time that a change of the clocks skips comes when the gap ends. One that it repeats comes once.
        """
        turns = []
        for at, days in self.days_by_time().items():
            cron = CronSim(f"{at.minute} {at.hour} * * {','.join(str(day + 1) for day in days)}", after)
            # Within a repeated hour, the first turn that it gives may have passed.
            turns.append(next(turn for turn in cron if turn.timestamp() > after.timestamp()))
        return min(turn.astimezone(UTC) for turn in turns)

    def latest(self, now: datetime) -> datetime:
        turn = self.next(now - timedelta(days=8))
        while (later := self.next(turn.astimezone(now.tzinfo))).timestamp() <= now.timestamp():
            turn = later
        return turn


@dataclass
class _Clause:
    """Some days with their times, as in the first half of "mon tue 9 and fri 17"."""

    days: list[int]
    times: list[time]


def schedule_in(text: str) -> Schedule | None:
    """The schedule that the whole text names. It is daily, at nine, or on Mondays, where that is not said."""
    if len(text) > MAX_CHARS:
        return None
    words = _WORD.finditer(" ".join(fold(text).translate(_SIMPLIFIED).split()))
    said = [word for word in words if not word["filler"]]
    kinds = {word.lastgroup for word in said}
    if not said or "unknown" in kinds or not (clauses := _clauses(said)):
        return None
    usual = [0] if "weekly" in kinds else EVERY_DAY
    turns = (turn for one in clauses for turn in product(one.days or usual, one.times or [USUAL_TIME]))
    schedule = Schedule(frozenset(turns))
    return schedule if len(schedule.days_by_time()) <= MAX_TIMES else None


def _clauses(words: list[re.Match[str]]) -> list[_Clause] | None:
    """A clause ends where the kind of word that opened the first comes again: days, or else times."""
    clauses, times_first = [_Clause([], [])], None
    for word in words:
        if not (word["time"] or _days(word)):
            continue
        if times_first is None:
            times_first = bool(word["time"])
        if clauses[-1].days and clauses[-1].times and bool(word["time"]) == times_first:
            clauses.append(_Clause([], []))
        if not word["time"]:
            clauses[-1].days += _days(word)
        elif (at := _time(word)) is not None:
            clauses[-1].times.append(at)
        else:
            return None
    repeats = any(len(one.days) > len(set(one.days)) for one in clauses)  # "daily mon" could mean either
    return None if repeats else clauses


def _days(word: re.Match[str]) -> list[int]:
    if not (named := word["range"] or word["days"]):
        sets = {"daily": EVERY_DAY, "working": WORKING_DAYS, "weekend": WEEKEND}
        return list(sets.get(word.lastgroup or "", ()))
    days = [_WEEKDAYS.index(day[:3]) for day in re.findall(_DAY, named)]
    days += [_ZH_WEEKDAYS[day] for day in re.findall(_ZH_DAY, named)]
    return [(days[0] + step) % 7 for step in range((days[1] - days[0]) % 7 + 1)] if word["range"] else days


def _time(said: re.Match[str]) -> time | None:
    if not said["hour"]:
        return time(12 if said["noon"] else 0)
    hour = _number(said["hour"])
    minute = 30 if said["half"] else _number(said["minute"] or said["zh_minute"] or "0")
    if hour > (12 if said["meridiem"] else 23) or minute > 59:
        return None
    return time(_of_the_day(hour, said["meridiem"] or said["part"]), minute)


def _of_the_day(hour: int, part: str | None) -> int:
    match part:
        case "a" | "凌晨":
            return hour % 12
        case "晚" | "晚上" if hour == 12:
            return 0
        case "p" | "下午" | "傍晚" | "晚" | "晚上":
            return hour % 12 + 12
        case "中午" if hour < 3:
            return hour + 12
        case _:
            return hour


def _number(written: str) -> int:
    if written.isdecimal():
        return int(written)
    tens, ten, units = written.rpartition("十")
    return 10 * (_ZH_DIGITS.get(tens, 1) if ten else 0) + _ZH_DIGITS.get(units[-1:], 0)
