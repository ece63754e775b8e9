"""The model as sentence-transformers runs it: what an export is made from and checked against."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import transformers
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

from memory.embedding.default_model import pinned_revision
from memory.errors import LoreError

# Holds a whole passage even in Chinese, and bounds the time and memory that a huge question can take.
MAX_TOKENS = 1024
# A question waits for at most one batch of this many passages.
BATCH_TEXTS = 16


def load(name: str) -> SentenceTransformer:
    """The model in float32 on the CPU, downloaded if need be. Raises LoreError if it cannot be had."""
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        # Left alone, a model loads as it was saved, and bfloat16 is slow on CPUs that lack it.
        model = SentenceTransformer(
            name, revision=pinned_revision(name), device="cpu", model_kwargs={"dtype": "float32"}
        )
    except Exception as error:  # The hub, the file formats and each architecture raise their own kinds.
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".") or type(error).__name__
        raise LoreError(
            f"The embedding model {name} could not be loaded ({cause}): check the network, or set "
            "LORE_EMBEDDING_MODEL to the name or folder of a sentence-transformers model."
        ) from error
    if MAX_TOKENS < (model.max_seq_length or 0) < float("inf"):
        model.max_seq_length = MAX_TOKENS
    return model.eval()


def encoder_of(model: SentenceTransformer) -> Any:
    """The transformers model inside, whose attributes depend on its architecture."""
    return model[0].auto_model


class ReferenceEncoder:
    """Embeds with sentence-transformers: to check an export, and for a model that has no faithful one."""

    def __init__(self, model: SentenceTransformer) -> None:
        self._model = model
        # The library's tokenizer is not thread-safe, and a queue, unlike a lock, takes callers in turn.
        self._queue = ThreadPoolExecutor(1, thread_name_prefix="embed")

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        order = np.argsort([len(text) for text in texts])
        batches = np.split(order, range(BATCH_TEXTS, len(order), BATCH_TEXTS))
        vectors = [self._run(self._model.encode_document, [texts[i] for i in batch]) for batch in batches]
        return np.concatenate(vectors)[np.argsort(order)]

    def embed_query(self, text: str) -> NDArray[np.float32]:
        return self._run(self._model.encode_query, text)

    def _run(self, encode: Any, texts: str | list[str]) -> NDArray[np.float32]:
        job = self._queue.submit(encode, texts, normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(job.result(), np.float32)
