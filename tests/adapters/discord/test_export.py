import json
import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pytest

from adapters.exports.formats import read_export
from adapters.exports.rows import Entry, Skipped
from memory.records import Author, ChannelInfo, File, Message, Role
from tests.support.exports import ZONE, messages_of, refusal_of, rows_and_peak, rows_of, write_tree

GENERAL = {"id": "10", "type": "GuildTextChat", "categoryId": "5", "category": "Text", "name": "闲聊"}
THREAD = {"id": "100", "type": "GuildPublicThread", "categoryId": "10", "category": "闲聊", "name": "Launch"}
BOT = {"id": "9", "name": "ci", "isBot": True}


def said(number: int, content: str = "hello", **more: Any) -> dict[str, Any]:
    author = {"id": "42", "name": "mei.l", "nickname": "Mei", "isBot": False}
    time = "2025-03-14T09:30:00.12+08:00"
    return {
        "id": str(number),
        "type": "Default",
        "timestamp": time,
        "content": content,
        "author": author,
    } | more


def contents(*messages: Any, channel: dict[str, str] = GENERAL) -> dict[str, Any]:
    return {
        "guild": {"id": "1"},
        "channel": channel,
        "dateRange": {},
        "messages": messages,
        "messageCount": 0,
    }


def export(folder: Path, *messages: Any, channel: dict[str, str] = GENERAL) -> Path:
    return write_tree(folder, {"chat.json": contents(*messages, channel=channel)}) / "chat.json"


def test_a_message_has_the_live_ids_and_link(tmp_path: Path) -> None:
    reply = said(
        101,
        type="Reply",
        reference={"messageId": "100"},
        timestampEdited="2025-03-14T10:00:00",
        attachments=[{"id": "7", "fileName": "plan.pdf"}],
    )
    message = Message(
        "101",
        Author("discord:42", "Mei"),
        datetime(2025, 3, 14, 1, 30, 0, 120_000, UTC),
        "hello",
        edited=datetime(2025, 3, 14, 2, tzinfo=UTC),
        reply_to="100",
        url="https://discord.com/channels/1/10/101",
        files=(File("7", "plan.pdf"),),
    )
    assert rows_of(export(tmp_path, reply)) == [Entry(ChannelInfo("discord:10", "闲聊"), message)]


def test_a_forum_post_belongs_to_its_parent_and_opens_with_its_title(tmp_path: Path) -> None:
    file = export(tmp_path, said(100, "when?"), said(101, "Friday"), channel=THREAD)
    root, reply = messages_of(file)
    assert {row.channel for row in rows_of(file) if isinstance(row, Entry)} == {
        ChannelInfo("discord:10", "闲聊")
    }
    assert (root.title, reply.title) == ("Launch", "Launch")
    assert (root.text, root.thread) == ("Launch\nwhen?", None)
    assert (reply.thread, reply.url) == ("100", "https://discord.com/channels/1/100/101")


@pytest.mark.parametrize(
    ("kind", "expected", "place"),
    [("GuildPrivateThread", "private", "1"), ("DirectGroupTextChat", "dm", "@me"), ("99", "private", "1")],
)
def test_private_places_stand_alone(tmp_path: Path, kind: str, expected: str, place: str) -> None:
    [entry] = rows_of(export(tmp_path, said(101), channel=THREAD | {"type": kind}))
    assert isinstance(entry, Entry) and isinstance(entry.item, Message)
    assert (entry.channel.id, entry.channel.kind, entry.item.thread) == ("discord:100", expected, None)
    assert entry.item.url == f"https://discord.com/channels/{place}/100/101"


def test_a_folder_gives_every_part_and_nothing_that_members_uploaded(tmp_path: Path) -> None:
    files = {
        "chat [part 2].json": contents(said(2)),
        "chat.json": contents(said(1), said(3, "Pinned a message.", type="ChannelPinnedMessage")),
        "chat.json_Files/upload.json": contents(said(4)),
        "empty.json": contents(),
        "settings.json": {"theme": "dark"},
    }
    (tmp_path / "failed.json").touch()
    (tmp_path / "slack.zip").touch()
    assert {message.id for message in messages_of(write_tree(tmp_path, files))} == {"1", "2"}
    assert [row.reason for row in rows_of(tmp_path) if isinstance(row, Skipped)] == [
        "join notices and the like",
        "empty files",
        "files that are not exports",
        "zip files inside a folder (import each by its own path)",
    ]


def test_alerts_and_forwards_are_read_and_previews_are_not(tmp_path: Path) -> None:
    alert = {"title": "Build failed", "fields": [{"name": "Branch", "value": "main"}]}
    preview = {"url": "https://discord.com/channels/1/11/3", "description": "kiwi42"}
    forward = said(3, "", reference={"messageId": "8"}, forwardedMessage={"content": "ship it"})
    file = export(
        tmp_path, said(1, "", author=BOT, embeds=[alert, preview]), said(2, embeds=[alert]), forward
    )
    assert [(message.text, message.reply_to) for message in messages_of(file)] == [
        ("Build failed\nBranch: main", None),
        ("hello", None),
        ("Forwarded:\n> ship it", None),
    ]


