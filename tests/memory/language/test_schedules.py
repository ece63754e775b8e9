"""Daily and weekly times, as people write them."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from memory.language.schedules import Schedule, schedule_in

WRITTEN = {
    Schedule(
        time(9)
    ): "daily 09:00|Daily at 9|daily|9am|every day at 9 a.m.|daily 0900|每天九点|每日早上９：００",
    Schedule(time(17, 30)): "daily 5:30pm|daily 17.30|daily 17h30|"
    "每天下午五点半|每天 17点30分|每天十七點三十",
    Schedule(time(0)): "daily 12am|daily midnight|daily 0:00|每天晚上12点|每天零点",
    Schedule(time(12)): "daily 12pm|daily at noon|每天中午十二点",
    Schedule(time(9), 0): "weekly mon 09:00|weekly|weekly 9:00|Mondays|every Monday at 9|每周一九点|每周 9点",
    Schedule(
        time(20, 5), 3
    ): "weekly on Thurs, 8:05 PM|weekly thursday 20:05|weekly 周四 20:05|每週四晚上八點零五分",
    Schedule(time(10), 6): "weekly sun 10|每周日十点|每个星期天上午10点|每周 周日 10:00",
    Schedule(time(11), 2): "weekly wednesday 11|weds 11am|每周三十一点",
}


@pytest.mark.parametrize(("schedule", "texts"), WRITTEN.items())
def test_a_rhythm_is_read_however_it_is_written(schedule, texts):
    assert {text: schedule_in(text) for text in texts.split("|")} == dict.fromkeys(texts.split("|"), schedule)


@pytest.mark.parametrize(
    "text",
    [
        "",
        ",",
        "on",
        "daily 25:00",
        "daily 9:75",
        "daily 13pm",
        "daily mon 9",
        "monthly",
        "weekdays 9",
        "mon tue 9",
        "daily 09:00 PST",
        "每天9点70分",
        "每月一号",
    ],
)
def test_what_is_not_wholly_understood_is_no_rhythm(text):
    assert schedule_in(text) is None


@pytest.mark.parametrize(
    ("day", "at", "in_utc"),
    [
        ("2026-03-28", time(9), ["08:00", "07:00", "07:00"]),
        ("2026-03-28", time(2, 30), ["01:30", "01:30", "00:30"]),  # an hour that is skipped
        ("2026-10-24", time(2, 30), ["00:30", "00:30", "01:30"]),  # an hour that is repeated
    ],
)
def test_each_day_has_one_time_across_a_change_of_the_clocks(day, at, in_utc):
    start, berlin = datetime.fromisoformat(day).replace(tzinfo=UTC), ZoneInfo("Europe/Berlin")
    nows = [(start + timedelta(minutes=10 * step)).astimezone(berlin) for step in range(6 * 70)]
    times = sorted({Schedule(at).latest(now) for now in nows})
    assert [f"{one:%H:%M}" for one in times if one >= start] == in_utc
