"""A store, and the handle on one of its corpora that keeps the catalog and the indexes in step."""

import copy
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import select

from sourcebook.backends.store import purges, released_vectors, term_counts, vectors
from sourcebook.backends.store.connect import open_database
from sourcebook.backends.store.database import Database
from sourcebook.backends.store.focus import Viewpoint
from sourcebook.backends.store.indexes.backends import Backends
from sourcebook.backends.store.indexes.follower import Follower, fitting, unless_damaged
from sourcebook.backends.store.indexes.generations import Generations
from sourcebook.backends.store.indexes.protocols import KeywordSearcher, OutOfStepError, VectorSearcher
from sourcebook.backends.store.limit import Limit
from sourcebook.backends.store.prepared_chunks import prepare
from sourcebook.backends.store.quota import Quotas
from sourcebook.backends.store.relocation import locate_project
from sourcebook.backends.store.rows import CorpusKey, NewDocument, Place, Posting
from sourcebook.backends.store.schema import corpora
from sourcebook.backends.store.view import View
from sourcebook.backends.store.writer import Writer
from sourcebook.errors import IndexUnavailableError, StoreError
from sourcebook.records import Gap
from sourcebook.settings import Settings
from sourcebook.text.hashes import hash_of

INDEX_FROM_CHUNKS = 1000
"""A smaller corpus is scored straight from the catalog, and costs no files."""
MAX_LAG = 300
"""Changed documents and chunks that a search scores from the catalog before it updates an index."""
MAX_UNINDEXED = 50_000
"""The most that a search scores from the catalog in place of an index server."""
_PAUSE_SECONDS = 0.006
"""Between the steps of a large write. Those who wait for the lock do not queue, but try every 2 ms."""

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class SearchSnapshot:
    """A catalog snapshot, with indexes that are at most as new as it."""

    view: View
    keywords: KeywordSearcher | None
    vectors: VectorSearcher | None
    gaps: Sequence[Gap] = ()
    """The index servers that failed."""
    places: dict[int, Place | Posting] = field(default_factory=dict, init=False)
    """By id, the chunks that the search has read so far."""


def _keyword_lag(view: View, searcher: KeywordSearcher | None) -> int:
    if searcher is None:
        return view.chunk_count if view.chunk_count > INDEX_FROM_CHUNKS else 0
    changes = searcher.tail.changes(view)
    return len(changes) + sum(changes.values())


def _vector_lag(view: View, searcher: VectorSearcher | None) -> int:
    if searcher is None and view.chunk_count <= INDEX_FROM_CHUNKS:
        return 0
    newer = vectors.count_after(view, searcher.last_id) if searcher else view.chunk_count
    return max(0, newer - vectors.pending_count(view)) if newer else 0


