"""What all embedders share: their protocol, and vectors of length 1."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class Embedder(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def fingerprint(self) -> str:
        """Equal for two embedders when their vectors can be compared."""

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        """One unit row a text."""

    def embed_query(self, text: str) -> Vectors: ...


def unit_rows(rows: NDArray[np.floating]) -> Vectors:
    """Rows scaled to length 1. A row of zeros has no direction, and stays as it is."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.where(lengths > 0, lengths, 1), dtype=np.float32)
