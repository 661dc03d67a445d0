"""The connection to one server."""

import os
from typing import Self

from sourcebook.client.knowledge import Knowledge
from sourcebook.client.transport import Transport
from sourcebook.client.vectors import Vectors
from sourcebook.settings import load_settings

DEFAULT_URL = "http://127.0.0.1:8080"


class Client:
    """A connection to one server, with handles on its `knowledge` and its `vectors`.

    Args:
        url: The server's address. The default is `SOURCEBOOK_SERVER`, else `ATFGRAPH_SERVER`, else port 8080
            of this machine.
        token: The bearer token. The default is `SOURCEBOOK_TOKEN`.
        timeout: How many seconds to wait for a reply.
        retries: How often to repeat a request that the server was too busy to take.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, *, timeout: float = 120, retries: int = 3
    ) -> None:
        if not url or token is None:
            settings = load_settings()
            url = url or settings.server or os.environ.get("ATFGRAPH_SERVER") or DEFAULT_URL
            token = settings.token.get_secret_value() if token is None and settings.token else token
        self.transport = Transport(url, token, timeout, retries)
        self.url = self.transport.url
        self.knowledge = Knowledge.for_client(self)
        self.vectors = Vectors(lambda: self)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Close the connections. A later request opens new ones."""
        await self.transport.close()
