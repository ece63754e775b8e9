"""The `lore` command, as an operator uses it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from memory.records import MAX_MESSAGE_CHARS, ChannelInfo
from tests.support.channels import SampleChannel, on_disk
from tests.support.cli import LORE, exported, line, refusal

HERE = ("--channel", "general")
# Clears the screen, sets the title, opens a sequence with one character, and reverses the line.
STEERING = "\x1b[2J\x1b]0;title\x07\x9b31m\u202e"


@pytest.fixture
def wifi(room):
    room.chat(20)
    message = room.say("Ola", "The guest wifi is called Heron")
    room.chat(20, seed=1)
    return message


def status(cli):
    return json.loads(cli("status", "--json").out)


def test_import_reports_what_it_added_and_why_it_skipped_the_rest(cli):
    path = exported(
        line(1, "We ship on Friday"),
        line(2, "/remember something"),
        line(3, "between us", channel="secret", channel_kind="private"),
        line(4, "and this too", channel="secret", channel_kind="private"),
    )
    assert cli("import", path).out.splitlines() == [
        "Read 1 channel: 1 added, 0 updated, 0 already known.",
        "Skipped 3:",
        "      2  in DMs and private channels (--include-private takes them)",
        "      1  commands",
    ]
    assert "Read 2 channels: 2 added" in cli("import", path, "--include-private").out


def test_second_import_changes_nothing(cli):
    path = exported(line(1, "We ship on Friday"), line(2, "Who tells the printer?"))
    cli("import", path)
    before = cli("export").out
    assert cli("import", path).out == "Read 1 channel: 0 added, 0 updated, 2 already known.\n"
    assert cli("export").out == before


def test_import_names_a_broken_line_and_resumes_once_it_is_mended(cli):
    broken = cli("import", exported(line(1, "We ship on Friday"), line(2, "Good", time="last week")))
    assert broken.code == 1
    assert "1 added" in broken.out
    assert 'chat.jsonl, line 2: "time" is not an ISO 8601 time' in broken.err

    mended = cli("import", exported(line(1, "We ship on Friday"), line(2, "Good")))
    assert "1 added, 0 updated, 1 already known" in mended.out
    assert status(cli)["queues"]["to_embed"] == 0


def test_import_calls_claude_only_when_asked_for_notes(cli, claude):
    path = exported(line(1, "We ship on Friday"))
    cli("import", path)
    assert not claude.requests
    assert cli("import", path, "--notes").code == 0
    assert "We ship on Friday" in claude.requests[0].text


def test_ask_prints_the_answer_with_its_sources_and_the_layers(cli, claude, wifi):
    claude.answer = lambda request: f"It is Heron [{request.line_of('Heron')}]."
    ran = cli("ask", *HERE, "--explain", "--budget", 1500, "what", "is the wifi?")
    assert ran.out.startswith(f"It is Heron [1].\n[1] Ola, 2026-03-02 {wifi.id}\n")
    assert all(layer in ran.out for layer in ("instructions", "recall", "recent talk"))
    assert ran.out.split()[-1] == "1,500"
    assert ran.err == ""


def test_ask_answers_each_line_of_stdin_on_its_own_and_adds_nothing(cli, claude, wifi):
    claude.answer = lambda request: f"Heron [{request.line_of('Heron')}]."
    before = cli("export").out
    ran = cli("ask", *HERE, "--explain", "-", typed="Which wifi, I wonder?\r\n\r\nwifi?\n")
    first, _ = map(json.loads, ran.out.splitlines())
    assert list(first) == ["answer", "sources", "citations", "context", "tokens", "failure"]
    assert first["citations"] == [{"id": wifi.id, "channel": "general", "url": None}]
    assert (first["answer"], first["sources"]) == ("Heron [1].", [wifi.id])
    assert wifi.id in first["context"]
    assert 0 < first["tokens"] <= 8000
    assert ["I wonder" in request.text for request in claude.questions] == [True, False]
    assert "recall" in ran.err
    assert cli("export").out == before


def test_strategy_flag_wins_over_the_setting(cli, configure, wifi):
    configure(LORE_STRATEGY="full")
    answer = json.loads(cli("ask", *HERE, "--json", "--strategy", "summary", "wifi?").out)
    assert answer["context"]
    assert wifi.id not in answer["context"]


def test_search_gives_one_json_line_for_each_query(cli, configure, wifi):
    configure(LORE_TIMEZONE="Asia/Shanghai")
    ran = cli("search", *HERE, "--limit", 2, "-", typed="wireless network for visitors\nstapler\n")
    first, second = map(json.loads, ran.out.splitlines())
    assert list(first) == ["ms", "hits"]
    best = {"id": wifi.id, "author": "Ola", "time": "2026-03-02T17:21:00+08:00", "text": wifi.text}
    assert first["hits"][0] == best | {"channel": "general", "url": None}
    assert ["stapler" in hit["text"] for hit in second["hits"]] == [True, True]


@pytest.mark.parametrize(
    "arguments",
    [
        ("search", *HERE, "printer"),
        ("search", *HERE, "--json", "printer"),
        ("ask", *HERE, "printer"),
        ("forget", *HERE, "printer"),
        ("export",),
    ],
)
def test_members_text_cannot_steer_the_terminal(cli, room, arguments):
    room.say(f"Eve{STEERING}", f"the printer {STEERING} jams")
    ran = cli(*arguments)
    assert "jams" in ran.out + ran.err
    assert not set(ran.out + ran.err) & set("\x1b\x07\x9b\u202e")


def test_channel_name_is_neither_markup_nor_a_control_sequence(cli, room):
    room.workspace.channels.register(ChannelInfo("local:odd", f"[/bold]:cat:{STEERING}"))
    shown = cli("status").out
    assert "[/bold]:cat:" in shown
    assert "\x1b" not in shown


def test_remember_replaces_the_earlier_value_of_a_name(cli, room):
    cli("remember", *HERE, "door", "=", "1234")
    assert "replaces fact 1: door = 1234" in cli("remember", *HERE, "door = 9876").out
    assert status(cli)["channels"][0]["facts"] == 1


@pytest.mark.parametrize("what", [["heron"], ["--message", "only"], ["--author", "Zoe"], ["--all"]])
def test_forget_returns_once_the_text_is_off_the_disk(cli, room, what):
    room.say("Zoe", "The guest wifi is called Heron", id="only")
    assert on_disk("data", "Heron")
    assert cli("forget", *HERE, "--yes", *what).code == 0
    assert not on_disk("data", "Heron")


def test_forget_previews_on_stderr_and_waits_for_a_yes(cli, room):
    room.pin("door = 1234")
    declined = cli("forget", *HERE, "--fact", 1, typed="")
    assert (declined.code, declined.out) == (1, "")
    assert "door = 1234" in declined.err
    assert on_disk("data", "door = 1234")
    assert cli("forget", *HERE, "--fact", 1, typed="y\n").code == 0
    assert not on_disk("data", "door = 1234")


def test_restore_asks_before_it_replaces_a_channel(cli, room):
    room.say("Ola", "before the backup")
    assert cli("backup", "saved").code == 0
    room.say("Ola", "after the backup")
    assert cli("restore", "saved", typed="n\n").code == 1
    assert status(cli)["channels"][0]["messages"] == 2
    assert cli("restore", "saved", typed="y\n").out == "Restored 1 channel.\n"
    assert status(cli)["channels"][0]["messages"] == 1


def test_export_of_one_person_holds_only_their_words(cli, room):
    room.say("Ola", "mine")
    room.say("Tom", "not hers")
    assert cli("export", "--author", "ola", "--output", "ola.jsonl").out == ""
    assert [json.loads(row)["text"] for row in Path("ola.jsonl").read_text().splitlines()] == ["mine"]


def test_damaged_channel_is_named_and_does_not_hide_the_others(cli, room):
    room.say("Ola", "lost")
    SampleChannel(room.workspace, "sound").say("Ola", "kept")
    damaged = room.db.path
    room.workspace.close()
    damaged.write_bytes(b"not a database" * 500)
    ran = cli("export", "--author", "Ola")
    assert (ran.code, json.loads(ran.out)["text"]) == (1, "kept")
    assert str(damaged) in ran.err
    assert str(damaged) in cli("status").out
    assert [channel["messages"] for channel in status(cli)["channels"]] == [None, 1]


def test_status_shows_what_was_spent_and_charts_the_questions(cli, claude, wifi):
    cli("ask", *HERE, "-", typed="wifi?\nwho has the stapler?\nand the sofa?\n")
    report = status(cli)
    assert {"id": "local:general", "name": "general", "messages": 41}.items() <= report["channels"][0].items()
    assert report["spending"]["tokens_per_question"] == list(map(claude.billed, claude.questions))

    shown = cli("status").out.splitlines()
    rows = [text.split() for text in shown if " answer " in text or " reading " in text]
    assert [row[:3] for row in rows] == [["general", "answer", "3"], ["general", "reading", "3"]]
    assert sum(float(row[-1]) for row in rows) == pytest.approx(report["spending"]["usd"], abs=1e-4)
    assert len(shown[-1]) == 3
    assert "█" in shown[-1]


def test_status_of_an_empty_folder_says_where_it_looked(cli):
    assert str(Path("data").resolve()) in cli("status").out
    assert status(cli)["channels"] == []


def test_manifest_follows_renamed_commands(cli, configure):
    configure(LORE_COMMAND_NAMES="forget=lore-forget", DISCORD_TOKEN="MTIzNDU.not.real")
    shown = cli("manifest").out
    manifest, _ = json.JSONDecoder().raw_decode(shown)
    names = [command["command"] for command in manifest["features"]["slash_commands"]]
    assert names == ["/remember", "/lore-forget", "/lore"]
    assert "client_id=12345" in shown


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        (["run"], "set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or DISCORD_TOKEN"),
        (["ask", "--channel", "genral", "hi"], "`lore status` lists them"),
        (["ask", *HERE, "--budget", 100, "hi"], "--budget to at least"),
        (["ask", *HERE, "--budget", 0, "hi"], "--budget to at least"),
        (["search", *HERE, " "], "Give a question or a query"),
        (["search", *HERE, "x" * (MAX_MESSAGE_CHARS + 1)], "Give a question or a query"),
        (["chat", "--channel", "#"], "needs a name"),
        (["remember", *HERE, ""], "A fact takes from 1"),
        (["forget", *HERE], "Say what to forget"),
        (["forget", *HERE, "--all", "words"], "Say what to forget"),
        (["forget", *HERE, "--message", "42"], "check the id"),
        (["forget", *HERE, "--author", "Nobody"], "Give the whole name"),
        (["notes"], "set ANTHROPIC_API_KEY"),
        (["import", "absent.zip"], "absent.zip cannot be read"),
        (["export", "--output", "absent/out.jsonl"], "absent/out.jsonl"),
        (["restore", "absent"], "is not a backup"),
    ],
)
def test_mistake_gets_one_line_with_the_fix(cli, room, arguments, fix):
    assert fix in refusal(cli(*arguments))


def test_ambiguous_channel_is_refused_with_the_choices(cli, room):
    room.workspace.channels.register(ChannelInfo("slack:C1", "general"))
    assert "local:general, slack:C1" in refusal(cli("remember", *HERE, "x"))
    assert cli("remember", "--channel", "C1", "x").code == 0


@pytest.mark.parametrize("command", ["--help", "status"])
def test_help_and_status_load_no_model_library(room, command):
    room.say("Ola", "hello")
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", *LORE[1:], command], capture_output=True, text=True
    )
    loaded = {entry.rpartition("|")[2].strip() for entry in ran.stderr.splitlines()}
    assert ran.returncode == 0
    assert "typer" in loaded
    assert not loaded & {"torch", "onnxruntime", "anthropic", "discord"}


@pytest.mark.parametrize("command", ["export", "chat"])
def test_closed_pipe_ends_a_command_quietly(room, command):
    room.say("Ola", "hello")
    room.embed()
    reader, writer = os.pipe()
    os.close(reader)
    ran = subprocess.run(
        [*LORE, command, *HERE], input=b"/lore help\n", stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (1, b"")


def test_export_overwrites_no_file_and_backup_refuses_an_empty_data_folder(cli):
    assert "no channel to back up" in refusal(cli("backup", "copy"))
    path = exported(line(1, "hello", channel="#dev"))
    cli("import", path)
    assert "already exists" in refusal(cli("export", "--channel", "dev", "--output", path))
    assert "hello" in cli("export", "--channel", "dev").out
