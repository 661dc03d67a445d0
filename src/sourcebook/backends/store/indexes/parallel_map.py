"""Runs a function over slices of many rows on the spare cores, while the caller does something else."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Generic, TypeVar

from sourcebook.settings import usable_cores

_ROWS_A_PART = 100_000
_THREADS_FROM_ROWS = 20_000

T = TypeVar("T")


class ParallelMap(Generic[T]):
    def __init__(self, work: Callable[[slice], T], rows: int, threads_from: int | None = None) -> None:
        """Threads are worth starting from `threads_from` rows on. The default is for int8 products."""
        self._work = work
        self._parts = [slice(at, at + _ROWS_A_PART) for at in range(0, rows, _ROWS_A_PART)]
        self._started: list[Future[T]] = []
        if rows >= (threads_from or _THREADS_FROM_ROWS) and (spare := usable_cores() - 1):
            # A pool of its own, since a shared one would hang in a forked process.
            pool = ThreadPoolExecutor(spare)
            with suppress(RuntimeError):  # Python starts no thread once the main one has ended.
                self._started = [pool.submit(work, part) for part in self._parts]
            pool.shutdown(wait=False)

    def finish(self) -> list[T]:
        """Return each slice's result. The caller computes those that no thread has begun, last first."""
        if not self._started:
            return list(map(self._work, self._parts))
        pairs = zip(reversed(self._parts), reversed(self._started), strict=True)
        return [self._work(part) if started.cancel() else started.result() for part, started in pairs][::-1]
