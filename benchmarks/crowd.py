"""Large channels, made by repeating a set's talk through the real gate, with its real vectors reused."""

from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.sets import rows, settings_for, workspace_of
from bot.context import AppContext
from bot.ops.import_export import BATCH, embed_all
from memory.api import ChannelMemory
from memory.records import Author, ChannelInfo, Message
from memory.store.talk.vectors import Floats

ENDING = 20  # characters by which a text is known, since its opening name is not embedded
JITTER = 0.005  # so that no two vectors are equal
START = datetime(2020, 1, 1, tzinfo=UTC)
PACE = timedelta(minutes=5)


class PooledEmbedder:
    """Hands out vectors that the real model made, since embedding a million messages takes over an hour."""

    def __init__(self, source: AppContext) -> None:
        self.name = source.embedder.name
        query = "SELECT p.text, v.vector FROM passages p JOIN vectors v ON v.passage = p.id"
        found = [
            row
            for one in source.memory.channels.all()
            for row in workspace_of(source).channel(one).db.rows(query)
        ]
        self._vectors = np.stack([np.frombuffer(vector, "<f2") for _, vector in found]).astype(np.float32)
        self._places = {text[-ENDING:]: place for place, (text, _) in enumerate(found)}
        self._random = np.random.default_rng(0)

    def embed_passages(self, texts: Sequence[str]) -> Floats:
        said = (text.rpartition(" ")[0][-ENDING:] for text in texts)
        chosen: Floats = self._vectors[
            [self._places.get(text, len(text) % len(self._vectors)) for text in said]
        ]
        return chosen + JITTER * self._random.standard_normal(chosen.shape, np.float32)

    def embed_query(self, text: str) -> Floats:
        raise NotImplementedError("questions are embedded by the real model")


def fill(data: Path, sizes: Sequence[int], folder: Path, source: Path) -> None:
    """Make channels "0", "1", ... of these sizes from the set in `folder`, whose import is `source`."""
    talk = rows(folder / "messages.jsonl")
    with (
        closing(AppContext.of(settings_for(source))) as pool,
        closing(AppContext.of(settings_for(data))) as app,
    ):
        app.embedder = PooledEmbedder(pool)
        for number, size in enumerate(sizes):
            channel = app.memory.channel(
                app.memory.channels.register(ChannelInfo(f"local:{number}", str(number)))
            )
            offset = sum(sizes[:number])  # so that small channels differ
            for start in range(_filled(channel, size), size, BATCH):
                channel.admit(
                    [
                        _message(talk[(offset + n) % len(talk)], n)
                        for n in range(start, min(size, start + BATCH))
                    ],
                )
            embed_all([channel], lambda _: None)


def _filled(channel: ChannelMemory, size: int) -> int:
    return size if channel.message(str(size - 1)) else 0


def _message(row: dict[str, str], number: int) -> Message:
    """A last word of its own keeps it from being taken for a copy."""
    author = Author(f"local:{row['author']}", row["author"])
    return Message(str(number), author, START + number * PACE, f"{row['text'].strip()} n{number}")
