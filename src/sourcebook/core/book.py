"""The Sourcebook facade: the one API that every interface translates to."""

from __future__ import annotations

from typing import IO, TYPE_CHECKING

from sourcebook.backends.models.registry import EmbedFunction, Models
from sourcebook.backends.store.corpus import Store
from sourcebook.backends.store.rows import CorpusKey
from sourcebook.backends.store.search_log import SearchLog
from sourcebook.backends.store.tokens import TokenStore
from sourcebook.core import health
from sourcebook.core.facade.documents import DocumentMethods
from sourcebook.core.facade.files import FileMethods
from sourcebook.core.facade.questions import QuestionMethods
from sourcebook.core.facade.tables import TableMethods
from sourcebook.core.inventory import Inventory
from sourcebook.core.services import Services
from sourcebook.ingest.paths import PathLike, resolve
from sourcebook.records import Health, Progress, Stats
from sourcebook.settings import Settings, default_store, load_settings
from sourcebook.text.limits import check_name

if TYPE_CHECKING:
    from sourcebook.backends.store.archive import Archived
    from sourcebook.search.memory import VectorMemory


class Sourcebook(QuestionMethods, TableMethods, FileMethods, DocumentMethods):
    """A handle on one corpus of a store. Threads may share it, and processes may share the store.

    Args:
        path: The store's folder. Without it, the store is found as the command line finds it.
        namespace: The namespace within the store.
        collection: The collection within the namespace.
        settings: From `load_settings`. The default reads the environment.
        embedder: A function from texts to their vectors, which replaces the embedding model.
        progress: Called with a stage's name, the steps done and the steps in all.
        create: Whether to create the store if it does not exist.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        namespace: str = "default",
        collection: str = "documents",
        settings: Settings | None = None,
        embedder: EmbedFunction | None = None,
        progress: Progress | None = None,
        create: bool = True,
    ) -> None:
        settings = settings or load_settings()
        self.path = resolve(default_store(settings) if path is None else path)
        key = CorpusKey(
            check_name("namespace", namespace), "global", "", check_name("collection", collection)
        )
        store = Store(self.path, settings, create=create)
        super().__init__(Services(store, key, Models(settings, embedder, progress), settings, progress))

    def stats(self) -> Stats:
        """Return the corpus's counts, and the gaps in what it holds."""
        return health.stats(self.services)

    def doctor(self, repair: bool = False) -> Health:
        """Check the catalog, the indexes, the models and the followed files. `repair` fixes what it can."""
        return health.examine(self.services, repair=repair)

    def export_archive(self, file: IO[bytes]) -> Archived:
        """Write the whole store, with every namespace, to the binary stream `file`."""
        from sourcebook.backends.store import archive

        return archive.write(self.services.store.database, file, self.services.progress)

    def import_archive(self, file: IO[bytes]) -> Archived:
        """Fill a new store from the archive in the binary stream `file`, whole or not at all."""
        from sourcebook.backends.store import archive, backlog

        store = self.services.store
        contents = archive.read(store.database, file, self.settings.max_doc_mb, self.services.progress)
        for key in backlog.indexed(store.database):
            contents.gaps.extend(store.corpus(key).update_indexes())
        return contents

    @property
    def location(self) -> str:
        """Where the documents are: the store's folder, or its database's URL without the password."""
        database = self.services.store.database
        return database.location if database.is_shared else str(self.path)

    @property
    def vectors(self) -> VectorMemory:
        """The vectors that callers computed themselves and stored in this corpus."""
        from sourcebook.search.memory import VectorMemory

        return VectorMemory(self.services.corpus)

    @property
    def inventory(self) -> Inventory:
        """The corpus's documents, outlines, pages and followed folders, for browsing."""
        return Inventory(self.services.store, self.services.corpus)

    @property
    def search_log(self) -> SearchLog:
        """The namespace's record of searches, from which the retrieval statistics come."""
        return self.services.search_log

    @property
    def tokens(self) -> TokenStore:
        """The bearer tokens of the whole store."""
        return TokenStore(self.services.store.database)
