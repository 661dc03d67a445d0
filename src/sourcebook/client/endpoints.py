"""What the clients of a configured HTTP API share: how they connect, and OpenAI's embeddings format."""

import ssl
from functools import cache
from typing import Any

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_REASON_CHARS = 200


def connection_options(host: str | None) -> dict[str, Any]:
    """Return the options for an httpx client. A server on this machine is never reached by a proxy."""
    return {"verify": _certificates(), "trust_env": host not in _LOOPBACK}


def reason_in(body: object, key: str | None) -> str:
    """Return a server's error message on one line, without the API key that some servers repeat."""
    said = str(body).replace(key.strip(), "***") if key and key.strip() else str(body)
    return " ".join(said.split())[:_REASON_CHARS]


def embeddings_url(base: str) -> str:
    """Return the embeddings URL for a `base` that ends in `/v1` or `/embeddings`, keeping its query."""
    address, mark, query = base.strip().partition("?")
    return f"{address.rstrip('/').removesuffix('/embeddings')}/embeddings{mark}{query}"


def embeddings_in(reply: Any) -> list[Any]:
    """Return the vectors in the order of the texts. Raise `ValueError` for a reply in any other format."""
    try:
        items = reply["data"]
        by_index = {
            at if item.get("index") is None else item["index"]: item["embedding"]
            for at, item in enumerate(items)
        }
        return [by_index[index] for index in range(len(items))]
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError("not a list of embeddings") from error


@cache
def _certificates() -> ssl.SSLContext:
    """Return one shared TLS context, since loading certificates takes longer than a local request."""
    import httpx

    return httpx.create_ssl_context()
