"""Embedding providers for `SemanticKnowledge`: any function, or an OpenAI-compatible endpoint."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from itertools import count

import httpx

from sourcebook.client.endpoints import (
    embeddings_in,
    embeddings_url,
    key_headers,
    reason_in,
    refusal_advice,
    retry_wait,
)
from sourcebook.client.transport import bearer, http_client, web_url
from sourcebook.client.vectors import numbers
from sourcebook.errors import InvalidArgumentError, ModelError
from sourcebook.text.limits import check_count, check_name
from sourcebook.text.prefixes import prefixes_for

Embeddings = Iterable[Iterable[float]]
Provider = Callable[[list[str]], Embeddings | Awaitable[Embeddings]]


@dataclass(frozen=True)
class EmbeddingConfig:
    """How `SemanticKnowledge` makes vectors, and where it stores them.

    Args:
        provider: A plain or async function from a list of texts to their vectors.
        model: The name of the provider's model, which is recorded with the vectors.
        index: The name under which the server keeps the vectors. The default is the model's name.
        batch_size: The most texts in one call of `provider`.
        query_prefix: Put before each query. The default is what the model's family needs, going by `model`.
        passage_prefix: Put before each passage, with the same default.
    """

    provider: Provider
    model: str = "default"
    index: str | None = None
    batch_size: int = 64
    query_prefix: str | None = None
    passage_prefix: str | None = None

    def __post_init__(self) -> None:
        check_name("model", self.model)
        check_count("batch_size", self.batch_size, 1)
        if not callable(self.provider):
            raise InvalidArgumentError("provider must be a function from a list of texts to their vectors.")
        if ":" in check_name("index", self.index_name):
            raise InvalidArgumentError(f"An index name cannot hold a colon: {self.index!r}.")

    @property
    def index_name(self) -> str:
        return self.model.replace(":", "-") if self.index is None else self.index

    async def embed(self, texts: list[str], *, as_queries: bool = False) -> list[list[float]]:
        """Return a vector for each of `texts`, which are passages unless `as_queries` is true.

        The provider runs in a thread, off the event loop.
        """
        prefixes = prefixes_for(self.model, self.query_prefix, self.passage_prefix)
        prefix = prefixes.query if as_queries else prefixes.passage
        rows = await asyncio.to_thread(self.provider, [prefix + text for text in texts])
        if inspect.isawaitable(rows):
            rows = await rows
        try:
            vectors = [numbers(row) for row in rows]
        except (InvalidArgumentError, TypeError) as error:
            raise ModelError(f"The provider of {self.model} must return lists of finite numbers.") from error
        if len(vectors) != len(texts):
            raise ModelError(
                f"The provider of {self.model} gave {len(vectors)} vectors for {len(texts)} texts."
            )
        return vectors


def http_embedding_provider(
    url: str, model: str, api_key: str | None = None, *, timeout: float = 60
) -> Provider:
    """Return a provider that calls an OpenAI-compatible embeddings endpoint.

    Args:
        url: The endpoint's address, ending in `/v1` or `/embeddings`.
        model: The model's name at that endpoint.
        api_key: Sent as a bearer token, if given.
        timeout: How many seconds to wait for a reply.
    """
    endpoint, headers = web_url(embeddings_url(url)), bearer(api_key)

    if headers:
        headers = key_headers(url, (api_key or "").strip())
    check = "Check its URL, the model and the key."

    def failure(what: str, fix: str = check) -> ModelError:
        return ModelError(f"The embedding endpoint for {model} {what}. {fix}")

    async def embed(texts: list[str]) -> Embeddings:
        try:
            async with http_client(endpoint, headers, timeout) as http:
                for retries in count():
                    response = await http.post(endpoint, json={"model": model, "input": texts})
                    if (wait := retry_wait(response, retries)) is None:
                        break
                    await asyncio.sleep(wait)
        except httpx.HTTPError as error:
            raise failure(f"could not be reached ({type(error).__name__})") from error
        if not response.is_success:
            said = f"answered {response.status_code} ({reason_in(response.text, api_key)})"
            raise failure(said, refusal_advice(response, check))
        try:
            return embeddings_in(response.json())
        except ValueError as error:
            raise failure("did not answer in the OpenAI embeddings format") from error

    return embed
