import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest

from adapters.exports.formats import read_export
from adapters.exports.rows import Entry, Skipped
from memory.records import MAX_MESSAGE_CHARS, Author, ChannelInfo, File, LedgerEntry, Mark, Message, Role
from tests.support.exports import ZONE, messages_of, refusal_of, rows_and_peak, rows_of, write_tree

ROOT, REPLY, CHANGE = "1700000000.000100", "1700090000.000200", "1700099000.000000"
MEI = Author("slack:U1", "梅")
LISTS = {
    "users.json": [
        {"id": "U1", "team_id": "T1", "name": "mei", "profile": {"display_name": "梅"}},
        {"id": "U9", "team_id": "T1", "name": "lore", "is_bot": True, "profile": {"real_name": "Lore"}},
    ],
    "channels.json": [{"id": "C1", "name": "发布"}],
    "integration_logs.json": [],
}


def said(text: str, ts: Any = ROOT, **more: Any) -> dict[str, Any]:
    return {"type": "message", "user": "U1", "text": text, "ts": ts, **more}


def export(folder: Path, *day: Any) -> Path:
    return write_tree(folder / "export", LISTS | {"发布/2023-11-14.json": day})


def zipped(folder: Path, prefix: str = "", compression: int = ZIP_DEFLATED) -> Path:
    with ZipFile(folder.with_suffix(".zip"), "w", compression) as archive:
        for file in folder.rglob("*.json"):
            archive.write(file, prefix + file.relative_to(folder).as_posix())
        archive.writestr(f"__MACOSX/{prefix}._channels.json", b"\0\5\26\7")
    return folder.with_suffix(".zip")


def test_a_thread_across_days_has_the_live_ids_and_links(tmp_path: Path) -> None:
    folder = export(tmp_path, said("ship in <#C1>, <@U1>?", thread_ts=ROOT))
    write_tree(folder, {"发布/2023-11-15.json": [said("yes", REPLY, thread_ts=ROOT)]})
    time = datetime(2023, 11, 14, 22, 13, 20, 100, UTC)
    url = "https://slack.com/archives/C1/p1700000000000100"
    assert rows_of(folder)[0] == Entry(
        ChannelInfo("slack:C1", "发布"), Message(ROOT, MEI, time, "ship in #发布, @梅?", url=url)
    )
    assert messages_of(folder)[1].thread == ROOT


