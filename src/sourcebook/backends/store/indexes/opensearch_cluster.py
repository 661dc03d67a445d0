"""A store's one OpenSearch index, and requests to it that either succeed in full or raise."""

import json
import logging
import secrets
import time
from collections.abc import Iterator, Mapping
from typing import Any

from opensearchpy import OpenSearch, SerializationError, TransportError
from urllib3 import Timeout

from sourcebook.backends.store.indexes.protocols import OutOfStepError
from sourcebook.backends.store.indexes.remote import (
    ANSWER_SECONDS,
    CONNECT_SECONDS,
    WRITE_SECONDS,
    server_url,
    without_password,
)
from sourcebook.errors import IndexUnavailableError
from sourcebook.text.bm25 import K1, B

Json = dict[str, Any]

PAGE = 10_000
"""The most hits that one search returns."""
_BULK_BYTES = 8_000_000
"""A node takes 100 MB a request, or a tenth of its heap if that is less. Some hosted ones take 10 MB."""
_SEARCH_PAUSES = (0.1, 0.4)
_WRITE_PAUSES = (0.1, 0.2, 0.5, 1, 2, 4)
_PASSING = (409, 429, 502, 503, 504)
"""The statuses of a cluster that is busy, or that is replacing a node."""
_NOT_JSON = "its answer is not JSON"
_MISSING = "index_not_found_exception"
_DELETED = "The OpenSearch index has been deleted."

# BM25's saturation with none of the shard's statistics, which mix corpora and count deleted chunks.
# A term's boost is the only number that a query can pass in, so it carries the corpus's mean length.
_SATURATION = f"doc.freq * {K1 + 1} / (doc.freq + {K1} * ({1 - B} + {B} * doc.length / query.boost))"
_SETTINGS = {
    "similarity.saturation": {"type": "scripted", "script": {"source": _SATURATION}},
    "refresh_interval": -1,  # A feed ends with a refresh, and nothing it wrote counts before that.
    "replication.type": "DOCUMENT",  # So that the refresh reaches the replicas too.
    "max_terms_count": 2**31 - 1,
}
_MAPPINGS = {
    "dynamic": "strict",
    "_source": {"enabled": False},
    "properties": {
        "corpus": {"type": "keyword", "doc_values": False},
        "document": {"type": "keyword", "doc_values": False},
        "seq": {"type": "long"},
        "chunk": {"type": "long", "index": False},
        "marker": {"type": "keyword"},
        "facets": {"type": "keyword", "doc_values": False},
        "terms": {"type": "text", "analyzer": "whitespace", "similarity": "saturation"},
    },
}

# The client logs a traceback for every attempt that fails. What matters of them is raised here.
logging.getLogger("opensearch").propagate = False


