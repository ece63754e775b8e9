"""Missing files, full disks and copies that a signal leaves half made."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from memory.erasure.purge import purge
from memory.errors import Damaged, StorageError
from memory.records import Mark
from tests.support.channels import on_disk
from tests.support.cli import ROOT
from tests.support.storage import mark, texts

HARMS = {"deleted": Path.unlink, "emptied": lambda path: os.truncate(path, 0)}
# The `lore` command, which gets a signal as it first copies a database.
SIGNALLED = """
import os, sys
from bot.cli import main
from memory.store.database import Database
copy_to = Database.copy_to
Database.copy_to = lambda *both: (copy_to(*both), os.kill(os.getpid(), {}))
main()
"""


@pytest.mark.parametrize("harm", HARMS)
def test_a_missing_or_empty_file_is_damage(room, cli, harm):
    room.say("Mei", "hello")
    assert cli("backup", "saved").code == 0
    path = room.db.path
    room.workspace.close()
    HARMS[harm](path)
    assert "missing or empty" in json.loads(cli("status", "--json").out)["channels"][0]["problem"]
    assert f"Damaged: {path}" in cli("doctor").out
    assert cli("backup", "later").code == 1
    assert cli("restore", "saved", "--yes").code == 0
    assert texts(room) == ["hello"]


def test_a_file_that_is_deleted_while_open_takes_no_more_writes(room):
    room.say("Mei", "hello")
    room.db.path.unlink()
    with pytest.raises(Damaged, match="missing or empty"):
        room.say("Mei", "this would vanish")


def test_a_damaged_channel_without_a_backup_can_start_empty(room, cli):
    room.say("Mei", "hello")
    assert "not damaged" in cli("forget", "--channel", "general", "--damaged", "--yes").err
    room.db.path.unlink()
    room.workspace.close()
    assert cli("forget", "--channel", "general", "--damaged", "--yes").code == 0
    room.say("Mei", "afresh")
    assert texts(room) == ["afresh"]


def test_a_purge_without_room_is_not_begun(room, monkeypatch):
    room.chat(300)
    mark(room, Mark.MESSAGE, room.say("Mei", "kiwi42").id)
    log, usage = Path(f"{room.db.path}-wal"), shutil.disk_usage(".")
    before = log.stat().st_size
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=100_000))
    with pytest.raises(StorageError, match="MB of free disk"):
        purge(room.channel)
    assert log.stat().st_size == before


def test_a_purge_that_fails_midway_leaves_no_log_behind(room):
    room.chat(300)
    log = Path(f"{room.db.path}-wal")
    with pytest.raises(StorageError, match="full"), room.db.compacting():
        assert log.stat().st_size
        raise StorageError("the disk is full")
    assert log.stat().st_size == 0


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL], ids=lambda sent: sent.name)
@pytest.mark.parametrize(
    "command", [["backup", "copies/second"], ["restore", "saved", "--yes"]], ids=lambda one: one[0]
)
def test_an_interrupted_copy_leaves_no_erased_text(room, cli, tmp_path, sent, command):
    message = room.say("Mei", "kiwi42")
    assert cli("backup", "saved").code == 0
    mark(room, Mark.MESSAGE, message.id)
    for folder in ("copies", "temporary"):
        Path(folder).mkdir()
    env = os.environ | {"TMPDIR": str(tmp_path / "temporary"), "PYTHONPATH": str(ROOT)}
    ended = subprocess.run(
        [sys.executable, "-c", SIGNALLED.format(int(sent)), *command], env=env, check=False
    )
    assert ended.returncode in (128 + sent, -sent)
    if sent is signal.SIGKILL:  # nothing can clean up after it but the next command
        assert cli("backup", "copies/third").code == 0
    assert not on_disk("copies", "kiwi42") and not on_disk("temporary", "kiwi42")
    assert not list(tmp_path.rglob(".lore-scratch-*"))
