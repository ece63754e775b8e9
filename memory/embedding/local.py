"""The embedder that the rest of Lore holds."""

import logging
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

log = logging.getLogger(__name__)

DEFAULT_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"


class Encoder(Protocol):
    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]: ...

    def embed_query(self, text: str) -> NDArray[np.float32]: ...


class LocalEmbedder:
    """Any sentence-transformers model, loaded on first use. Safe to share between threads."""

    def __init__(self, model: str, cache: Path) -> None:
        self.name = model
        self._cache = cache
        self._lock = threading.Lock()
        self._encoder: Encoder | None = None

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit vector for each text, in order."""
        if not texts:
            return np.empty((0, len(self.embed_query("width"))), np.float32)
        return self._loaded().embed_passages([_well_formed(text) for text in texts])

    def embed_query(self, text: str) -> NDArray[np.float32]:
        return self._loaded().embed_query(_well_formed(text))

    def _loaded(self) -> Encoder:
        with self._lock:
            if self._encoder is None:
                self._encoder = _load(self.name, self._cache)
            return self._encoder


def _load(model: str, cache: Path) -> Encoder:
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
    """JSON can carry half of a surrogate pair, which tokenizers refuse."""
    return text.encode(errors="replace").decode()
