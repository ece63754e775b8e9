"""How a document is stored, and found again."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from memory.ingest import gate
from memory.language.splitting import PASSAGE_BYTES, split_table
from memory.records import Document, File, Section
from memory.store.talk import documents, files
from tests.support.channels import SampleChannel, on_disk, workspace_of
from tests.support.storage import edit

TOKEN = "xoxb-" + "1234567890-abcdefghijklmnop"
ROWS = [f"lamp {number} | {number} 欧元" for number in range(200)]
REPORT = Document(
    (
        Section(f"The key is {TOKEN}", "page 1"),
        Section("\n".join(ROWS), "page 2", "item | price"),
        Section("End", "page 3"),
    ),
    unread=2,
)


def share(room, name, content):
    message = room.say("Mei", "see this", files=(File(name, name),))
    gate.admit_file(room.channel, message.id, name, content)
    return message


def read(room, message):
    [file] = documents.of_message(room.db, message.id)
    return [(passage.place, passage.text) for passage in file.passages], file.skipped, file.unread


def test_passages_keep_their_order_place_and_header(room):
    (first, *table, last), _, unread = read(room, share(room, "report.pdf", REPORT))
    assert (first, last, unread) == (("page 1", "The key is [secret]"), ("page 3", "End"), 2)
    assert len(table) > 2 and {(place, text.split("\n")[0]) for place, text in table} == {
        ("page 2", "item | price")
    }
    assert [row for _, text in table for row in text.split("\n")[1:]] == ROWS
    assert not on_disk(room.workspace.folder, TOKEN)


def test_what_was_read_or_skipped_survives_edits_and_an_export(room, cli, configure, open_app):
    shared = [share(room, "report.pdf", REPORT), share(room, "old.doc", "unsupported")]
    before = [read(room, message) for message in shared]
    for message in shared:
        edit(room, message, "reworded")
    assert [read(room, message) for message in shared] == before
    cli("export", "--output", "out.jsonl")
    configure(LORE_DATA_DIR="fresh")
    cli("import", "out.jsonl")
    fresh = SampleChannel(workspace_of(open_app()))
    assert [read(fresh, message) for message in shared] == before
    prompt = fresh.prompt("what does this say?").text
    assert "(file: old.doc, not read: unsupported format)" in prompt
    assert "(file: report.pdf, 2 of its pictures, pages or hidden parts not read)" in prompt


def test_failed_download_is_named_and_tried_again(room):
    message = share(room, "plan.txt", "unfetched")
    assert "not read: download failed" in room.prompt("what?").text
    gate.admit_file(room.channel, message.id, "plan.txt", Document((Section("dig"),)))
    assert read(room, message) == ([(None, "dig")], None, 0)
    assert "not read" not in room.prompt("what?").text


def test_files_are_found_by_their_whole_name_newest_first(room):
    older, _, newer, _ = (
        share(room, name, "empty") for name in ("Plan.docx", "plan.doc", "plan.docx", "n.docx")
    )
    for question in ("Summarise PLAN.docx.", "总结plan.docx的内容"):
        assert [file.message for file in documents.named_in(room.db, question)] == [newer.id, older.id]
    assert documents.named_in(room.db, "and old-plan.docx?") == []


@given(
    st.text("a语|", min_size=1, max_size=900), st.lists(st.text("b句", min_size=1, max_size=900), max_size=5)
)
def test_a_table_of_any_shape_fits_passages_and_loses_nothing(header, rows):
    pieces = list(split_table(header, "\n".join(rows)))
    assert all(len(piece.encode()) <= PASSAGE_BYTES for piece in pieces)
    assert [letter for letter in "".join(pieces) if letter in "b句"] == list("".join(rows))
    assert header in "".join(pieces)


def test_files_of_the_first_format_are_read_again(open_app):
    shutil.unpack_archive(Path(__file__).parents[2] / "fixtures" / "format-1.zip", "data")
    with closing(sqlite3.connect("data/channels/1.db")) as first, first:
        first.execute(
            "INSERT INTO files SELECT seq, 'f9', 'contract.docx', 1, '' FROM messages WHERE id = 'file'"
        )
    assert files.unread(SampleChannel(workspace_of(open_app())).db, "file") == ["f1", "f9"]
