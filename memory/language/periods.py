"""The stretches of time that a text names: "last Tuesday", "in March", 上周."""

from calendar import monthrange
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from memory.language.time_phrases import Phrase, Span, spans_in, spans_meant

_DAY = timedelta(days=1)
_WEEK = timedelta(weeks=1)
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_CLOCK_UNITS = ("minute", "hour")
_SATURDAY = 5
# "Two hours ago" is a guess, so it covers this much on either side.
_CLOCK_SLACK = timedelta(minutes=30)
# Far enough to find a 29 February.
_NEARBY_YEARS = 4
# Where "before March" begins.
_EARLIEST = datetime(1970, 1, 2, tzinfo=UTC)


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime  # exclusive
    yearless: bool = False  # a date, month or season whose year was not said

    @classmethod
    def spanning(cls, periods: "list[Period]") -> "Period | None":
        return cls(min(map(_start, periods)), max(one.end for one in periods)) if periods else None


def periods_in(text: str, now: datetime, *, ahead: bool = False) -> list[Period]:
    """The periods in the order they are named, in the time zone of `now`. Weeks begin on Monday.

    Where the year or the week is not said, it is the latest that has begun, or with `ahead` the coming one.
    """
    return _periods(spans_in(text), now, ahead)


def periods_meant(text: str, now: datetime) -> list[Period]:
    """The periods of a text that is known to be a time, such as a command's argument. It may name none.

    It takes all that `periods_in` does, and also `2024`, `March`, `2024-Q1`, timestamps, `3 days` (the last
    three) and open ranges. "After" and "before" leave their period out; "since" and "until" include it.
    """
    spans = list(spans_meant(text))
    periods = _periods(spans, now, ahead=False)
    if len(spans) > 1 and all(span.side for span in spans) and len(periods) == len(spans):
        # "After March and before June" is their overlap. "Before March or after June" has none, and is both.
        start, end = max(map(_start, periods)), min(period.end for period in periods)
        return [Period(start, end)] if start < end else periods
    return periods


def in_every_year(period: Period, first_year: int, last_year: int) -> list[Period]:
    """The same dates, beginning in each year from the first to the last that has them."""
    periods = []
    length = period.end - period.start
    for year in range(first_year, last_year + 1):
        with suppress(ValueError):  # 29 February
            start = period.start.replace(year=year)
            end = start + length if length <= _DAY else _add(period.end, year - period.start.year, "year")
            periods.append(Period(start, end))
    return periods


def _periods(spans: Iterable[Span], now: datetime, ahead: bool) -> list[Period]:
    periods = []
    for span in spans:
        for reading in _readings(span):
            with suppress(ValueError, OverflowError):  # 31 February names no time
                periods.append(_span(reading, now, ahead))
    return [period for period in dict.fromkeys(periods) if period.start < period.end]


def _readings(span: Span) -> Iterator[Span]:
    """The span with months before days, and again with days first if its figures allow that."""
    yield span
    if span.first.swappable or (span.last and span.last.swappable):
        yield replace(span, first=_day_first(span.first), last=span.last and _day_first(span.last))


def _day_first(phrase: Phrase) -> Phrase:
    return replace(phrase, month=phrase.day, day=phrase.month) if phrase.swappable else phrase


def _one_side(span: Span, now: datetime) -> Period:
    edge = _period(span.first, now, ahead=False)
    if span.side in ("since", "after"):
        return Period(edge.start if span.side == "since" else edge.end, now)
    return Period(_EARLIEST.astimezone(now.tzinfo), edge.start if span.side == "before" else edge.end)


def _span(span: Span, now: datetime, ahead: bool) -> Period:
    if span.side:
        return _one_side(span, now)
    first = _period(span.first, now, ahead)
    if span.last is None:
        return _whole_day(first.start) if span.first.instant else first
    # An end that leaves its year or week unsaid takes it from the other end.
    if _floats(span.last):
        last = _period(span.last, first.start, ahead=True)
    else:
        last = _period(span.last, now, ahead)
        if _floats(span.first):
            first = _period(span.first, last.start, ahead=False)
    return Period(first.start, last.end, first.yearless and last.yearless)


def _floats(phrase: Phrase) -> bool:
    return phrase.year is None and phrase.shift is None and phrase.instant is None


def _whole_day(time: datetime) -> Period:
    start = _start_of("day", time)
    return Period(start, start + _DAY)


def _period(phrase: Phrase, now: datetime, ahead: bool) -> Period:
    if phrase.instant:
        time = datetime.fromisoformat(phrase.instant)
        time = time.replace(tzinfo=time.tzinfo or now.tzinfo)
        return Period(time, time)
    if phrase.weekday is not None or phrase.weekend:
        period = _in_week(phrase, now, ahead)
    elif (phrase.year, phrase.season, phrase.quarter, phrase.month) != (None, None, None, None):
        period = _in_calendar(phrase, now, ahead)
    else:
        period = _narrow(_counted(phrase, now), phrase)
    if phrase.hours is None:
        return period
    start, end = (period.start + timedelta(hours=hour) for hour in phrase.hours)
    return replace(period, start=start, end=end)