def test_zips_wrapper_folders_and_windows_files_read_like_the_folder(tmp_path: Path) -> None:
    folder = export(tmp_path, said("hello"))
    clean = rows_of(folder)
    assert len(clean) == 1
    assert rows_of(zipped(folder)) == rows_of(zipped(folder, "Acme export/")) == clean
    folder.with_suffix(".zip").unlink()
    for file in folder.rglob("*.json"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert rows_of(tmp_path) == clean


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_zip_names_without_a_flag_are_utf8_or_refused(tmp_path: Path, encoding: str) -> None:
    folder, name = export(tmp_path, said("hello")), "发布".encode(encoding)
    clean = rows_of(folder)
    (folder / "发布").rename(folder / ("X" * len(name)))
    archive = zipped(folder)
    archive.write_bytes(archive.read_bytes().replace(b"X" * len(name), name))
    if encoding == "utf-8":
        assert rows_of(archive) == clean
    else:
        assert "not UTF-8; unzip it" in refusal_of(archive)


def test_a_timestamp_written_as_a_number_keeps_its_zeros(tmp_path: Path) -> None:
    [message] = messages_of(export(tmp_path, said("yes", float(REPLY), thread_ts=float(ROOT))))
    assert (message.id, message.thread) == (REPLY, ROOT)


def test_each_conversation_has_the_kind_of_its_list_and_stays_unnamed_elsewhere(tmp_path: Path) -> None:
    files = {
        "groups.json": [{"id": "G1", "name": "hr"}],
        "mpims.json": [{"id": "G2", "name": "mpdm-a--b-1"}],
        "dms.json": [{"id": "D1"}],
    } | {f"{name}/2023-11-14.json": [said("hi")] for name in ("hr", "mpdm-a--b-1", "D1", "unlisted")}
    rows = rows_of(write_tree(export(tmp_path, said("see <#G1|hr>")), files))
    kinds = {row.channel.id: row.channel.kind for row in rows if isinstance(row, Entry)}
    assert kinds == {"slack:C1": "public", "slack:G1": "private", "slack:G2": "private", "slack:D1": "dm"}
    assert Skipped("day files of conversations that the export does not list") in rows
    assert messages_of(tmp_path)[-1].text == "see #private-channel"


def test_a_grid_export_keeps_its_workspaces_apart(tmp_path: Path) -> None:
    files: dict[str, Any] = {"org_users.json": LISTS["users.json"]}
    for team in "AB":
        files[f"teams/{team}/channels.json"] = [{"id": f"C{team}", "name": "general"}]
        files[f"teams/{team}/general/2023-11-14.json"] = [said(team)]
    entries = [row for row in rows_of(write_tree(tmp_path, files)) if isinstance(row, Entry)]
    found = [(entry.channel.id, entry.item.text, entry.item.author) for entry in entries]
    assert found == [("slack:CA", "A", MEI), ("slack:CB", "B", MEI)]


def test_a_folder_that_two_conversations_claim_is_refused(tmp_path: Path) -> None:
    folder = write_tree(export(tmp_path, said("hi")), {"groups.json": [{"id": "G1", "name": "发布"}]})
    assert "groups.json, entry 1 shares its folder" in refusal_of(folder)


def test_lore_other_bots_and_outsiders_get_their_roles(tmp_path: Path) -> None:
    folder = export(
        tmp_path,
        said("an answer", user="U9", bot_id="B9"),
        said("build passed", user=None, subtype="bot_message", bot_id="B1", username="ci"),
        said("hello", user="U5", user_team="T2", user_profile={"real_name": "Lore"}),
    )
    assert [message.author.role for message in messages_of(folder)] == [Role.LORE, Role.BOT, Role.OUTSIDER]


def test_a_person_stays_a_member_through_an_app_and_a_bridges_speakers_stay_apart(tmp_path: Path) -> None:
    bridged = [said("hi", user=None, bot_id="B7", username=name) for name in ("Ada", "Lore", "Ada")]
    folder = export(tmp_path, said("approved", bot_id="B8", bot_profile={"name": "Scheduler"}), *bridged)
    mei, ada, namesake, ada_again = (message.author for message in messages_of(folder))
    assert (mei, ada.name, namesake.role) == (MEI, "Ada", Role.BOT)
    assert ada.id == ada_again.id != namesake.id


def test_an_email_has_its_sender_subject_and_body(tmp_path: Path) -> None:
    email = {"id": "F2", "name": "Moved", "mode": "email", "subject": "Moved", "plain_text": "Dock 5"}
    email |= {"from": [{"name": "Depot", "address": "depot@example.com"}]}
    [message] = messages_of(export(tmp_path, said("", user="USLACKBOT", bot_id="B1", files=[email])))
    assert message.files == (File("F2", "Moved", "From: Depot depot@example.com\nSubject: Moved\nDock 5"),)


def test_notices_are_counted(tmp_path: Path) -> None:
    assert rows_of(export(tmp_path, said("joined", subtype="channel_join"))) == [
        Skipped("join notices and the like")
    ]


@pytest.mark.parametrize(
    "change",
    [
        said("Monday", CHANGE, original=said("Friday", REPLY, thread_ts=ROOT, blocks=[{"text": "Friday"}])),
        said("Monday", CHANGE, original_ts=REPLY, thread_ts=ROOT, previous={"text": "Friday"}),
        {"ts": CHANGE, "message": said("Monday", REPLY, thread_ts=ROOT)},
    ],
)
def test_a_record_of_an_edit_is_the_newer_version_of_its_target(
    tmp_path: Path, change: dict[str, Any]
) -> None:
    [message] = messages_of(export(tmp_path, change | {"subtype": "message_changed"}))
    assert (message.id, message.author, message.text, message.thread) == (REPLY, MEI, "Monday", ROOT)
    assert message.edited == datetime.fromtimestamp(float(CHANGE), UTC)


def test_a_change_that_left_the_words_alone_is_no_version(tmp_path: Path) -> None:
    change = said("same", CHANGE, subtype="message_changed", original=said("same"))
    assert rows_of(export(tmp_path, change)) == [Skipped("edits that changed no words")]


@pytest.mark.parametrize(
    "row",
    [
        said("", CHANGE, subtype="message_deleted", original=said("kiwi42")),
        said("", CHANGE, subtype="message_deleted", original_ts=ROOT, previous={"text": "kiwi42"}),
        said("This message was deleted.", subtype="tombstone", user="USLACKBOT"),
        {"ts": CHANGE, "subtype": "message_changed", "message": said("gone", subtype="tombstone")},
    ],
)
def test_deletions_and_tombstones_are_erasures(tmp_path: Path, row: dict[str, Any]) -> None:
    time = datetime.fromtimestamp(float(row["ts"]), UTC)
    assert rows_of(export(tmp_path, row)) == [LedgerEntry(Mark.MESSAGE, "slack:C1", ROOT, time)]


def test_old_file_shares_and_comments_are_read_without_the_export_token(tmp_path: Path) -> None:
    file = {"id": "F1", "name": "plan.txt", "url_private": "https://files.example.com/plan.txt?t=TOKEN"}
    comment = {"user": "U1", "comment": "looks good"}
    share, remark = messages_of(
        export(
            tmp_path,
            said("the plan", subtype="file_share", file=file),
            {"subtype": "file_comment", "ts": REPLY, "text": "commented", "file": file, "comment": comment},
        )
    )
    assert share.files == (File("F1", "plan.txt"),)
    assert "TOKEN" not in repr(share)
    assert (remark.author, remark.text) == (MEI, "looks good")


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (said("kiwi42", "yesterday"), "not a Slack timestamp"),
        ({"text": "kiwi42"}, 'has no "ts"'),
        (said("kiwi42", blocks=["kiwi42"]), "not shaped like a Slack message"),
        (said("kiwi42", subtype="message_deleted"), "without naming the message"),
        (said("kiwi42".ljust(MAX_MESSAGE_CHARS + 1)), "longer than"),
    ],
)
def test_a_broken_entry_is_named_but_not_quoted(tmp_path: Path, broken: Any, cause: str) -> None:
    refusal = refusal_of(export(tmp_path, said("fine"), broken))
    assert "发布/2023-11-14.json, entry 2" in refusal
    assert cause in refusal
    assert "kiwi42" not in refusal


