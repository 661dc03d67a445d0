"""The web app's files, and the headers that keep a browser from running anything else."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI
from starlette.datastructures import MutableHeaders
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

FILES = Path(__file__).parent / "static"
FILES_PATH = "/static"

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
"""With no trusted type to be had, the browser refuses `innerHTML` and its like."""

_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def is_page(path: str) -> bool:
    """Return whether a path belongs to the web app's files, which hold no data and so are public."""
    return path == "/" or path.startswith(f"{FILES_PATH}/")


def install(app: FastAPI) -> None:
    mimetypes.add_type("text/javascript", ".js")  # The registry of Windows may say otherwise.
    app.add_route("/", lambda _: FileResponse(FILES / "index.html"), include_in_schema=False)
    app.mount(FILES_PATH, StaticFiles(directory=FILES))


class SecurityHeadersMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                # Checked on each use, so that the modules of two releases never meet.
                headers.setdefault("Cache-Control", "no-cache")
            await send(message)

        await self._app(scope, receive, send_with_headers)
