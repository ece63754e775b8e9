"""The same channels with the original model's float32 vectors, to see what the fast path costs in recall."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.sets import settings_for
from bot.context import AppContext
from bot.ops.import_export import embed_all
from memory.embedding import reference


class Float32(reference.ReferenceEncoder):
    name = "float32"  # another name, so that every passage is embedded again


@contextmanager
def in_float32(app: AppContext, copy: Path) -> Iterator[AppContext]:
    app.memory.back_up(copy)
    embedder = Float32(reference.load(app.embedder.name))
    with closing(AppContext(settings_for(copy), app.clock, embedder)) as exact:
        embed_all(map(exact.memory.channel, exact.memory.channels.all()), lambda _: None)
        yield exact
