"""What import-linter cannot see of the design."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.cli import LORE, ROOT

SOURCES = [path for package in ("memory", "bot", "adapters") for path in (ROOT / package).rglob("*.py")]
SQL = re.compile(
    r"\b(?:SELECT .*FROM|INSERT .*INTO|UPDATE \w+ SET|DELETE FROM|PRAGMA)\b|\bdb\.(?:rows|column|value|run)\("
)


def test_all_sql_is_in_the_store():
    with_sql = {path.parent for path in SOURCES if SQL.search(path.read_text("utf-8"))}
    assert {folder.relative_to(ROOT).parts[:2] for folder in with_sql} == {("memory", "store")}


def test_no_two_classes_of_memory_and_the_bot_share_a_name():
    core = (path.read_text("utf-8") for path in SOURCES if "adapters" not in path.parts)
    names = [name for text in core for name in re.findall(r"^class ([A-Z]\w*)", text, re.M)]
    assert {name for name in names if names.count(name) > 1} == set()


@pytest.mark.parametrize("command", ["search", "ask"])
def test_the_sdk_is_not_loaded_without_a_key(room, command):
    room.say("Mei", "The key is under the pot")
    program = [sys.executable, "-X", "importtime", *LORE[1:], command, "--channel", "general", "key"]
    ran = subprocess.run(
        program, capture_output=True, text=True, check=True, env=os.environ | {"PYTHONPATH": str(ROOT)}
    )
    assert "under the pot" in ran.stdout
    assert " memory.api\n" in ran.stderr and " anthropic\n" not in ran.stderr