class Cluster:
    def __init__(self, urls: str, identity: str, shards: int, replicas: int) -> None:
        nodes = [server_url("SOURCEBOOK_OPENSEARCH_URL", url) for url in urls.strip(", ").split(",")]
        self._place = ", ".join(map(without_password, nodes))
        self._transport = OpenSearch(
            [node.geturl() for node in nodes],
            max_retries=len(nodes) - 1,
            retry_on_timeout=True,
            pool_maxsize=32,
        ).transport
        # Writes demand this alias, so one to a deleted index fails instead of making one with no mappings.
        self._alias = f"sourcebook-{identity}"
        self._layout = {"number_of_shards": shards, "number_of_replicas": replicas}
        # A search and the check that follows it must meet the same copy of each shard.
        self._preference = secrets.token_hex(4)

    def close(self) -> None:
        self._transport.close()

    def exists(self) -> bool:
        return bool(self._send("GET", f"/_cat/aliases/{self._alias}?format=json", None, writes=False))

    def create(self) -> None:
        """Create the index, unless it exists."""
        if self.exists():
            return
        path = f"/{self._alias}-v1"
        body = {"settings": _SETTINGS | self._layout, "mappings": _MAPPINGS, "aliases": {self._alias: {}}}
        for _ in range(2):
            self._send("PUT", path, body, harmless="resource_already_exists_exception")
            if self.exists():
                return
            self._send("DELETE", path, None)  # Someone else made it, with other mappings.
        raise self._failure(f"the index {path} cannot be created")

    def search(self, body: Json) -> Json:
        path = f"/{self._alias}/_search?allow_partial_search_results=false&preference={self._preference}"
        answer: Json = self._send("POST", path, body | {"timeout": f"{ANSWER_SECONDS}s"}, writes=False)
        return answer

    def refresh(self) -> None:
        self._send("POST", f"/{self._alias}/_refresh", None)

    def delete(self, query: Json) -> None:
        """Delete the matches by id.

        `_delete_by_query` would retry for minutes when the cluster refuses writes.
        """
        while True:
            self.refresh()
            hits = self.search({"query": query, "size": PAGE, "sort": "_doc", "_source": False})["hits"][
                "hits"
            ]
            if hits:
                self._bulk([f'{{"delete":{{"_id":"{hit["_id"]}"}}}}\n' for hit in hits])
            if len(hits) < PAGE:
                return

    def write(self, entries: Mapping[str, Json]) -> None:
        """Write entries by id, so that repeating it does no harm."""
        lines: list[str] = []
        size = 0
        for name, one in entries.items():
            line = f'{{"index":{{"_id":"{name}"}}}}\n{json.dumps(one)}\n'  # ASCII: a byte a character.
            if lines and size + len(line) > _BULK_BYTES:
                self._bulk(lines)
                lines, size = [], 0
            lines.append(line)
            size += len(line)
        self._bulk(lines)

    def _bulk(self, lines: list[str]) -> None:
        """Send a bulk request, and resend what a busy cluster refused."""
        path = f"/{self._alias}/_bulk?require_alias=true&timeout=10s&filter_path=items.*.status,items.*.error"
        for _ in _attempts(_WRITE_PAUSES):
            items = self._send("POST", path, "".join(lines))["items"]
            outcomes = [outcome for item in items for outcome in item.values()]
            refused = [outcome for outcome in outcomes if "error" in outcome]
            if not refused:
                return
            if any(outcome["status"] not in _PASSING for outcome in refused):
                break
            lines = [line for line, outcome in zip(lines, outcomes, strict=True) if "error" in outcome]
        error = min(refused, key=lambda outcome: outcome["status"] in _PASSING)["error"]
        if error["type"] == _MISSING:
            raise OutOfStepError(_DELETED)
        raise self._failure(f"it refused {len(refused):,} passages ({error['type']}: {error.get('reason')})")

    def _send(self, method: str, path: str, body: Any, *, writes: bool = True, harmless: str = "") -> Any:
        timeout: Any = Timeout(connect=CONNECT_SECONDS, read=WRITE_SECONDS if writes else ANSWER_SECONDS)
        for _ in _attempts(_WRITE_PAUSES if writes else _SEARCH_PAUSES):
            try:
                answer = self._transport.perform_request(method, path, body=body, timeout=timeout)
            except SerializationError as error:
                raise self._failure(_NOT_JSON) from error
            except TransportError as error:
                if harmless and error.error == harmless:  # An answer with no body has the error "".
                    return None
                if error.error == _MISSING:
                    raise OutOfStepError(_DELETED) from error
                reason = _reason(error)
                if error.status_code not in _PASSING:
                    raise self._failure(reason) from error
            else:
                if not (reason := _shortfall(answer)):
                    return answer
        raise self._failure(reason)

    def _failure(self, reason: str) -> IndexUnavailableError:
        return IndexUnavailableError(
            f"OpenSearch at {self._place} failed: {reason[:300].rstrip('.')}. "
            "Check that the cluster is healthy, and that SOURCEBOOK_OPENSEARCH_URL is right."
        )


def _attempts(pauses: tuple[float, ...]) -> Iterator[None]:
    yield
    for pause in pauses:
        time.sleep(pause)
        yield


def _reason(error: TransportError) -> str:
    if isinstance(error.status_code, int):
        return str(error)
    return f"no answer ({type(error.info).__name__})"


def _shortfall(answer: Any) -> str:
    """Describe how an answer with status 200 is incomplete, or return an empty string."""
    if not isinstance(answer, dict):
        return "" if isinstance(answer, list) else _NOT_JSON
    shards = answer.get("_shards", {})
    if answer.get("timed_out"):
        return "the request timed out"
    unsearched = "hits" in answer and shards["successful"] < shards["total"]
    return "some shards failed" if unsearched or shards.get("failed") else ""
