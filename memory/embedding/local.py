"""The embedder that the rest of Lore holds."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from memory.errors import LoreError

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

DEFAULT_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"


class LocalEmbedder:
    def __init__(self, model: str, cache: Path) -> None:
        self.name = model
        self._lock = threading.Lock()
        self._model: SentenceTransformer | None = None

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.asarray(self._loaded().encode_document(list(texts), normalize_embeddings=True), np.float32)

    def embed_query(self, text: str) -> NDArray[np.float32]:
        return np.asarray(self._loaded().encode_query(text, normalize_embeddings=True), np.float32)

    def _loaded(self) -> "SentenceTransformer":
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        with self._lock:
            if self._model is None:
                disable_progress_bar()  # type: ignore[no-untyped-call]
                try:
                    self._model = SentenceTransformer(
                        self.name, device="cpu", model_kwargs={"dtype": "float32"}
                    )
                except OSError as error:
                    raise LoreError(f"Cannot load {self.name}: check LORE_EMBEDDING_MODEL.") from error
                self._model.max_seq_length = min(self._model.max_seq_length or 512, 512)
            return self._model
