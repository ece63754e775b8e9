"""Commands beside a running Lore of another version, or of the same."""

import shutil
from pathlib import Path

import pytest
from filelock import FileLock

from memory.errors import StorageError
from tests.memory.store.test_old_data import SECOND_FORMAT
from tests.support.channels import SampleChannel
from tests.support.cli import exported, line, refusal
from tests.support.storage import contents


def older_lore():
    """Format 2 held this lock alone."""
    return FileLock("data/run.lock")


@pytest.mark.parametrize("command", [["status"], ["export"], ["backup", "copy"]])
def test_a_command_leaves_the_files_of_a_running_older_lore_alone(cli, command):
    shutil.unpack_archive(SECOND_FORMAT, "data")
    with older_lore():
        before = contents(Path("data"))
        assert "Another version of Lore is running" in refusal(cli(*command))
        assert contents(Path("data")) == before
    assert cli(*command).code == 0


def test_a_command_that_began_before_the_older_lore_makes_no_channel_file(room):
    with older_lore(), pytest.raises(StorageError, match="Another version"):
        SampleChannel(room.workspace, "new").say("Mei", "hello")
    assert not Path("data/channels/2.db").exists()


def test_the_same_version_migrates_and_makes_channel_files_beside_a_running_lore(cli, open_app):
    shutil.unpack_archive(SECOND_FORMAT, "data")
    with open_app().exclusive():
        assert "door = blue" in cli("export").out
        assert "1 added" in cli("import", exported(line(1, "hello", channel="new"))).out
