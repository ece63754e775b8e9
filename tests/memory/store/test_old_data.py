"""Every release must open the data folders of those before it.

The fixture is an invented team's folder in the first format. Never write it again: add one beside it.
"""

import multiprocessing
import os
import re
import shutil
import signal
import sqlite3
from datetime import timedelta
from itertools import count
from pathlib import Path

import pytest

from memory.admin import counts
from memory.erasure.purge import purge
from memory.ingest import gate
from memory.records import File, Mark
from memory.store import facts, files, messages, once
from memory.workspace import Workspace
from tests.support.channels import SampleChannel, on_disk, workspace_of
from tests.support.echo_models import take_notes
from tests.support.storage import mark, statements, texts

FIRST_FORMAT = Path(__file__).parents[2] / "fixtures" / "format-1.zip"


@pytest.fixture(params=["opened", "restored"])
def old(request, open_app, cli, clock):
    clock.advance(days=1)
    shutil.unpack_archive(FIRST_FORMAT, "data" if request.param == "opened" else "saved")
    if request.param == "restored":
        assert cli("restore", "saved").code == 0
    return SampleChannel(workspace_of(open_app()))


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
    assert len(files.pictures(old.db, ["file"])) == 1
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
