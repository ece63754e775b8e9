"""Fixtures that every test may use: real storage and the real embedding model, in a folder of its own."""

import io
import logging
import os
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from bot.cli import main
from bot.home import Home
from bot.settings import load_settings
from memory.embedding import DEFAULT_MODEL, LocalEmbedder
from tests.support.channels import Clock, Room
from tests.wire.claude import FakeClaude

pytest_plugins = ["tests.support.service"]


@pytest.fixture(autouse=True)
def isolated(request, monkeypatch, tmp_path):
    """No real key, token, proxy or .env is within a test's reach, and `data` is its data folder."""
    if not request.node.get_closest_marker("live"):
        for name in list(os.environ):
            if name.startswith(("ANTHROPIC_", "LORE_", "SLACK_", "DISCORD_")):
                monkeypatch.delenv(name)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def embedder():
    return LocalEmbedder(DEFAULT_MODEL, Path.home() / ".cache" / "lore")


@pytest.fixture
def configure(monkeypatch):
    """Sets environment variables. It must come before `home` is first used."""

    def configure(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(name, str(value))

    return configure


@pytest.fixture
def claude(configure):
    with FakeClaude() as server:
        configure(**server.env)
        yield server


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def open_home(embedder, clock):
    """Opens the data folder with the settings as they now stand. A second call is a restart."""
    homes = []

    def open_home():
        homes.append(Home(load_settings(), clock, embedder))
        return homes[-1]

    yield open_home
    for home in homes:
        home.close()


@pytest.fixture
def room(open_home):
    """One channel, #general."""
    with closing(open_home()) as home:
        yield Room(home.workspace)


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys, embedder):
    """Runs the `lore` command in this process, which saves loading the libraries and the model each time."""
    monkeypatch.setattr(
        "bot.home.LocalEmbedder",
        lambda name, cache: embedder if name == embedder.name else LocalEmbedder(name, cache),
    )
    monkeypatch.setattr(logging.root, "handlers", [])  # the command's own would outlive its stderr

    def cli(*arguments, typed=""):
        monkeypatch.setattr(sys, "argv", ["lore", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ended:
            main()
        return Ran(ended.value.code or 0, *capsys.readouterr())

    return cli
