"""A time of every day or of every week, and how people write one in English and Chinese."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from memory.language.terms import fold

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_ZH_WEEKDAYS = {day: number for number, day in enumerate("一二三四五六日")} | {"天": 6}
_ZH_DIGITS = {digit: number for number, digit in enumerate("零一二三四五六七八九")} | {"两": 2, "〇": 0}
_SIMPLIFIED = str.maketrans("週點禮兩個鐘", "周点礼两个钟")
_ZH_NUMBER = "(?:[一二三四五]?十[一二三四五六七八九]?|[零〇]?[零一二两三四五六七八九])"
_SCHEDULE = re.compile(
    rf"""
    (?: daily|(?:every|each)\ ?day|每[天日]
      | (?:weekly|(?:every|each)\ week|每个?(?:周|星期|礼拜)(?![一二三四五六日天]))?
        ,?\ ?(?:(?:on|every|each)\ )?
        (?: (?P<day>(?:mon|tues?|wed(?:nes|s)?|thu(?:rs?)?|fri|sat(?:ur)?|sun))(?:days?)?\.?
          | 每?个?(?:周|星期|礼拜)(?P<zh_day>[一二三四五六日天]) )?
    ) [ ,的]* (?:at\ )?
    (?: (?P<noon>noon) | (?P<midnight>midnight)
      | (?P<part>凌晨|早[上晨]?|上午|中午|下午|傍晚|晚上?)?\ ?
        (?P<hour>[0-9]{{1,2}}|{_ZH_NUMBER})
        (?: [:.h]?(?P<minute>[0-5][0-9]) | \ ?o['’]clock
          | \ ?[点时][钟整]?\ ?(?:(?P<half>半)|(?P<zh_minute>[0-9]{{1,2}}|{_ZH_NUMBER})\ ?分?)? )?
        (?:\ ?(?P<meridiem>[ap])\.?m\.?)?
    )?
    """,
    re.VERBOSE,
)
USUAL_TIME = time(9)


@dataclass(frozen=True)
class Schedule:
    at: time  # on the wall clock
    weekday: int | None = None  # 0 for Monday; None for every day

    def latest(self, now: datetime) -> datetime:
        """Its last time up to now, in UTC, where times compare rightly across a change of the clocks.

        An hour that is skipped falls an hour later, and one that is repeated counts the first time.
        """
        return max(one for one in self._around(now) if one.timestamp() <= now.timestamp())

    def next(self, now: datetime) -> datetime:
        return min(one for one in self._around(now) if one.timestamp() > now.timestamp())

    def _around(self, now: datetime) -> list[datetime]:
        days = (now.date() + timedelta(days=offset) for offset in range(-8, 9))
        return [
            datetime.combine(day, self.at, now.tzinfo).astimezone(UTC)
            for day in days
            if self.weekday in (None, day.weekday())
        ]


def schedule_in(text: str) -> Schedule | None:
    """The schedule that the whole text names. It is daily, at nine, or on Mondays, where that is not said."""
    plain = " ".join(fold(text).translate(_SIMPLIFIED).split()).strip(" ,。")
    if not plain or not (said := _SCHEDULE.fullmatch(plain)) or (at := _time(said)) is None:
        return None
    if said["day"] or said["zh_day"]:
        return Schedule(at, _WEEKDAYS.index(said["day"][:3]) if said["day"] else _ZH_WEEKDAYS[said["zh_day"]])
    return Schedule(at, 0 if re.search("week|周|星期|礼拜", plain) else None)


def _time(said: re.Match[str]) -> time | None:
    if not said["hour"]:
        return time(12) if said["noon"] else time(0) if said["midnight"] else USUAL_TIME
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
