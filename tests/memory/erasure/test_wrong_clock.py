"""A clock that jumps must not cost a channel."""

from datetime import timedelta

import pytest

from memory import forgetting
from memory.admin import backup
from memory.api import Job
from memory.records import LedgerEntry, Mark
from tests.support.storage import forget, mark, texts

MONTH = timedelta(days=30)


def test_a_days_expiry_goes_ahead_and_says_when_the_next_is_due(room, clock):
    room.chat(20)
    clock.advance(days=5)
    kept = room.say("Mei", "newer")
    clock.advance(days=26)
    aged = room.memory.upkeep.age(MONTH)
    assert (aged.held, aged.again, texts(room)) == (False, kept.time + MONTH, ["newer"])


@pytest.mark.parametrize("size", [3, 40])
def test_an_unusually_large_expiry_waits_for_an_admin(room, clock, cli, configure, size):
    room.chat(size)
    clock.advance(days=365)
    assert room.memory.upkeep.age(MONTH).held
    assert len(texts(room)) == size
    configure(LORE_RETENTION_DAYS=30)
    assert cli("forget", "--channel", "general", "--expired", "--yes").code == 0
    assert texts(room) == []


def test_an_expiry_from_the_future_neither_refuses_messages_nor_empties_a_backup(room, clock, tmp_path):
    room.say("Mei", "from before")
    backup.back_up(room.workspace, tmp_path / "saved")
    clock.advance(days=365)
    forget(room, forgetting.expired(room.channel, MONTH))
    clock.advance(days=-365)
    room.say("Mei", "the clock is right again")
    assert texts(room) == ["the clock is right again"]
    backup.restore(room.workspace, tmp_path / "saved")
    assert texts(room) == ["from before"]
    clock.advance(days=400)
    backup.restore(room.workspace, tmp_path / "saved")
    assert texts(room) == ["from before"]


@pytest.mark.parametrize(
    ("kind", "target"), [(Mark.ALL, ""), (Mark.AUTHOR, "local:mei"), (Mark.EXPIRY, ""), (Mark.STOP, "")]
)
def test_no_mark_dated_in_the_future_is_obeyed(room, clock, kind, target):
    room.say("Mei", "before")
    room.workspace.erase([LedgerEntry(kind, room.channel.id, target, clock() + timedelta(days=300))])
    room.say("Mei", "after")
    assert texts(room) == ["before", "after"]


def test_an_opt_out_under_a_wrong_clock_holds_until_the_next_opt_in(room, clock):
    clock.advance(days=365)
    mark(room, Mark.OPT_OUT, "local:mei", everywhere=True)
    clock.advance(days=-365)
    room.say("Mei", "while out")
    assert room.workspace.ledger.opted_out("local:mei")
    mark(room, Mark.OPT_IN, "local:mei", everywhere=True)
    room.say("Mei", "back in")
    assert texts(room) == ["back in"]


def test_work_that_a_wrong_clock_put_off_is_due_once_it_is_set_back(room, clock):
    clock.advance(days=365)
    room.say("Mei", "hello")
    assert room.workspace.agenda.due(Job.AGE) == []
    clock.advance(days=-365)
    assert room.workspace.agenda.due(Job.AGE) == [room.record.number]
