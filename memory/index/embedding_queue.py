"""Embedding the passages that have no vector yet."""

from collections.abc import Sequence
from typing import Protocol

from memory.language import names
from memory.store.database import Database
from memory.store.talk import people, vectors
from memory.store.talk.vectors import Floats


class Embedder(Protocol):
    name: str

    def embed_passages(self, texts: Sequence[str]) -> Floats: ...

    def embed_query(self, text: str) -> Floats: ...


def made_by(db: Database, embedder: Embedder) -> bool:
    return vectors.model(db) == embedder.name


def made_by_another(db: Database, embedder: Embedder) -> bool:
    return vectors.model(db) not in (None, embedder.name)


def embed_pending(db: Database, embedder: Embedder, limit: int) -> int:
    """Embed the newest passages that lack a vector from this model, and say how many there were."""
    if texts := vectors.newest_missing(db, embedder.name, limit):
        bare = names.unaddressed(people.names(db).values(), list(texts.values()))
        vectors.add(db, embedder.name, list(texts), embedder.embed_passages(bare))
    return len(texts)
