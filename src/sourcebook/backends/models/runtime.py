"""Runs the graph of every encoder on ONNX Runtime.

A call runs one unpadded text on one thread, and `scheduler` spreads calls over the cores. That is faster than
padded batches on several threads, and makes each result independent of what it was computed with.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()  # Older Windows builds ignore the variable.

Floats = NDArray[np.float32]

FATAL_ONLY = 4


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
