"""A record of searches, for telemetry and round budgets. It holds pins, and never a query or a passage."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection, case, func, insert, select

from sourcebook.backends.store.database import Database, lock
from sourcebook.backends.store.limit import Limit
from sourcebook.backends.store.schema import searches
from sourcebook.records import Hit, Telemetry
from sourcebook.text.hashes import hash_of
from sourcebook.text.limits import LIMITS, check_count, check_text

ROUND_MEMORY_SECONDS = 600
"""Agents reuse ids such as `q1`, so an id that has rested this long names a new sub-query."""


class SearchLog:
    """One namespace's log, shared by every process that opens the store. Each limit has its own."""

    def __init__(self, database: Database, namespace: str, limit: Limit | None = None) -> None:
        self._database = database
        self._namespace = f"{namespace}\n{hash_of(repr(tuple(limit)))}" if limit else namespace

    def record(
        self, hits: Sequence[Hit], latency_ms: float, sub_query_id: str | None, stated_round: int | None
    ) -> int:
        """Log a search and return its round.

        Searches with one id count upwards, whatever round they state; stating round 1 starts afresh.
        """
        number = 1 if stated_round is None else check_count("round", stated_round, 0, 10**6)
        check_text("sub_query_id", sub_query_id or "", LIMITS["doc_id_chars"])
        with self._database.write() as connection:
            if sub_query_id and stated_round not in (0, 1):
                lock(connection, f"rounds:{self._namespace}:{sub_query_id}")
                number = max(number, self._last_round(connection, sub_query_id) + 1)
            row = {
                "namespace": self._namespace,
                "at": time.time(),
                "latency_ms": latency_ms,
                "sub_query_id": sub_query_id or None,
                "round": number,
                "low_confidence": any(hit.low_confidence for hit in hits),
                "pins": [hit.pin for hit in hits],
            }
            connection.execute(insert(searches), row)
        return number

    def telemetry(self) -> Telemetry:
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

    def _last_round(self, connection: Connection, sub_query_id: str) -> int:
        query = select(searches.c.round).filter_by(namespace=self._namespace, sub_query_id=sub_query_id)
        recent = query.where(searches.c.at > time.time() - ROUND_MEMORY_SECONDS)
        return connection.scalar(recent.order_by(searches.c.id.desc()).limit(1)) or 0
