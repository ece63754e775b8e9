"""The program that exports a model: `python -m memory.embedding.export MODEL FOLDER`."""

import gc
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from memory.embedding import modernbert, quantize, reference, trace
from memory.embedding.cache import FAILURE, GRAPH, PROMPTS, REPORT, TABLE, TOKENIZER
from memory.embedding.runtime import ExportedEncoder, Vocabulary, return_freed_memory
from memory.errors import LoreError

SAMPLES = Path(__file__).with_name("samples.txt").read_text(encoding="utf-8").splitlines()
# A graph is judged on texts that did not tune its rounding.
CALIBRATION, HELD_OUT = SAMPLES[::2], SAMPLES[1::2]
LONG_TEXT = " ".join(HELD_OUT)

# Cosines to the float32 model, below which a graph is not used.
LEAST_MEAN_COSINE = 0.998
LEAST_COSINE = 0.99

# The table is converted in pieces, to need no second float32 copy.
TABLE_ROWS = 4096


def export(name: str, folder: Path) -> None:
    """Fill the folder with a checked graph and its vocabulary, or only with a report of why there is none."""
    try:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            report = _write_graph(name, folder, Path(scratch))
    except (LoreError, OSError, MemoryError):
        raise  # These may pass, so they must not leave the model on the slow path for good.
    except Exception as error:  # Tracing fails in as many ways as there are architectures.
        report = ["kept: sentence-transformers", f"no export: {error!r}"]
    if not (folder / GRAPH).exists():
        for unused in (TABLE, TOKENIZER, PROMPTS):
            (folder / unused).unlink(missing_ok=True)
    (folder / REPORT).write_text("\n".join([*report, ""]), encoding="utf-8")


def _write_graph(name: str, folder: Path, scratch: Path) -> list[str]:
    """Keep the int8 graph if it is faithful, or else a faithful float32 one. Return the report's lines."""
    exact, rounded = scratch / "float32.onnx", scratch / "int8.onnx"
    method, expected = _convert(reference.load(name), folder, exact)
    # The model goes before the graphs load, so that a small server never holds both.
    gc.collect()
    return_freed_memory()
    vocabulary = Vocabulary(folder)
    samples = [vocabulary.feed([vocabulary.ids(text, "document")]) for text in CALIBRATION]
    quantize.to_int8(exact, rounded, samples)
    scores = []
    for graph in (rounded, exact):
        cosines = (_embed_held_out(ExportedEncoder(vocabulary, graph)) * expected).sum(axis=1)
        scores.append(f"{graph.stem}: mean cosine {cosines.mean():.5f}, least {cosines.min():.5f}")
        if cosines.mean() >= LEAST_MEAN_COSINE and cosines.min() >= LEAST_COSINE:
            graph.rename(folder / GRAPH)
            return [f"kept: {graph.stem}, {method}", *scores]
    return ["kept: sentence-transformers", *scores]


def _convert(model: SentenceTransformer, folder: Path, graph: Path) -> tuple[str, NDArray[np.float32]]:
    """Write the vocabulary and the float32 graph. Return how it was built, and the vectors it should give."""
    return_freed_memory()
    expected = _embed_held_out(reference.ReferenceEncoder(model))
    _save_vocabulary(model, folder)
    if modernbert.fits(model):
        modernbert.write(model, graph)
        return "hand-built", expected
    trace.write(model, graph, LONG_TEXT)
    return "traced", expected


def _embed_held_out(encoder: ExportedEncoder | reference.ReferenceEncoder) -> NDArray[np.float32]:
    # The last two have one length, so that a batch of several is checked too.
    passages = encoder.embed_passages([*HELD_OUT, "ann: yes", "ann: no"])
    return np.vstack([passages, encoder.embed_query(HELD_OUT[-1]), encoder.embed_query(LONG_TEXT)])


def _save_vocabulary(model: SentenceTransformer, folder: Path) -> None:
    """Write the tokenizer, the table of token vectors and the prompts, which `Vocabulary` reads."""
    tokenizer: Tokenizer = model.tokenizer.backend_tokenizer
    tokenizer.no_padding()
    tokenizer.enable_truncation(model.max_seq_length or reference.MAX_TOKENS)
    tokenizer.save(str(folder / TOKENIZER), pretty=False)
    _move_table(reference.encoder_of(model).get_input_embeddings(), folder / TABLE)
    documents = (model.prompts[role] for role in ("document", "passage", "corpus") if role in model.prompts)
    prompts = {"query": model.prompts.get("query") or "", "document": next(documents, None) or ""}
    (folder / PROMPTS).write_text(json.dumps(prompts), encoding="utf-8")


def _move_table(lookup: torch.nn.Embedding, path: Path) -> None:
    """Save each token's vector, and free the module's own: a graph needs only the table's shape."""
    table = np.empty(lookup.weight.shape, np.float16)
    for ids in torch.split(torch.arange(len(table)), TABLE_ROWS):
        # Through the module, since some scale their rows.
        table[ids.numpy()] = lookup(ids).half().numpy()
    np.save(path, table)
    lookup.weight.data = torch.ones(1).expand(table.shape)


def main(name: str, folder: Path) -> None:
    """Export the model. A failure that the user can mend is left in a file, for the parent to raise."""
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
