"""A store, and the handle on one of its corpora that keeps the catalog and the indexes in step."""

import copy
import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from sqlalchemy import select

from sourcebook.errors import SourcebookError
from sourcebook.settings import Settings
from sourcebook.store import focus, vectors
from sourcebook.store.database import Database, open_database
from sourcebook.store.generations import Generations
from sourcebook.store.keyword_index import KeywordIndex, KeywordSearcher
from sourcebook.store.rows import CorpusKey
from sourcebook.store.schema import corpora
from sourcebook.store.view import View
from sourcebook.store.writer import Writer

if TYPE_CHECKING:
    from sourcebook.store.vector_index import VectorIndex, VectorSearcher

INDEX_FROM_CHUNKS = 1000
"""A smaller corpus is scored straight from the catalog, and costs no files."""
MAX_LAG = 300
"""Changed documents and chunks that a search scores from the catalog before it updates an index."""

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Reading:
    """A catalog snapshot, with indexes that are at most as new as it."""

    view: View
    keywords: KeywordSearcher | None
    vectors: "VectorSearcher | None"

    def keyword_lag(self) -> int:
        if self.keywords is None:
            return self.view.chunk_count if self.view.chunk_count > INDEX_FROM_CHUNKS else 0
        changes = self.keywords.tail(self.view).changes
        return len(changes) + sum(changes.values())

    def vector_lag(self) -> int:
        if self.vectors is None and self.view.chunk_count <= INDEX_FROM_CHUNKS:
            return 0
        newer = (
            vectors.count_after(self.view, self.vectors.last_id) if self.vectors else self.view.chunk_count
        )
        return max(0, newer - vectors.pending_count(self.view)) if newer else 0


class Corpus:
    def __init__(self, database: Database, key: CorpusKey) -> None:
        self.database = database
        self.key = key
        name = hashlib.sha256(repr((database.identity, *key)).encode()).hexdigest()[:24]
        self._folder = database.folder / "index" / name
        self._keywords = KeywordIndex(self._folder / "keywords")
        self._focus: str | None = None

    def focused(self, folder: str | None) -> "Corpus":
        """The same corpus and open indexes, whose reads leave out the other followed folders."""
        if folder == self._focus:
            return self
        other = copy.copy(self)
        other._focus, other._vectors = folder, self._vectors
        return other

    def admit(self, paths: Iterable[str]) -> None:
        """Bring paths into the focus for good. Without one, everything is seen already."""
        if self._focus:
            with self.write() as writer:
                focus.admit(writer.connection, writer.id, self._focus, paths)

    @cached_property
    def _vectors(self) -> "VectorIndex":
        from sourcebook.store.vector_index import VectorIndex

        return VectorIndex(self._folder / "vectors")

    @contextmanager
    def read(self) -> Iterator[View]:
        with self.database.read() as connection:
            yield View(connection, self.key, self._focus)

    @contextmanager
    def write(self) -> Iterator[Writer]:
        """Updates only the catalog. Searches see the change at once, whatever the indexes hold."""
        with self.database.write() as connection:
            writer = Writer(connection, self.key)
            # After a restore from a backup, new writes would reuse numbers that an index has already seen.
            for name in ("keywords", "vectors"):
                Generations(self._folder / name).withdraw_if_past(writer.seq)
            yield writer
            writer.finish()

    @contextmanager
    def pinned(self, *, with_vectors: bool) -> Iterator[Reading]:
        """The indexes are pinned first and the snapshot second; the other order would serve deleted text."""
        keywords = _unless_damaged(self._keywords.pin)
        scanner = _unless_damaged(self._vectors.pin) if with_vectors else None
        with self.read() as view:
            # An index can be ahead only of a catalog that was restored from a backup.
            if keywords and keywords.seq > view.seq:
                keywords = None
            if scanner and (scanner.seq > view.seq or scanner.fingerprint != view.fingerprint):
                scanner = None
            yield Reading(view, keywords, scanner)

    def search(self, run: Callable[[Reading], T], *, with_vectors: bool) -> T:
        """Run a search on one consistent reading. A lagging or damaged index costs time, never results."""
        with self.pinned(with_vectors=with_vectors) as reading:
            if reading.keyword_lag() <= MAX_LAG and (not with_vectors or reading.vector_lag() <= MAX_LAG):
                return self._run(run, reading)
        self.update_indexes(with_vectors=with_vectors)
        with self.pinned(with_vectors=with_vectors) as reading:
            return self._run(run, reading)

    def update_indexes(self, *, with_vectors: bool = True, rebuild: bool = False) -> None:
        """Catch up, unless another process is at it. A rebuild waits, and leaves nothing deleted on disk."""
        with self.read() as view:
            large = view.chunk_count > INDEX_FROM_CHUNKS
        if not large and not self._folder.exists():
            return
        try:
            with self._keywords.generations.lock(wait=rebuild) as held:
                if not held:
                    return
                if rebuild:
                    self._clear_indexes()
                if not _unless_damaged(lambda: self._catch_up(with_vectors)):
                    self._clear_indexes()
                    self._catch_up(with_vectors)
        except (OSError, ValueError) as error:
            log.warning("Cannot write the index %s (%s); searches will be slower.", self._folder, error)

    def _catch_up(self, with_vectors: bool) -> bool:
        with self.pinned(with_vectors=with_vectors) as reading:
            if reading.keyword_lag():
                self._keywords.update(reading.view, reading.keywords)
            if with_vectors and reading.vector_lag():
                self._vectors.update(reading.view, reading.vectors)
        return True

    def _clear_indexes(self) -> None:
        for index in (self._keywords, self._vectors):
            if index.generations.folder.exists():
                index.generations.clear()

    def _run(self, run: Callable[[Reading], T], reading: Reading) -> T:
        if reading.keywords is None and reading.vectors is None:
            return run(reading)
        results = _unless_damaged(lambda: [run(reading)])
        if results:
            return results[0]
        result = run(Reading(reading.view, None, None))  # Raises again if the index was not to blame.
        self.update_indexes(rebuild=True)
        return result


def _unless_damaged(use_index: Callable[[], T]) -> T | None:
    try:
        return use_index()
    except SourcebookError:
        raise
    except BaseException as error:
        # tantivy reports some damage as a Rust panic, which is not an Exception.
        if (
            not isinstance(error, OSError | ValueError | KeyError | TypeError)
            and type(error).__name__ != "PanicException"
        ):
            raise
        log.info("An index is unusable and will be rebuilt from the catalog: %s", error)
        return None


class Store:
    """One catalog and its corpora."""

    OPEN_CORPORA = 64

    def __init__(self, folder: Path, settings: Settings, *, create: bool) -> None:
        self.settings = settings
        self.database = open_database(folder, settings, create=create)
        # Bounded, since each open keyword index holds a thread and some files.
        self.corpus = lru_cache(self.OPEN_CORPORA)(lambda key: Corpus(self.database, key))

    def collections(self, key: CorpusKey) -> list[str]:
        """The collections that hold documents, in the same namespace and scope as `key`."""
        query = select(corpora.c.collection).where(corpora.c.documents > 0).order_by(corpora.c.collection)
        with self.database.read() as connection:
            return list(
                connection.scalars(query.filter_by(namespace=key.namespace, scope=key.scope, owner=key.owner))
            )

    def disk_bytes(self) -> int:
        total = self.database.server_bytes()
        for path in self.database.folder.rglob("*"):
            try:
                total += path.stat().st_size
            except FileNotFoundError:  # An index merge removed it meanwhile.
                continue
        return total

    def close(self) -> None:
        self.corpus.cache_clear()
        self.database.close()
