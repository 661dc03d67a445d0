"""Builds an int8 ONNX graph from BERT, RoBERTa or XLM-R weights, with ONNX Runtime's fused operators.

The graph takes one unpadded text, so it needs no attention mask. Its inputs and its output are those of a
publisher's export: hidden states, class logits, or start and end logits, by the head that the weights have.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

FUSED = "com.microsoft"
# Seven bits: without VNNI, x86 adds pairs of 8-bit products in 16 bits, where they can saturate.
WEIGHT_LIMIT = 63
TABLE_LIMIT = 127
ACTIVATIONS = {
    "gelu": ("Gelu", FUSED),
    "gelu_new": ("FastGelu", FUSED),
    "gelu_pytorch_tanh": ("FastGelu", FUSED),
    "relu": ("Relu", ""),
}
INPUTS = ("input_ids", "token_type_ids")


def build(config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> bytes:
    """The serialised graph. Raises KeyError or ValueError when the weights do not fit the configuration."""
    if config.get("position_embedding_type", "absolute") != "absolute":
        raise ValueError("only absolute positions are supported")
    graph = _Graph(config, weights)
    classifies = any(name.endswith("SequenceClassification") for name in config.get("architectures") or ())
    hidden = graph.embeddings()
    layers = config["num_hidden_layers"]
    for layer in range(layers):
        hidden = graph.layer(hidden, f"encoder.layer.{layer}", classifies and layer == layers - 1)
    if classifies:
        return graph.serialise(graph.class_head(hidden))
    if "qa_outputs.weight" in weights:
        return graph.serialise(*graph.split(graph.exact_dense(hidden, "qa_outputs"), 2))
    return graph.serialise(hidden)


class _Graph:
    """Each method adds nodes and returns the name of their result."""

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> None:
        self.config = config
        self.weights = {_plain_name(name): value for name, value in weights.items()}
        self.epsilon = float(config.get("layer_norm_eps", 1e-12))
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []

    def embeddings(self) -> str:
        ids, types = INPUTS
        first = 0 if self.config["model_type"] == "bert" else self.config.get("pad_token_id", 1) + 1
        positions = self.constant(self.weight("embeddings.position_embeddings.weight")[first:])
        length = self.node("Shape", ids, start=1, end=2)
        # The word table would be most of the file, and so most of the time to load it.
        table, scale = _quantise(self.weight("embeddings.word_embeddings.weight"), TABLE_LIMIT)
        rows = self.node("Cast", self.node("Gather", self.constant(table), ids), to=TensorProto.FLOAT)
        words = self.node("Mul", rows, self.node("Gather", self.constant(scale), ids))
        kinds = self.node(
            "Gather", self.constant(self.weight("embeddings.token_type_embeddings.weight")), types
        )
        placed = self.node("Add", words, self.node("Slice", positions, self.index(0), length, self.index(0)))
        return self.add_and_normalise(placed, kinds, "embeddings.LayerNorm")

    def layer(self, hidden: str, name: str, first_token_only: bool) -> str:
        """One transformer layer. A classifier reads only the first token of the last one."""
        query, key, value = (f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        if first_token_only:
            keys_and_values = self.split(self.dense(hidden, key, value), 2)
            hidden = self.node("Slice", hidden, self.index(0), self.index(1), self.index(1))
            parts = [self.dense(hidden, query), *keys_and_values]
        else:
            parts = self.split(self.dense(hidden, query, key, value), 3)
        heads = self.config["num_attention_heads"]
        attended = self.node("MultiHeadAttention", *parts, domain=FUSED, num_heads=heads)
        mixed = self.dense(attended, f"{name}.attention.output.dense")
        hidden = self.add_and_normalise(mixed, hidden, f"{name}.attention.output.LayerNorm")
        operator, domain = ACTIVATIONS[self.config.get("hidden_act", "gelu")]
        widened = self.node(operator, self.dense(hidden, f"{name}.intermediate.dense"), domain=domain)
        narrowed = self.dense(widened, f"{name}.output.dense")
        return self.add_and_normalise(narrowed, hidden, f"{name}.output.LayerNorm")

    def class_head(self, first_token: str) -> str:
        is_bert = "classifier.weight" in self.weights
        inner, outer = (
            ("pooler.dense", "classifier") if is_bert else ("classifier.dense", "classifier.out_proj")
        )
        pooled = self.node("Tanh", self.exact_dense(first_token, inner))
        return self.node("Flatten", self.exact_dense(pooled, outer))

    def dense(self, source: str, *names: str) -> str:
        """The named linear layers side by side, with weights quantised per column."""
        stacked = np.concatenate([self.weight(f"{name}.weight") for name in names])
        matrix, scale = _quantise(stacked, WEIGHT_LIMIT)
        bias = np.concatenate([self.weight(f"{name}.bias") for name in names])
        inputs = (self.constant(matrix.T), self.constant(scale.ravel()), "", self.constant(bias))
        return self.node("DynamicQuantizeMatMul", source, *inputs, domain=FUSED)

    def exact_dense(self, source: str, name: str) -> str:
        product = self.node("MatMul", source, self.constant(self.weight(f"{name}.weight").T))
        return self.node("Add", product, self.constant(self.weight(f"{name}.bias")))

    def add_and_normalise(self, source: str, residual: str, name: str) -> str:
        gain, shift = (self.constant(self.weight(f"{name}.{part}")) for part in ("weight", "bias"))
        # Faster than the runtime's own SkipLayerNormalization, which is not vectorised.
        total = self.node("Add", source, residual)
        return self.node("LayerNormalization", total, gain, shift, epsilon=self.epsilon)

    def split(self, source: str, count: int) -> list[str]:
        outputs = [f"{source}_{part}" for part in range(count)]
        self.nodes.append(helper.make_node("Split", [source], outputs, axis=2, num_outputs=count))
        return outputs

    def node(self, operator: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def constant(self, value: NDArray[Any]) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def index(self, value: int) -> str:
        return self.constant(np.array([value], dtype=np.int64))

    def weight(self, name: str) -> NDArray[np.float32]:
        return self.weights[name].astype(np.float32, copy=False)

    def serialise(self, *outputs: str) -> bytes:
        graph = helper.make_graph(
            self.nodes,
            "encoder",
            [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in INPUTS],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self.constants,
        )
        operator_sets = [helper.make_opsetid("", 18), helper.make_opsetid(FUSED, 1)]
        model = helper.make_model(graph, opset_imports=operator_sets, ir_version=9)
        return bytes(model.SerializeToString())


def _quantise(rows: NDArray[np.float32], limit: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers within `limit`, and the scale of each row."""
    scale = np.maximum(np.abs(rows).max(axis=1, keepdims=True), np.float32(1e-12)) / np.float32(limit)
    return np.round(rows / scale).astype(np.int8), scale


def _plain_name(name: str) -> str:
    """Without the base model's prefix, and with older checkpoints' names for normalisation updated."""
    name = name.removeprefix("bert.").removeprefix("roberta.")
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
