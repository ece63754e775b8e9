"""The library follows its folder, as the command line sees it."""

import json
import os
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from bot.sync import library as following
from tests.support.channels import on_disk
from tests.support.cli import LORE, ROOT, exported, line, refusal
from tests.support.sample_files import pdf, written


@pytest.fixture
def shelf(configure, tmp_path):
    (tmp_path / "shelf" / "hr").mkdir(parents=True)
    (tmp_path / "shelf" / "hr" / "leave.txt").write_text("Leave is kiwi25 days")
    (tmp_path / "shelf" / "wifi.txt").write_text("The wifi is Heron")
    configure(LORE_LIBRARY="shelf")
    return tmp_path / "shelf"


def held(cli):
    """The library's text by path, once it has caught up."""
    cli("status")
    rows = map(json.loads, cli("export", "--channel", "library:files").out.splitlines())
    return {file["name"]: file["text"] for row in rows for file in row.get("files", ())}


def not_read(cli):
    return json.loads(cli("status", "--json").out)["library"]["not_read"]


def test_a_bare_question_cites_the_path_and_the_page_and_takes_no_notes(cli, shelf, claude):
    (shelf / "hr" / "pay.pdf").write_bytes(pdf(written("Welcome"), written("Payday is the 27th")))
    claude.answer = lambda request: f"The 27th [{request.line_of('Payday')}]."
    assert "hr/pay.pdf, page 2" in cli("ask", "when is payday?").out
    assert claude.requests == claude.questions


def test_a_changed_file_replaces_its_text_and_a_removed_one_leaves_no_byte(cli, shelf):
    assert "kiwi25" in cli("search", "leave").out
    (shelf / "hr" / "leave.txt").write_text("Leave is kiwi28 days")
    (shelf / "wifi.txt").unlink()
    assert held(cli) == {"hr/leave.txt": "Leave is kiwi28 days"}
    assert not on_disk("data", "kiwi25") and not on_disk("data", "Heron")


def test_a_file_that_is_put_back_is_read_again_and_keeps_its_date(cli, shelf):
    os.utime(shelf / "wifi.txt", (0, datetime(2020, 5, 4, 12, tzinfo=UTC).timestamp()))
    held(cli)
    (shelf / "wifi.txt").rename("away.txt")
    assert "wifi.txt" not in held(cli)
    Path("away.txt").rename(shelf / "wifi.txt")
    assert "2020-05-04 Library (wifi.txt): The wifi is Heron" in cli("search", "Heron").out


def test_an_unchanged_file_is_not_opened_again(cli, shelf, monkeypatch):
    (shelf / "broken.docx").write_bytes(b"PK\3\4 cut short")
    before = held(cli)
    monkeypatch.setattr(following, "bytes_of", lambda path: pytest.fail(str(path)))
    assert held(cli) == before


@pytest.mark.parametrize("empty", [True, False])
def test_a_missing_or_empty_folder_erases_nothing_and_is_reported(cli, shelf, empty):
    before = held(cli)
    shutil.rmtree(shelf)
    if empty:
        (shelf / ".git").mkdir(parents=True)
    assert held(cli) == before
    assert "FAIL  Library: shelf" in cli("doctor").out


@pytest.mark.skipif(os.geteuid() == 0, reason="root reads everything")
def test_a_subfolder_that_cannot_be_listed_keeps_its_files(cli, shelf):
    before = held(cli)
    (shelf / "hr").chmod(0)
    try:
        assert (held(cli), list(not_read(cli))) == (before, ["hr/"])
    finally:
        (shelf / "hr").chmod(0o700)


def test_links_litter_exports_and_broken_files_are_not_read(cli, shelf, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "pay.txt").write_text("kiwi99")
    (shelf / "file.txt").symlink_to(tmp_path / "outside" / "pay.txt")
    (shelf / "folder").symlink_to(tmp_path / "outside")
    for litter in (".env", "~$leave.txt"):
        (shelf / litter).write_text("kiwi99")
    (shelf / "chat.jsonl").write_text(line(1, "kiwi99"))
    (shelf / "broken.docx").write_bytes(b"PK\3\4 cut short")
    named = ["broken.docx", "chat.jsonl", "file.txt", "folder"]
    assert list(not_read(cli)) == named
    assert not on_disk("data", "kiwi99")
    assert all(f"{name} was not read" in ran.out for ran in (cli("status"), cli("doctor")) for name in named)


def test_a_library_that_holds_the_data_folder_is_refused(cli, configure):
    configure(LORE_LIBRARY=".")
    assert "holds Lore's data folder" in cli("status").out


@pytest.mark.parametrize("what", ["kiwi25", "--all"])
def test_what_is_forgotten_stays_out_until_the_file_changes(cli, shelf, what):
    held(cli)
    assert cli("forget", "--channel", "library", what, "--yes").code == 0
    assert "hr/leave.txt" not in held(cli) and "erased" in not_read(cli)["hr/leave.txt"]
    (shelf / "hr" / "leave.txt").write_text("Leave is 28 days")
    os.utime(shelf / "hr" / "leave.txt", (0, 1e9))
    assert held(cli)["hr/leave.txt"] == "Leave is 28 days"


def test_unsetting_it_stops_its_use(cli, shelf, monkeypatch):
    cli("import", exported(line(1, "The wifi is slow")))
    assert "Heron" in cli("search", "Heron").out
    monkeypatch.delenv("LORE_LIBRARY")
    assert "Heron" not in cli("search", "Heron").out


def test_it_goes_on_following_after_an_export_and_import(cli, shelf, configure):
    held(cli)
    cli("export", "--output", "all.jsonl")
    configure(LORE_DATA_DIR="elsewhere")
    cli("import", "all.jsonl")
    (shelf / "wifi.txt").unlink()
    assert list(held(cli)) == ["hr/leave.txt"]


def test_an_import_that_chat_cannot_reach_points_to_the_library(cli, shelf):
    assert "LORE_LIBRARY" in cli("import", "--channel", "handbook", shelf / "wifi.txt").err
    held(cli)
    assert "copy the files there" in refusal(cli("import", "--channel", "library", shelf / "wifi.txt"))


async def test_a_bare_mcp_serves_it(shelf):
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    async with Client(StdioServerParameters(command=LORE[0], args=[*LORE[1:], "mcp"], env=env)) as client:
        hits = (await client.call_tool("search", {"query": "kiwi25"})).structured_content["hits"]
    assert (hits[0]["file"], hits[0]["text"]) == ("hr/leave.txt", "Leave is kiwi25 days")
