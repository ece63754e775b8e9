"""The same channels with the original model's float32 vectors, to see what the fast path costs in recall."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.sets import settings_for
from bot.home import Home
from bot.transfer import embed_all
from memory.backup import back_up
from memory.embedding import reference


class Float32(reference.ReferenceEncoder):
    name = "float32"  # another name, so that every passage is embedded again


@contextmanager
def in_float32(home: Home, copy: Path) -> Iterator[Home]:
    back_up(home.workspace, copy)
    embedder = Float32(reference.load(home.embedder.name))
    with closing(Home(settings_for(copy), home.clock, embedder)) as exact:
        embed_all(map(exact.workspace.channel, exact.workspace.listings()), lambda _: None)
        yield exact
