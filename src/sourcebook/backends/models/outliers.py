"""Int8 layers for the architectures whose activations have outliers."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sourcebook.backends.models.graph import Graph

# A 32 x 32 Hadamard rotation. The arbitrary signs keep it from piling a shared offset on one channel.
ROTATION = (
    reduce(np.kron, [np.array([[1, 1], [1, -1]]) / np.sqrt(2)] * 5)
    * np.array([[1 if sign == "+" else -1] for sign in "+++------+++++++++++-++--++-+++-"])
).astype(np.float32)


class EvenedGraph(Graph):
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> None:
        super().__init__(config, weights)
        self._rotation = self.constant(ROTATION)

    def dense(self, source: str, *names: str) -> str:
        """Apply linear layers in int8, which these models survive only if their outliers are evened out.

        A few channels and a few tokens have values so large that one 8-bit scale would round the rest to
        zero. Rotating blocks of channels spreads the former, and each token gets a scale of its own.
        """
        matrix = self.weight(*(f"{name}.weight" for name in names))
        blocks = self.node("Reshape", source, self.integers(-1, len(ROTATION)))
        rotated = self.node("MatMul", blocks, self._rotation)
        tokens = self.node("Reshape", rotated, self.integers(1, -1, matrix.shape[1]))
        largest = self.node("ReduceMax", self.node("Abs", tokens), self.integers(-1))
        # The weights are rotated alike, which leaves the product as it was.
        matrix = (matrix.reshape(-1, len(ROTATION)) @ ROTATION).reshape(matrix.shape)
        product = self.node("Mul", self.int8_product(self.node("Div", tokens, largest), matrix), largest)
        return self.node("Add", product, self.constant(self.weight(*(f"{name}.bias" for name in names))))
