"""Facts that the note-taking model finds: what is kept, and what is current."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from memory import forgetting
from memory.notes import linking
from memory.records import LedgerEntry, Mark, Role
from memory.store.derived import episodes, facts
from tests.support.channels import person
from tests.support.claude_scripts import asked_for, fact, finding, in_turn, judging

FRIDAY = fact("Launch is Friday", "Friday", when="future")
MONDAY = fact("Launch moved to Monday", "Monday", when="future")


def current(served):
    return [(one.value, one.resolved, one.earlier) for one in served.facts]


@pytest.fixture
def launch(claude):
    claude.notes |= {"EpisodeNotes": finding(FRIDAY, MONDAY), "Verdicts": judging("replaces")}


async def test_fact_keeps_its_wording_author_and_source(served, claude):
    told = served.say("李娜", "张伟负责星河项目")
    claude.notes["EpisodeNotes"] = finding(fact(told.text, " 张伟", subject="星河项目"))
    await served.take_notes()
    [kept] = served.facts
    assert (kept.statement, kept.value, kept.author, kept.message) == (
        told.text,
        "张伟",
        told.author,
        told.id,
    )
    assert "张伟负责星河项目" in served.prompt("Who owns 星河项目?").body


@pytest.mark.parametrize(
    ("text", "value", "kept"),
    [
        ("The order is A20240517", "A20240517", True),
        ("The order is A20240517", "A20240571", False),
        ("The order is A20240517", "A2024051", False),
        ("The order is A20240517", "", False),
        ("张伟负责星河项目", "Zhang Wei", False),
        ("Is the launch on Friday then?", "Friday", False),
        ("是周五发布吗？", "周五", False),
        ("Friday? Yes, Friday", "Friday", True),
        ("No peanuts for me. What is for lunch?", "peanuts", True),
        ("我对花生过敏，能吃什么？", "花生", True),
        ("The board is at https://example/b?id=7", "https://example/b", True),
    ],
)
async def test_value_must_be_stated_in_its_source(served, claude, text, value, kept):
    served.say("Ola", text)
    claude.notes["EpisodeNotes"] = finding(fact(text, value))
    await served.take_notes()
    assert [one.value for one in served.facts] == [value] * kept


@pytest.mark.parametrize("line", [0, 2, 99])
async def test_fact_that_names_the_wrong_line_is_dropped(served, claude, line):
    served.say("Ola", "Launch is Friday")
    served.say("Tom", "Nice")
    claude.notes["EpisodeNotes"] = in_turn({"points": [], "facts": [FRIDAY[1] | {"line": line}]})
    await served.take_notes()
    assert not served.facts and episodes.backlog(served.db).episodes == 0


async def test_only_a_members_own_words_make_facts(served, claude):
    said = [
        served.say(person("Pager", Role.BOT), "Gate code 1111"),
        served.say(person("Guest", Role.OUTSIDER), "Gate code 2222"),
        served.say("Tom", "Gate code 3333", forwards=("local:somebody",)),
        served.say("Ola", "Gate code 4444"),
    ]
    served.reply(said[-1], "Gate code 5555")
    claude.notes["EpisodeNotes"] = finding(*(fact(f"code {n}", str(n)) for n in range(1111, 6000, 1111)))
    await served.take_notes()
    assert [one.value for one in served.facts] == ["4444"]
    assert not any("5555" in request.text for request in claude.requests)


@pytest.mark.parametrize(
    ("value", "when", "resolved"),
    [
        ("明天", "future", "2026-03-04"),
        ("Friday", "future", "2026-03-06"),
        ("Friday", "past", "2026-02-27"),
        ("Tuesday", "future", "2026-03-10"),
        ("today", "future", "2026-03-03"),
        ("next week", "future", "2026-03-09 to 2026-03-15"),
        ("Monday, not Friday", "future", None),
        ("May", "none", None),
    ],
)
async def test_dates_are_resolved_against_the_message_in_the_workspaces_zone(
    served, claude, clock, value, when, resolved
):
    clock.now = datetime(2026, 6, 1, tzinfo=ZoneInfo("Asia/Shanghai"))
    served.say("Ola", f"Launch: {value}", time=datetime(2026, 3, 2, 16, 30, tzinfo=UTC))  # Tuesday, there
    claude.notes["EpisodeNotes"] = finding(fact("Launch", value, when=when))
    await served.take_notes()
    assert [one.resolved for one in served.facts] == [resolved]


@pytest.mark.parametrize("order", ["as said", "newest first", "one episode"])
async def test_later_value_wins_in_whatever_order_it_is_processed(served, launch, clock, order):
    served.say("Ola", "Launch is Friday", time=clock() + timedelta(days=1))
    clock.advance(days=1 if order == "one episode" else 2)
    if order == "as said":
        await served.take_notes()
    moved = served.say("Tom", "Launch moved to Monday")
    await served.take_notes()
    assert current(served) == [("Monday", "2026-03-09", "Friday")]
    stated = f"{moved.time:%Y-%m-%d %a}) Launch moved to Monday (that is, 2026-03-09) (before that: Friday)"
    assert stated in served.prompt("Is the launch on Friday?").body


async def test_verdicts_connect_facts_whichever_way_they_point(served, claude, launch):
    served.say("Ola", "Launch is Friday")
    await served.take_notes()
    served.say("Ola", "Launch moved to Monday")
    served.say("Ola", "Make that Sunday")
    verdicts = [("N1", "N2"), ("N2", "K1"), ("N2", "N2"), ("N7", "K1"), ("N1", "K99")]
    claude.notes["EpisodeNotes"] = finding(MONDAY, fact("Make that Sunday", "Sunday"))
    claude.notes["Verdicts"] = in_turn(
        {"verdicts": [{"fact": one, "relation": "replaces", "other": other} for one, other in verdicts]}
    )
    await served.take_notes()
    assert current(served) == [("Sunday", None, "Monday")]


async def test_value_that_comes_back_is_current_again(served, claude, launch):
    for text, relation in [
        ("Launch is Friday", "new"),
        (MONDAY[0], "replaces"),
        ("Launch is Friday", "same"),
    ]:
        claude.notes["Verdicts"] = judging(relation)
        served.say("Ola", text)
        await served.take_notes()
    assert current(served) == [("Friday", "2026-03-06", "Monday")]


@pytest.mark.parametrize(("again", "relation"), [("We ship Friday", "same"), ("Launch is Friday", "new")])
async def test_repetitions_make_no_new_facts(served, claude, again, relation):
    claude.notes["EpisodeNotes"] = finding(FRIDAY, fact("We ship Friday", "Friday", when="future"))
    claude.notes["Verdicts"] = judging(relation)
    first = served.say("Ola", "Launch is Friday")
    for _ in range(3):
        await served.take_notes()
        served.say("Tom", again)
    assert [one.message for one in served.facts] == [first.id]


async def test_same_weekday_a_week_later_is_a_new_date(served, claude, clock):
    claude.notes |= {"EpisodeNotes": finding(FRIDAY), "Verdicts": judging("same")}
    for _ in range(2):
        served.say("Ola", "Launch is Friday")
        await served.take_notes()
        clock.advance(days=7)
    assert [one.resolved for one in served.facts] == ["2026-03-13"]


async def test_erasing_the_replacement_makes_the_old_value_current(served, launch):
    served.say("Ola", "Launch is Friday")
    await served.take_notes()
    moved = served.say("Tom", "Launch moved to Monday")
    await served.take_notes()
    served.erase(moved)
    assert current(served) == [("Friday", "2026-03-06", None)]


async def test_known_fact_erased_during_the_comparison_leaves_no_history(served, claude, launch):
    first = served.say("Ola", "Launch is Friday")
    await served.take_notes()
    served.workspace.clock.advance(days=4)  # so that it is no context
    served.say("Tom", "Launch moved to Monday")
    claude.notes["Verdicts"] = lambda request: served.erase(first) or judging("replaces")(request)
    await served.take_notes()
    assert current(served) == [("Monday", "2026-03-09", None)]


async def test_dismissed_fact_stays_dismissed_when_its_notes_are_redone(served, claude, launch):
    served.say("Ola", "Launch is Friday")
    aside = served.say("Tom", "Nice")
    await served.take_notes()
    served.workspace.erase(
        forgetting.fact(served.channel, served.facts[0].number, with_sources=False).entries
    )
    served.erase(aside)
    await served.take_notes()
    assert len(asked_for(claude, "EpisodeNotes")) == 2 and not served.facts


async def test_key_facts_are_pins_constraints_what_recurs_and_what_lore_was_told(served, claude, clock):
    served.pin("door = 4711")
    standing = ["Mei said she is allergic to peanuts", "Tom thinks tabs are best", "Tom 觉得周五不该发布"]
    passing = ["The desk is by the window", "@Lore my order is A1", "We deploy at noon"]
    claude.notes["EpisodeNotes"] = finding(
        *(fact(text, text, subject=text, standing=text in standing) for text in standing + passing)
    )
    for texts in (standing + passing, passing[-1:], passing[-1:]):
        assert passing[-1] not in served.prompt("Hello?").stable
        for text in texts:
            last = served.say("Ola", text)
        await served.take_notes()
        clock.advance(days=4)

    def key():
        return [one.statement for one in facts.key(served.db, 9)]

    assert key() == ["door = 4711", standing[0], passing[2], passing[1]]
    served.erase(last)
    assert key() == ["door = 4711", standing[0], passing[1]]
    clock.now += facts.PROMINENT_FOR
    served.say("Ola", "Hello")
    assert key() == ["door = 4711", standing[0]]


@pytest.mark.parametrize(
    ("who", "reply", "pause", "kept"),
    [
        ("Tom", "Yes", 0, True),
        ("Tom", "好的", 2, True),
        ("Tom", "Why Friday?", 0, False),
        ("Ola", "Yes", 0, False),
        (person("Pager", Role.BOT), "Yes", 0, False),
    ],
)
async def test_fact_may_rest_on_a_proposal_and_another_members_yes(
    served, claude, clock, who, reply, pause, kept
):
    proposal = served.say("Ola", "Shall we launch on Friday?")
    clock.advance(hours=pause)
    accepted = served.say(who, reply)
    claude.notes["EpisodeNotes"] = in_turn({"points": [], "facts": [FRIDAY[1] | {"line": 1, "agreed": 2}]})
    await served.take_notes()
    assert [(one.message, one.resolved) for one in served.facts] == [(proposal.id, "2026-03-06")] * kept
    served.erase(accepted)
    await served.take_notes()
    assert not served.facts


async def test_fact_is_compared_with_an_old_one_that_shares_a_word(served, claude, launch, monkeypatch):
    monkeypatch.setattr(linking, "LAST_STORED", 1)
    claude.notes["EpisodeNotes"] = finding(FRIDAY, fact(MONDAY[0], "Monday", subject="release day"))
    for text in (FRIDAY[0], MONDAY[0]):
        served.say("Ola", text)
        await served.take_notes()
    assert current(served) == [("Monday", None, "Friday")]


async def test_failed_comparison_is_tried_again_without_reading_the_talk_again(served, claude, launch):
    claude.notes["Verdicts"] = in_turn("Well...", judging("replaces"))
    served.say("Ola", FRIDAY[0])
    served.say("Tom", MONDAY[0])
    for _ in range(2):
        await served.take_notes()
    assert len(served.facts) == len(asked_for(claude, "EpisodeNotes")) == 1


def disputes(served):
    return [(pin.value, said.value) for pin, said in facts.disputes(served.db)]


async def test_later_talk_disputes_a_pin_and_never_changes_it(served, claude, launch, clock):
    served.say("Ola", "Launch is Friday")
    clock.advance(hours=1)
    served.pin("launch = the 20th")
    [pin] = served.facts
    await served.take_notes()
    assert (disputes(served), asked_for(claude, "Verdicts")) == ([], [])

    clock.advance(hours=1)
    said = served.say("Tom", "Launch moved to Monday")
    await served.take_notes()
    assert (facts.get(served.db, pin.number), disputes(served)) == (pin, [("the 20th", "Monday")])
    assert [one.value for one in served.facts] == ["the 20th", "Monday"]
    [found] = [one.seen.passages for one in served.facts if one.pin]
    assert [one.value for one in facts.current_for_passages(served.db, list(found))] == ["the 20th", "Monday"]

    served.workspace.erase([LedgerEntry(Mark.MESSAGE, served.channel.id, said.id, clock())])
    assert disputes(served) == []


@pytest.mark.parametrize("settled_by", ["talk", "pin"])
async def test_a_dispute_ends_when_talk_agrees_again_or_the_name_is_pinned_anew(
    served, claude, launch, clock, settled_by
):
    served.pin("launch = Friday")
    clock.advance(hours=1)
    served.say("Tom", "Launch moved to Monday")
    await served.take_notes()
    assert disputes(served)
    clock.advance(hours=1)
    if settled_by == "pin":
        served.pin("launch = Monday")
    else:
        served.say("Tom", "Launch is Friday")
        claude.notes["Verdicts"] = judging("same")
        await served.take_notes()
    assert disputes(served) == []


async def test_a_fact_is_held_against_only_the_pins_that_are_most_like_it(served, claude, launch, clock):
    served.pin("launch = the 20th")
    for number in range(40):
        served.pin(f"locker {number} = free")
    clock.advance(hours=1)
    served.say("Tom", "Launch moved to Monday")
    await served.take_notes()
    [asked] = asked_for(claude, "Verdicts")
    assert ("20th" in asked.content, asked.content.count("locker") < 2 * linking.NEAR_PINS) == (True, True)


def test_pin_replaces_the_earlier_value_of_its_name(room):
    for text in ["Order = A1", "order ＝ A2", "see https://example/?a=1", "see https://example/?a=2"]:
        room.pin(text)
    assert [(one.statement, one.earlier) for one in facts.current(room.db, 9)] == [
        ("see https://example/?a=2", None),
        ("see https://example/?a=1", None),
        ("order ＝ A2", "A1"),
    ]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("I'm allergic to peanuts so can we skip the Thai place?", "peanuts"),
        ("我对花生过敏 换一家好吗？", "花生"),
        ("The budget is $40k - any objections?", "$40k"),
    ],
)
async def test_statement_that_runs_on_into_a_question_is_a_fact(served, claude, text, value):
    claude.notes["EpisodeNotes"] = finding(fact(text, value, f"It is {value}"))
    served.say("Mei", text)
    await served.take_notes()
    assert [found.value for found in served.facts] == [value]
