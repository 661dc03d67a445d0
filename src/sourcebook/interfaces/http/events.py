"""Sends an answer as server-sent events while it is being written."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from fastapi.sse import EventSourceResponse

from sourcebook.errors import SourcebookError
from sourcebook.records import Answer

EVENT_STREAM: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}
QUIET_SECONDS = 15
"""After so long without an event, a comment is sent, so that no proxy closes the connection."""

Ask = Callable[[Callable[[str], None]], Awaitable[Answer]]
Encode = Callable[[str | Answer | Exception], bytes]
"""Turns a piece of text, the whole answer, or a failure into events."""

log = logging.getLogger(__name__)


class _CallerLeftError(Exception):
    """Ends the work in its thread, and with it the request to the chat model."""


async def stream_answer(ask: Ask, encode: Encode) -> EventSourceResponse:
    """Start the response with the first piece of text, so that an early failure gets its own HTTP status."""
    loop, pieces, has_left = asyncio.get_running_loop(), asyncio.Queue[str | None](), False

    def on_text(piece: str) -> None:
        if has_left:
            raise _CallerLeftError
        loop.call_soon_threadsafe(pieces.put_nowait, piece)

    def on_end(task: asyncio.Future[Answer]) -> None:
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, SourcebookError | _CallerLeftError):
            log.error("An answer failed.", exc_info=error)
        pieces.put_nowait(None)

    async def events(piece: str | None) -> AsyncIterator[bytes]:
        nonlocal has_left
        try:
            while piece is not None:
                yield encode(piece) if piece else b":\n\n"
                try:
                    piece = await asyncio.wait_for(pieces.get(), QUIET_SECONDS)
                except TimeoutError:
                    piece = ""
            error = work.exception()
            yield encode(error if isinstance(error, Exception) else work.result())
        finally:
            has_left = True

    work = asyncio.ensure_future(ask(on_text))
    work.add_done_callback(on_end)
    if (first := await pieces.get()) is None:
        work.result()
    return EventSourceResponse(
        events(first), headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    )