class Corpus:
    """One corpus's transactions and indexes."""

    def __init__(self, database: Database, backends: Backends, quotas: Quotas, key: CorpusKey) -> None:
        self.database, self._quotas = database, quotas
        self.key = key
        name = hash_of(repr((database.identity, *key)))[:24]
        self._backends, self._folder = backends, database.folder / "index" / name
        self._focus: Viewpoint | None = None
        self.limit: Limit | None = None
        index = backends.keywords(key, self._folder / "keywords")
        self._keywords = Follower("keyword index", index, self.read, _keyword_lag)

    def focused(self, viewpoint: Viewpoint | None) -> "Corpus":
        """Return the same corpus and open indexes, showing only a folder and what was added through it."""
        return self._seen(viewpoint, self.limit)

    def limited(self, limit: Limit | None) -> "Corpus":
        """Return the same corpus under a token's limit. Lift one only for work that the caller never sees."""
        return self._seen(self._focus, limit)

    def _seen(self, viewpoint: Viewpoint | None, limit: Limit | None) -> "Corpus":
        if (viewpoint, limit) == (self._focus, self.limit):
            return self
        other = copy.copy(self)
        other._focus, other.limit, other._vectors = viewpoint, limit, self._vectors
        return other

    @cached_property
    def _vectors(self) -> Follower[VectorSearcher]:
        index = self._backends.vectors(self.key, self._folder / "vectors")
        return Follower("vector index", index, self.read, _vector_lag)

    @contextmanager
    def read(self) -> Iterator[View]:
        with self.database.read() as connection:
            yield View(connection, self.key, self._focus, self.limit, self.database.cache)

    def prepare(self, document: NewDocument) -> NewDocument:
        """Do the slow part of storing a document. Call it before `write`, which holds up other writers."""
        return prepare(document, compress=not self.database.is_shared)

    @contextmanager
    def write(self) -> Iterator[Writer]:
        """Open a write on the catalog alone. Searches see the change at once, whatever the indexes hold."""
        with ExitStack() as until_committed, self._transaction() as writer:
            yield writer
            if not (is_large := writer.added_large or writer.deleted_large):
                writer.settle_some()  # In case the writer of a large document was killed.
            elif writer.added_large and not self._keywords.is_shared:
                with suppress(OSError):  # Or a search might begin to index it, and wait for that.
                    until_committed.enter_context(self._index_files()[0].lock(wait=False))
        if writer.added_large:
            self.update_indexes(with_vectors=False)
        if is_large and self.settle():
            with suppress(StoreError):
                self.database.scrub()  # The write-ahead log has grown to the document's size.

    def settle(self) -> bool:
        """Finish what large documents left, letting other writers in between. Return false if that failed.

        Results are the same before and after, but deleted terms and vectors are in the catalog until then.
        """
        with self.read() as view:
            at = view.connection, view.id
            has_work = not (term_counts.is_settled(*at) and released_vectors.is_settled(*at))
        try:
            while has_work:
                time.sleep(_PAUSE_SECONDS)
                with self._transaction() as writer:
                    has_work = writer.settle_some()
        except StoreError as error:
            log.warning("A large write is stored, but later writes must tidy up after it. %s", error)
        return not has_work

    @contextmanager
    def _transaction(self) -> Iterator[Writer]:
        with self.database.write() as connection:
            writer = Writer(connection, self.key, self._quotas, self._focus, self.limit, self.database.cache)
            # After a restore from a backup, new writes would reuse numbers that an index has already seen.
            for files in self._index_files():
                files.withdraw_if_past(writer.seq)
            yield writer
            writer.finish()

    def search(self, run: Callable[[SearchSnapshot], T], *, with_vectors: bool) -> T:
        """Run a search on one consistent reading. A lagging or damaged index costs time, never results.

        If an index server fails, the reading has a gap; for a corpus too large to scan, the error is raised.
        """
        try:
            return self._search_in_step(run, with_vectors)
        except IndexUnavailableError as error:
            with self.read() as view:
                if view.chunk_count > MAX_UNINDEXED:
                    raise
                gap = Gap(error.code, "indexes", f"Every passage was scored, which is slow. {error}")
                return run(SearchSnapshot(view, None, None, [gap]))

    def update_indexes(
        self,
        *,
        with_vectors: bool = True,
        shared_only: bool = False,
        verify: bool = False,
        rebuild: bool = False,
    ) -> list[Gap]:
        """Bring the indexes up to date, and return a gap for each index server that failed.

        An index that another process is updating is skipped, unless it is to be rebuilt.
        """
        return [
            gap
            for follower in self._followers(with_vectors)
            if follower.is_shared or not shared_only
            for gap in follower.update(wait=rebuild, verify=verify, rebuild=rebuild)
        ]

    def purge_indexes(self) -> list[Gap]:
        """Rebuild this machine's index files without deleted text, and have the index servers delete it."""
        followers = self._followers(with_vectors=True)
        for follower, files in zip(followers, self._index_files(), strict=True):
            if follower.is_shared and files.current():  # From when the store was used without the server.
                with files.lock(wait=True):
                    files.clear()
        return [gap for one in followers for gap in one.update(wait=True, rebuild=not one.is_shared)]

    def follow_purge(self) -> list[Gap]:
        """Rebuild this machine's index files if they are older than a purge made by another replica."""
        with self.read() as view:
            purged_at = purges.last(view)
        return self.purge_indexes() if any(files.predates(purged_at) for files in self._index_files()) else []

    def index_faults(self) -> list[Gap]:
        faults = [gap for follower in self._followers(with_vectors=True) for gap in follower.faults()]
        with self._pinned(with_vectors=True) as (_, lagging):
            for follower, lag in lagging.items():
                message = f"It is {lag:,} changes behind, which slows the next search. `--repair` updates it."
                faults.append(Gap("index_lag", follower.name, message))
        return faults

    def _followers(self, with_vectors: bool) -> list[Follower[Any]]:
        return [self._keywords, self._vectors] if with_vectors else [self._keywords]

    def _index_files(self) -> list[Generations]:
        return [Generations(self._folder / name) for name in ("keywords", "vectors")]

    @contextmanager
    def _pinned(self, with_vectors: bool) -> Iterator[tuple[SearchSnapshot, dict[Follower[Any], int]]]:
        """Open the indexes and then the catalog snapshot. The other order would serve deleted text.

        Also yields the indexes that are more than `MAX_LAG` behind, and by how much.
        """
        keywords = self._keywords.begin_pin()
        scanner = self._vectors.begin_pin() if with_vectors else lambda _view: None
        with self.read() as view:
            reading = SearchSnapshot(view, fitting(keywords(view), view), fitting(scanner(view), view))
            lags: dict[Follower[Any], int] = {self._keywords: _keyword_lag(view, reading.keywords)}
            if with_vectors:
                lags[self._vectors] = _vector_lag(view, reading.vectors)
            yield reading, {follower: lag for follower, lag in lags.items() if lag > MAX_LAG}

    def _search_in_step(self, run: Callable[[SearchSnapshot], T], with_vectors: bool) -> T:
        # Most often the server has only been fed since the snapshot was taken.
        for _ in range(2):
            with suppress(OutOfStepError):
                return self._search_once(run, with_vectors)
        self.update_indexes(with_vectors=with_vectors, verify=True)
        try:
            return self._search_once(run, with_vectors)
        except OutOfStepError as error:
            raise IndexUnavailableError(f"{error} Retry, or run `sourcebook doctor --repair`.") from error

    def _search_once(self, run: Callable[[SearchSnapshot], T], with_vectors: bool) -> T:
        with self._pinned(with_vectors) as (reading, lagging):
            if not lagging:
                pins = zip(self._followers(with_vectors), (reading.keywords, reading.vectors), strict=False)
                outages = [gap for follower, pin in pins if pin is None for gap in follower.outage()]
                return self._run(run, replace(reading, gaps=outages) if outages else reading)
        failures = [gap for follower in lagging for gap in follower.update_unless_backing_off()]
        with self._pinned(with_vectors) as (reading, lagging):
            for follower, lag in lagging.items():
                if follower.is_shared and lag > MAX_UNINDEXED:
                    cause = next((gap.message for gap in failures), "Retry when it has caught up.")
                    raise IndexUnavailableError(f"The {follower.name} is {lag:,} changes behind. {cause}")
            return self._run(run, replace(reading, gaps=failures))

    def _run(self, run: Callable[[SearchSnapshot], T], reading: SearchSnapshot) -> T:
        keywords = reading.keywords if self._keywords.is_shared else None
        scanner = reading.vectors if reading.vectors and self._vectors.is_shared else None
        if keywords is reading.keywords and scanner is reading.vectors:
            return run(reading)
        if results := unless_damaged(lambda: [run(reading)]):
            return results[0]
        # Raises again if the files were not to blame.
        result = run(replace(reading, keywords=keywords, vectors=scanner))
        self.purge_indexes()
        return result


