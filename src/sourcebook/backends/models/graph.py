"""Assembles an int8 ONNX graph from a transformer's weights, with ONNX Runtime's fused operators.

The graph takes one unpadded text, so it needs no attention mask. Its inputs and its output are those of a
publisher's export: hidden states or class logits, by the head that the weights have.
A classifier also gives the hidden state that its logits come from.
"""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

FUSED = "com.microsoft"
# Seven bits: without VNNI, x86 adds pairs of 8-bit products in 16 bits, where they can saturate.
WEIGHT_LIMIT = 63
TABLE_LIMIT = 127
ROWS_AT_A_TIME = 4096
ACTIVATIONS = {
    "gelu": ("Gelu", FUSED),
    "gelu_new": ("FastGelu", FUSED),
    "gelu_pytorch_tanh": ("FastGelu", FUSED),
    "relu": ("Relu", ""),
}
TOKEN_IDS, TOKEN_TYPES = "input_ids", "token_type_ids"


class WeightFile(Mapping[str, NDArray[Any]]):
    """The tensors of a safetensors file. It is opened for each one, so that it is never all in memory."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with safe_open(path, "numpy") as file:
            self._names: list[str] = file.keys()

    def __getitem__(self, name: str) -> NDArray[Any]:
        with safe_open(self._path, "numpy") as file:
            tensor: NDArray[Any] = file.get_tensor(name)
        return tensor

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class Graph(ABC):
    """What the architectures share. Each method adds nodes and returns the name of their result."""

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> None:
        self.config = config
        self.epsilon = float(config.get("layer_norm_eps", 1e-12))
        self._weights = weights
        self.names = {_plain_name(name): name for name in weights}
        self._nodes: list[Any] = []
        # Protobuf merges messages that follow one another, so each constant is written out as it is made.
        # A large model is then in memory once, and not four times.
        self._serialised = io.BytesIO()
        self.length = self.node("Shape", TOKEN_IDS, start=1, end=2)

    def build(self) -> bytes:
        """Return the serialised graph. Raises KeyError or ValueError if the weights do not fit."""
        architectures = self.config.get("architectures") or ()
        classifies = any(name.endswith("SequenceClassification") for name in architectures)
        hidden = self.embeddings()
        layers = self.config["num_hidden_layers"]
        for layer in range(layers):
            hidden = self._layer(hidden, f"encoder.layer.{layer}", classifies and layer == layers - 1)
        if classifies:
            return self._serialise(
                self.node("Flatten", self.class_head(hidden)), self.node("Flatten", hidden)
            )
        return self._serialise(hidden)

    @abstractmethod
    def embeddings(self) -> str: ...

    @abstractmethod
    def attention(self, hidden: str, name: str, first_token_only: bool) -> str: ...

    @abstractmethod
    def class_head(self, first_token: str) -> str: ...

    @abstractmethod
    def dense(self, source: str, *names: str) -> str:
        """Apply the named linear layers side by side, in int8."""

    def _layer(self, hidden: str, name: str, first_token_only: bool) -> str:
        """Add one transformer layer. A classifier reads only the first token of the last one."""
        attended = self.attention(hidden, f"{name}.attention.self", first_token_only)
        mixed = self.dense(attended, f"{name}.attention.output.dense")
        residual = self.first_token(hidden) if first_token_only else hidden
        # Add and LayerNormalization are faster than SkipLayerNormalization, which is not vectorised.
        hidden = self.normalise(self.node("Add", mixed, residual), f"{name}.attention.output.LayerNorm")
        widened = self.activate(self.dense(hidden, f"{name}.intermediate.dense"), "hidden_act")
        narrowed = self.dense(widened, f"{name}.output.dense")
        return self.normalise(self.node("Add", narrowed, hidden), f"{name}.output.LayerNorm")

    def word_vectors(self) -> str:
        # In float32, the word table would be most of the file, and so most of the time to load it.
        table, scale = quantise(self._weights[self.names["embeddings.word_embeddings.weight"]], TABLE_LIMIT)
        rows = self.node("Cast", self.node("Gather", self.constant(table), TOKEN_IDS), to=TensorProto.FLOAT)
        return self.node("Mul", rows, self.node("Gather", self.constant(scale), TOKEN_IDS))

    def int8_product(self, source: str, matrix: NDArray[np.float32], bias: str = "") -> str:
        """Multiply by a matrix that has a row for each output, and is quantised row by row."""
        whole, scale = quantise(matrix, WEIGHT_LIMIT)
        inputs = (self.constant(whole.T), self.constant(scale.ravel()), "", bias)
        return self.node("DynamicQuantizeMatMul", source, *inputs, domain=FUSED)

    def exact_dense(self, source: str, name: str) -> str:
        product = self.node("MatMul", source, self.constant(self.weight(f"{name}.weight").T))
        return self.node("Add", product, self.constant(self.weight(f"{name}.bias")))

    def normalise(self, source: str, name: str) -> str:
        gain, shift = (self.constant(self.weight(f"{name}.{part}")) for part in ("weight", "bias"))
        return self.node("LayerNormalization", source, gain, shift, epsilon=self.epsilon)

    def activate(self, source: str, setting: str) -> str:
        operator, domain = ACTIVATIONS[self.config.get(setting, "gelu")]
        return self.node(operator, source, domain=domain)

    def first_token(self, source: str) -> str:
        return self.node("Slice", source, self.integers(0), self.integers(1), self.integers(1))

    def split(self, source: str, count: int) -> list[str]:
        outputs = [f"{source}_{part}" for part in range(count)]
        self._nodes.append(helper.make_node("Split", [source], outputs, axis=2, num_outputs=count))
        return outputs

    def node(self, operator: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def constant(self, value: NDArray[Any]) -> str:
        name = f"c{self._serialised.tell()}"
        model = ModelProto()
        model.graph.initializer.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        self._serialised.write(model.SerializeToString())
        return name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, dtype=np.int64))

    def weight(self, *names: str) -> NDArray[np.float32]:
        """Return the named weights, one after another."""
        return np.concatenate([self._weights[self.names[name]] for name in names], dtype=np.float32)

    def _serialise(self, *outputs: str) -> bytes:
        inputs = (TOKEN_IDS, TOKEN_TYPES)
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in inputs],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        )
        operator_sets = [helper.make_opsetid("", 18), helper.make_opsetid(FUSED, 1)]
        model = helper.make_model(graph, opset_imports=operator_sets, ir_version=9)
        self._serialised.write(model.SerializeToString())
        return self._serialised.getvalue()


def quantise(rows: NDArray[Any], limit: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return whole numbers within `limit`, and the scale of each row."""
    whole, scales = np.empty(rows.shape, np.int8), np.empty((len(rows), 1), np.float32)
    for start in range(0, len(rows), ROWS_AT_A_TIME):
        part = slice(start, start + ROWS_AT_A_TIME)
        values = rows[part].astype(np.float32)
        largest = np.maximum(np.abs(values).max(axis=1, keepdims=True), np.float32(1e-12))
        scales[part] = largest / np.float32(limit)
        whole[part] = np.round(values / scales[part])
    return whole, scales


def _plain_name(name: str) -> str:
    """Remove the base model's prefix, and update older checkpoints' names for normalisation."""
    name = name.removeprefix("bert.").removeprefix("roberta.").removeprefix("deberta.")
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
