"""Counts what each namespace stores, and refuses growth past its quota.

The count is of what was handed over, and not of the database's pages, so it is the same on every back end.
"""

import math
from functools import cached_property

from sqlalchemy import Connection, bindparam, exists, select

from sourcebook.backends.store.database import upsert
from sourcebook.backends.store.prepared_chunks import PreparedChunks
from sourcebook.backends.store.prepared_query import PreparedQuery
from sourcebook.backends.store.rows import ROW_BYTES, NewDocument, byte_count, facets_of
from sourcebook.backends.store.schema import namespaces, tokens
from sourcebook.errors import QuotaError
from sourcebook.records import Gap
from sourcebook.settings import Settings

TOKEN_QUOTA_MB = 10 * 1024
"""For a namespace that a token may write to, unless a setting gives it another."""
_MB = 2**20
_NEARLY_FULL = 0.9
_ADVICE = (
    "Delete documents, or have the operator raise SOURCEBOOK_QUOTA_MB or SOURCEBOOK_NAMESPACE_QUOTAS_MB."
)

_USED = PreparedQuery(select(namespaces.c.used).where(namespaces.c.namespace == bindparam("namespace")))


def size_of(document: NewDocument, chunks: PreparedChunks) -> int:
    """Return the bytes that a document counts for."""
    own = (
        ROW_BYTES
        + byte_count(document.doc_id)
        + byte_count(document.metadata)
        + len(document.original or b"")
    )
    in_each_chunk = byte_count(document.title) + len(facets_of(document.metadata))
    return own + chunks.size + in_each_chunk * len(chunks)


class Quotas:
    """The quota of each namespace of a store."""

    def __init__(self, settings: Settings) -> None:
        self._for_all, self._by_namespace = settings.quota_mb, dict(settings.namespace_quotas_mb)
        self.serves_tokens = False
        """Set by a process that writes for token holders. The default quota holds in no other."""

    def of(self, connection: Connection, namespace: str) -> float:
        """Return a namespace's quota in bytes, which may be infinite."""
        if megabytes := self._by_namespace.get(namespace, self._for_all):
            return megabytes * _MB
        may_write = exists().where(tokens.c.namespace == namespace, ~tokens.c.read_only)
        is_bound = self.serves_tokens and connection.scalar(select(may_write))
        return TOKEN_QUOTA_MB * _MB if is_bound else math.inf


class Quota:
    """A namespace's use within one transaction. Its writers take turns, so together they cannot pass it."""

    def __init__(self, connection: Connection, namespace: str, quotas: Quotas, *, tells_use: bool) -> None:
        """Without `tells_use`, a refusal hides the use, which counts documents that the caller cannot see."""
        self._connection, self._namespace = connection, namespace
        self._quotas, self._tells_use = quotas, tells_use
        self._growth = 0

    @cached_property
    def used(self) -> int:
        """The bytes in use when the transaction began."""
        row = _USED.first(self._connection, namespace=self._namespace)
        return row.used if row else 0

    @cached_property
    def limit(self) -> float:
        return self._quotas.of(self._connection, self._namespace)

    def require(self, growth: int) -> None:
        """Raise `QuotaError` unless there is room. A write that frees as much as it takes always has it."""
        needed = self._growth + growth
        if growth > 0 and needed > 0 and self.used + needed > self.limit:
            use = f"uses {_shown(self.used + self._growth)} of" if self._tells_use else "has no room in"
            raise QuotaError(
                f"The namespace {self._namespace!r} {use} its quota of {_shown(self.limit)}, and this needs "
                f"{_shown(growth)} more, so it was not stored. {_ADVICE}"
            )

    def charge(self, growth: int) -> None:
        """Count a change of size. Call it before writing, so that a refusal leaves nothing to undo."""
        self.require(growth)
        self._growth += growth

    def gaps(self) -> list[Gap]:
        """Return a warning if the quota is nearly used up."""
        if not self._tells_use or self.used < _NEARLY_FULL * self.limit:
            return []
        use = f"It uses {_shown(self.used)} of its quota of {_shown(self.limit)}."
        return [Gap("near_quota", self._namespace, f"{use} {_ADVICE}")]

    def save(self) -> None:
        if self._growth:
            row = {"namespace": self._namespace, "used": self.used + self._growth}
            upsert(self._connection, namespaces, [row])


def _shown(size: float) -> str:
    return f"{size / _MB:,.1f} MB" if size >= _MB else f"{math.ceil(size / 1024):,} KB"
