"""Commitments: whose they are, when they are done, and what they outlast."""

import re
from datetime import date

import pytest

from memory import forgetting
from memory.erasure.purge import purge
from memory.records import Mark, Role
from tests.support.channels import on_disk, person
from tests.support.claude_scripts import asked_for, talk_of
from tests.support.storage import edit, forget, mark

PROMISE, REPORT = "I will send it", "The lease went out"
TASK = "Tom will post the Quillon lease"


@pytest.fixture(autouse=True)
def note_taker(claude):
    def notes(request):
        lines = talk_of(request).items()
        made = {"quote": PROMISE, "task": TASK, "due": "Friday"}
        return {
            "points": [{"kind": "done", "text": REPORT, "line": n} for n, text in lines if REPORT in text],
            "facts": [],
            "commitments": [made | {"line": n} for n, text in lines if "will" in text],
        }

    def fulfilments(request):
        [one], [report] = (re.findall(rf"^({letter}\d+):", request.content, re.M) for letter in "CR")
        return {"fulfilments": [{"commitment": one, "report": report}]}

    claude.notes |= {"EpisodeNotes": notes, "Fulfilments": fulfilments}


@pytest.fixture
def listed(served):
    return served.memory.commitments


async def test_commitment_has_its_owner_its_source_and_the_day_that_was_asked_for(served, listed, clock):
    served.say("Ola", "Tom, can you see to the lease by Friday?")
    clock.advance(hours=2)
    promise = served.say("Tom", PROMISE, url="https://example/1")
    await served.take_notes()
    [one] = listed.open(9)
    assert (one.owner, one.note.text, one.due) == (promise.author, TASK, date(2026, 3, 6))
    assert (one.note.message, one.note.url) == (promise.id, promise.url)
    assert served.find("Who posts the Quillon lease?", 1) == [promise.id]


@pytest.mark.parametrize(
    ("who", "text", "forwards"),
    [
        (person("Pager", Role.BOT), PROMISE, ()),
        ("Tom", PROMISE, ("local:somebody",)),
        ("Ola", "Tom will do it", ()),
        ("Tom", f"You think {PROMISE}?", ()),
    ],
)
async def test_only_a_members_own_statement_commits(served, listed, who, text, forwards):
    served.say(who, text, forwards=forwards)
    await served.take_notes()
    assert not listed.open(9)


async def test_number_and_done_state_outlast_redone_notes(served, listed):
    asides = [served.say("Ola", "Hello"), served.say("Ola", "Hello again")]
    promise = served.say("Tom", PROMISE)
    await served.take_notes()
    [before] = listed.open(9)
    served.erase(asides[0])
    edit(served, promise, f"All right then, all right, {PROMISE}")
    await served.take_notes()
    assert [one.number for one in listed.open(9)] == [before.number]
    assert [listed.mark_done(number) for number in (99, before.number, before.number)] == [False, True, False]
    served.erase(asides[1])
    await served.take_notes()
    assert not listed.open(9)
    assert f"(note, closed commitment) {TASK}" in served.prompt("Who posts the Quillon lease?").text


@pytest.mark.parametrize("order", ["as said", "newest first"])
async def test_report_closes_a_commitment_until_it_is_erased(served, listed, clock, order):
    served.say("Tom", PROMISE)
    clock.advance(days=9)
    if order == "as said":
        await served.take_notes()
    report = served.say("Tom", REPORT)
    await served.take_notes()
    assert not listed.open(9)
    served.erase(report)
    assert [one.note.text for one in listed.open(9)] == [TASK]


async def test_earlier_report_closes_nothing(served, listed):
    served.say("Tom", REPORT)
    served.say("Tom", PROMISE)
    await served.take_notes()
    assert len(listed.open(9)) == 1


@pytest.mark.parametrize("done", [False, True])
async def test_forgetting_its_words_erases_it_and_spares_the_report(served, listed, claude, clock, done):
    served.say("Tom", PROMISE)
    clock.advance(days=9)
    served.say("Tom", REPORT if done else "Hello")
    await served.take_notes()
    forget(served, forgetting.words(served.channel, "quillon"))
    await served.take_notes()
    purge(served.channel)
    assert not listed.open(9) and not on_disk(served.workspace.folder, "Quillon")
    assert len(asked_for(claude, "EpisodeNotes")) == 2


def noting_requests(claude, asked="Tom"):
    def notes(request):
        lines, found = talk_of(request), []
        for number, text in lines.items():
            if "can you" in text:
                found.append({"line": number, "quote": "can you", "task": "Asked: the lease", "asked": asked})
            if PROMISE in text:
                answers = request.line_of("can you")
                found.append({"line": number, "quote": PROMISE, "task": TASK, "answers": answers})
        return {"points": [], "facts": [], "commitments": found}

    claude.notes["EpisodeNotes"] = notes


@pytest.mark.parametrize("noted_between", [True, False])
async def test_a_promise_stands_for_its_request_until_it_is_erased(
    served, listed, claude, clock, noted_between
):
    noting_requests(claude)
    request = served.say("Ola", "@Tom can you post the lease?")
    if noted_between:
        await served.take_notes()
    clock.advance(hours=2)
    promise = served.say("Tom", PROMISE)
    await served.take_notes()
    [one] = listed.open()
    assert (one.note.text, one.owner, one.waiter) == (TASK, promise.author, request.author)
    mark(served, Mark.MESSAGE, promise.id)
    await served.take_notes()
    [one] = listed.open()
    assert (one.note.message, one.is_owed_by(promise.author)) == (request.id, True)


@pytest.mark.parametrize(
    ("who", "text", "asked"),
    [
        ("Ola", "can you post the lease?", "Tom"),
        ("Ola", "@Lore can you post the lease?", "Lore"),
        ("Ola", "Ola, can you post the lease?", "Ola"),
        (person("Pager", Role.BOT), "@Tom can you post the lease?", "Tom"),
    ],
)
async def test_a_request_needs_a_member_who_asks_and_another_who_is_named(
    served, listed, claude, who, text, asked
):
    noting_requests(claude, asked)
    served.say("Mei", "Good morning, the lease is ready")
    served.say(who, text)
    await served.take_notes()
    assert (len(asked_for(claude, "EpisodeNotes")), listed.open()) == (1, [])
