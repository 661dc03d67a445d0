"""Chooses a store's indexes from its settings. A client library is imported only when it is chosen."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sourcebook.backends.store.database import Database
from sourcebook.backends.store.indexes.inverted import InvertedIndex
from sourcebook.backends.store.indexes.protocols import CorpusIndex
from sourcebook.backends.store.rows import CorpusKey
from sourcebook.errors import MissingExtraError
from sourcebook.settings import Settings

if TYPE_CHECKING:
    from sourcebook.backends.store.indexes.chroma_client import ChromaFolder, ChromaServer
    from sourcebook.backends.store.indexes.opensearch_cluster import Cluster


class Backends:
    """Holds the connections that a store's corpora share. None is made until an index is used."""

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._open = ExitStack()

    def keywords(self, key: CorpusKey, folder: Path) -> CorpusIndex[Any]:
        if self._cluster is None:
            return InvertedIndex(folder)
        from sourcebook.backends.store.indexes.opensearch import OpenSearchIndex

        return OpenSearchIndex(self._database, key, folder, self._cluster)

    def vectors(self, key: CorpusKey, folder: Path) -> CorpusIndex[Any]:
        if self._chroma:
            from sourcebook.backends.store.indexes.chroma import ChromaIndex

            return ChromaIndex(self._database, key, folder, self._chroma)
        if self._database.is_shared:
            from sourcebook.backends.store.indexes.pgvector import PgvectorIndex

            return PgvectorIndex(self._database, key, folder)
        from sourcebook.backends.store.indexes.int8 import Int8Index

        return Int8Index(folder)

    def close(self) -> None:
        self._open.close()

    @cached_property
    def _cluster(self) -> "Cluster | None":
        settings = self._settings
        if settings.opensearch_url is None:
            return None
        with _needing("opensearch", "SOURCEBOOK_OPENSEARCH_URL"):
            from sourcebook.backends.store.indexes.opensearch_cluster import Cluster
        urls, identity = settings.opensearch_url.get_secret_value(), self._database.identity
        cluster = Cluster(urls, identity, settings.opensearch_shards, settings.opensearch_replicas)
        return self._open.enter_context(closing(cluster))

    @cached_property
    def _chroma(self) -> "ChromaServer | ChromaFolder | None":
        place = self._settings.chroma_url or self._settings.chroma_path
        if place is None:
            return None
        with _needing("chroma", "Keeping vectors in Chroma"):
            from sourcebook.backends.store.indexes.chroma_client import ChromaServer, folder_at
        chroma = folder_at(place) if isinstance(place, Path) else ChromaServer(place.get_secret_value())
        return self._open.enter_context(closing(chroma))


@contextmanager
def _needing(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise MissingExtraError.for_extra(extra, purpose) from error
