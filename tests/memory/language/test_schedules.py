"""Daily and weekly times, as people write them."""

from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from itertools import product
from zoneinfo import ZoneInfo

import pytest

from memory.language.schedules import Schedule, schedule_in
from memory.store.workspace.digests import ScheduledDigest

WRITTEN = {
    Schedule.of(
        time(9)
    ): "daily 09:00|Daily at 9|daily|9am|every day at 9 a.m.|daily 0900|每天九点|每日早上９：００",
    Schedule.of(time(17, 30)): "daily 5:30pm|daily 17.30|daily 17h30|"
    "每天下午五点半|每天 17点30分|每天十七點三十",
    Schedule.of(time(0)): "daily 12am|daily midnight|daily 0:00|每天晚上12点|每天零点",
    Schedule.of(time(12)): "daily 12pm|daily at noon|每天中午十二点",
    Schedule.of(
        time(9), [0]
    ): "weekly mon 09:00|weekly|weekly 9:00|Mondays|every Monday at 9|每周一九点|每周 9点",
    Schedule.of(
        time(20, 5), [3]
    ): "weekly on Thurs, 8:05 PM|weekly thursday 20:05|weekly 周四 20:05|每週四晚上八點零五分",
    Schedule.of(time(10), [6]): "weekly sun 10|每周日十点|每个星期天上午10点|每周 周日 10:00",
    Schedule.of(time(11), [2]): "weekly wednesday 11|weds 11am|每周三十一点",
    Schedule.of(time(9), range(5)): "weekdays|every weekday morning at 9|mon-fri 9|Monday to Friday, 9am|"
    "工作日|每个工作日早上九点|周一到周五 9点|每周一至五",
    Schedule.of(
        time(9), [0, 2, 4]
    ): "mon, wed & fri 9|9am on mon/wed/fri|每周一三五九点|周一、周三和周五早上",
    Schedule.of(time(3), [0]): "每周一三点",
    Schedule.of(time(9), [4, 5, 6, 0]): "fri-mon",
    Schedule(frozenset(product(range(7), [time(9), time(17)]))): "daily 09:00 17:00|every day at 9 and 5pm|"
    "每天9点和下午5点|每天 9点 17点|每天九点、十七点",
    Schedule(
        frozenset([(0, time(9)), (4, time(17))])
    ): "mon 9 and fri 17|9am monday, 5pm friday|周一九点，周五下午五点",
}


@pytest.mark.parametrize(("schedule", "texts"), WRITTEN.items())
def test_a_schedule_is_read_however_it_is_written(schedule, texts):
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
        "daily 1 2 3 4 5 6 7",
        "every 2 weeks",
        "every 3 days",
        "mon 9-5",
        "daily 09:00 PST",
        "每天9点70分",
        "每月一号",
    ],
)
def test_what_is_not_wholly_understood_is_no_schedule(text):
    assert schedule_in(text) is None


@pytest.mark.parametrize(
    ("day", "at", "in_utc"),
    [
        ("2026-03-28", time(9), ["08:00", "07:00", "07:00"]),
        ("2026-03-28", time(2, 30), ["01:30", "01:00", "00:30"]),  # an hour that is skipped
        ("2026-10-24", time(2, 30), ["00:30", "00:30", "01:30"]),  # an hour that is repeated
    ],
)
def test_each_day_has_one_time_across_a_change_of_the_clocks(day, at, in_utc):
    start, berlin = datetime.fromisoformat(day).replace(tzinfo=UTC), ZoneInfo("Europe/Berlin")
    nows = [(start + timedelta(minutes=10 * step)).astimezone(berlin) for step in range(6 * 70)]
    digest, sent = ScheduledDigest(1, Schedule.of(at), start, start, start), []
    for now in nows:
        if digest.is_due(now):
            digest = replace(digest, tried=now.astimezone(UTC))
            sent.append(f"{digest.tried:%H:%M}")
            assert digest.schedule.latest(now) == digest.tried < digest.schedule.next(now)
    assert sent == in_utc
