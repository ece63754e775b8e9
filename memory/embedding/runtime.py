"""Runs an exported model with ONNX Runtime, without torch."""

import ctypes
import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from memory.embedding.cache import GRAPH, PROMPTS, TABLE, TOKENIZER
from memory.errors import LoreError

Feed = dict[str, NDArray[Any]]

# Larger batches spread the cost of a call; smaller ones keep their values in the CPU's cache.
BATCH_TOKENS = 256
FATAL_ONLY = 4


class Vocabulary:
    """Turns texts into the graph's inputs."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        return_freed_memory()
        # Most of a multilingual model is this table. Mapped, only the rows in use take memory.
        self._table = np.load(folder / TABLE, mmap_mode="r")
        self._prompts: dict[str, str] = json.loads((folder / PROMPTS).read_text(encoding="utf-8"))

    def ids(self, text: str, role: str) -> tuple[int, ...]:
        return tuple(self._tokenizer.encode(self._prompts[role] + text).ids)

    def feed(self, batch: Sequence[tuple[int, ...]]) -> Feed:
        ids = np.array(batch, np.int64)
        return {"token_ids": ids, "token_vectors": self._table[ids].astype(np.float32)}


class ExportedEncoder:
    """Embeds with an exported graph, one batch of passages on each core."""

    def __init__(self, vocabulary: Vocabulary, graph: Path) -> None:
        self._vocabulary = vocabulary
        self._session = open_session(graph)
        self._workers = ThreadPoolExecutor(_cores(), thread_name_prefix="embed")

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        tokenized = [self._vocabulary.ids(text, "document") for text in texts]
        batches = list(_batches(set(tokenized)))
        vectors: dict[tuple[int, ...], NDArray[np.float32]] = {}
        for batch, rows in zip(batches, self._workers.map(self._run, batches), strict=True):
            vectors.update(zip(batch, rows, strict=True))
        return np.stack([vectors[ids] for ids in tokenized])

    def embed_query(self, text: str) -> NDArray[np.float32]:
        # On the caller's thread, so that it never queues behind passages.
        return self._run([self._vocabulary.ids(text, "query")]).ravel()

    def _run(self, batch: Sequence[tuple[int, ...]]) -> NDArray[np.float32]:
        vectors: NDArray[np.float32] = run(self._session, self._vocabulary.feed(batch))[0]
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


def open_export(folder: Path) -> ExportedEncoder:
    """The encoder saved in the folder. Raises LoreError if its files are damaged."""
    try:
        return ExportedEncoder(Vocabulary(folder), folder / GRAPH)
    except Exception as error:  # Neither tokenizers nor ONNX Runtime has a narrower base class.
        raise LoreError(
            f"The saved embedding model in {folder} cannot be read: delete that folder, and it is made again."
        ) from error


def open_session(graph: Path) -> onnxruntime.InferenceSession:
    """Load a graph to run quietly on its caller's thread."""
    options = onnxruntime.SessionOptions()
    # Threads that share one multiplication wait for each other, badly so on a busy machine.
    options.intra_op_num_threads = 1
    # Plans are kept for each input shape, and here nearly every batch has a new one.
    options.enable_mem_pattern = False
    options.log_severity_level = FATAL_ONLY
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def run(session: onnxruntime.InferenceSession, feed: Feed) -> list[NDArray[np.float32]]:
    """The graph's outputs, given those of the feed's inputs that it takes."""
    return list(session.run(None, {wanted.name: feed[wanted.name] for wanted in session.get_inputs()}))


def _batches(tokenized: set[tuple[int, ...]]) -> Iterator[list[tuple[int, ...]]]:
    """Batch texts of one length, which need no padding or mask. Longest first, so workers end together."""
    by_length = defaultdict(list)
    for ids in tokenized:
        by_length[len(ids)].append(ids)
    for length, group in sorted(by_length.items(), reverse=True):
        size = max(1, BATCH_TOKENS // length)
        for start in range(0, len(group), size):
            yield group[start : start + size]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def return_freed_memory() -> None:
    """Give freed memory back to the system. glibc keeps about 150 MB after parsing a large vocabulary."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
