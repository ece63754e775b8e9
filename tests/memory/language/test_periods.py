from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.language.periods import Period, in_every_year, periods_in, periods_meant

SHANGHAI = ZoneInfo("Asia/Shanghai")
NOW = datetime(2025, 4, 17, 15, 20, tzinfo=SHANGHAI)  # a Thursday


def at(time: str) -> datetime:
    return datetime.fromisoformat(time).replace(tzinfo=SHANGHAI)


def days(first: str, last: str | None = None) -> tuple[datetime, datetime]:
    return at(first), at(last or first) + timedelta(days=1)


def bounds(text: str, ahead: bool = False) -> list[tuple[datetime, datetime]]:
    return [(period.start, period.end) for period in periods_in(text, NOW, ahead=ahead)]


SPELLINGS = {
    "today|今天|今日": days("2025-04-17"),
    "yesterday|Yesterday's call|昨天|昨天deploy了吗": days("2025-04-16"),
    "the day before yesterday|前天|2 days ago|a couple of days ago|两天前": days("2025-04-15"),
    "tomorrow|明天|in a day": days("2025-04-18"),
    "this morning|今天早上|今早": (at("2025-04-17"), at("2025-04-17T12:00")),
    "last night|yesterday evening|昨晚|昨天晚上": (at("2025-04-16T17:00"), at("2025-04-17T06:00")),
    "tonight|今晚": (at("2025-04-17T17:00"), at("2025-04-18T06:00")),
    "last Tuesday|on tuesday|this Tuesday|周二|星期二|这周二|本周的周二": days("2025-04-15"),
    "Tuesday last week|上周二|上个星期二": days("2025-04-08"),
    "last Thursday": days("2025-04-10"),
    "on Thursday|马上周四了": days("2025-04-17"),
    "Friday|周五|礼拜五": days("2025-04-11"),
    "next Monday|下周一": days("2025-04-21"),
    "Monday afternoon|周一下午": (at("2025-04-14T12:00"), at("2025-04-14T18:00")),
    "this week|本周|本周日程": days("2025-04-14", "2025-04-20"),
    "last week|a week ago|上周|上周一直|上周天气|上一周": days("2025-04-07", "2025-04-13"),
    "in two weeks|两周后|下下周": days("2025-04-28", "2025-05-04"),
    "last weekend|over the weekend|上周末|上个周末": days("2025-04-12", "2025-04-13"),
    "this weekend|这周末": days("2025-04-19", "2025-04-20"),
    "last month|in March|in march|last March|上个月|3月|三月份|一个月前": days("2025-03-01", "2025-03-31"),
    "in May|in may?|去年5月|May last year|last May": days("2024-05-01", "2024-05-31"),
    "next month|next May|this May|下个月": days("2025-05-01", "2025-05-31"),
    "上个月5号|March 5": days("2025-03-05"),
    "last year|in 2024|去年|2024年|二〇二四年": days("2024-01-01", "2024-12-31"),
    "last quarter|Q1 2025|上个季度|今年第一季度": days("2025-01-01", "2025-03-31"),
    "April 2023|Apr. 2023|april, 2023|2023年4月|2023 年 4 月": days("2023-04-01", "2023-04-30"),
    "3 May, 2023|May 3, 2023|the 3rd of May 2023|2023-05-03|2023/5/3|2023-05-03T10:00|2023年5月3日": days(
        "2023-05-03"
    ),
    "May 3rd|3 May|5月3号|五月三日|５月３日": days("2024-05-03"),
    "十二月二十五日|Dec 25": days("2024-12-25"),
    "29 February": days("2024-02-29"),
    "the first week of June 2023|2023年6月第一周": days("2023-06-01", "2023-06-07"),
    "the last week of June 2023": days("2023-06-24", "2023-06-30"),
    "mid-March|3月中旬": days("2025-03-11", "2025-03-20"),
    "the end of last month|上个月底": days("2025-03-21", "2025-03-31"),
    "summer 2022|in the summer of 2022|2022年夏天": days("2022-06-01", "2022-08-31"),
    "last summer|in the summer|去年夏天": days("2024-06-01", "2024-08-31"),
    "the last 2 hours|past two hours|过去两个小时": (at("2025-04-17T13:20"), NOW),
    "2 hours ago|两小时前": (at("2025-04-17T12:50"), at("2025-04-17T13:50")),
    "最近三天|the last 3 days": (at("2025-04-14T15:20"), NOW),
    "a few days ago|前几天": (at("2025-04-12T15:20"), NOW),
    "in the last week|the past week|最近一周": (at("2025-04-10T15:20"), NOW),
    "最近半年": (at("2024-10-17T15:20"), NOW),
    "the next 3 days|未来三天": (NOW, at("2025-04-20T15:20")),
    "since Monday|周一以来|从周一到现在": (at("2025-04-14"), NOW),
    "since March|自从三月": (at("2025-03-01"), NOW),
    "between March and May|from March to May|3月到5月|三月和五月之间": days("2025-03-01", "2025-05-31"),
    "between August 11 and August 15 2023|August 11-15, 2023|between 11 and 15 August 2023"
    "|2023年8月11日到15日|2023年8月11日至8月15日": days("2023-08-11", "2023-08-15"),
    "between December and February 2023": days("2022-12-01", "2023-02-28"),
    "from Monday to yesterday|周一到周三": days("2025-04-14", "2025-04-16"),
    "7/25/2024|25/7/2024|25.07.2024|2024.7.25|25-07-2024|7/25/24|7/25|25/07|what broke 7/25?|7/25的会议"
    "|on Thu, 25 July|Thursday 7/25|build 7/25/2024 failed": days("2024-07-25"),
    "last Tue|on tues.|this Tue|週二|這週二|禮拜二|兩天前": days("2025-04-15"),
    "上週三|上個禮拜三|Wed last week": days("2025-04-09"),
    "from Mon to Wed|週一到週三": days("2025-04-14", "2025-04-16"),
    "2024-02|what shipped in 2024-02?|2024/02|02/2024": days("2024-02-01", "2024-02-29"),
    "7/5 to 7/25|7/5-7/25|5/7 to 25/7|2024-07-05..2024-07-25": days("2024-07-05", "2024-07-25"),
    "過去兩個小時|最近2個鐘頭": (at("2025-04-17T13:20"), NOW),
    "since 3/25|從3月25號到現在": (at("2025-03-25"), NOW),
    "between 2021 and 2022": days("2021-01-01", "2022-12-31"),
}


