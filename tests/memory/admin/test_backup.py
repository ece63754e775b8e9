import shutil
import threading
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from memory import forgetting
from memory.ingest import gate
from memory.records import LedgerEntry, Mark
from memory.store import provenance
from memory.store.derived import facts
from memory.store.workspace import once, spending
from memory.store.workspace.registry import EnrolmentState
from memory.workspace import Workspace
from tests.support.channels import SampleChannel, on_disk, workspace_of
from tests.support.echo_models import answer, take_notes
from tests.support.storage import (
    contents,
    damage,
    edit,
    exported,
    forget,
    from_a_newer_lore,
    mark,
    statements,
    texts,
)

DATA, SAVED = Path("data"), Path("saved")


@pytest.fixture
def succeed(cli):
    def succeed(*arguments):
        ran = cli(*arguments)
        assert ran.code == 0, ran.err

    return succeed


@pytest.fixture
def restore(room, succeed):
    """With the room's Lore stopped meanwhile."""

    def restore(*options):
        room.workspace.close()
        succeed("restore", SAVED, "--yes", *options)

    return restore


def pin_numbers(room):
    return [pin.number for pin in facts.pins(room.db)]


def test_a_backup_is_consistent_while_lore_writes(room, succeed, clock):
    writing, stop = threading.Event(), threading.Event()

    def write_pairs():
        for number in count():
            gate.admit(room.channel, [room.message("Mei", f"{side} {number}") for side in ("left", "right")])
            mark(room, Mark.MESSAGE, room.say("Tom", "fleeting").id)
            writing.set()
            if stop.is_set():
                return

    writer = threading.Thread(target=write_pairs)
    writer.start()
    try:
        assert writing.wait(60)
        for number in range(4):
            succeed("backup", f"copy{number}")
    finally:
        stop.set()
        writer.join()
    for number in range(4):
        with closing(Workspace(Path(f"copy{number}"), None, clock, [])) as copy:
            saved = [text for text in texts(SampleChannel(copy)) if text != "fleeting"]
            assert saved
            assert len(saved) % 2 == 0
            assert saved == texts(room)[: len(saved)]
            assert SampleChannel(copy).db.is_sound()


def test_a_backup_holds_nothing_that_was_erased_before_it(room, succeed, clock):
    mark(room, Mark.MESSAGE, room.say("Mei", "kiwi42").id)
    room.workspace.ledger.record(
        [LedgerEntry(Mark.MESSAGE, "local:general", room.say("Mei", "kiwi43").id, clock())]
    )
    succeed("backup", SAVED)
    assert not on_disk(SAVED, "kiwi4")


@pytest.mark.parametrize(
    ("target", "refusal"), [("taken", "already exists"), ("data/inside", "inside the data")]
)
def test_a_backup_needs_a_new_folder_of_its_own(room, cli, target, refusal):
    Path("taken/something").mkdir(parents=True)
    ran = cli("backup", target)
    assert ran.code == 1
    assert refusal in ran.err


@pytest.mark.parametrize("start", [0, 4096 * 12])
def test_a_backup_names_a_damaged_channel_and_saves_the_others(room, cli, configure, succeed, start):
    room.say("Mei", "lost")
    SampleChannel(room.workspace, "other").say("Mei", "saved")
    room.workspace.close()
    damage(DATA / "channels/1.db", start)
    ran = cli("backup", SAVED)
    assert ran.code == 1
    assert f"{DATA}/channels/1.db: it is damaged" in ran.err
    configure(LORE_DATA_DIR="fresh")
    succeed("restore", SAVED)
    assert [row["text"] for row in exported(cli)] == ["saved"]


def test_a_restore_brings_back_nothing_that_was_erased_since(room, succeed, restore):
    room.say("Tom", "lunch is noodles")
    deleted, reworded = room.say("Tom", "code is kiwi41"), room.say("Tom", "gate is kiwi42")
    room.say("Mei", "safe is kiwi43")
    room.say("Tom", "launch is Friday")
    room.pin("door = kiwi44")
    take_notes(room)
    answer(room, room.say("Tom", "@Lore all codes?"), "kiwi41 kiwi42 kiwi43 kiwi44")
    succeed("backup", SAVED)
    before = contents(SAVED)
    launch = room.db.value("SELECT number FROM facts WHERE value = 'Friday'")
    for number in (1, launch):
        forget(room, forgetting.fact(room.channel, number, with_sources=False))
    mark(room, Mark.MESSAGE, deleted.id)
    edit(room, reworded, "ask me")
    mark(room, Mark.OPT_OUT, "local:mei", everywhere=True)
    room.say("Tom", "kiwi45 came after the backup")
    restore()
    assert not on_disk(DATA, "kiwi4")
    take_notes(room)
    assert texts(room) == ["lunch is noodles", "launch is Friday", "@Lore all codes?"]
    assert statements(room) == ["lunch is noodles"]
    assert contents(SAVED) == before


