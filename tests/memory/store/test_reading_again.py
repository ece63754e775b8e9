"""A file that an earlier release stored is read once more, and loses nothing by it."""

from pathlib import Path

import pytest

from memory.ingest import gate
from memory.records import Document, File, Picture, Section
from memory.store.talk import files, messages, pictures

SCAN = Picture(b"pixels", 10, 10)
SCANS = Document((Section("Lease", "page 1", picture=SCAN), Section("", "page 2", picture=SCAN)))


@pytest.fixture
def stored_before(room):
    def store(document):
        message = room.say("Mei", "see this", files=(File("f", "lease.pdf"),))
        gate.admit_file(room.channel, message.id, "f", document)
        room.db.run("UPDATE files SET read = 0")
        return message.id

    return store


def text_of(room, message):
    return messages.get(room.db, message).files[0].text


def test_the_new_text_replaces_the_old_once_and_is_no_erasure(room, stored_before):
    message = stored_before(Document((Section("46 weeks"),)))
    for text in ("~~4~~6 weeks", "a third reading"):
        gate.admit_file(room.channel, message, "f", Document((Section(text),)))
    assert (text_of(room, message), room.channel.marks.kinds) == ("~~4~~6 weeks", set())


@pytest.mark.parametrize("again", [True, False])
@pytest.mark.parametrize(("failure", "waiting"), [("unfetched", ["f"]), ("damaged", []), ("empty", [])])
def test_a_failure_keeps_the_text_and_only_a_download_is_retried(
    room, stored_before, failure, waiting, again
):
    message = stored_before(Document((Section("46 weeks"),)))
    gate.admit_file(room.channel, message, "f", failure, again=again)
    assert (text_of(room, message), files.unread(room.db, message)) == ("46 weeks", waiting)


@pytest.mark.parametrize("pixels_dropped", [True, False])
@pytest.mark.parametrize("gained", [(), (Section("A comment", "comments"),)])
def test_a_described_picture_is_not_described_again(room, stored_before, pixels_dropped, gained):
    message = stored_before(SCANS)
    gate.admit_description(room.channel, pictures.claim(room.db, room.channel.clock()), "Rent is 900")
    if pixels_dropped:
        room.db.run("DELETE FROM pictures WHERE described")
    gate.admit_file(room.channel, message, "f", Document((*gained, *SCANS.sections)))
    assert pictures.count_undescribed(room.db) == 1
    gate.admit_description(room.channel, pictures.claim(room.db, room.channel.clock()), "Signed")
    assert text_of(room, message).endswith("Lease\nRent is 900\n\nSigned")


def test_an_import_reads_a_stored_document_again_once(cli, room):
    Path("lease.txt").write_text("6 weeks")
    cli("import", "--channel", "general", "lease.txt")
    room.db.run("UPDATE files SET read = 0, text = '46 weeks'")
    assert "1 updated" in cli("import", "--channel", "general", "lease.txt").out
    assert "1 already known" in cli("import", "--channel", "general", "lease.txt").out
    assert '"6 weeks"' in cli("export").out
