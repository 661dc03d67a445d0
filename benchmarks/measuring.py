"""Time and memory, measured one way for every benchmark."""

import time
from collections.abc import Callable
from contextlib import suppress

import psutil


def best_time(rounds: int, work: Callable[[], object]) -> float:
    def timed() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(timed() for _ in range(rounds))


def peak_megabytes(pid: int, running: Callable[[], bool]) -> float:
    """Of a process and all below it. Pages that they share count for each, so this errs on the high side."""
    top, peak = psutil.Process(pid), 0
    while running():
        with suppress(psutil.Error):
            peak = max(peak, sum(member.memory_info().rss for member in (top, *top.children(recursive=True))))
        time.sleep(0.1)
    return peak / 2**20
