"""Every release must open the data folders of those before it.

Each fixture is an invented team's folder in one format. Never write one again: add the next beside it.
"""

import multiprocessing
import os
import re
import shutil
import signal
import sqlite3
from datetime import time, timedelta
from itertools import count
from pathlib import Path

import pytest

from memory.admin import counts
from memory.api import Memory
from memory.erasure.purge import purge
from memory.ingest import gate
from memory.records import File, Mark
from memory.store.derived import facts
from memory.store.talk import messages, pictures
from memory.store.workspace import once
from memory.workspace import Workspace
from tests.support.channels import SampleChannel, on_disk, person, workspace_of
from tests.support.echo_models import take_notes
from tests.support.storage import mark, statements, texts

FIXTURES = Path(__file__).parents[2] / "fixtures"
FIRST_FORMAT, SECOND_FORMAT, THIRD_FORMAT = (FIXTURES / f"format-{n}.zip" for n in (1, 2, 3))


@pytest.fixture(params=["opened", "restored"])
def unpack(request, open_app, cli, clock):
    def unpack(fixture):
        clock.advance(days=1)
        shutil.unpack_archive(fixture, "data" if request.param == "opened" else "saved")
        if request.param == "restored":
            assert cli("restore", "saved").code == 0
        return SampleChannel(workspace_of(open_app()))

    return unpack


@pytest.fixture
def old(unpack):
    return unpack(FIRST_FORMAT)


def test_the_first_format_opens_whole(old, clock):
    general, hr = old.workspace.channels.all()
    assert (general.listening, general.announced, hr.info.kind) == (True, True, "private")
    assert [message.text for message in messages.every(old.workspace.channel(hr).db)] == ["kiwi42"]
    assert texts(old) == [
        *("launch is Friday", "launch is Monday", "周五用Redis部署", "The physician will see you at noon"),
        *("venue is Oslo", "the list", "reworded", "@Lore which door?", "The blue one."),
    ]
    assert messages.get(old.db, "reply").thread == "root"
    assert messages.get(old.db, "file").files[0] == File("f1", "list.txt", "okapi food")
    assert len(pictures.of_messages(old.db, ["file"])) == 1
    assert [(pin.number, pin.text) for pin in facts.pins(old.db)] == [(2, "door = green"), (3, "door = blue")]
    assert statements(old) == ["door = blue", "launch is Monday"]
    assert "launch is Monday" in old.summary
    assert counts.count(old.channel).to_embed == 0
    assert old.workspace.spending.spent(clock()) == 0.25
    assert not once.first_time(old.workspace.db, "mention:local:general:question")


def test_the_first_format_is_searched_by_keyword_and_by_meaning(old):
    for query, wanted in (("部署", "chinese"), ("okapi", "file"), ("doctor's appointment", "physician")):
        assert wanted in old.find(query, 2)


def test_the_first_formats_ledger_holds_and_grows(old):
    draft = old.message("Tom", "a draft", id="edited", time=messages.get(old.db, "edited").time)
    late = old.message("Ola", "more", time=draft.time + timedelta(days=9))
    returning = [draft, old.message("Tom", "never mind", id="deleted"), late]
    assert gate.admit(old.channel, returning) == [gate.Outcome.ERASED] * 2 + [gate.Outcome.OPTED_OUT]
    mark(old, Mark.MESSAGE, "physician")
    purge(old.channel)
    assert not on_disk("data", "physician will")
    take_notes(old)
    assert statements(old) == ["door = blue", "launch is Monday"]


def test_a_reply_of_the_first_format_goes_with_anything_said_before_it(old):
    mark(old, Mark.MESSAGE, "chinese")
    assert "The blue one." not in texts(old)


