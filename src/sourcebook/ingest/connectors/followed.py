"""A remote source as the catalog knows it, from which a connector makes its items."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from sourcebook.backends.store import sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.remotes import Remote
from sourcebook.backends.store.sources import Source
from sourcebook.errors import UnsupportedFormatError
from sourcebook.ingest.connectors.protocol import Listing
from sourcebook.ingest.ignore_rules import ListedRules
from sourcebook.ingest.items import File, IngestItem, Labels
from sourcebook.ingest.recipes import Recipes
from sourcebook.readers import format_of
from sourcebook.readers.file_names import is_hidden_or_a_tools, is_temporary
from sourcebook.records import Problem
from sourcebook.settings import FILE_NAME, Settings


@dataclass
class Followed:
    corpus: Corpus
    settings: Settings
    remote: Remote
    given: Labels | None = None
    """The labels of the `add` that is running. In a refresh it is None."""

    @cached_property
    def known(self) -> dict[str, Source]:
        """The items that earlier syncs read."""
        with self.corpus.read() as view:
            return sources.of_root(view, self.remote.url)

    @cached_property
    def _recipes(self) -> Recipes:
        return Recipes(self.settings)

    def item(
        self, source: str, doc_id: str, name: str, version: str | None = None, size: int = 0
    ) -> IngestItem:
        known = self.known.get(source)
        if known is None:  # It may have come with another source.
            with self.corpus.read() as view:
                known = sources.named(view, [source]).get(source)
        by_name = self.given is not None and self.remote.kind in ("page", "crawl")
        file = File(self.remote.url, version, size, self.remote.labels, on_request=by_name)
        return IngestItem(source, doc_id, name, "", bytes, self.given or {}, known, file)

    def stored_version(self, item: IngestItem) -> str | None:
        """Return the version that the store holds, unless even that one would have to be read again."""
        known = self.known.get(item.source)
        return known.stamp if known and not known.error and self._recipes.is_current(item) else None

    def list_file(
        self, listing: Listing, rules: ListedRules, source: str, path: str, version: str | None, size: int = 0
    ) -> None:
        """List the file at a relative `path` of a repository or bucket, unless a folder would skip it."""
        file = PurePosixPath(path)
        if is_temporary(file.name) or file.name == FILE_NAME or any(map(is_hidden_or_a_tools, file.parts)):
            listing.skipped.append(Problem(source, "It is hidden or temporary, or belongs to a tool."))
            return
        if rule_file := rules.ignored_by(path):
            listing.skipped.append(Problem(source, f"It is ignored by {rule_file}."))
            return
        try:
            kind = format_of(file.name)
        except UnsupportedFormatError as error:
            listing.skipped.append(Problem(source, str(error), error.code))
        else:
            doc_id = self.remote.name if source == self.remote.url else f"{self.remote.name}/{path}"
            item = self.item(source, doc_id, file.stem, version, size)
            listing.items.append(replace(item, kind=kind))
