"""What all embedders share: their protocol, and the prefixes that some model families were trained with."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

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


class Prefixes(NamedTuple):
    query: str = ""
    passage: str = ""


FAMILIES = (
    (r"\be5-(small|base|large)", Prefixes("query: ", "passage: ")),
    (r"\bbge-(small|base|large)-en", Prefixes("Represent this sentence for searching relevant passages: ")),
    (r"\bnomic-embed-text", Prefixes("search_query: ", "search_document: ")),
)


def prefixes_for(name: str) -> Prefixes:
    plain = name.lower().replace("_", "-")
    return next((prefixes for pattern, prefixes in FAMILIES if re.search(pattern, plain)), Prefixes())


def unit_rows(rows: NDArray[np.floating]) -> Vectors:
    """Rows scaled to length 1. A row of zeros has no direction, and stays as it is."""
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return np.asarray(rows / np.where(lengths > 0, lengths, 1), dtype=np.float32)
