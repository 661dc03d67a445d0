"""What the clients of a configured HTTP API share: how they connect, and OpenAI's embeddings format."""

import math
import os
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import httpx

RETRY_WAITS = (0.25, 1.0)
RATE_LIMIT_WAITS = (1, 2, 4, 8, 16, 32)
"""Together they outlast a quota that is counted by the minute."""
LONGEST_WAIT_SECONDS = 120

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_REASON_CHARS = 200


def connection_options(host: str | None) -> dict[str, Any]:
    """Return the options for an httpx client. A server on this machine is never reached by a proxy."""
    return {"verify": tls_context(), "trust_env": host not in _LOOPBACK}


def tls_context() -> ssl.SSLContext:
    """Return a context that trusts the system's certificates, or those in SSL_CERT_FILE or _DIR."""
    return _tls_context(os.getenv("SSL_CERT_FILE"), os.getenv("SSL_CERT_DIR"))


def key_headers(url: str, key: str) -> dict[str, str]:
    """Return the headers that carry an API key. Azure's versioned routes read it from one of their own."""
    return {"Authorization": f"Bearer {key}"} | ({"api-key": key} if "api-version=" in url else {})


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return how many seconds a server asks us to wait, whether it gives a number or a date."""
    for name, in_a_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) / in_a_second):
                return max(seconds, 0)
    with suppress(KeyError, ValueError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    return None


def retry_wait(response: "httpx.Response", retries: int) -> float | None:
    """Return the seconds to wait before asking an embedding endpoint again, or None if that is of no use."""
    if response.status_code == 429 and "insufficient_quota" not in response.text:
        waits: tuple[float, ...] = RATE_LIMIT_WAITS
    else:
        waits = RETRY_WAITS if response.is_server_error else ()
    if retries >= len(waits):
        return None
    asked = retry_after(response.headers)
    return waits[retries] if asked is None else asked if asked <= LONGEST_WAIT_SECONDS else None


def refusal_advice(response: "httpx.Response", otherwise: str) -> str:
    """Return what to do about a refusal. `otherwise` is the advice if the cause is not a rate limit."""
    limited = "Its rate limit or the account's credit is used up: try again later, or raise the quota."
    return limited if response.status_code == 429 else otherwise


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
def _tls_context(*_variables: str | None) -> ssl.SSLContext:
    """Shared while the variables stay the same: loading certificates takes longer than a local request."""
    import httpx2

    return httpx2.create_ssl_context()
