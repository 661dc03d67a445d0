"""What a remote caller may browse: the inventory, passages in their context, and search statistics."""

from collections.abc import Iterable
from dataclasses import replace

from sourcebook.backends.store.corpus import Corpus
from sourcebook.core.inventory import Inventory
from sourcebook.core.viewer.pages import PagePicture, page_picture
from sourcebook.core.viewer.passage_context import PassageContext, context_around
from sourcebook.ingest.workers import Workers
from sourcebook.interfaces.tenants.access_control import AccessGuard
from sourcebook.records import Entry, Heading, Hit, Telemetry
from sourcebook.search import lookup
from sourcebook.search.pins import follow
from sourcebook.text.passages import citation_of


class TenantInventory:
    """The methods of `Inventory` that reveal no path on the server."""

    def __init__(self, guard: AccessGuard) -> None:
        self._guard, self._inventory = guard, Inventory(guard.services.store, guard.services.corpus)
        self.collection = self._inventory.collection

    def entries(self, containing: str = "") -> list[Entry]:
        with self._guard.reading() as sanitize:
            return [sanitize.entry(entry) for entry in self._inventory.entries(containing)]

    def labels(self) -> dict[str, list[str]]:
        with self._guard.reading():
            return self._inventory.labels()

    def of(self, doc_ids: Iterable[str]) -> dict[str, Entry]:
        with self._guard.reading() as sanitize:
            return {doc_id: sanitize.entry(entry) for doc_id, entry in self._inventory.of(doc_ids).items()}

    def find(self, name: str) -> Entry | None:
        with self._guard.reading() as sanitize:
            entry = self._inventory.find(name)
            return entry and sanitize.entry(entry)

    def outline(self, doc_id: str) -> list[Heading]:
        with self._guard.reading():
            return self._inventory.outline(doc_id)

    def page(self, doc_id: str, page: int) -> list[Hit]:
        with self._guard.reading() as sanitize:
            return sanitize.hits(self._inventory.page(doc_id, page))

    def collections(self) -> list[str]:
        with self._guard.reading():
            return self._inventory.collections()

    def folders_left_out(self) -> int:
        with self._guard.reading():
            return self._inventory.folders_left_out()


class TenantViewer:
    """What the web app needs to show a cited passage."""

    def __init__(self, guard: AccessGuard) -> None:
        self._guard, self._services = guard, guard.services

    def first_pins(self, doc_ids: Iterable[str]) -> dict[str, str]:
        """Return the pin of each document's first passage, by its id."""
        with self._guard.reading(), self._services.corpus.read() as view:
            return lookup.first_pins(view, doc_ids)

    def passage(self, citation: str, quote: str | None) -> PassageContext:
        """Return a passage with those around it in its section, slide or page."""
        with self._guard.reading() as sanitize:
            with self._current_corpus(citation, quote).read() as view:
                context = context_around(view, citation, quote)
            before, after = sanitize.hits(context.before), sanitize.hits(context.after)
            return replace(context, hit=sanitize.hit(context.hit), before=before, after=after)

    def page(self, workers: Workers, citation: str, quote: str | None, page: int | None) -> PagePicture:
        """Return a picture of the passage's page, or of another `page` of its document."""
        with self._guard.reading() as sanitize:
            corpus = self._current_corpus(citation, quote)
            picture = page_picture(corpus, workers, self._services.settings, citation, quote, page)
            return replace(picture, note=picture.note and sanitize.text(picture.note))

    def _current_corpus(self, citation: str, quote: str | None) -> Corpus:
        """Bring the cited document up to date, and also the one that its pin now leads to."""
        with self._services.current_corpus_of(citation).read() as view:
            doc_id, ordinal, _ = follow(view, citation, quote)
        return self._services.current_corpus_of(citation_of(doc_id, ordinal))


class TenantSearchLog:
    """The search statistics of the caller's namespace."""

    def __init__(self, guard: AccessGuard) -> None:
        self._guard, self._log = guard, guard.services.search_log

    def telemetry(self) -> Telemetry:
        with self._guard.reading():
            return self._log.telemetry()
