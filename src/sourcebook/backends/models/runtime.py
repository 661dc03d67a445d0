"""Runs the graph of every encoder on ONNX Runtime.

A call runs one unpadded text on one thread, and a pool spreads calls over the cores. That is faster than
padded batches on several threads, and makes each result independent of what it was computed with.
"""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from sourcebook.settings import usable_cores

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()  # Older Windows builds ignore the variable.

Floats = NDArray[np.float32]
Item = TypeVar("Item")
Result = TypeVar("Result")

FATAL_ONLY = 4
QUEUED_A_THREAD = 16


class GraphError(Exception):
    """The runtime could not load or run a graph."""


class Session:
    """A loaded graph. Safe to run from several threads at once."""

    def __init__(self, graph: bytes | Path, *, fused: bool) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = FATAL_ONLY
        # Memory patterns are planned per input shape, and nearly every text has its own.
        options.enable_mem_pattern = False
        if fused:  # Our own graphs are, so optimising them would only slow the start.
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:
            self._session = onnxruntime.InferenceSession(
                graph, options, providers=["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # The runtime's errors share no other base class.
            raise GraphError(str(error)) from error
        # The runtime keeps these bytes to load them again on a fallback, which is off.
        self._session._model_bytes = None
        self._inputs = [argument.name for argument in self._session.get_inputs()]

    def run(self, ids: Sequence[int], types: Sequence[int]) -> list[Floats]:
        """The graph's outputs for one text, without the batch axis."""
        known = {"input_ids": ids, "token_type_ids": types, "attention_mask": [1] * len(ids)}
        try:
            feed = {name: np.array([known[name]], dtype=np.int64) for name in self._inputs}
            return [output[0] for output in self._session.run(None, feed)]
        except Exception as error:
            raise GraphError(str(error)) from error


def spread(work: Callable[[Item], Result], items: Sequence[Item], threads: int | None) -> list[Result]:
    """`work` applied to each item on up to `threads` cores (default: all usable ones), in order."""
    workers = threads or usable_cores()
    if workers == 1 or len(items) <= 1:
        return [work(item) for item in items]
    pool = _pool(workers, os.getpid())
    results: list[Result] = []
    queued: deque[Future[Result]] = deque()
    try:
        for item in items:
            # Only a few wait at a time, so that a query never waits behind a whole ingest.
            if len(queued) == workers * QUEUED_A_THREAD:
                results.append(queued.popleft().result())
            queued.append(pool.submit(work, item))
        return results + [future.result() for future in queued]
    finally:
        for future in queued:
            future.cancel()


@cache
def _pool(workers: int, _process: int) -> ThreadPoolExecutor:
    """One pool for all models. Keyed by process, since threads do not survive a fork."""
    return ThreadPoolExecutor(workers, thread_name_prefix="sourcebook-model")
