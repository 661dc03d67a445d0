"""The parts that work on one corpus. The facade, the agent, jobs and tenants are all built on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sourcebook.backends.models.registry import Models
from sourcebook.backends.store.corpus import Corpus, Store
from sourcebook.backends.store.limit import Limit
from sourcebook.backends.store.rows import SNAPSHOT_ID_PREFIX, CorpusKey
from sourcebook.backends.store.search_log import SearchLog
from sourcebook.core.embedding import EmbeddingBacklog
from sourcebook.core.freshness import FreshnessCheck, document_of
from sourcebook.core.ingest_service import IngestService
from sourcebook.records import Gap, Progress, Token
from sourcebook.search.engine import Engine
from sourcebook.settings import Settings


@dataclass(frozen=True, slots=True)
class Services:
    """An open store, one corpus in it, and the models and settings to use. Copies share the store.

    It checks no rights and hides no paths, so it must never reach a remote caller.
    """

    store: Store
    key: CorpusKey
    models: Models
    settings: Settings
    progress: Progress | None = None
    may_reread: bool = True
    """Whether a question may write: read a changed file again, or store vectors."""
    wait_for_sync: Callable[[], list[Gap]] = list
    """Waits briefly for this process's background sync, and returns gaps for what it has not finished."""

    @property
    def corpus(self) -> Corpus:
        return self.store.corpus(self.key)

    @property
    def ingest(self) -> IngestService:
        return IngestService(self.corpus, self.models, self.settings, self.progress)

    @property
    def embedding(self) -> EmbeddingBacklog:
        return EmbeddingBacklog(self.corpus, self.models, self.progress)

    @property
    def search_log(self) -> SearchLog:
        return SearchLog(self.store.database, self.key.namespace, self.store.limit)

    def on(self, key: CorpusKey) -> "Services":
        """Return the same services for another corpus of the store."""
        return replace(self, key=key)

    def limited(self, limit: Limit | None) -> "Services":
        return self if limit == self.store.limit else replace(self, store=self.store.limited(limit))

    def for_token(self, token: Token) -> "Services":
        """Return the services in a token's namespace, and under its limit."""
        services = self.on(self.key._replace(namespace=token.namespace)).limited(Limit.of(token))
        if services.store.limit:  # The background sync's gaps name files and count them.
            services = replace(services, wait_for_sync=list)
        # Reading a changed file again is a write.
        return replace(services, may_reread=False) if token.read_only else services

    def for_request(
        self, progress: Progress | None = None, *, wait_for_models: bool = True, reread: bool = True
    ) -> "Services":
        """Return a copy with the options of `Sourcebook.handle`. It never regains the right to reread."""
        models = self.models.handle(progress, wait_for_models)
        return replace(self, progress=progress, models=models, may_reread=self.may_reread and reread)

    def freshness(self) -> FreshnessCheck:
        """Return a new check for changed files, to be used for one request."""
        # A file is read again on the operator's behalf, and may then lie outside the caller's limit.
        reread = self.limited(None).ingest.sync_files if self.may_reread else None
        return FreshnessCheck(self.corpus, reread)

    def engine(self, *, refresh: bool = True) -> Engine:
        """Return a search engine for one request. Without `refresh`, it only reports a changed file."""
        freshness = self.freshness() if refresh else None
        return Engine(
            self.corpus, self.models, self.embedding.embed_if_small, freshness, may_write=self.may_reread
        )

    def corpus_of(self, citation: str) -> Corpus:
        """Return the corpus that a citation points into. A snapshot has a collection of its own."""
        if citation.startswith(SNAPSHOT_ID_PREFIX):
            from sourcebook.ingest import snapshots

            return snapshots.holder(self.store, self.key, citation.partition("#")[0]) or self.corpus
        return self.corpus

    def current_corpus_of(self, citation: str) -> Corpus:
        """Bring the cited document up to date and return its corpus, or raise `ChangedFileError`."""
        self.freshness().require_current(document_of(citation))
        return self.corpus_of(citation)