@pytest.mark.parametrize("statement", [1, 10, 20, 30, 40, 50])
def test_a_kill_in_mid_migration_loses_nothing(open_app, clock, statement):
    def migrate():
        statements_left, connect = count(statement, -1), sqlite3.connect

        def trace(sql):
            if re.match(r"\s*(ALTER|CREATE|INSERT|UPDATE|COMMIT)", sql) and not next(statements_left):
                os.kill(os.getpid(), signal.SIGKILL)

        def traced(*arguments, **options):
            connection = connect(*arguments, **options)
            connection.set_trace_callback(trace)
            return connection

        sqlite3.connect = traced
        SampleChannel(Workspace(Path("data"), None, clock, [])).channel  # noqa: B018

    clock.advance(days=1)
    shutil.unpack_archive(FIRST_FORMAT, "data")
    victim = multiprocessing.get_context("fork").Process(target=migrate)
    victim.start()
    victim.join()
    assert victim.exitcode == -signal.SIGKILL
    test_the_first_format_opens_whole(SampleChannel(workspace_of(open_app())), clock)


def test_the_second_format_opens_whole(unpack):
    room = unpack(SECOND_FORMAT)
    channel, memory = room.memory, Memory(room.workspace)
    assert len(texts(room)) == 8
    assert [(fact.statement, fact.earlier) for fact in channel.facts(9)] == [
        ("door = blue", None),
        ("launch is Monday", "Friday"),
    ]
    assert "launch is Monday" in room.summary
    assert (channel.message("monday").title, channel.message("monday").reactions) == (
        "The launch",
        (("👍", 2),),
    )
    assert room.find("okapi care", 1) == ["link"]
    assert [(hit.text, hit.place) for hit in channel.search("Lamp", 1)] == [
        ("Item | Price\nLamp | 45", "sheet Shop")
    ]
    assert [one.note.text for one in channel.commitments.open(9)] == ["Tom will book the hall"]
    assert [channel.teaching.draft_of(one).text for one in channel.teaching.offers().values()] == [
        "wifi = Heron"
    ]
    assert channel.teaching.instructions() == "Answer in one line."
    assert [gap.rated_down for gap in channel.feedback.gaps()] == [True]
    assert memory.digests.schedules.of(room.record.number).schedule.days_by_time() == {time(9): (0,)}
    assert memory.closed.numbers() == {room.record.number}


def test_the_second_formats_record_of_what_was_seen_holds(unpack):
    room = unpack(SECOND_FORMAT)
    room.memory.upkeep.purge_if_due()
    assert ("On Monday." in texts(room), on_disk("data", "kiwi1")) == (True, False)
    mark(room, Mark.MESSAGE, "monday")
    assert "On Monday." not in texts(room)


def test_the_third_format_opens_whole(unpack):
    room = unpack(THIRD_FORMAT)
    channel, memory = room.memory, Memory(room.workspace)
    assert len(texts(room)) == 4 and not on_disk("data", "kiwi1")
    assert [(pin.statement, said.statement) for pin, said in channel.teaching.disputes()] == [
        ("launch is Friday", "launch is Monday")
    ]
    assert [(one.owner.name, one.waiter.name) for one in channel.commitments.open()] == [("Tom", "Mei")]
    [reminder] = memory.reminders.times.pending("local:mei")
    assert memory.reminders.words_of(reminder, memory.clock())[0] == "chase Sam"
    assert memory.zones.own(person("Mei")).key == "Asia/Shanghai"
    digest = memory.digests.schedules.of("local:mei")
    assert (digest.schedule.days_by_time(), digest.channels) == ({time(9): (0, 1, 2, 3, 4)}, ("local:ops",))
    assert channel.auto.is_on() and [gap.text for gap in channel.feedback.gaps()] == ["where do I park?"]
    handbook = SampleChannel(room.workspace, "handbook")
    assert [hit.text for hit in handbook.memory.search("leave", 1)] == ["Leave lasts 28 days."]


def test_an_answer_that_the_third_format_posted_is_still_taken_back(unpack):
    ops = SampleChannel(unpack(THIRD_FORMAT).workspace, "ops")
    assert ops.memory.citing_answers.outdated() == []
    mark(ops, Mark.MESSAGE, "meals")
    assert [one.parts for one in ops.memory.citing_answers.outdated()] == [["posted"]]
