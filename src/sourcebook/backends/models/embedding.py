"""Embeddings from a local model, pooled and prefixed as its publisher intends."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence

import numpy as np

from sourcebook.backends.models.encoder import Encoder
from sourcebook.backends.models.files import DENSE_LAYER, POOLING, PROMPTS, WINDOW_CONFIG
from sourcebook.backends.models.tokens import windows
from sourcebook.backends.models.vectors import Vectors, unit_rows
from sourcebook.errors import ModelError
from sourcebook.text.prefixes import Prefixes, prefixes_for

# Keyed by the names in both the older and the newer form of 1_Pooling/config.json.
POOLING_NAMES = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}
POOLINGS: dict[str, Callable[[Vectors], Vectors]] = {
    "mean": lambda states: states.mean(axis=0),
    "cls": lambda states: states[0].copy(),
    "max": lambda states: states.max(axis=0),
}
KEPT_VECTORS = 10_000
HALF = "<f2"


class LocalEmbedder:
    """A text longer than the model's window is embedded in windows, averaged by their length."""

    def __init__(self, encoder: Encoder) -> None:
        shape = encoder.output_shapes()[0]
        if len(shape) != 2 or shape[1] == 1:
            raise encoder.wrong_kind("an embedding model", "EMBEDDING_MODEL")
        self.name = encoder.name
        self.multilingual = encoder.multilingual
        self._encoder = encoder
        self._dimension = shape[1]
        self._prefixes = _prefixes(encoder)
        pooling = _pooling(encoder)
        self._pool = POOLINGS[pooling]
        trained = encoder.files.json(WINDOW_CONFIG).get("max_seq_length")
        self._window = min(trained or encoder.tokens.window, encoder.tokens.window)
        recipe = f"{encoder.weight_hash} {pooling} {self._prefixes.passage}"
        self.fingerprint = hashlib.sha256(recipe.encode()).hexdigest()[:32]

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed(texts, self._prefixes.passage)

    def embed_query(self, text: str) -> Vectors:
        vector: Vectors = self._embed([text], self._prefixes.query)[0]
        return vector

    def _embed(self, texts: Sequence[str], prefix: str) -> Vectors:
        tokens = self._encoder.tokens
        lead = tokens.encode(prefix.rstrip())
        room = tokens.room(self._window, paired=False) - len(lead)
        owners, inputs = [], []
        for row, text in enumerate(texts):
            ids = tokens.encode(f" {text.strip()}" if lead else text.strip())
            for window in windows(len(ids), room):
                owners.append(row)
                inputs.append(tokens.single(lead + ids[window]))
        pooled = self._encoder.run(inputs, lambda outputs, _: self._pool(outputs[0]))
        sums = np.zeros((len(texts), self._dimension), dtype=np.float32)
        for row, one, vector in zip(owners, inputs, pooled, strict=True):
            sums[row] += unit_rows(vector[None])[0] * len(one.ids)
        return unit_rows(sums)


class Rescorer:
    """A slow embedding model, whose passage vectors are kept in half precision.

    It remembers the latest ones, for a store that cannot be written to.
    """

    def __init__(self, encoder: Encoder) -> None:
        self._embedder = LocalEmbedder(encoder)
        self.name = encoder.name
        self.fingerprint = f"{self._embedder.fingerprint}-half"
        self._kept: OrderedDict[bytes, bytes] = OrderedDict()
        self._lock = threading.Lock()

    def embed(self, passages: Sequence[str]) -> list[bytes]:
        keys = [hashlib.sha256(text.encode(errors="replace")).digest() for text in passages]
        with self._lock:
            vectors = {key: self._kept[key] for key in keys if key in self._kept}
        new = {key: text for key, text in zip(keys, passages, strict=True) if key not in vectors}
        rows = self._embedder.embed_passages(list(new.values())).astype(HALF)
        vectors.update(zip(new, map(np.ndarray.tobytes, rows), strict=True))
        with self._lock:
            for key, vector in vectors.items():
                self._kept[key] = vector
                self._kept.move_to_end(key)
            while len(self._kept) > KEPT_VECTORS:
                self._kept.popitem(last=False)
        return [vectors[key] for key in keys]

    def cosines(self, query: str, vectors: Sequence[bytes]) -> list[float]:
        """Compare a query with vectors from `embed`."""
        asked = self._embedder.embed_query(query)
        return [float(np.frombuffer(vector, HALF) @ asked) for vector in vectors]


def _prefixes(encoder: Encoder) -> Prefixes:
    prompts = encoder.files.json(PROMPTS).get("prompts") or {}
    declared = Prefixes(prompts.get("query") or "", prompts.get("document") or prompts.get("passage") or "")
    return (
        declared if any(declared) else prefixes_for(f"{encoder.name} {encoder.config.get('_name_or_path')}")
    )


def _pooling(encoder: Encoder) -> str:
    config = encoder.files.json(POOLING)
    flagged = [
        key.removeprefix("pooling_mode_") for key, on in config.items() if on is True and "mode_" in key
    ]
    usual = "cls" if "bge-" in encoder.name.lower() else "mean"
    mode = str(config.get("pooling_mode") or "+".join(flagged) or usual)
    mode = POOLING_NAMES.get(mode, mode)
    if encoder.files.json(DENSE_LAYER):
        mode += " and a dense layer"
    if mode not in POOLINGS:
        raise ModelError(
            f"The model {encoder.name} pools by {mode}; Sourcebook pools by {', '.join(POOLINGS)}. "
            "Name another model, or serve this one and set SOURCEBOOK_EMBEDDING_URL."
        )
    return mode