def test_only_a_bot_named_lore_is_lore(tmp_path: Path) -> None:
    authors = [BOT, BOT | {"name": "lore"}, {"id": "3", "name": "Lore"}]
    file = export(tmp_path, *(said(1, author=author) for author in authors))
    assert [message.author.role for message in messages_of(file)] == [Role.BOT, Role.LORE, Role.MEMBER]


def test_a_rewritten_file_reads_like_the_clean_one(tmp_path: Path) -> None:
    number = 1064990824305274931
    clean = rows_of(export(tmp_path, said(number)))
    rewritten = json.dumps(contents(said(number) | {"id": number}), sort_keys=True)
    (tmp_path / "chat.txt").write_text(rewritten, encoding="utf-8-sig")
    assert rows_of(tmp_path / "chat.txt") == clean


def test_a_file_that_is_cut_short_gives_what_it_has_and_then_says_where(tmp_path: Path) -> None:
    file = export(tmp_path, said(1), said(2, "kiwi42"))
    file.write_text(file.read_text().partition("kiwi42")[0])
    rows = read_export(file, ZONE, lambda _: None)
    assert isinstance(next(rows), Entry)
    assert re.search(r"chat\.json, entry 2 .* cut short", next(rows).problem)


def test_a_broken_file_in_a_folder_is_not_passed_over(tmp_path: Path) -> None:
    file = export(tmp_path, said(1))
    file.write_text(file.read_text(), encoding="utf-16")
    assert "save the file as UTF-8" in refusal_of(tmp_path)


def test_two_exports_pasted_together_are_refused(tmp_path: Path) -> None:
    file = export(tmp_path, said(1))
    file.write_text(file.read_text() * 2)
    assert "not valid" in refusal_of(file)


def test_a_huge_entry_is_refused(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("adapters.exports.json_stream.MAX_ENTRY_BYTES", 200_000)
    assert "entry 2 is larger than" in refusal_of(export(tmp_path, said(1), said(2, extra="x" * 1_000_000)))


def test_memory_does_not_grow_with_the_file(tmp_path: Path) -> None:
    file = export(tmp_path, *(said(number, "x" * 20_000) for number in range(400)))
    rows, peak = rows_and_peak(file)
    assert rows == 400
    assert peak < file.stat().st_size / 4


def test_the_readers_load_no_platform_or_media_library() -> None:
    code = "import sys, adapters.exports, adapters.files; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"discord", "slack_bolt", "slack_sdk", "PIL", "pypdf"} & set(loaded.split())


def test_each_speaker_of_a_webhook_is_an_author_and_a_bot_keeps_its_id(tmp_path: Path) -> None:
    names = ("Ada", "Bo", "Lore")
    authors = [BOT | {"nickname": name, "discriminator": "0000"} for name in names]
    file = export(tmp_path, *(said(1, author=a) for a in [*authors, BOT | {"discriminator": "4821"}]))
    bot = Author("discord:9", "ci", Role.BOT)
    assert [message.author for message in messages_of(file)] == [*map(bot.speaking_as, names), bot]


def test_raw_markup_is_readable_in_forwards_too(tmp_path: Path) -> None:
    bo = {"id": "22", "name": "bo", "nickname": "Bo", "roles": [{"id": "7", "name": "ops"}]}
    text = "<@22> <@!23> <@9> <@&7> <@&8> <#10> <#11> <t:1741600800:F> <:ship:12>"
    raw = said(1, text, mentions=[bo, BOT | {"name": "lore"}], forwardedMessage={"content": "<@42>"})
    [message] = messages_of(export(tmp_path, raw))
    assert message.text == (
        "@Bo @someone @Lore @ops @role #闲聊 #channel 2025-03-10 10:00 UTC :ship:\nForwarded:\n> @Mei"
    )


def test_web_previews_and_reactions_are_kept(tmp_path: Path) -> None:
    page = {"url": "https://a.example/wal", "title": "WAL mode", "description": "How it works"}
    chat = {
        "url": "https://a.example",
        "author": {"url": "https://discord.com/channels/1/2/3"},
        "title": "kiwi42",
    }
    counts = [{"emoji": {"name": name}, "count": 2} for name in ("👍", "ship", "ship", None)]
    file = export(
        tmp_path, said(1, page["url"], embeds=[page, chat], reactions=counts), said(2, reactions=[])
    )
    assert [(message.text, message.preview, message.reactions) for message in messages_of(file)] == [
        (page["url"], "WAL mode\nHow it works", (("👍", 2), ("ship", 4))),
        ("hello", "", None),
    ]


@pytest.mark.parametrize("kind", ["PollResult", "46"])
def test_a_polls_result_is_read(tmp_path: Path, kind: str) -> None:
    told = {
        "poll_question_text": "Lunch?",
        "victor_answer_text": "Pho",
        "victor_answer_votes": "3",
        "total_votes": "5",
    }
    embed = {"fields": [{"name": name, "value": value} for name, value in told.items()]}
    [message] = messages_of(
        export(tmp_path, said(2, "", type=kind, embeds=[embed], reference={"messageId": "1"}))
    )
    assert (message.text, message.reply_to) == ("Poll closed: Lunch?\nWinner: Pho (3 of 5 votes)", "1")
