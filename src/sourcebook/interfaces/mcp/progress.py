"""Passes a worker thread's progress on to the client."""

from collections.abc import Awaitable, Callable

import anyio

Send = Callable[[float, float | None, str | None], Awaitable[None]]

LOOK_SECONDS = 0.1
LOOKS_A_HEARTBEAT = 20


class Relay:
    """A `Progress` callback for any thread.

    The figures that it sends always rise, as the protocol demands.
    """

    def __init__(self) -> None:
        self._latest = ("Working", 0, 0)

    def __call__(self, stage: str, done: int, total: int) -> None:
        self._latest = (stage, done, total)

    async def forward(self, send: Send, delay: float) -> None:
        """Send progress until cancelled. Heartbeats during a long step keep the client from timing out."""
        await anyio.sleep(delay)
        shown, earlier_steps, last, idle = self._latest, 0, -1.0, 0
        while True:
            stage, done, total = latest = self._latest
            if stage != shown[0] or done < shown[1]:
                earlier_steps = int(last) + 1
            idle = idle + 1 if latest == shown and last >= 0 else 0
            if idle % LOOKS_A_HEARTBEAT == 0:
                # Each heartbeat creeps towards the next step without reaching it.
                figure = earlier_steps + done + idle / (idle + LOOKS_A_HEARTBEAT)
                if figure > last:
                    whole = earlier_steps + total if done < total else None
                    await send(figure, whole, f"{stage}: {done:,} of {total:,}" if total else stage)
                    last = figure
            shown = latest
            await anyio.sleep(LOOK_SECONDS)
