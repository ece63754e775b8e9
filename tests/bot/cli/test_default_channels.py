"""With no --channel, the command line and MCP serve only the public channels."""

import json

import pytest

from bot.ops.default_channels import public_channels
from memory.api import Presence


@pytest.fixture
def imported(cli, tmp_path, open_app):
    kinds = {"general": "public", "hr": "private", "closed": "public", "left": "public", "old": "public"}
    rows = [{"channel": name, "channel_kind": kind} for name, kind in kinds.items()]
    rows.append({"channel": "exported", "channel_id": "discord:7"})
    said = {"id": "1", "author": "Mei", "time": "2025-03-03T10:00:00Z"}
    lines = (json.dumps(row | said | {"text": f"the code of {row['channel']}"}) for row in rows)
    (tmp_path / "chat.jsonl").write_text("\n".join(lines))
    cli("import", "--include-private", tmp_path / "chat.jsonl")
    memory = open_app().memory
    memory.closed.close(memory.channels.find("closed").number)
    memory.channels.update(memory.channels.find("left"), presence=Presence.REMOVED)
    memory.channels.update(memory.channels.find("old"), presence=Presence.ARCHIVED)
    return memory


def test_a_bare_search_leaves_out_what_is_not_public_and_says_so(cli, imported):
    found = cli("search", "code", "--json")
    assert {hit["channel"] for hit in json.loads(found.out)["hits"]} == {"general", "old", "exported"}
    assert "Left out 3 channels" in found.err
    assert "code of hr" in cli("search", "code", "--channel", "hr").out


def test_a_bare_question_does_too_and_says_why_it_only_quotes(cli, imported):
    answer = json.loads(cli("ask", "what is the code of hr?", "--json").out)
    assert ("code of hr" in answer["answer"], answer["failure"]) == (False, "no_key")


def test_a_whole_answer_has_no_failure(cli, imported, claude):
    assert json.loads(cli("ask", "what is the code?", "--json").out)["failure"] is None


def test_mcp_also_leaves_out_a_discord_export(imported):
    assert [one.info.name for one in public_channels(imported, proven=True)] == ["general", "old"]