@pytest.mark.parametrize("spellings", SPELLINGS)
def test_each_spelling_names_its_period(spellings: str) -> None:
    found = {spelling: bounds(spelling) for spelling in spellings.split("|")}
    assert found == {spelling: [SPELLINGS[spellings]] for spelling in found}


@pytest.mark.parametrize(
    "text",
    [
        "May I ask something?",
        "the plug-in may fail, and 3 may be too few",
        "we march on",
        "ask April, or look in Jan's branch",
        "we run 3.11 and v2024.05.03 in Spring Boot",
        "order A20240517, INV-2024-05-03 and #2023",
        "port 8080, port 2022 or host:2023",
        "it answers in 2000 ms, in 2000 requests",
        "we meet every Friday, and on Mondays",
        "每周五开会，一周三次，三个月的合同，3号线",
        "以前天天听五月天，说明天气好",
        "support is on 24/7, with 1/2 of the team, a 50/50 split and 3/4 inch pipe",
        "I give it 7/10, we scored 9/20, 3/20 tests fail, it went from 3/5 to 4/5, on 1/3 of hosts",
        "version 2024.7.25, certifi==2024.7.4, upgrade to 2024.10.1, 20.10.21, Ubuntu 22.04, 2024.1.2-beta",
        "10.0.0.0/24, 192.168.1.20, example.com/2024/02, a/7/25, flat 3/14, 12/25 Main Street",
        "INV-2024-02, 2024-02-x7, the 2024-25 season, 13/13/2024, 1/3的用户，评分7/20",
        "we last sat down in sun, and they wed; c'mon, open Mon-Fri",
        "每週五開會，一週三次，3號線，說明天氣好",
        "31 February, 2023-02-30, 0000-01-01, 13月, 0月0日",
        "",
    ],
)
def test_words_and_numbers_that_name_no_time_are_left_alone(text: str) -> None:
    assert bounds(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("launch is Friday", days("2025-04-18")),
        ("this Monday", days("2025-04-21")),
        ("Thursday", days("2025-04-17")),
        ("3月5号", days("2026-03-05")),
        ("in April", days("2025-04-01", "2025-04-30")),
        ("last Friday", days("2025-04-11")),
        ("since Monday", (at("2025-04-14"), NOW)),
    ],
)
def test_looking_ahead_takes_the_coming_one(text: str, expected: tuple[datetime, datetime]) -> None:
    assert bounds(text, ahead=True) == [expected]


@pytest.mark.parametrize(
    "text", ["3/4/2025", "03.04.2025", "3/4", "what broke on 3/4?", "3/4那天", "see 03/04"]
)
def test_a_day_and_month_that_could_swap_give_both_days(text: str) -> None:
    assert bounds(text) == [days("2025-03-04"), days("2025-04-03")]


def meant(text: str) -> list[tuple[datetime, datetime]]:
    return [(period.start, period.end) for period in periods_meant(text, NOW)]


