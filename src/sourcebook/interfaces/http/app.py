"""Assembles the routes, the middleware, MCP and the web app into one ASGI application."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from starlette.requests import Request
from starlette.routing import Route

from sourcebook.core.sanitizer import without_model_folders
from sourcebook.ingest.workers import Workers
from sourcebook.interfaces.http import (
    agent_files,
    completions,
    error_responses,
    ingest,
    knowledge,
    library,
    runs,
    site,
    vectors,
    viewer,
    wiki,
)
from sourcebook.interfaces.http.forwarding import ForwardingMiddleware
from sourcebook.interfaces.http.metrics import MetricsMiddleware, registry_of_workers
from sourcebook.interfaces.http.middleware import MCP_PATH, PUBLIC_PATHS, AdmissionMiddleware
from sourcebook.interfaces.http.operator_access import OperatorAccess
from sourcebook.interfaces.http.rate_limit import RateLimit
from sourcebook.interfaces.http.supervisor import SharedFolder
from sourcebook.interfaces.http.thread_pools import ThreadPools
from sourcebook.interfaces.mcp import toolsets
from sourcebook.interfaces.mcp.caller import Caller
from sourcebook.interfaces.mcp.http import http_endpoint
from sourcebook.interfaces.tenants.host import Host

_SUMMARY = "Store documents, search them, and get answers that can be checked."


def create_app(
    host: Host,
    tool_sets: Sequence[str] = toolsets.DEFAULT,
    operator: OperatorAccess | None = None,
    shared: SharedFolder | None = None,
) -> FastAPI:
    """Build the application. The caller closes `host` after it stops. Without `operator`, nobody is one.

    With `shared`, it is a worker's.
    """
    shown = without_model_folders(host.settings)

    def mcp_caller(request: Request) -> Caller:
        tenant = request.state.tenant
        return Caller(lambda: tenant, read_only=tenant.token.read_only, settings=shown)

    mcp = http_endpoint(
        mcp_caller, tool_sets, max_doc_mb=host.settings.max_doc_mb, max_waiting=host.settings.max_waiting
    )

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with Workers(host.settings) as app.state.workers:
            async with mcp.run():
                yield

    app = FastAPI(
        title="Sourcebook",
        summary=_SUMMARY,
        version=version("sourcebook"),
        lifespan=lifespan,
        # The documentation pages load scripts from another site, and telemetry would record bodies.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        redirect_slashes=False,
    )
    app.state.pools, app.state.operator = ThreadPools(host.settings), operator
    app.state.runner = operator and operator.runner
    registry = CollectorRegistry()
    # First, since a router is built when a request first gets as far as it, and that stalls every other.
    _add_probes(app, registry_of_workers(shared.path) if shared else registry)
    paths = {MCP_PATH, *PUBLIC_PATHS}
    for module in (knowledge, ingest, vectors, viewer, library, wiki, runs, agent_files, completions):
        app.include_router(module.routes)
        paths.update(route.path for route in module.routes.routes if isinstance(route, Route))
    app.add_route(MCP_PATH, mcp, include_in_schema=False)  # type: ignore[arg-type]
    site.install(app)
    error_responses.install(app)
    if shared:
        app.add_middleware(ForwardingMiddleware, shared.main_socket)
    rate_limit = RateLimit(host.settings.requests_per_minute, shared.path if shared else None)
    app.add_middleware(AdmissionMiddleware, host, rate_limit)
    app.add_middleware(site.SecurityHeadersMiddleware)
    app.add_middleware(MetricsMiddleware, registry, paths)
    _describe_admission(app)
    return app


def _add_probes(app: FastAPI, registry: CollectorRegistry) -> None:
    @app.get("/healthz", tags=["server"], operation_id="healthz")
    async def healthz() -> dict[str, str]:
        """Answers whenever the server takes requests."""
        return {"status": "ok"}

    @app.get("/metrics", tags=["server"], operation_id="metrics", response_class=Response)
    async def metrics() -> Response:
        """In the Prometheus text format."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


def _describe_admission(app: FastAPI) -> None:
    """Add to the OpenAPI description what FastAPI cannot see: the token, and that a bad body gets 400."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        description = generate()
        components = description["components"]
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        for name in ("HTTPValidationError", "ValidationError"):
            components["schemas"].pop(name, None)
        for path, methods in description["paths"].items():
            for operation in methods.values():
                operation["responses"].pop("422", None)
                operation["security"] = [] if path in PUBLIC_PATHS else [{"token": []}]
        return description

    app.openapi = openapi  # type: ignore[method-assign]