def test_a_restore_onto_a_fresh_folder_brings_everything(room, cli, succeed, configure, open_app, clock):
    workspace = room.workspace
    workspace.channels.update(room.record, enrolment=EnrolmentState.STARTED, announced=True)
    erased, kept = room.say("Tom", "never mind"), room.say("Mei", "launch is Friday")
    mark(room, Mark.MESSAGE, erased.id)
    room.pin("door = green")
    take_notes(room)
    room.embed()
    for _ in range(2):
        workspace.spending.reserve(spending.ModelCall(clock(), "answer", "local:general", "a model"), 1.5, 50)
    once.first_time(workspace.db, "a mention")
    succeed("backup", SAVED)
    before = exported(cli)
    configure(LORE_DATA_DIR="fresh")
    for _ in range(2):
        succeed("restore", SAVED, "--yes")
    fresh = SampleChannel(workspace_of(open_app()))
    assert exported(cli) == before
    assert fresh.workspace.channels.all() == workspace.channels.all()
    assert statements(fresh) == ["door = green", "launch is Friday"]
    assert fresh.find("when do we ship?") == [kept.id]
    assert fresh.workspace.spending.spent(clock()) == 3
    assert not once.first_time(fresh.workspace.db, "a mention")


def test_a_restore_keeps_channels_apart_where_their_numbers_differ(room, succeed, configure, open_app):
    room.say("Mei", "public")
    mark(room, Mark.STOP)
    succeed("backup", SAVED)
    configure(LORE_DATA_DIR="fresh")
    workspace = workspace_of(open_app())
    SampleChannel(workspace, "hr").say("Mei", "private")
    workspace.channels.update(SampleChannel(workspace).record, enrolment=EnrolmentState.INVITED)
    succeed("restore", SAVED, "--yes")
    assert (texts(SampleChannel(workspace, "hr")), texts(SampleChannel(workspace))) == (
        ["private"],
        ["public"],
    )
    assert workspace.channels.find("general").enrolment is EnrolmentState.STOPPED


def test_a_restore_of_one_channel_leaves_the_others(room, succeed, restore):
    other = SampleChannel(room.workspace, "other")
    for text in ("before", "after"):
        room.say("Mei", text)
        other.say("Mei", text)
        if not SAVED.exists():
            succeed("backup", SAVED)
    restore("--channel", "other")
    assert (texts(room), texts(other)) == (["before", "after"], ["before"])


@pytest.mark.parametrize("damaged_from", [None, 0, 4096 * 12])
def test_no_fact_number_is_given_out_twice_across_a_restore(room, succeed, restore, damaged_from):
    room.pin("first")
    doomed = room.say("Mei", "kiwi42")
    succeed("backup", SAVED)
    room.pin("second")
    room.workspace.close()
    if damaged_from is not None:
        damage(DATA / "channels/1.db", damaged_from)
    mark(room, Mark.MESSAGE, doomed.id)
    restore()
    room.pin("third")
    first, third = pin_numbers(room)
    assert first == 1
    assert third > 2
    assert not on_disk(DATA, "kiwi42")


def test_an_index_that_was_loaded_before_a_restore_finds_what_comes_after(room, succeed):
    room.chat(6)
    succeed("backup", SAVED)
    lost = room.say("Mei", "The physician will see you on Friday")
    assert room.find("doctor", 1) == [lost.id]
    succeed("restore", SAVED, "--yes")
    new = room.say("Tom", "My automobile broke down")
    assert room.find("car trouble", 1) == [new.id]


def test_an_answer_posted_elsewhere_since_the_backup_is_taken_back(room, succeed):
    cited = provenance.of_messages(room.db, [room.say("Mei", "Meals are capped at 75").id])
    room.memory.citing_answers.add("local:ops", ["before"], cited)
    succeed("backup", SAVED)
    room.memory.citing_answers.add("local:ops", ["after"], cited)
    succeed("restore", SAVED, "--yes")
    assert [one.parts for one in room.memory.citing_answers.outdated()] == [["after"]]


@pytest.mark.parametrize("file", ["workspace.db", "channels/1.db"])
@pytest.mark.parametrize(
    ("harm", "refusal"), [(damage, "is damaged"), (from_a_newer_lore, "was written by a newer")]
)
def test_a_backup_that_cannot_be_used_is_named_and_changes_nothing(room, cli, succeed, file, harm, refusal):
    room.say("Mei", "before")
    succeed("backup", SAVED)
    room.say("Mei", "after")
    harm(SAVED / file)
    ran = cli("restore", SAVED, "--yes")
    assert ran.code == 1
    assert ran.err.startswith(f"{SAVED / file} {refusal}")
    assert texts(room) == ["before", "after"]


def test_a_restore_needs_a_backup_consent_and_a_stopped_lore(room, cli, succeed, open_app):
    succeed("backup", SAVED)
    room.say("Mei", "precious")
    assert "is not a backup" in cli("restore", DATA, "--yes").err
    assert "Nothing was changed" in cli("restore", SAVED, typed="n\n").err
    with open_app().exclusive():
        assert "already running" in cli("restore", SAVED, "--yes").err
    shutil.rmtree(SAVED)
    assert "is not a backup" in cli("restore", SAVED, "--yes").err
    assert texts(room) == ["precious"]
