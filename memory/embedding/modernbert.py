"""A hand-built graph for ModernBERT with first-token pooling, which is the default model's shape.

Unlike a trace, it uses ONNX Runtime's fused attention, and in the last layer computes only the token that
pooling reads.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

from memory.embedding.reference import MAX_TOKENS, encoder_of

Weights = dict[str, NDArray[Any]]

GRAPH = """
<ir_version: 10, opset_import: ["" : 18, "com.microsoft" : 1]>
modernbert (float[batch, length, {width}] token_vectors) => (float[batch, {width}] vectors)
<int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] two = {{2}}, int64[2] square = {{2, 3}}>
{{
    length = Shape <start = 1, end = 2> (token_vectors)
    lengths = Concat <axis = 0> (length, length)
    origin = Concat <axis = 0> (zero, zero)
    window = Slice (longest_window, origin, lengths, square)
    x0 = LayerNormalization <epsilon = {epsilon}> (token_vectors, first_norm)
    {layers}
    pooled = Squeeze (x{depth}, one)
    vectors = LayerNormalization <epsilon = {epsilon}> (pooled, last_norm)
}}
"""

# `keep` narrows the queries, the residual and the window to the first token in the last layer.
LAYER = """
    h{n} = {attention_input}
    query_input{n} = {keep} (h{n} {tokens})
    residual{n} = {keep} (x{n} {tokens})
    window{n} = {keep} (window {rows})
    q{n} = MatMul (query_input{n}, Wq{n})
    k{n} = MatMul (h{n}, Wk{n})
    v{n} = MatMul (h{n}, Wv{n})
    rq{n} = com.microsoft.RotaryEmbedding (q{n}, zero, cos_{kind}, sin_{kind})
    rk{n} = com.microsoft.RotaryEmbedding (k{n}, zero, cos_{kind}, sin_{kind})
    mixed{n} = com.microsoft.MultiHeadAttention <num_heads = {heads}> (rq{n}, rk{n}, v{n} {window})
    attended{n} = MatMul (mixed{n}, Wo{n})
    y{n} = Add (residual{n}, attended{n})
    g{n} = LayerNormalization <epsilon = {epsilon}> (y{n}, mlp_norm{n})
    up{n} = MatMul (g{n}, Wup{n})
    gate{n} = MatMul (g{n}, Wgate{n})
    silu{n} = com.microsoft.QuickGelu <alpha = 1.0> (up{n})
    gated{n} = Mul (silu{n}, gate{n})
    down{n} = MatMul (gated{n}, Wdown{n})
    x{next} = Add (y{n}, down{n})
"""


def fits(model: SentenceTransformer) -> bool:
    """Whether the model has exactly the shape that this graph computes."""
    if [type(module).__name__ for module in model] != ["Transformer", "Pooling", "Normalize"]:
        return False
    config = encoder_of(model).config
    return bool(
        config.model_type == "modernbert"
        and config.hidden_activation == "silu"
        and not (config.attention_bias or config.mlp_bias or config.norm_bias)
        and model[1].pooling_mode == "cls"
    )


def write(model: SentenceTransformer, path: Path) -> None:
    """Save the float32 graph, with the model's weights."""
    encoder = encoder_of(model)
    config = encoder.config
    depth = config.num_hidden_layers
    layers = "".join(_layer_text(config, n) for n in range(depth))
    graph = onnx.parser.parse_model(
        GRAPH.format(width=config.hidden_size, epsilon=config.norm_eps, depth=depth, layers=layers)
    )
    weights = _shared_weights(encoder)
    for n, layer in enumerate(encoder.layers):
        weights |= {f"{name}{n}": weight for name, weight in _layer_weights(layer).items()}
    graph.graph.initializer.extend(onnx.numpy_helper.from_array(w, name) for name, w in weights.items())
    onnx.save(graph, path)


def _layer_text(config: Any, n: int) -> str:
    last, kind = n == config.num_hidden_layers - 1, config.layer_types[n]
    normed = f"LayerNormalization <epsilon = {config.norm_eps}> (x{n}, attention_norm{n})"
    return LAYER.format(
        n=n,
        next=n + 1,
        kind=kind,
        heads=config.num_attention_heads,
        epsilon=config.norm_eps,
        attention_input=normed if n else "Identity (x0)",
        window=f", , , window{n}" if kind == "sliding_attention" else "",
        keep="Slice" if last else "Identity",
        tokens=", zero, one, one" if last else "",
        rows=", zero, one, two" if last else "",
    )


def _layer_weights(layer: Any) -> Weights:
    found = {name: weight.detach().numpy() for name, weight in layer.named_parameters()}
    weights = dict(zip(["Wq", "Wk", "Wv"], np.hsplit(found["attn.Wqkv.weight"].T, 3), strict=True))
    weights |= dict(zip(["Wup", "Wgate"], np.hsplit(found["mlp.Wi.weight"].T, 2), strict=True))
    weights |= {"Wo": found["attn.Wo.weight"].T, "Wdown": found["mlp.Wo.weight"].T}
    weights["mlp_norm"] = found["mlp_norm.weight"]
    if "attn_norm.weight" in found:
        weights["attention_norm"] = found["attn_norm.weight"]
    return weights


def _shared_weights(encoder: Any) -> Weights:
    """The weights outside the layers: two norms, the attention window and the rotary tables."""
    positions = np.arange(MAX_TOKENS, dtype=np.float32)
    near = np.abs(positions[:, None] - positions) <= encoder.config.sliding_window
    weights = {
        "first_norm": encoder.embeddings.norm.weight.detach().numpy(),
        "last_norm": encoder.final_norm.weight.detach().numpy(),
        "longest_window": np.where(near, 0, -np.inf).astype(np.float32)[None, None],
    }
    for kind in set(encoder.config.layer_types):
        angles = np.outer(positions, getattr(encoder.rotary_emb, f"{kind}_inv_freq").numpy())
        weights |= {f"cos_{kind}": np.cos(angles), f"sin_{kind}": np.sin(angles)}
    return weights
