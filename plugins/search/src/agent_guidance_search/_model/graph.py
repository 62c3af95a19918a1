"""Writes a BERT encoder's weights as an int8 ONNX graph."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_FUSED = "com.microsoft"


class _Graph:
    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self.weights = {name.removeprefix("bert."): array for name, array in weights.items()}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weight(self, name: str) -> NDArray[np.float32]:
        return self.weights[name].astype(np.float32)

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [f"n{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def dense(self, source: str, name: str) -> str:
        # Seven bits: without VNNI, x86 sums of eight-bit products saturate.
        rows, scales = _quantise(self.weight(f"{name}.weight"), 63)
        inputs = [self.constant(rows.T.copy()), self.constant(scales), ""]
        bias = self.constant(self.weight(f"{name}.bias"))
        return self.node("DynamicQuantizeMatMul", source, *inputs, bias, domain=_FUSED)

    def norm(self, source: str, skip: str, name: str, epsilon: float) -> str:
        scale, shift = (
            self.constant(self.weight(f"{name}.LayerNorm.{p}")) for p in ("weight", "bias")
        )
        return self.node(
            "SkipLayerNormalization", source, skip, scale, shift, domain=_FUSED, epsilon=epsilon
        )


def word_table(weights: Mapping[str, NDArray[Any]]) -> NDArray[Any]:
    """Give each token's vector as a `row` of int8 and its `scale`.

    It stays out of the graph, as a file that is mapped: few of its rows are ever read.
    """
    rows, scales = _quantise(_Graph(weights).weight("embeddings.word_embeddings.weight"), 127)
    table = np.empty(len(rows), [("row", np.int8, rows.shape[1]), ("scale", np.float32, (1,))])
    table["row"], table["scale"] = rows, scales[:, None]
    return table


def build_graph(config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> bytes:
    """Give a model from the `words`' vectors and their `positions` to the last hidden states."""
    graph = _Graph(weights)
    epsilon, heads = config["layer_norm_eps"], config["num_attention_heads"]
    places = graph.weight("embeddings.position_embeddings.weight")
    places = places + graph.weight("embeddings.token_type_embeddings.weight")[0]
    state = graph.norm(
        "words", graph.node("Gather", graph.constant(places), "positions"), "embeddings", epsilon
    )
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        parts = [
            graph.dense(state, f"{layer}.attention.self.{p}") for p in ("query", "key", "value")
        ]
        attended = graph.node("MultiHeadAttention", *parts, domain=_FUSED, num_heads=heads)
        attended = graph.dense(attended, f"{layer}.attention.output.dense")
        state = graph.norm(attended, state, f"{layer}.attention.output", epsilon)
        wide = graph.node("Gelu", graph.dense(state, f"{layer}.intermediate.dense"), domain=_FUSED)
        state = graph.norm(
            graph.dense(wide, f"{layer}.output.dense"), state, f"{layer}.output", epsilon
        )
    shape: list[str | int] = [1, "tokens", config["hidden_size"]]
    inputs = [
        helper.make_tensor_value_info("words", TensorProto.FLOAT, shape),
        helper.make_tensor_value_info("positions", TensorProto.INT64, shape[:2]),
    ]
    output = helper.make_tensor_value_info(state, TensorProto.FLOAT, shape)
    whole = helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    return bytes(helper.make_model(whole, opset_imports=opsets, ir_version=8).SerializeToString())


def _quantise(
    matrix: NDArray[np.float32], top: int
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / np.float32(top)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales
