"""A record of searches, for telemetry and round budgets. It holds pins, and never a query or a passage."""

import time
from collections.abc import Sequence

from sqlalchemy import bindparam, case, func, select

from sourcebook.backends.store.database import Database
from sourcebook.backends.store.limit import Limit
from sourcebook.backends.store.prepared_query import PreparedQuery
from sourcebook.backends.store.schema import searches
from sourcebook.errors import StoreError
from sourcebook.records import Hit, Telemetry
from sourcebook.text.hashes import hash_of
from sourcebook.text.limits import LIMITS, check_count, check_text

ROUND_MEMORY_SECONDS = 600
"""Agents reuse ids such as `q1`, so an id that has rested this long names a new sub-query."""

_LAST_ROUND = PreparedQuery(
    select(searches.c.round)
    .where(searches.c.namespace == bindparam("namespace"), searches.c.sub_query_id == bindparam("sub_query"))
    .where(searches.c.at > bindparam("since"))
    .order_by(searches.c.id.desc())
    .limit(1)
)


class SearchLog:
    """One namespace's log, shared by every process that opens the store. Each limit has its own."""

    def __init__(self, database: Database, namespace: str, limit: Limit | None = None) -> None:
        self._database, self._unwritten = database, database.unwritten_searches
        self._namespace = f"{namespace}\n{hash_of(repr(tuple(limit)))}" if limit else namespace

    def record(
        self, hits: Sequence[Hit], latency_ms: float, sub_query_id: str | None, stated_round: int | None
    ) -> int:
        """Log a search and return its round. It never waits: other processes see the entry a moment later.

        Searches with one id count upwards, whatever round they state; stating round 1 starts afresh.
        """
        number = 1 if stated_round is None else check_count("round", stated_round, 0, 10**6)
        check_text("sub_query_id", sub_query_id or "", LIMITS["doc_id_chars"])
        entry = {
            "namespace": self._namespace,
            "latency_ms": latency_ms,
            "sub_query_id": sub_query_id or None,
            "low_confidence": any(hit.low_confidence for hit in hits),
            "pins": [hit.pin for hit in hits],
        }
        with self._unwritten.counting:
            if sub_query_id and stated_round not in (0, 1):
                number = max(number, self._last_round(sub_query_id) + 1)
            self._unwritten.add(entry | {"at": time.time(), "round": number})
        return number

    @property
    def failure(self) -> StoreError | None:
        """Why the latest searches could not be written, as on a full or read-only disk."""
        return self._unwritten.failure

    def telemetry(self) -> Telemetry:
        self._unwritten.flush()
        column = searches.c
        query = select(
            func.count(),
            func.avg(column.latency_ms),
            func.count(case((column.low_confidence, 1))),
            func.count(column.sub_query_id.distinct()),
            func.count(case((column.round > 1, column.sub_query_id)).distinct()),
        ).where(column.namespace == self._namespace)
        with self._database.read() as connection:
            count, latency, flagged, sub_queries, repeated = connection.execute(query).one()
        return Telemetry(
            query_count=count,
            mean_latency_ms=round(latency or 0.0, 1),
            re_retrieval_rate=round(repeated / max(sub_queries, 1), 3),
            low_confidence_rate=round(flagged / max(count, 1), 3),
        )

    def _last_round(self, sub_query_id: str) -> int:
        since = time.time() - ROUND_MEMORY_SECONDS
        for entry in self._unwritten.newest_first():
            if (entry["namespace"], entry["sub_query_id"]) == (self._namespace, sub_query_id):
                return entry["round"] if entry["at"] > since else 0
        with self._database.read() as connection:
            row = _LAST_ROUND.first(
                connection, namespace=self._namespace, sub_query=sub_query_id, since=since
            )
        return row.round if row else 0
