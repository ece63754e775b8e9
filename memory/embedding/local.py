"""Loads an embedding model on first use, by the fastest path that it has."""

import logging
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from memory.errors import LoreError

log = logging.getLogger(__name__)

# An attempt can take a minute and a gigabyte. A longer pause leaves search on keywords for longer.
RETRY_SECONDS = 600


class Encoder(Protocol):
    """A loaded model: its export, or sentence-transformers itself."""

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]: ...

    def embed_query(self, text: str) -> NDArray[np.float32]: ...


class LocalEmbedder:
    """Any sentence-transformers model, loaded on first use. Safe to share between threads."""

    def __init__(self, model: str, cache: Path, retry_seconds: float = RETRY_SECONDS) -> None:
        self.name = model
        self.retry_seconds = retry_seconds
        self._cache = cache
        self._lock = threading.Lock()
        self._encoder: Encoder | None = None
        self._failure: str | None = None
        self._tried_at = 0.0

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit vector for each text, in order."""
        if not texts:
            return np.empty((0, len(self.embed_query("width"))), np.float32)
        return self._loaded().embed_passages([_well_formed(text) for text in texts])

    def embed_query(self, text: str) -> NDArray[np.float32]:
        """The unit vector of a question, to compare with those of passages."""
        return self._loaded().embed_query(_well_formed(text))

    def _loaded(self) -> Encoder:
        """The encoder, loaded if need be. Raises LoreError if it cannot be."""
        self._repeat_recent_failure()  # before the lock, so that nobody waits for another's retry
        with self._lock:
            self._repeat_recent_failure()
            if self._encoder is None:
                self._encoder = self._try_loading()
            return self._encoder

    def _repeat_recent_failure(self) -> None:
        if (failure := self._failure) and time.monotonic() - self._tried_at < self.retry_seconds:
            raise LoreError(failure)

    def _try_loading(self) -> Encoder:
        self._tried_at = time.monotonic()
        try:
            encoder = _load(self.name, self._cache)
        except LoreError as error:
            self._failure, self._tried_at = str(error), time.monotonic()
            raise
        self._failure = None
        return encoder


def _load(model: str, cache: Path) -> Encoder:
    """Open the model's export, made first if need be, or the library's model if it has no graph."""
    # Imported here, so that commands that embed nothing start at once, and an export never needs torch.
    from memory.embedding.cache import GRAPH, REPORT, exported

    folder = exported(model, cache)
    if (folder / GRAPH).exists():
        from memory.embedding.runtime import open_export

        return open_export(folder)
    from memory.embedding import reference

    log.warning("%s runs on the slower path; %s says why.", model, folder / REPORT)
    return reference.ReferenceEncoder(reference.load(model))


def _well_formed(text: str) -> str:
    """Replace halves of surrogate pairs, which JSON can carry and tokenizers refuse."""
    return text.encode(errors="replace").decode()
