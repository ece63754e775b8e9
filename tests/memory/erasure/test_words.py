"""What a request to forget words finds, and what retention spares."""

from dataclasses import replace
from datetime import timedelta

import pytest

from memory import forgetting
from memory.erasure import forgotten_words
from memory.ingest import gate
from memory.records import File
from memory.store.talk import messages
from tests.support.channels import on_disk
from tests.support.storage import forget, texts


@pytest.mark.parametrize(("said", "typed"), [("陳麗華下週離職", "陈丽华"), ("陈丽华下周离职", "陳麗華")])
def test_either_chinese_script_finds_the_other(room, said, typed):
    room.say("Mei", said)
    room.pin(said)
    forget(room, forgetting.words(room.channel, typed))
    assert not on_disk(room.workspace.folder, said[:3])


def test_words_that_only_the_summary_holds_are_erased_and_kept_out_of_the_next(room):
    room.say("Mei", "Tom's last day is Friday")
    room.summary = "Tom is being fired. The launch is in May."
    found = forgetting.words(room.channel, "Being Fired")
    assert (found.summary, found.messages) == (True, 0)
    forget(room, found)
    assert (room.summary, on_disk(room.workspace.folder, "fired")) == (None, False)
    again = "Tom is being fired. The launch is in May."
    assert forgotten_words.removed_from(again, room.channel.marks) == "The launch is in May."


def test_retention_spares_imported_documents(room):
    handbook = replace(
        room.message("Mei", "", files=(File("f", "handbook.md", "28 days"),)), id="document-a-b"
    )
    gate.admit(room.channel, [handbook])
    room.say("Mei", "old talk")
    room.workspace.clock.advance(days=3)
    room.memory.upkeep.age(timedelta(days=1))
    assert texts(room) == [""]
    assert gate.admit(room.channel, [replace(handbook, id="document-c-d")]) == [gate.Outcome.ADDED]


def test_a_secret_that_an_older_lore_stored_is_masked_when_it_is_read_again(room):
    said = room.message("Mei", "use " + "ghp_" + "aB3" * 12)
    messages.write(room.db, said, asks=False)
    gate.admit(room.channel, [said])
    room.memory.forgetting.purge()
    assert (texts(room), on_disk(room.workspace.folder, "aB3aB3")) == (["use [secret]"], False)
