"""The program that exports a model: `python -m memory.embedding.export MODEL FOLDER`."""

import json
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from memory.embedding import modernbert, quantize, reference, trace
from memory.embedding.cache import FAILURE, GRAPH, PROMPTS, REPORT, TABLE, TOKENIZER
from memory.embedding.runtime import ExportedEncoder, Vocabulary
from memory.errors import LoreError

SAMPLES = Path(__file__).with_name("samples.txt").read_text(encoding="utf-8").splitlines()
# A graph is judged on texts that did not tune its rounding.
CALIBRATION, HELD_OUT = SAMPLES[::2], SAMPLES[1::2]
LONG_TEXT = " ".join(HELD_OUT)

# Cosines to the float32 model, below which a graph is not used.
LEAST_MEAN_COSINE = 0.998
LEAST_COSINE = 0.99

TABLE_ROWS = 4096


@dataclass(frozen=True)
class Trial:
    name: str
    graph: bytes
    cosines: NDArray[np.float32]
    seconds: float

    @property
    def faithful(self) -> bool:
        return bool(self.cosines.mean() >= LEAST_MEAN_COSINE and self.cosines.min() >= LEAST_COSINE)

    def __str__(self) -> str:
        cosines = f"mean cosine {self.cosines.mean():.5f}, least {self.cosines.min():.5f}"
        return f"{self.name}: {cosines}, {self.seconds:.2f} s of CPU"


def export(name: str, folder: Path) -> None:
    model = reference.load(name)
    try:
        trials = _trials(model, folder)
    except (OSError, MemoryError):
        raise  # These may pass, so they must not settle the model on the slow path.
    except Exception as error:  # Tracing fails in as many ways as there are architectures.
        _settle(folder, None, [f"no export: {error!r}"])
    else:
        best = min((trial for trial in trials if trial.faithful), key=lambda t: t.seconds, default=None)
        _settle(folder, best, [str(trial) for trial in trials])


def _trials(model: SentenceTransformer, folder: Path) -> list[Trial]:
    _save_vocabulary(model, folder)
    vocabulary = Vocabulary(folder)
    exact = modernbert.build(model) if modernbert.fits(model) else trace.build(model, LONG_TEXT)
    rounded = quantize.to_int8(exact, [vocabulary.feed([vocabulary.ids(t, "document")]) for t in CALIBRATION])
    expected = _embed_held_out(reference.ReferenceEncoder(model))
    return [_try("int8", rounded, vocabulary, expected), _try("float32", exact, vocabulary, expected)]


def _try(name: str, model: onnx.ModelProto, vocabulary: Vocabulary, expected: NDArray[np.float32]) -> Trial:
    graph = model.SerializeToString()
    encoder = ExportedEncoder(vocabulary, graph)
    start = time.process_time()
    cosines = (_embed_held_out(encoder) * expected).sum(axis=1)
    return Trial(name, graph, cosines, time.process_time() - start)


def _embed_held_out(encoder: ExportedEncoder | reference.ReferenceEncoder) -> NDArray[np.float32]:
    # The last two have one length, so that a batch of several is checked too.
    passages = encoder.embed_passages([*HELD_OUT, "ann: yes", "ann: no"])
    return np.vstack([passages, encoder.embed_query(HELD_OUT[-1]), encoder.embed_query(LONG_TEXT)])


def _save_vocabulary(model: SentenceTransformer, folder: Path) -> None:
    tokenizer: Tokenizer = model.tokenizer.backend_tokenizer
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length or reference.MAX_TOKENS)
    tokenizer.save(str(folder / TOKENIZER), pretty=False)
    np.save(folder / TABLE, _token_vectors(reference.encoder_of(model).get_input_embeddings()))
    documents = (model.prompts[role] for role in ("document", "passage", "corpus") if role in model.prompts)
    prompts = {"query": model.prompts.get("query") or "", "document": next(documents, None) or ""}
    (folder / PROMPTS).write_text(json.dumps(prompts), encoding="utf-8")


def _token_vectors(lookup: torch.nn.Embedding) -> NDArray[np.float16]:
    """Through the module, since some scale their rows; in pieces, to need no float32 copy."""
    table = np.empty(lookup.weight.shape, np.float16)
    for ids in torch.arange(len(table)).split(TABLE_ROWS):
        table[ids.numpy()] = lookup(ids).half().numpy()
    return table


def _settle(folder: Path, best: Trial | None, notes: list[str]) -> None:
    if best:
        (folder / GRAPH).write_bytes(best.graph)
    else:
        for unused in (TABLE, TOKENIZER, PROMPTS):
            (folder / unused).unlink(missing_ok=True)
    kept = best.name if best else "sentence-transformers"
    (folder / REPORT).write_text("\n".join([f"kept: {kept}", *notes, ""]), encoding="utf-8")


def main(name: str, folder: Path) -> None:
    torch.set_grad_enabled(False)
    # More threads gain little here, and lose a great deal on a busy machine.
    torch.set_num_threads(1)
    try:
        export(name, folder)
    except LoreError as error:
        (folder / FAILURE).write_text(str(error), encoding="utf-8")
        sys.exit(str(error))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
