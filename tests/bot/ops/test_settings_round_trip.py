"""What people set travels with an export, and never undoes what happened since."""

import json
from datetime import time
from pathlib import Path

import pytest

from memory.api import Memory, Presence
from memory.ingest import gate
from memory.language.schedules import Schedule
from memory.records import Mark, PinSource
from memory.store.derived import commitments, instructions
from memory.store.talk import messages, selections
from tests.support.channels import SampleChannel, on_disk, person, workspace_of
from tests.support.cli import exported as saved
from tests.support.cli import line
from tests.support.storage import edit, exported, mark

FRIDAYS = Schedule.of(time(17, 30), [4])


@pytest.fixture
def promise(room, cli, clock):
    """A channel with every setting, exported as out.jsonl. Returns the message that is marked as done."""
    memory = Memory(room.workspace)
    promise, unlisted = room.say("Tom", "I will post the lease"), room.say("Mei", "the okapi is unlisted")
    commitments.mark_quotes_done(room.db, promise.id, [(0, 11), (0, 21)])
    messages.hide(room.db, selections.with_ids(room.db, [unlisted.id]))
    memory.closed.close(room.record.number)
    room.memory.teaching.instruct("Answer like kiwi42.")
    room.memory.auto.set_switch(clock(), on=True)
    for recipient in (room.record.number, "local:tom", "local:mei"):
        memory.digests.schedules.set(recipient, FRIDAYS, clock())
    assert cli("export", "--output", "out.jsonl").code == 0
    clock.advance(minutes=1)
    return promise


@pytest.fixture
def fresh(cli, configure, open_app):
    def fresh(*files):
        configure(LORE_DATA_DIR="fresh")
        assert cli("import", *files).code == 0
        return SampleChannel(workspace_of(open_app()))

    return fresh


def names(rows):
    return [row.get("name") or row["text"] for row in rows]


def test_every_setting_arrives(promise, fresh, cli):
    before, there = exported(cli), fresh("out.jsonl")
    memory = Memory(there.workspace)
    assert memory.closed.numbers() == {there.record.number}
    assert there.memory.auto.is_on()
    assert there.memory.teaching.instructions() == "Answer like kiwi42."
    assert {memory.digests.schedules.of(one).schedule for one in (there.record.number, "local:tom")} == {
        FRIDAYS
    }
    assert [hit.message for hit in there.memory.search("okapi unlisted", 9) if "okapi" in hit.text] == []
    assert "Applied" not in cli("import", "out.jsonl").out
    assert exported(cli) == before


def test_an_import_revives_nothing_that_was_ended_since(promise, room, cli, clock):
    schedules = Memory(room.workspace).digests.schedules
    room.memory.teaching.instruct("")
    room.memory.auto.set_switch(clock(), on=False)
    schedules.end(room.record.number, clock())
    mark(room, Mark.OPT_OUT, "local:mei", everywhere=True)
    edit(room, promise, "Somebody else must do it")
    assert cli("import", "out.jsonl").code == 0
    assert (schedules.of(room.record.number), schedules.of("local:mei")) == (None, None)
    assert not (room.memory.teaching.instructions() or commitments.done_quotes(room.db))
    assert not room.memory.auto.is_on()


@pytest.mark.parametrize("kind", [Mark.PIN, Mark.ALL])
def test_erased_instructions_stay_out_of_any_folder_with_the_ledger(promise, room, cli, fresh, kind):
    mark(room, kind, instructions.get(room.db).id if kind is Mark.PIN else "")
    fresh(saved(*(json.dumps(row) for row in exported(cli) if "mark" in row)), "out.jsonl")
    assert not on_disk("fresh", "kiwi42")


def test_a_later_export_ends_what_an_earlier_one_began(promise, room, cli, fresh, clock):
    room.memory.teaching.instruct("")
    Memory(room.workspace).digests.schedules.end("local:tom", clock())
    Memory(room.workspace).closed.open(room.record.number)
    cli("export", "--output", "later.jsonl")
    there = fresh("out.jsonl", "later.jsonl")
    assert not on_disk("fresh", "kiwi42")
    assert Memory(there.workspace).digests.schedules.of("local:tom") is None
    assert Memory(there.workspace).closed.numbers() == {there.record.number}


def test_one_persons_export_holds_nothing_of_others(promise, room, cli):
    gate.pin(room.channel, person("Tom"), "Ola's words", (PinSource("9", "local:ola"),))
    Memory(room.workspace).closed.close(SampleChannel(room.workspace, "board").record.number)
    rows = exported(cli, "--author", "Tom")
    assert (names(rows), rows[0]["person"]) == (["digest", "closed", promise.text, "done"], "local:tom")
    assert "done" not in names(exported(cli, "--author", "Mei"))


def test_one_channels_export_holds_nobodys_own_digest(promise, cli):
    assert not any("person" in row for row in exported(cli, "--channel", "general"))


def test_a_channel_that_was_deleted_stays_hidden(room, cli, fresh):
    room.say("Mei", "hello")
    room.workspace.channels.update(room.record, presence=Presence.DELETED)
    cli("export", "--output", "out.jsonl")
    assert fresh("out.jsonl").record.presence is Presence.DELETED


def test_a_document_is_still_replaced_by_its_next_version(cli, fresh):
    Path("faq.txt").write_text("kiwi41")
    cli("import", "--channel", "docs", "faq.txt")
    cli("export", "--output", "out.jsonl")
    fresh("out.jsonl")
    Path("faq.txt").write_text("kiwi42")
    assert "1 updated" in cli("import", "--channel", "docs", "faq.txt").out


@pytest.mark.parametrize(("name", "cause"), [("library", "upgrade Lore"), ("digest", 'has no "at"')])
def test_a_setting_that_cannot_be_read_is_named(cli, name, cause):
    setting = json.dumps({"type": "setting", "channel": "general", "name": name})
    ran = cli("import", saved(setting, line(1, "kept")))
    assert (ran.code, cause in ran.err, "1 added" in ran.out) == (1, True, True)


def test_a_restore_does_not_switch_automatic_answers_back_on(promise, room, cli, clock, open_app):
    assert cli("backup", "saved").code == 0
    room.memory.auto.set_switch(clock(), on=False)
    assert cli("restore", "saved", "--yes").code == 0
    assert not SampleChannel(workspace_of(open_app())).memory.auto.is_on()
