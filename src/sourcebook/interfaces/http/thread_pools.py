"""A thread pool for each kind of work, so that slow work never holds up a keyword search."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from sourcebook.records import Mode
from sourcebook.settings import Settings

T = TypeVar("T")


class ThreadPool:
    def __init__(self, threads: int) -> None:
        self._threads = CapacityLimiter(threads)

    async def run(self, work: Callable[[], T]) -> T:
        return await to_thread.run_sync(work, limiter=self._threads)


class SerialFirstPool(ThreadPool):
    """Runs one call at a time, unless that one turns out to be slow.

    Quick calls side by side only fight over the interpreter lock, which costs more than it gains.
    """

    PATIENCE_SECONDS = 0.05

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._lock = asyncio.Lock()

    async def run(self, work: Callable[[], T]) -> T:
        await self._lock.acquire()
        released = False

        def release() -> None:
            nonlocal released
            if not released:
                released = True
                self._lock.release()

        timer = asyncio.get_running_loop().call_later(self.PATIENCE_SECONDS, release)
        try:
            return await super().run(work)
        finally:
            timer.cancel()
            release()


class ThreadPools:
    def __init__(self, settings: Settings) -> None:
        model_threads = max(2, settings.cores // 2)
        self.reading = SerialFirstPool(8)
        self.writing = ThreadPool(2)
        self.models = ThreadPool(model_threads)
        # With a chat model, an answer mostly waits for it.
        self.answering = ThreadPool(16 if settings.chat_url else model_threads)
        self.fetching = ThreadPool(8)
        self.drawing = ThreadPool(model_threads)
        self.checking = ThreadPool(1)
        self.vault = ThreadPool(4)

    def searching(self, mode: Mode, rerank: bool) -> ThreadPool:
        return self.models if rerank or mode != "lexical" else self.reading
