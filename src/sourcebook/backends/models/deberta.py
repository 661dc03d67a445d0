"""The graph of DeBERTa-v3, whose attention also depends on the distance between two tokens."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from sourcebook.backends.models.graph import FUSED
from sourcebook.backends.models.outliers import EvenedGraph

# What every DeBERTa-v3 checkpoint sets, and this graph takes for granted.
V3_SETTINGS = {
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "type_vocab_size": 0,
}
TO_THE_END = np.iinfo(np.int64).max


class DebertaGraph(EvenedGraph):
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> None:
        super().__init__(config, weights)
        if config.get("conv_kernel_size") or any(config.get(key) != V3_SETTINGS[key] for key in V3_SETTINGS):
            raise ValueError("of DeBERTa, only version 3 is supported")
        self._heads = config["num_attention_heads"]
        self._head_size = config["hidden_size"] // self._heads
        # A score is the sum of three terms: content to content, content to distance, distance to content.
        self._scale = (3 * self._head_size) ** -0.5
        table = self.weight("encoder.rel_embeddings.weight")
        table = (table - table.mean(1, keepdims=True)) / np.sqrt(table.var(1, keepdims=True) + self.epsilon)
        self._distances = table * self.weight("encoder.LayerNorm.weight") + self.weight(
            "encoder.LayerNorm.bias"
        )
        # For a text of n tokens, the table's rows for the distances from -n upwards, and from n downwards.
        longest = config["max_position_embeddings"]
        rows = _distance_rows(longest, config["position_buckets"])
        ends = [self.node(operator, self.integers(longest), self.length) for operator in ("Sub", "Add")]
        self._rising, self._falling = (
            self.node("Slice", self.constant(one), *ends) for one in (rows, rows[::-1])
        )

    def embeddings(self) -> str:
        return self.normalise(self.word_vectors(), "embeddings.LayerNorm")

    def attention(self, hidden: str, name: str, first_token_only: bool) -> str:
        query, key, value = (f"{name}.{part}_proj" for part in ("query", "key", "value"))
        queries, keys, values = self.split(self.dense(hidden, query, key, value), 3)
        by_query = self._distance_scores(queries, key, self._falling)
        by_key = self.node("Transpose", self._distance_scores(keys, query, self._rising), perm=[0, 1, 3, 2])
        inputs = (queries, keys, values, "", "", self.node("Add", by_query, by_key))
        attended = self.node(
            "MultiHeadAttention", *inputs, domain=FUSED, num_heads=self._heads, scale=self._scale
        )
        return self.first_token(attended) if first_token_only else attended

    def class_head(self, first_token: str) -> str:
        pooled = self.activate(self.exact_dense(first_token, "pooler.dense"), "pooler_hidden_act")
        return self.exact_dense(pooled, "classifier")

    def _distance_scores(self, source: str, projection: str, rows: str) -> str:
        """Score each token against its distance to each other token, giving shape (1, heads, n, n)."""
        # The distances do not depend on the text, so they are projected here, once.
        table = self._distances @ self.weight(f"{projection}.weight").T + self.weight(f"{projection}.bias")
        table = (table * self._scale).reshape(-1, self._heads, self._head_size).transpose(1, 0, 2)
        used = self.node("Gather", self.constant(table.astype(np.float16)), rows, axis=1)
        tokens = self.node("Reshape", source, self.integers(-1, self._heads, self._head_size))
        by_head = self.node("Transpose", tokens, perm=[1, 0, 2])
        distances = self.node("Cast", used, to=TensorProto.FLOAT)
        scores = self.node("FusedMatMul", by_head, distances, domain=FUSED, transB=1)
        # Row i needs n of its 2n scores, from column n - i on. Reading the rows as one shorter shifts each.
        flat = self.node("Reshape", scores, self.integers(self._heads, -1))
        flat = self.node("Slice", flat, self.length, self.integers(TO_THE_END), self.integers(1))
        shape = self.node("Concat", self.integers(1, self._heads), self.length, self.integers(-1), axis=0)
        shifted = self.node("Reshape", flat, shape)
        return self.node("Slice", shifted, self.integers(0), self.length, self.integers(3))


def _distance_rows(longest: int, buckets: int) -> NDArray[np.int64]:
    """Return the table's row for each distance from `-longest` to `longest`. Far distances share rows."""
    distances, near = np.arange(-longest, longest + 1), buckets // 2
    steps = np.log(np.maximum(abs(distances), near) / near) / np.log((longest - 1) / near) * (near - 1)
    bucket = np.where(abs(distances) <= near, distances, np.sign(distances) * (near + np.ceil(steps)))
    rows: NDArray[np.int64] = np.clip(bucket + buckets, 0, 2 * buckets - 1).astype(np.int64)
    return rows
