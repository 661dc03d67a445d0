"""Threads by kind of work, so that answers, writes and slow sites never hold up a keyword search."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from sourcebook.records import Mode
from sourcebook.settings import Settings

T = TypeVar("T")


class Lane:
    def __init__(self, threads: int) -> None:
        self._threads = CapacityLimiter(threads)

    async def run(self, work: Callable[[], T]) -> T:
        return await to_thread.run_sync(work, limiter=self._threads)


class QuickLane(Lane):
    """Runs one call at a time, unless that one turns out to be slow.

    Quick calls side by side only fight over the interpreter lock, which costs more than it gains.
    """

    PATIENCE_SECONDS = 0.05

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self._turn = asyncio.Lock()

    async def run(self, work: Callable[[], T]) -> T:
        await self._turn.acquire()
        passed_on = False

        def pass_on() -> None:
            nonlocal passed_on
            if not passed_on:
                passed_on = True
                self._turn.release()

        timer = asyncio.get_running_loop().call_later(self.PATIENCE_SECONDS, pass_on)
        try:
            return await super().run(work)
        finally:
            timer.cancel()
            pass_on()


class Lanes:
    def __init__(self, settings: Settings) -> None:
        model_threads = max(2, settings.cores // 2)
        self.reading = QuickLane(8)
        self.writing = Lane(2)
        self.models = Lane(model_threads)
        # With a chat model, an answer mostly waits for it.
        self.answering = Lane(16 if settings.chat_url else model_threads)
        self.fetching = Lane(8)
        self.drawing = Lane(model_threads)
        self.vault = Lane(4)

    def searching(self, mode: Mode, rerank: bool) -> Lane:
        return self.models if rerank or mode != "lexical" else self.reading
