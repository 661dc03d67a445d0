"""Embedding providers for `SemanticKnowledge`: any function, or an OpenAI-compatible endpoint."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

import httpx

from sourcebook.client.endpoints import embeddings_in, embeddings_url, reason_in
from sourcebook.client.transport import bearer, http_client, web_url
from sourcebook.client.vectors import numbers
from sourcebook.errors import InvalidArgumentError, ModelError
from sourcebook.text.limits import check_count, check_name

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
    """

    provider: Provider
    model: str = "default"
    index: str | None = None
    batch_size: int = 64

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

    async def embed(self, texts: list[str]) -> list[list[float]]:
        """Return a vector for each of `texts`. The provider runs in a thread, off the event loop."""
        rows = await asyncio.to_thread(self.provider, texts)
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

    def failure(what: str) -> ModelError:
        return ModelError(f"The embedding endpoint for {model} {what}. Check its URL, the model and the key.")

    async def embed(texts: list[str]) -> Embeddings:
        try:
            async with http_client(endpoint, headers, timeout) as http:
                response = await http.post(endpoint, json={"model": model, "input": texts})
        except httpx.HTTPError as error:
            raise failure(f"could not be reached ({type(error).__name__})") from error
        if not response.is_success:
            raise failure(f"answered {response.status_code} ({reason_in(response.text, api_key)})")
        try:
            return embeddings_in(response.json())
        except ValueError as error:
            raise failure("did not answer in the OpenAI embeddings format") from error

    return embed
