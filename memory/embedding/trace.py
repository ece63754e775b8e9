"""A graph for any sentence-transformers model, recorded by running it: pooling and dense layers included."""

from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer

from memory.embedding.reference import encoder_of

OPSET = 18
EXAMPLE_TEXTS = 2


class _Traceable(torch.nn.Module):
    """The model as a function of token ids and their vectors."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, token_ids: torch.Tensor, token_vectors: torch.Tensor) -> torch.Tensor:
        features = {"input_ids": token_ids, "attention_mask": torch.ones_like(token_ids)}
        # Replacing the look-up's result leaves the vocabulary table out of the graph.
        with encoder_of(self.model).get_input_embeddings().register_forward_hook(lambda *_: token_vectors):
            vectors: torch.Tensor = self.model(features)["sentence_embedding"]
        return vectors


def write(model: SentenceTransformer, path: Path, example: str) -> None:
    """Save the float32 graph. `example` should be long, or a model may skip its attention window."""
    ids = model.preprocess([example] * EXAMPLE_TEXTS)["input_ids"]
    names = ["token_ids", "token_vectors"]
    torch.onnx.export(
        _Traceable(model).eval(),
        (ids, encoder_of(model).get_input_embeddings()(ids)),
        str(path),
        input_names=names,
        output_names=["vectors"],
        dynamic_axes={name: {0: "batch", 1: "length"} for name in names},
        opset_version=OPSET,
        # The tracing exporter takes seconds and needs no further package.
        dynamo=False,
    )
