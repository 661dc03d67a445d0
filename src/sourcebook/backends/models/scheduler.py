"""Spreads model calls over the cores, and shares the cores among the namespaces that want them."""

import math
import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import lru_cache
from typing import TypeVar

from sourcebook.settings import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

QUEUED_A_THREAD = 16
_KEPT_POOLS = 16

requester: ContextVar[str] = ContextVar("requester", default="")
"""The namespace whose request a server is answering. All other work, such as a job's, has the empty name."""

_spreading: list[str] = []
"""The requester of each `spread` under way."""


def spread(work: Callable[[Item], Result], items: Sequence[Item], threads: int | None) -> list[Result]:
    """`work` applied to each item on up to `threads` cores (default: all usable ones), in order.

    Each requester has threads of its own, so it never waits in line behind another's items.
    """
    workers = threads or usable_cores()
    if workers == 1 or len(items) <= 1:
        return [work(item) for item in items]
    name = requester.get()
    pool = _pool(workers, name, os.getpid())
    results: list[Result] = []
    queued: deque[Future[Result]] = deque()
    _spreading.append(name)
    try:
        for item in items:
            while len(queued) >= _items_at_a_time(workers):
                results.append(queued.popleft().result())
            queued.append(pool.submit(work, item))
        return results + [future.result() for future in queued]
    finally:
        _spreading.remove(name)
        for future in queued:
            future.cancel()


def _items_at_a_time(workers: int) -> int:
    """Return an equal share of the cores. A lone requester queues a few more, so that no core waits."""
    requesters = len(set(_spreading))
    return workers * QUEUED_A_THREAD if requesters == 1 else math.ceil(workers / requesters)


@lru_cache(_KEPT_POOLS)
def _pool(workers: int, _requester: str, _process: int) -> ThreadPoolExecutor:
    """One pool for all models. Keyed by process, since threads do not survive a fork."""
    return ThreadPoolExecutor(workers, thread_name_prefix="sourcebook-model")
