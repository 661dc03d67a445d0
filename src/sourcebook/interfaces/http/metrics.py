"""Prometheus metrics. They count requests by route and status, and say nothing of any namespace."""

import os
import time
from collections.abc import Collection
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


def registry_of_workers(folder: Path) -> CollectorRegistry:
    """Return the sums over the workers that write their metrics to `folder`, and their parent's own."""
    registry = CollectorRegistry()
    MultiProcessCollector(registry, str(folder))  # type: ignore[no-untyped-call]
    ProcessCollector(pid=os.getppid, registry=registry)
    return registry


class MetricsMiddleware:
    """A path outside `routes` counts as `other`, so that no caller's text becomes a label."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry, routes: Collection[str]) -> None:
        self._app, self._routes = app, routes
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "sourcebook_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "sourcebook_request_seconds", "Time to answer.", ["route"], buckets=_BUCKETS, registry=registry
        )
        self._open = Gauge(
            "sourcebook_requests_in_progress",
            "Requests being served.",
            registry=registry,
            multiprocess_mode="livesum",
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        route = scope["path"] if scope["path"] in self._routes else "other"
        started, status = time.perf_counter(), 500

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        self._open.inc()
        try:
            await self._app(scope, receive, send_and_note)
        finally:
            self._open.dec()
            self._requests.labels(route, status).inc()
            self._seconds.labels(route).observe(time.perf_counter() - started)
