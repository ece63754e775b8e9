"""Digests' schedules: turns, opt-outs and backups."""

from datetime import time

from memory.language.schedules import Schedule
from memory.records import ChannelInfo, LedgerEntry, Mark
from memory.store.workspace.digests import MAX_FAILURES

NOON, FRIDAYS = Schedule.of(time(12)), Schedule.of(time(8), [4])


def test_a_turn_is_taken_once_however_many_were_missed(open_app, clock):
    schedules = open_app().memory.digests.schedules
    schedules.set("slack:U1", NOON, clock())
    assert due_in(schedules, clock()) == []
    clock.advance(days=5)
    (due,) = due_in(schedules, clock())
    assert [schedules.claim(due, clock()), schedules.claim(due, clock())] == [True, False]
    assert due_in(schedules, clock()) == []


def test_an_opt_out_ends_a_schedule_for_good(open_app, clock):
    memory = open_app().memory
    memory.digests.schedules.set("slack:U1", NOON, clock())
    for mark in (Mark.OPT_OUT, Mark.OPT_IN):
        clock.advance(minutes=1)
        memory.record([LedgerEntry(mark, None, "slack:U1", clock())])
        assert memory.digests.schedules.of("slack:U1") is None
    memory.digests.schedules.set("slack:U1", NOON, clock())
    assert memory.digests.schedules.of("slack:U1").schedule == NOON


def test_a_digest_that_keeps_failing_ends(open_app, clock):
    schedules = open_app().memory.digests.schedules
    schedules.set("slack:U1", NOON, clock())
    clock.advance(days=1)
    for _ in range(MAX_FAILURES):
        schedules.record_failure(*due_in(schedules, clock()))
    assert schedules.of("slack:U1") is None


def test_a_restore_brings_schedules_back_and_undoes_no_later_change(open_app, clock, configure, tmp_path):
    memory = open_app().memory
    general = memory.channels.register(ChannelInfo("slack:C1", "general"))
    for recipient in (general.number, "slack:U1"):
        memory.digests.schedules.set(recipient, FRIDAYS, clock())
    memory.back_up(tmp_path / "backup")
    clock.advance(days=5)
    memory.digests.schedules.end("slack:U1", clock())
    memory.digests.schedules.claim(*due_in(memory.digests.schedules, clock()), clock())
    memory.restore(tmp_path / "backup")
    assert due_in(memory.digests.schedules, clock()) == []

    configure(LORE_DATA_DIR=tmp_path / "new")
    fresh = open_app().memory
    fresh.channels.register(ChannelInfo("slack:C2", "takes the first number"))
    fresh.restore(tmp_path / "backup")
    due = {one.recipient: one.schedule for one in due_in(fresh.digests.schedules, clock())}
    assert due == {fresh.channels.find("general").number: FRIDAYS, "slack:U1": FRIDAYS}


def due_in(schedules, now):
    return [digest for one in schedules.saved() if (digest := schedules.of(one)) and digest.is_due(now)]
