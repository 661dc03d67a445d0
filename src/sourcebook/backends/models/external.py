"""Embeddings made elsewhere: by an OpenAI-compatible endpoint or by the caller's function."""

import math
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np

from sourcebook.backends.models.vectors import Vectors, unit_rows
from sourcebook.client.endpoints import (
    connection_options,
    embeddings_in,
    embeddings_url,
    key_headers,
    reason_in,
    refusal_advice,
    retry_wait,
)
from sourcebook.errors import ModelError
from sourcebook.settings import Settings
from sourcebook.text.prefixes import Prefixes, prefixes_for

if TYPE_CHECKING:
    import httpx

BATCH = 32
PROBES = ["The quick brown fox jumps over the lazy dog.", "Refunds are paid within 14 days."]
PROBE_BITS = 16
CONNECT_SECONDS = 5
READ_SECONDS = 60
QUERY_WAIT_SECONDS = 10
REST_SECONDS = 30
SHORTEST_WINDOW_CHARS = 64
# "Took too long" is a passing failure, to be retried with the text whole.
_TOO_LARGE = re.compile(
    r"(?i)too large|\b(?:is|are|input|text|prompt|sequence)s? too long"
    r"|context (?:length|size)|batch size|less than \d+ tokens"
)


class _CheckedEmbedder(ABC):
    """Trusts nothing that comes back: a wrong count, a changed dimension or a NaN is an error."""

    name: str
    _label: str
    _fix: str
    _prefixes = Prefixes()
    _dimension: int | None = None

    @abstractmethod
    def _request(self, texts: list[str], patience: float) -> Any:
        """`patience` is how many seconds may be spent waiting for a busy server."""

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        prefixed = [self._prefixes.passage + text for text in texts]
        batches = [self._embed(prefixed[at : at + BATCH]) for at in range(0, len(texts), BATCH)]
        return np.concatenate(batches) if batches else np.zeros((0, self._dimension or 0), dtype=np.float32)

    def embed_query(self, text: str) -> Vectors:
        vector: Vectors = self._embed([self._prefixes.query + text], QUERY_WAIT_SECONDS)[0]
        return vector

    def _embed(self, texts: list[str], patience: float = math.inf) -> Vectors:
        reply = self._request(texts, patience)
        try:
            rows = np.asarray(reply, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise self._failure("returned something other than equally long lists of numbers") from error
        if rows.ndim != 2 or len(rows) != len(texts) or not rows.shape[1]:
            raise self._failure(f"returned shape {rows.shape} for {len(texts)} texts, not one vector a text")
        if not np.isfinite(rows).all():
            raise self._failure("returned NaN or infinity")
        if self._dimension not in (None, rows.shape[1]):
            raise self._failure(f"returned {rows.shape[1]} dimensions after {self._dimension}")
        self._dimension = rows.shape[1]
        return unit_rows(rows)

    def _failure(self, what: str, fix: str = "") -> ModelError:
        return ModelError(f"{self._label} {what}. {fix or self._fix}")


class FunctionEmbedder(_CheckedEmbedder):
    _fix = "Correct the function passed as `embedder`."

    def __init__(self, embed: Callable[[list[str]], Sequence[Sequence[float]]]) -> None:
        self._function = embed
        self.name = getattr(embed, "__name__", type(embed).__name__)
        self._label = f"The embedding function {self.name}"

    @cached_property
    def fingerprint(self) -> str:
        """The side of a few fixed planes on which sample vectors lie: unmoved by rounding noise."""
        vectors = self._embed(list(PROBES))
        planes = np.random.RandomState(0).standard_normal((PROBE_BITS, vectors.size))
        return f"function:{vectors.shape[1]}:{np.packbits(planes @ vectors.ravel() > 0).tobytes().hex()}"

    def _request(self, texts: list[str], patience: float) -> Any:
        try:
            return self._function(list(texts))
        except Exception as error:
            raise self._failure(f"raised {error!r}") from error


class EndpointEmbedder(_CheckedEmbedder):
    _fix = "Check SOURCEBOOK_EMBEDDING_URL, SOURCEBOOK_EMBEDDING_MODEL and SOURCEBOOK_EMBEDDING_API_KEY."

    def __init__(self, settings: Settings) -> None:
        self.name = settings.embedding_model
        self._prefixes = prefixes_for(
            self.name, settings.embedding_query_prefix, settings.embedding_passage_prefix
        )
        self._url = embeddings_url(settings.embedding_url or "")
        # Without the address, which may hold a password.
        self._label = f"The embedding endpoint for {self.name}"
        self._key = (
            settings.embedding_api_key.get_secret_value().strip() if settings.embedding_api_key else ""
        )
        self._resting_until = 0.0

    @cached_property
    def fingerprint(self) -> str:
        dimension = self._dimension or self._embed(PROBES[:1], QUERY_WAIT_SECONDS).shape[1]
        is_usual = self._prefixes.passage == prefixes_for(self.name).passage
        return f"endpoint:{self.name}:{dimension}{'' if is_usual else f':{self._prefixes.passage}'}"

    def _request(self, texts: list[str], patience: float) -> Any:
        # Endpoints refuse empty strings, and JSON cannot carry half a surrogate pair.
        response = self._post([text.encode(errors="replace").decode() or " " for text in texts], patience)
        if _is_too_large(response) and (len(texts) > 1 or len(texts[0]) >= 2 * SHORTEST_WINDOW_CHARS):
            return self._in_halves(texts, patience)
        if not response.is_success:
            said = f"answered {response.status_code} ({reason_in(response.text, self._key)})"
            raise self._failure(said, refusal_advice(response, self._fix))
        try:
            return embeddings_in(response.json())
        except ValueError as error:
            raise self._failure("did not answer in the OpenAI embeddings format") from error

    def _in_halves(self, texts: list[str], patience: float) -> Any:
        """llama.cpp and vLLM refuse a text past the model's window, which would hold up every later one."""
        if middle := len(texts) // 2:
            return np.concatenate([self._embed(half, patience) for half in (texts[:middle], texts[middle:])])
        prefix = next((one for one in self._prefixes if one and texts[0].startswith(one)), "")
        text = texts[0].removeprefix(prefix)
        middle = text.rfind(" ", len(text) * 2 // 5, len(text) // 2) + 1 or len(text) // 2
        halves = [text[:middle], text[middle:]]
        vectors = [self._embed([prefix + half], patience) for half in halves]
        return np.average(vectors, axis=0, weights=[len(half) for half in halves])

    def _post(self, texts: list[str], patience: float) -> "httpx.Response":
        """Retries 429 and 5xx. After a time-out it fails at once for a while, rather than wait again."""
        for retries in count():
            response = self._send(texts)
            wait = None if _is_too_large(response) else retry_wait(response, retries)
            if wait is None or (patience := patience - wait) < 0:
                break
            time.sleep(wait)
        return response

    def _send(self, texts: list[str]) -> "httpx.Response":
        import httpx

        if time.monotonic() < self._resting_until:
            raise self._failure("timed out a moment ago")
        try:
            return httpx.post(
                self._url,
                json={"model": self.name, "input": texts},
                headers=key_headers(self._url, self._key) if self._key else {},
                timeout=httpx.Timeout(READ_SECONDS, connect=CONNECT_SECONDS),
                **connection_options(httpx.URL(self._url).host),
            )
        except httpx.TimeoutException as error:
            self._resting_until = time.monotonic() + REST_SECONDS
            raise self._failure("timed out") from error
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise self._failure(f"could not be reached ({type(error).__name__})") from error


def _is_too_large(response: "httpx.Response") -> bool:
    """llama.cpp says so with a 500."""
    status = response.status_code
    return status == 413 or (status in (400, 422, 500) and bool(_TOO_LARGE.search(response.text)))
