"""Rewrites a graph's weight multiplications to 8-bit integers, without the usual loss of accuracy."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
from numpy.typing import NDArray
from onnx.numpy_helper import from_array, to_array
from onnxruntime import InferenceSession

from memory.embedding.runtime import Feed, open_session, run

Floats = NDArray[np.float32]

LIMIT = 127
TINY = 1e-12
# The smallest size that a channel is taken to have, as a share of the median channel's.
QUIETEST = 0.25
CONSTANTS = {
    "int8_last_axis": np.array([-1]),
    "int8_step": np.array(1 / LIMIT, np.float32),
    "int8_zero": np.array(128, np.uint8),
    "int8_tiny": np.array(TINY, np.float32),
}

# Each token has its own scale: a few tokens carry values hundreds of times larger than the rest.
QUANTIZE = """
    {x}_even = Mul ({x}, {x}_balance)
    {x}_size = Abs ({x}_even)
    {x}_largest = ReduceMax ({x}_size, int8_last_axis)
    {x}_scale = Add ({x}_largest, int8_tiny)
    {x}_unit = Div ({x}_even, {x}_scale)
    {x}_bytes = QuantizeLinear ({x}_unit, int8_step, int8_zero)
"""
MULTIPLY = """
    {y}_unit = com.microsoft.MatMulIntegerToFloat ({x}_bytes, {y}_weights, int8_step, {y}_steps, int8_zero)
    {y} = Mul ({y}_unit, {x}_scale)
"""


def to_int8(source: Path, target: Path, samples: Iterable[Feed]) -> None:
    """Save an int8 copy of a float32 graph. The samples show how large each channel's values run."""
    sizes = _channel_sizes(source, samples)
    model = onnx.load(source)
    tensors: dict[str, NDArray[Any]] = dict(CONSTANTS)
    replacements: dict[str, list[onnx.NodeProto]] = {}
    for number, (value, products) in enumerate(_weights_by_input(model.graph).items()):
        x = f"int8_{number}"
        matrices = {product: to_array(weights) for product, weights in products.items()}
        balance = tensors[f"{x}_balance"] = _balance(sizes[value], np.hstack(list(matrices.values())))
        # Products of one value share its rounding, which goes before the first of them.
        nodes = [_alias(value, x), *_parse(QUANTIZE.format(x=x))]
        for index, (product, matrix) in enumerate(matrices.items()):
            y = f"{x}_{index}"
            tensors[f"{y}_weights"], tensors[f"{y}_steps"] = round_weights(matrix / balance[:, None])
            replacements[product] = [*nodes, *_parse(MULTIPLY.format(x=x, y=y)), _alias(y, product)]
            nodes = []
    onnx.save(_rebuilt(model, replacements, tensors), target)


def round_weights(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Each column as integers, and the size of its step.

    Without VNNI, x86 adds the products of rows 2i and 2i+1 in 16 bits, which clip silently. Bounding the sum
    of each such pair prevents that, and keeps more precision than the usual 7-bit weights.
    """
    pairs = np.add.reduceat(matrix, np.arange(0, len(matrix), 2))
    steps = np.maximum(np.abs(matrix).max(axis=0), np.abs(pairs).max(axis=0)) / LIMIT + TINY
    return np.rint(matrix / steps).astype(np.int8), steps


def _balance(sizes: Floats, matrix: Floats) -> Floats:
    """A factor for each input channel that shares its range evenly between the values and the weights."""
    weight_sizes = np.sqrt(np.square(matrix).mean(axis=1))
    balance: Floats = np.sqrt(_floored(weight_sizes) / _floored(sizes))
    return balance


def _floored(sizes: Floats) -> Floats:
    """Raise the smallest sizes, since a channel that the samples left quiet may be loud in other text."""
    floored: Floats = np.maximum(sizes, np.median(sizes) * QUIETEST + TINY)
    return floored


def _weights_by_input(graph: onnx.GraphProto) -> dict[str, dict[str, onnx.TensorProto]]:
    """For each value that is multiplied by weights: each product's name, and its matrix."""
    matrices = {tensor.name: tensor for tensor in graph.initializer if len(tensor.dims) == 2}
    weights: dict[str, dict[str, onnx.TensorProto]] = defaultdict(dict)
    for node in graph.node:
        if node.op_type == "MatMul" and node.input[1] in matrices:
            weights[node.input[0]][node.output[0]] = matrices[node.input[1]]
    return weights


def _channel_sizes(graph: Path, samples: Iterable[Feed]) -> dict[str, Floats]:
    """The root mean square of each channel, with every token scaled as it will be for rounding."""
    session = _open_probe(graph)
    names = [output.name for output in session.get_outputs()]
    squares = defaultdict(list)
    for feed in samples:
        for name, values in zip(names, run(session, feed), strict=True):
            tokens = values.reshape(-1, values.shape[-1])
            tokens = tokens / (np.abs(tokens).max(axis=1, keepdims=True) + TINY)
            squares[name].append(np.square(tokens).mean(axis=0))
    return {name: np.sqrt(np.mean(squares[name], axis=0)) for name in names}


def _open_probe(graph: Path) -> InferenceSession:
    """The graph, returning every value that is multiplied by weights in place of its result."""
    model = onnx.load(graph)
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in _weights_by_input(model.graph))
    path = graph.with_name("probe.onnx")
    onnx.save(model, path)
    del model
    return open_session(path)


def _alias(name: str, alias: str) -> onnx.NodeProto:
    """A node that renames a value, since traced names hold characters that the text format cannot."""
    return onnx.helper.make_node("Identity", [name], [alias])


def _parse(lines: str) -> list[onnx.NodeProto]:
    return [onnx.parser.parse_node(line) for line in lines.strip().splitlines()]


def _rebuilt(
    model: onnx.ModelProto, replacements: dict[str, list[onnx.NodeProto]], tensors: dict[str, NDArray[Any]]
) -> onnx.ModelProto:
    """The model with nodes replaced by their output's name, the tensors added, and unused ones dropped."""
    old = model.graph
    nodes = [new for node in old.node for new in replacements.get(node.output[0], [node])]
    used = {name for node in nodes for name in node.input}
    initializers = [tensor for tensor in old.initializer if tensor.name in used]
    initializers += [from_array(array, name) for name, array in tensors.items()]
    graph = onnx.helper.make_graph(nodes, old.name, old.input, old.output, initializers)
    opsets = {opset.domain: opset.version for opset in model.opset_import} | {"com.microsoft": 1}
    imports = [onnx.helper.make_opsetid(domain, version) for domain, version in opsets.items()]
    return onnx.helper.make_model(graph, opset_imports=imports, ir_version=model.ir_version)
