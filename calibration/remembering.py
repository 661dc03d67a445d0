"""Keeps the outputs of the models that read pairs of texts on disk, so that a refit takes seconds."""

import json
import pickle
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from sourcebook.backends.models.registry import Models
from sourcebook.settings import Settings


class RememberingModels(Models):
    def __init__(self, settings: Settings, file: Path) -> None:
        super().__init__(settings)
        self._memory = sqlite3.connect(file, timeout=60)
        self._memory.execute("CREATE TABLE IF NOT EXISTS outputs (key TEXT PRIMARY KEY, value BLOB)")

    def close(self) -> None:
        self._memory.close()

    def reranker(self) -> Any:
        def score(query: str, texts: Sequence[str]) -> np.ndarray:
            model = [self._settings.rerank_model, query]
            return np.array(self._outputs(model, texts, lambda new: Models.reranker(self).score(query, new)))

        return SimpleNamespace(score=score)

    def span_finder(self) -> Any:
        def find(query: str, texts: Sequence[str]) -> list[Any]:
            model = [self._settings.span_model, query]
            return self._outputs(model, texts, lambda new: Models.span_finder(self).find(query, new))

        return SimpleNamespace(find=find)

    def entailment(self) -> Any:
        def judge(pairs: Sequence[tuple[str, str]]) -> np.ndarray:
            model = [self._settings.entailment_model]
            return np.array(self._outputs(model, pairs, lambda new: Models.entailment(self).judge(new)))

        def read(pairs: Sequence[tuple[str, str]]) -> list[Any]:
            model = [self._settings.entailment_model, "read"]
            return self._outputs(model, pairs, lambda new: Models.entailment(self).read(new))

        return SimpleNamespace(judge=judge, read=read, multilingual=False)

    def _outputs(self, model: list[str], inputs: Sequence[Any], run: Callable[[list[Any]], Any]) -> list[Any]:
        """`run` gets the inputs not seen before. `model` is all else that an output depends on."""
        keys = [json.dumps([*model, one]) for one in inputs]
        query = "SELECT value FROM outputs WHERE key = ?"
        stored = [self._memory.execute(query, [key]).fetchone() for key in keys]
        outputs = [row and pickle.loads(row[0]) for row in stored]
        if new := [at for at, row in enumerate(stored) if row is None]:
            for at, output in zip(new, run([inputs[at] for at in new]), strict=True):
                outputs[at] = output
            with self._memory:
                rows = [(keys[at], pickle.dumps(outputs[at])) for at in new]
                self._memory.executemany("REPLACE INTO outputs VALUES (?, ?)", rows)
        return outputs
