"""The graph of MPNet, which is BERT with a learned attention bias for the distance between two tokens."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sourcebook.backends.models.bert import BertGraph
from sourcebook.backends.models.graph import FUSED
from sourcebook.backends.models.outliers import EvenedGraph

FIRST_POSITION = 2
# Distances share 16 buckets in each direction: one each up to 8, then ever wider ones up to 128.
BUCKETS, EXACT_DISTANCES, FARTHEST = 16, 8, 128
BERT_NAMES = {
    "attention.attn.o.": "attention.output.dense.",
    "attention.attn.": "attention.self.",
    "attention.LayerNorm.": "attention.output.LayerNorm.",
}


class MpnetGraph(EvenedGraph, BertGraph):
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> None:
        super().__init__(config, weights)
        for own, bert in BERT_NAMES.items():
            self.names = {name.replace(own, bert): stored for name, stored in self.names.items()}
        buckets = self.constant(_distance_buckets(config["max_position_embeddings"]))
        square = self.node("Concat", self.length, self.length, axis=0)
        used = self.node("Slice", buckets, self.integers(0, 0), square)
        by_head = self.constant(self.weight("encoder.relative_attention_bias.weight").T[None])
        self._bias = self.node("Gather", by_head, used, axis=2)

    def embeddings(self) -> str:
        placed = self.node("Add", self.word_vectors(), self.position_vectors(FIRST_POSITION))
        return self.normalise(placed, "embeddings.LayerNorm")

    def attention(self, hidden: str, name: str, first_token_only: bool) -> str:
        if first_token_only:
            raise ValueError("MPNet is supported only as an embedding model")
        parts = self.split(self.dense(hidden, *(f"{name}.{part}" for part in "qkv")), 3)
        heads = self.config["num_attention_heads"]
        return self.node("MultiHeadAttention", *parts, "", "", self._bias, domain=FUSED, num_heads=heads)


def _distance_buckets(length: int) -> NDArray[np.int32]:
    """Return the bucket for each pair of positions."""
    offsets = np.arange(length)[None] - np.arange(length)[:, None]
    distances = abs(offsets)
    steps = np.log2(np.maximum(distances, EXACT_DISTANCES) / EXACT_DISTANCES)
    far = EXACT_DISTANCES + steps * (BUCKETS - EXACT_DISTANCES) // np.log2(FARTHEST / EXACT_DISTANCES)
    buckets = np.where(distances < EXACT_DISTANCES, distances, np.minimum(far, BUCKETS - 1))
    return np.asarray(buckets + BUCKETS * (offsets > 0), dtype=np.int32)
