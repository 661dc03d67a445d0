"""Slows background embedding down while a server is busy with requests."""

import threading
import time

BUSY_REQUESTS_A_SECOND = 20
BUSY_SHARE = 0.05
"""The share of the time that embedding may take while requests come faster than that."""
_LONGEST_BATCH_SECONDS = 3.0
_CHECK_SECONDS = 1.0


class EmbeddingThrottle:
    def __init__(self) -> None:
        self._closed = threading.Event()
        self.requests: list[int] | memoryview = [0]
        """Holds their count. A server with workers puts shared memory in its place."""
        self._batch_began = time.monotonic(), 0
        """When the last batch began, and the count of requests at that time."""

    def count_request(self) -> None:
        self.requests[0] += 1

    def wait(self) -> None:
        """Sleep in proportion to the last batch's duration, but only for as long as the server stays busy."""
        since, requests = self._batch_began
        duration = min(time.monotonic() - since, _LONGEST_BATCH_SECONDS)
        until = time.monotonic() + duration * (1 / BUSY_SHARE - 1)
        while (now := time.monotonic()) < until:
            if self.requests[0] - requests < BUSY_REQUESTS_A_SECOND * (now - since):
                break
            since, requests = now, self.requests[0]
            if self._closed.wait(min(_CHECK_SECONDS, until - now)):
                break
        self._batch_began = time.monotonic(), self.requests[0]

    def close(self) -> None:
        self._closed.set()
