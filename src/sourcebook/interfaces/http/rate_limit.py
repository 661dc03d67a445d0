"""Limits the rate of each token's requests, in one process or across a server's workers."""

import math
import os
import time
from array import array
from pathlib import Path

from pyrate_limiter import Decision, Duration, Rate, RateItem, StateAlgorithm, StateBucket, StateStore

from sourcebook.errors import RateLimitError
from sourcebook.text.hashes import hash_of


class RateLimit:
    def __init__(self, requests_per_minute: int, shared_folder: Path | None = None) -> None:
        self._rate, self._folder = Rate(requests_per_minute, Duration.MINUTE), shared_folder
        self._buckets: dict[str, StateBucket] = {}

    def count(self, token_id: str) -> None:
        """Count a request, or raise `RateLimitError`."""
        if token_id not in self._buckets:
            store = _FileStore(self._folder / f"rate-{hash_of(token_id)}") if self._folder else None
            self._buckets[token_id] = StateBucket([self._rate], store=store)
        if not self._buckets[token_id].put(RateItem(token_id, time.monotonic_ns() // 10**6)):
            seconds = math.ceil(60 / self._rate.limit)
            raise RateLimitError(
                f"This token may make {self._rate.limit:,} requests a minute. Retry in {seconds} s.", seconds
            )


class _FileStore(StateStore):
    """A bucket's state in a file. The library's own shared store needs a process to hold it."""

    is_async = False

    def __init__(self, file: Path) -> None:
        self._file = file

    def check(self, algorithm: StateAlgorithm, rates: list[Rate], now: int, weight: int) -> Decision:
        import fcntl

        descriptor = os.open(self._file, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            state, decision = algorithm.step(rates, self.read(algorithm, rates), now, weight)
            os.write(descriptor, array("d", state))
        finally:
            os.close(descriptor)
        return decision

    def read(self, algorithm: StateAlgorithm, rates: list[Rate]) -> tuple[float, ...]:
        return tuple(array("d", self._file.read_bytes())) or algorithm.initial(rates)

    def reset(self) -> None:
        self._file.write_bytes(b"")
