"""What the clients of a configured HTTP API share: how they connect, and OpenAI's embeddings format."""

import ssl
from functools import cache
from typing import Any

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_REASON_CHARS = 200


def connection_options(host: str | None) -> dict[str, Any]:
    """For an httpx client. Text for a server on this machine never goes through the environment's proxy."""
    return {"verify": _certificates(), "trust_env": host not in _LOOPBACK}


def reason_in(body: object, key: str | None) -> str:
    """What a server said of a failure, on one line. Some repeat the key that they were sent."""
    said = str(body).replace(key.strip(), "***") if key and key.strip() else str(body)
    return " ".join(said.split())[:_REASON_CHARS]


def embeddings_url(base: str) -> str:
    """`base` ends in `/v1` or in `/embeddings`, perhaps with a query such as Azure's `api-version`."""
    address, mark, query = base.strip().partition("?")
    return f"{address.rstrip('/').removesuffix('/embeddings')}/embeddings{mark}{query}"


def embeddings_in(reply: Any) -> list[Any]:
    """The vectors in the order of the texts. Raises `ValueError` for a reply in any other format."""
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
    """Loading them takes longer than all the rest of a request to a local server."""
    import httpx

    return httpx.create_ssl_context()
