"""Reminders, time zones and fuller schedules in backups and exports."""

import json
from dataclasses import replace
from datetime import time, timedelta

import pytest

from memory.api import Memory
from memory.language.schedules import Schedule
from memory.records import Author
from tests.support.cli import exported as saved

TWICE = Schedule(frozenset([(0, time(9)), (4, time(17))]))


@pytest.fixture
def memory(room, clock):
    memory, asking = Memory(room.workspace), room.say("Mei", "remind me to chase Sam")
    draft = memory.reminders.draft(room.record, asking.id, "chase Sam")
    memory.reminders.times.add(replace(draft, due=clock() + timedelta(days=1), schedule=TWICE))
    memory.zones.set("local:mei", "Asia/Tokyo", clock())
    memory.digests.schedules.set("local:mei", TWICE, clock(), (room.record.info.id,))
    return memory


@pytest.fixture(params=["backup", "export"])
def bring_back(request, memory, cli):
    assert (
        cli("backup", "saved") if request.param == "backup" else cli("export", "--output", "saved.jsonl")
    ).code == 0
    return lambda: (
        cli("restore", "saved", "--yes") if request.param == "backup" else cli("import", "saved.jsonl")
    )


def test_all_of_it_reaches_a_new_folder(memory, bring_back, configure, open_app, clock):
    configure(LORE_DATA_DIR="fresh")
    assert bring_back().code == 0
    fresh = open_app().memory
    [reminder] = fresh.reminders.times.pending("local:mei")
    assert [reminder] == memory.reminders.times.pending("local:mei")
    assert fresh.reminders.words_of(reminder, clock())[0] == "chase Sam"
    assert fresh.zones.own(Author("local:mei", "")).key == "Asia/Tokyo"
    assert fresh.digests.schedules.of("local:mei") == memory.digests.schedules.of("local:mei")


@pytest.mark.parametrize("days", [None, 5])
def test_nothing_that_was_sent_or_changed_since_is_undone(memory, bring_back, clock, days):
    clock.advance(days=2)
    [reminder], again = memory.reminders.times.pending("local:mei"), days and clock() + timedelta(days=days)
    memory.reminders.times.move(reminder, again)
    memory.zones.set("local:mei", "Europe/Oslo", clock())
    assert bring_back().code == 0
    assert [one.due for one in memory.reminders.times.pending("local:mei")] == [again] * bool(again)
    assert memory.zones.own(Author("local:mei", "")).key == "Europe/Oslo"


def test_an_export_with_one_time_and_weekday_is_read(cli, open_app, clock):
    times = dict.fromkeys(["changed", "tried", "covered"], clock().isoformat())
    value = {"at": "17:30:00", "weekday": 4, **times}
    row = json.dumps({"type": "setting", "name": "digest", "person": "local:mei", "value": value})
    assert cli("import", saved(row)).code == 0
    assert open_app().memory.digests.schedules.of("local:mei").schedule == Schedule.of(time(17, 30), [4])
