"""A remote caller's access to the vectors that it supplies."""

from collections.abc import Mapping, Sequence
from typing import Any

from sourcebook.interfaces.tenants.access_control import AccessGuard
from sourcebook.records import Metadata, SearchResult, StoredVector, VectorMatch
from sourcebook.search.memory import VectorMemory
from sourcebook.search.request import Within


class TenantVectors:
    """The methods are as in `VectorMemory`."""

    def __init__(self, guard: AccessGuard) -> None:
        self._guard, self._memory = guard, VectorMemory(guard.services.corpus)

    def get(self, key: str) -> StoredVector | None:
        with self._guard.reading():
            return self._memory.get(key)

    def search(
        self, vector: Sequence[float], top_k: int, filters: Mapping[str, Any] | None, prefix: str
    ) -> list[VectorMatch]:
        with self._guard.reading():
            return self._memory.search(vector, top_k, filters, prefix)

    def search_passages(
        self, index: str, model: str, vector: Sequence[float], top_k: int, within: Within
    ) -> SearchResult:
        with self._guard.reading() as sanitize:
            return sanitize.search_result(self._memory.search_passages(index, model, vector, top_k, within))

    def set(self, key: str, vector: Sequence[float], metadata: Metadata | None) -> None:
        with self._guard.writing():
            self._memory.set(key, vector, metadata)

    def set_passages(
        self, index: str, model: str, doc_id: str, revision: int, vectors: Mapping[int, Sequence[float]]
    ) -> None:
        with self._guard.writing():
            self._memory.set_passages(index, model, doc_id, revision, vectors)

    def delete(self, key: str) -> bool:
        with self._guard.writing():
            return self._memory.delete(key)
