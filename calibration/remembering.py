"""Keeps the models' outputs on disk, so that fitting or scoring again takes seconds."""

import hashlib
import pickle
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from sourcebook.backends.models.encoder import Encoder
from sourcebook.backends.models.tokens import Input


@contextmanager
def remembered_outputs(work: Path) -> Iterator[None]:
    """Within this context, no model runs twice on one input."""
    work.mkdir(parents=True, exist_ok=True)
    compute, lock = Encoder.run, threading.Lock()

    def run(encoder: Encoder, inputs: Sequence[Input], read: Callable[..., Any]) -> list[Any]:
        reader = read.__qualname__.partition(".")[0]
        keys = [
            hashlib.sha256(f"{encoder.weight_hash} {reader} {one.ids}".encode()).digest() for one in inputs
        ]
        with lock, memory:
            rows = [
                memory.execute("SELECT value FROM outputs WHERE key = ?", [key]).fetchone() for key in keys
            ]
            outputs = [row and pickle.loads(row[0]) for row in rows]
            new = [at for at, row in enumerate(rows) if row is None]
            for at, output in zip(new, compute(encoder, [inputs[at] for at in new], read), strict=True):
                outputs[at] = output
                memory.execute("REPLACE INTO outputs VALUES (?, ?)", [keys[at], pickle.dumps(output)])
        return outputs

    with (
        closing(sqlite3.connect(work / "outputs.sqlite3", timeout=60, check_same_thread=False)) as memory,
        patch.object(Encoder, "run", run),
    ):
        memory.execute("CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB)")
        yield
