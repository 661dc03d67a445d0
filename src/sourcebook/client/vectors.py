"""Vector memory: the caller's own vectors with metadata, ranked by cosine, without citations."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from sourcebook.client.handle import Handle
from sourcebook.errors import InvalidArgumentError
from sourcebook.records import Metadata, StoredVector, VectorMatch
from sourcebook.text.limits import LIMITS, check_count, check_metadata


class Vectors(Handle):
    """A handle on vector memory. In one scope, keys with the same prefix must have one dimension.

    A key's prefix runs up to its first colon.

    Args:
        client_factory: Returns the client. It is called for each request, so the client may be made later.
    """

    async def set_vector(self, key: str, vector: Iterable[float], metadata: Metadata | None = None) -> None:
        """Store a vector, replacing any that has the same key.

        Args:
            key: The name to store it under.
            vector: Its finite numbers, as a list or an array.
            metadata: Values to store with it, for filters.
        """
        body = {"key": key, "vector": numbers(vector), "metadata": check_metadata("metadata", metadata)}
        await self.request("vectors/set", body, dict[str, int])

    async def get_vector(self, key: str) -> StoredVector | None:
        """Return the vector stored under `key`, or None."""
        return (await self.request("vectors/get", {"key": key}, dict[str, StoredVector | None]))["item"]

    async def delete_vector(self, key: str) -> bool:
        """Delete the vector stored under `key`, and return whether there was one."""
        return (await self.request("vectors/delete", {"key": key}, dict[str, bool]))["deleted"]

    async def similarity_search(
        self,
        vector: Iterable[float],
        top_k: int = 5,
        filters: Mapping[str, Any] | None = None,
        *,
        prefix: str = "",
    ) -> list[VectorMatch]:
        """Return the stored vectors of the same dimension that are nearest by cosine.

        Args:
            vector: The vector to compare with.
            top_k: The most matches to return.
            filters: Metadata values that a match must have.
            prefix: Searches only the keys that start with this.
        """
        body = {
            "vector": numbers(vector),
            "top_k": check_count("top_k", top_k, 1, LIMITS["top_k"]),
            "filters": check_metadata("filters", filters),
            "prefix": prefix,
        }
        return (await self.request("vectors/search", body, dict[str, list[VectorMatch]]))["items"]

    search = similarity_search


def numbers(vector: Iterable[float]) -> list[float]:
    """Convert a list or an array to plain floats, and refuse anything that is not a vector."""
    try:
        values = [] if isinstance(vector, str | bytes) else [float(value) for value in vector]
    except (TypeError, ValueError):
        values = []
    if not values or not all(map(math.isfinite, values)):
        raise InvalidArgumentError("A vector must be a flat list of one or more finite numbers.")
    return values
