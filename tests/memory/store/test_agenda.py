from datetime import timedelta

from memory.api import Job, Memory
from memory.records import LedgerEntry, Mark
from tests.support.channels import SampleChannel


def do(room, job, meanwhile=lambda: None, again=None):
    Memory(room.workspace).begin(room.record.number, job)
    meanwhile()
    room.workspace.agenda.finish(room.record.number, job, again)


def test_only_a_channel_that_changed_has_work_due(room):
    SampleChannel(room.workspace, "idle")
    room.say("Mei", "hello")
    assert room.workspace.agenda.due(Job.EMBED) == [room.record.number]
    do(room, Job.EMBED)
    assert room.workspace.agenda.due(Job.EMBED) == []


def test_a_write_in_mid_job_keeps_it_due(room):
    room.say("Mei", "hello")
    do(room, Job.NOTES, lambda: room.say("Tom", "hi"))
    assert room.workspace.agenda.due(Job.NOTES) == [room.record.number]


def test_a_job_wakes_when_it_is_due(room, clock):
    room.say("Mei", "hello")
    do(room, Job.NOTES, again=clock() + timedelta(minutes=30))
    assert room.workspace.agenda.due(Job.NOTES) == []
    clock.advance(minutes=30)
    assert room.workspace.agenda.due(Job.NOTES) == [room.record.number]


def test_an_entry_in_the_ledger_is_enough_to_have_its_channel_purged(room, clock):
    other = SampleChannel(room.workspace, "other")
    room.workspace.ledger.record([LedgerEntry(Mark.MESSAGE, other.record.info.id, "m1", clock())])
    assert room.workspace.agenda.due(Job.PURGE) == [other.record.number]