class Store:
    """One catalog and its corpora."""

    OPEN_CORPORA = 64

    def __init__(self, folder: Path, settings: Settings, *, create: bool) -> None:
        self.settings = settings
        self.database = open_database(folder, settings, create=create)
        self.database.project = locate_project(self.database)
        self._focus: Viewpoint | None = None
        self.limit: Limit | None = None
        self._backends = Backends(self.database, settings)
        self.quotas = Quotas(settings)
        # Bounded, since each open index holds some files.
        self._open = lru_cache(self.OPEN_CORPORA)(
            lambda key: Corpus(self.database, self._backends, self.quotas, key)
        )

    def corpus(self, key: CorpusKey) -> Corpus:
        return self._open(key).focused(self._focus).limited(self.limit)

    def focused(self, viewpoint: Viewpoint) -> "Store":
        """Return the same open store, with all its corpora focused on a folder."""
        other = copy.copy(self)
        other._focus = viewpoint
        return other

    def limited(self, limit: Limit | None) -> "Store":
        """Return the same open store, with all its corpora under a token's limit."""
        other = copy.copy(self)
        other.limit = limit
        return other

    def collections(self, key: CorpusKey) -> list[str]:
        """Return the collections that hold documents, in the same namespace and scope as `key`."""
        query = select(corpora.c.collection).where(corpora.c.documents > 0).order_by(corpora.c.collection)
        with self.database.read() as connection:
            alike = query.filter_by(namespace=key.namespace, scope=key.scope, owner=key.owner)
            names = list(connection.scalars(alike))
            if self._focus is None and self.limit is None:
                return names
            seen = (self._focus, self.limit, self.database.cache)
            views = (View(connection, key._replace(collection=name), *seen) for name in names)
            return [view.key.collection for view in views if view.documents(limit=1)]

    def disk_bytes(self) -> int:
        total = self.database.server_bytes()
        for path in self.database.folder.rglob("*"):
            try:
                total += path.stat().st_size
            except FileNotFoundError:  # An index merge removed it meanwhile.
                continue
        return total

    def close(self) -> None:
        self._open.cache_clear()
        self._backends.close()
        self.database.close()
