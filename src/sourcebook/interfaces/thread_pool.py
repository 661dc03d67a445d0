"""Runs a server's calls in threads, so that no namespace can keep another's from starting."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from sourcebook.backends.models.scheduler import requester
from sourcebook.errors import RateLimitError

T = TypeVar("T")

NAMESPACES_AT_ONCE = 4
"""So many can each use all their threads. Beyond that, they take turns."""
LONGEST_RETRY_SECONDS = 60


@dataclass
class _Share:
    """The calls of one namespace, for as long as it has any."""

    threads: asyncio.Semaphore
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    calls: int = 0
    last_ended: float = field(default_factory=time.monotonic)
    pace: float = 0
    """The seconds between the ends of the last two calls."""


class ThreadPool:
    """Gives each namespace up to `threads` threads, and refuses its calls past `max_waiting` more."""

    def __init__(self, threads: int, max_waiting: float = math.inf, *, abandon: bool = False) -> None:
        """With `abandon`, a call that is cancelled does not wait for its thread."""
        self._threads, self._max_waiting, self._abandon = threads, max_waiting, abandon
        self._all_threads = CapacityLimiter(threads * NAMESPACES_AT_ONCE)
        self._shares: dict[str, _Share] = {}

    async def run(self, work: Callable[[], T]) -> T:
        name = requester.get()
        if name not in self._shares:
            self._shares[name] = _Share(asyncio.Semaphore(self._threads))
        share = self._shares[name]
        if share.calls >= self._threads + self._max_waiting:
            raise self._refusal(share)
        share.calls += 1
        try:
            async with share.threads:
                return await self._run(work, share)
        finally:
            now = time.monotonic()
            share.calls, share.pace, share.last_ended = share.calls - 1, now - share.last_ended, now
            if not share.calls:
                del self._shares[name]

    async def _run(self, work: Callable[[], T], share: _Share) -> T:
        return await to_thread.run_sync(work, abandon_on_cancel=self._abandon, limiter=self._all_threads)

    def _refusal(self, share: _Share) -> RateLimitError:
        pace = max(share.pace, time.monotonic() - share.last_ended)
        seconds = min(int(pace) + 1, LONGEST_RETRY_SECONDS)
        return RateLimitError(
            f"This namespace already has {self._max_waiting:,} requests of this kind waiting. "
            f"Retry in {seconds} s, and send fewer at a time.",
            seconds,
        )


class SerialFirstPool(ThreadPool):
    """Runs one call at a time, from each namespace in turn, unless that one turns out to be slow.

    Quick calls side by side only fight over the interpreter lock, which costs more than it gains.
    """

    PATIENCE_SECONDS = 0.05

    def __init__(self, threads: int, max_waiting: float = math.inf) -> None:
        super().__init__(threads, max_waiting)
        self._turn = asyncio.Lock()

    async def _run(self, work: Callable[[], T], share: _Share) -> T:
        held: list[asyncio.Lock] = []

        def release() -> None:
            while held:
                held.pop().release()

        try:
            # Only the first in a namespace's own line stands in the common one.
            for turn in (share.turn, self._turn):
                await turn.acquire()
                held.append(turn)
            timer = asyncio.get_running_loop().call_later(self.PATIENCE_SECONDS, release)
            try:
                return await super()._run(work, share)
            finally:
                timer.cancel()
        finally:
            release()