EVER = datetime(1970, 1, 2, tzinfo=UTC)
ARGUMENTS = {
    "2024| 2024 |２０２４|2024-01 to 2024-12": days("2024-01-01", "2024-12-31"),
    "2023-2024|2023 to 2024|2023..2024": days("2023-01-01", "2024-12-31"),
    "2024-02|2024-2|2024.02|2024 Feb": days("2024-02-01", "2024-02-29"),
    "2024-03 to 2024-06|2024-03..2024-06|2024-03/2024-06|2024-03 - 2024-06|March to June 2024|Mar-Jun 2024"
    "|after 2024-02 and before 2024-07|>=2024-03 <2024-07": days("2024-03-01", "2024-06-30"),
    "2024-03-01..2024-03-14|2024-03-01/2024-03-14|20240301-20240314": days("2024-03-01", "2024-03-14"),
    "2024-Q1|2024Q1|2024 q1|Q1-2024": days("2024-01-01", "2024-03-31"),
    "Q1|一季度|Jan to Mar": days("2025-01-01", "2025-03-31"),
    "March|mar|3月": days("2025-03-01", "2025-03-31"),
    "may": days("2024-05-01", "2024-05-31"),
    "Tue": days("2025-04-15"),
    "24/7|24.07|24.07.24": days("2024-07-24"),
    "2024-03-01T10:30|2024-03-01 10:30:15.250|2024-03-01T10:30:00+08:00": days("2024-03-01"),
    "2024-03-01T00:00:00Z": (at("2024-03-01T08:00"), at("2024-03-02T08:00")),
    "2024-03-01T01:00:00Z/2024-03-01T03:00:00Z|2024-03-01T09:00 to 2024-03-01T11:00": (
        at("2024-03-01T09:00"),
        at("2024-03-01T11:00"),
    ),
    "3 days|three days|3d|72h|三天|3天|三天内": (at("2025-04-14T15:20"), NOW),
    "a week|week|1w|一周|一個禮拜": (at("2025-04-10T15:20"), NOW),
    "2 months|两个月": (at("2025-02-17T15:20"), NOW),
    "since 2024-03|after 2024-02|after February 2024|after:2024-02-29|from 2024-03|2024-03..|2024-03 to now"
    "|>=2024-03|2024年2月以后|since 2024-03-01T00:00": (at("2024-03-01"), NOW),
    "before 2024|until 2023|up to 2023-12|..2023|<2024|2024年之前": (EVER, at("2024-01-01")),
}


@pytest.mark.parametrize("spellings", [*ARGUMENTS, *SPELLINGS])
def test_a_text_known_to_be_a_time_takes_terse_forms_too(spellings: str) -> None:
    found = {spelling: meant(spelling) for spelling in spellings.split("|")}
    assert found == {spelling: [(ARGUMENTS | SPELLINGS)[spellings]] for spelling in found}


@pytest.mark.parametrize(
    "text",
    ["", "soon", "42", "2024-13", "2024-02-30", "2024-06 to 2024-03", "2024-03-01T25:00", "after 2030"],
)
def test_an_argument_that_is_no_time_gives_no_period(text: str) -> None:
    assert meant(text) == []


def test_several_periods_come_once_each_in_order() -> None:
    assert bounds("today, in January and March, and today") == [
        days("2025-04-17"),
        days("2025-01-01", "2025-01-31"),
        days("2025-03-01", "2025-03-31"),
    ]


def test_yesterday_is_the_workspaces_just_after_midnight() -> None:
    [period] = periods_in("昨天说了什么", at("2025-04-17T00:30"))
    assert period.start == datetime(2025, 4, 15, 16, tzinfo=UTC)


def test_a_change_of_clocks_moves_neither_midnight_nor_the_last_hours() -> None:
    now = datetime(2025, 3, 30, 4, tzinfo=ZoneInfo("Europe/Berlin"))
    today, hours = periods_in("today, in the last 3 hours", now)
    assert today.end.timestamp() - today.start.timestamp() == 23 * 3600
    assert hours.end.timestamp() - hours.start.timestamp() == 3 * 3600


def test_only_dates_said_without_a_year_are_yearless() -> None:
    periods = periods_in("May 3, 六月, 3 May 2023, last July, yesterday, Friday", NOW)
    assert [period.yearless for period in periods] == [True, True, False, False, False, False]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in February", [days("2023-02-01", "2023-02-28"), days("2024-02-01", "2024-02-29")]),
        ("28 February", [days("2023-02-28"), days("2024-02-28")]),
        ("29 February", [days("2024-02-29")]),
        ("in December", [days("2023-12-01", "2023-12-31"), days("2024-12-01", "2024-12-31")]),
    ],
)
def test_a_period_repeats_in_every_year_that_has_it(text: str, expected: list[tuple[datetime, ...]]) -> None:
    [period] = periods_in(text, NOW)
    assert in_every_year(period, 2023, 2024) == [Period(*pair) for pair in expected]


JOINED = "0|1|31|999|2023|-|十|半|几|两|年|月|日|周|天|前|后|上|到|最近|个|末|晚|/|.|..|<|Q1|d|T10:00"
SPACED = "last |next |in |since |between |and |to |May |years |ago |Friday |week |of |3 |İ |ſ "
PIECES = f"{JOINED}|{SPACED}".split("|")


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), st.booleans())
def test_any_jumble_of_time_words_gives_only_real_periods(text: str, ahead: bool) -> None:
    assert all(start < end for start, end in bounds(text, ahead) + meant(text))