def test_a_piece_of_an_export_is_refused_with_the_fix(tmp_path: Path) -> None:
    folder = export(tmp_path, said("hello"))
    assert "import the whole zip or folder" in refusal_of(folder / "发布/2023-11-14.json")
    assert "give the path of the whole export" in refusal_of(folder / "发布")
    shutil.rmtree(folder)
    assert "No such file" in refusal_of(folder)


def test_zips_that_are_cut_short_or_could_be_bombs_are_refused(tmp_path: Path) -> None:
    folder = export(tmp_path, said("hello"))
    archive = zipped(folder)
    archive.write_bytes(archive.read_bytes()[:-40])
    assert "damaged or cut short" in refusal_of(archive)
    assert "unusual compression" in refusal_of(zipped(folder, compression=ZIP_BZIP2))
    assert "200 times its size" in refusal_of(zipped(export(tmp_path, said(" " * 2_000_000))))


def test_progress_rises_to_one(tmp_path: Path) -> None:
    shares: list[float] = []
    list(read_export(zipped(export(tmp_path, said("hello"))), ZONE, shares.append))
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[-1] == 1


def test_memory_does_not_grow_with_a_days_file(tmp_path: Path) -> None:
    folder = export(tmp_path, *(said("x" * 20_000, f"1700000000.{number:06}") for number in range(400)))
    rows, peak = rows_and_peak(folder)
    assert rows == 400
    assert peak < (folder / "发布/2023-11-14.json").stat().st_size / 4
