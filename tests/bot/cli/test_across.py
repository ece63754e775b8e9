"""`lore ask` and `lore search` over several channels."""

import json
import sys

import pytest

from bot.cli import main
from memory.api import Presence
from memory.records import ChannelInfo
from tests.support.channels import SampleChannel
from tests.support.cli import refusal


@pytest.fixture
def team(room):
    channels = room.workspace.channels
    channels.register(ChannelInfo("local:mei", "mei", "dm"))
    for name in ("general", "ops", "design", "mei", "old"):
        channel = SampleChannel(room.workspace, name)
        channel.say("Ola", f"The wifi of {name} is called Heron", id="1", url=f"https://chat.example/{name}")
    channels.update(channel.record, presence=Presence.DELETED)


@pytest.mark.parametrize(
    ("flags", "searched"),
    [([], ["design", "general", "ops"]), (["--channel", "ops", "--channel", "mei"], ["mei", "ops"])],
)
def test_search_takes_the_named_channels_or_all_but_dms_and_deleted_ones(cli, team, flags, searched):
    hits = json.loads(cli("search", *flags, "--json", "wifi").out)["hits"]
    assert sorted(hit["channel"] for hit in hits) == searched


def test_an_answer_cites_its_channel(cli, claude, team):
    claude.answer = lambda request: f"Heron [{request.line_of('of ops')}]."
    assert "[1] #ops, Ola, 2026-03-02 https://chat.example/ops" in cli("ask", "wifi?").out
    cited = json.loads(cli("ask", "--json", "wifi?").out)["citations"]
    assert cited == [{"id": "1", "channel": "ops", "url": "https://chat.example/ops"}]


def test_without_any_channel_the_way_to_add_one_is_named(cli):
    assert "lore import" in refusal(cli("search", "wifi"))


@pytest.mark.parametrize("command", [["ask", "-"], ["search", "-"], ["chat"]])
def test_a_closed_stdin_is_refused_in_a_sentence(cli, room, command, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["lore", *command])
    monkeypatch.setattr(sys, "stdin", None)
    with pytest.raises(SystemExit):
        main()
    assert "Standard input is closed" in capsys.readouterr().err