def _counted(phrase: Phrase, now: datetime) -> Period:
    unit = phrase.unit or "day"
    then = _add(now, phrase.shift or 0, unit)
    if phrase.up_to_now:
        return Period(min(then, now), max(then, now))
    if unit in _CLOCK_UNITS:
        return Period(then - _CLOCK_SLACK, then + _CLOCK_SLACK)
    start = _start_of(unit, then)
    return Period(start, _add(start, 1, unit))


def _in_week(phrase: Phrase, now: datetime, ahead: bool) -> Period:
    day, length = (_SATURDAY, 2) if phrase.weekday is None else (phrase.weekday, 1)

    def in_week(shift: int) -> Period:
        start = _start_of("week", now) + shift * _WEEK + day * _DAY
        return Period(start, start + length * _DAY)

    # "Last Tuesday" may lie in this week, and "this Monday", said of a plan, in the next. 上周二 cannot.
    loose = phrase.unit is None and (phrase.shift == -1 or (phrase.shift == 0 and ahead))
    if phrase.shift is None or loose:
        return _nearest(map(in_week, (-1, 0, 1)), phrase.shift, now, ahead)
    return in_week(phrase.shift)


def _in_calendar(phrase: Phrase, now: datetime, ahead: bool) -> Period:
    if phrase.year is not None:
        return _in_year(phrase, phrase.year, now)
    if phrase.unit == "year" or (phrase.shift == 0 and phrase.season is None):
        return _in_year(phrase, now.year + (phrase.shift or 0), now)
    candidates = []
    for year in range(now.year - _NEARBY_YEARS, now.year + _NEARBY_YEARS + 1):
        with suppress(ValueError):
            candidates.append(_in_year(phrase, year, now))
    return replace(_nearest(candidates, phrase.shift, now, ahead), yearless=phrase.shift is None)


def _in_year(phrase: Phrase, year: int, now: datetime) -> Period:
    if phrase.month is not None:
        month, unit = phrase.month, "month"
    elif phrase.quarter is not None:
        month, unit = phrase.quarter * 3 - 2, "quarter"
    else:
        month, unit = (phrase.season, "quarter") if phrase.season else (1, "year")
    start = datetime(year, month, 1, tzinfo=now.tzinfo)
    return _narrow(Period(start, _add(start, 1, unit)), phrase)


def _narrow(whole: Period, phrase: Phrase) -> Period:
    """The days or the part of a longer period that the phrase picks out."""
    start, end = whole.start, whole.end
    if phrase.day is not None:
        return Period(start.replace(day=phrase.day), start.replace(day=phrase.last_day or phrase.day) + _DAY)
    third = (end - start).days // 3 * _DAY
    match phrase.part:
        case None:
            return whole
        case "early":
            return Period(start, start + third)
        case "mid":
            return Period(start + third, start + 2 * third)
        case "late":
            return Period(start + 2 * third, end)
        case "last":
            return Period(end - _WEEK, end)
        case week:
            return Period(start + (int(week) - 1) * _WEEK, start + int(week) * _WEEK)


def _nearest(candidates: Iterable[Period], shift: int | None, now: datetime, ahead: bool) -> Period:
    """Raises ValueError if no candidate fits."""
    if shift == -1:
        return max((period for period in candidates if period.end <= now), key=_start)
    if shift == 1:
        return min((period for period in candidates if period.start > now), key=_start)
    if ahead:
        return min((period for period in candidates if period.end > now), key=_start)
    return max((period for period in candidates if period.start <= now), key=_start)


def _start(period: Period) -> datetime:
    return period.start


def _start_of(unit: str, time: datetime) -> datetime:
    midnight = time.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
    if unit in _MONTHS_IN:
        return midnight.replace(month=time.month - (time.month - 1) % _MONTHS_IN[unit], day=1)
    return midnight - time.weekday() * _DAY if unit == "week" else midnight


def _add(time: datetime, count: int, unit: str) -> datetime:
    """Days and longer units follow the wall clock. Hours are real ones, also on the night clocks change."""
    if unit in _MONTHS_IN:
        year, month = divmod(time.year * 12 + time.month - 1 + count * _MONTHS_IN[unit], 12)
        return time.replace(year=year, month=month + 1, day=min(time.day, monthrange(year, month + 1)[1]))
    step = timedelta(**{f"{unit}s": count})
    return (time.astimezone(UTC) + step).astimezone(time.tzinfo) if unit in _CLOCK_UNITS else time + step
