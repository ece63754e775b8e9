"""Fixtures that every test may use: real storage and the real embedding model, in a folder of its own."""

import gc
import io
import logging
import os
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from bot.cli import main
from bot.context import AppContext
from bot.settings import load_settings
from bot.timings import Timings
from memory.embedding import DEFAULT_MODEL, LocalEmbedder
from tests.support.channels import Clock, SampleChannel, workspace_of
from tests.support.embedder import RememberingEmbedder
from tests.wire.claude import FakeClaude

pytest_plugins = ["tests.support.service"]


def pytest_collection_finish():
    gc.freeze()  # or else every full collection would go through all that the libraries have loaded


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
    return RememberingEmbedder(DEFAULT_MODEL, Path.home() / ".cache" / "lore")


@pytest.fixture
def configure(monkeypatch):
    """Sets environment variables. It must come before `app` is first used."""

    def configure(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(name, str(value))

    return configure


@pytest.fixture
def claude(configure, monkeypatch, tmp_path, embedder):
    embedder.embed_query("load")  # while there are certificates, since its first load is a download
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)  # loopback needs none, and they are slow to read
    configure(SSL_CERT_DIR=tmp_path)
    with FakeClaude() as server:
        configure(**server.env)
        yield server


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def timings():
    """How long Lore waits. A test may change a field at any time; a wait that has begun runs its course."""
    return Timings(overload_waits=(0, 0))


@pytest.fixture
def open_app(embedder, clock, timings):
    """Opens the data folder with the settings as they now stand. A second call is a restart."""
    apps = []

    def open_app():
        apps.append(AppContext(load_settings(), clock, embedder, timings))
        return apps[-1]

    yield open_app
    for app in apps:
        app.close()


@pytest.fixture
def room(open_app):
    """One channel, #general."""
    with closing(open_app()) as app:
        yield SampleChannel(workspace_of(app))


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys, embedder):
    """Runs the `lore` command in this process, which saves loading the libraries and the model each time."""
    monkeypatch.setattr(
        "bot.context.LocalEmbedder",
        lambda name, cache: embedder if name == embedder.name else LocalEmbedder(name, cache),
    )
    monkeypatch.setattr(logging.root, "handlers", [])  # the command's own would outlive its stderr

    def cli(*arguments, typed=""):
        monkeypatch.setattr(sys, "argv", ["lore", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ended:
            main()
        return Ran(ended.value.code or 0, *capsys.readouterr())

    yield cli
    for package in ("bot", "memory", "adapters"):
        logging.getLogger(package).setLevel(logging.NOTSET)
