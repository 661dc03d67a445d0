"""The facade as a remote caller has it: one namespace, no paths, and no writes without the right."""

import re
from collections.abc import Iterable
from pathlib import PurePath, PureWindowsPath
from typing import Any, BinaryIO

from sourcebook.backends.store import jobs
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.rows import UPLOAD_PREFIX
from sourcebook.core.book import PathLike, Sourcebook
from sourcebook.core.inventory import Inventory
from sourcebook.core.jobs.inputs import ReadRequest
from sourcebook.core.jobs.runner import JobRunner
from sourcebook.core.viewer.pages import PagePicture, page_picture
from sourcebook.core.viewer.passage_context import Setting, setting_of
from sourcebook.errors import ForbiddenError, NotFoundError
from sourcebook.ingest.addresses import parse_url, shown
from sourcebook.ingest.items import labels_of
from sourcebook.ingest.workers import Workers
from sourcebook.interfaces.tenants.access_control import confined
from sourcebook.interfaces.tenants.uploads import IfExists, place_upload
from sourcebook.readers import format_of
from sourcebook.records import Health, IngestReport, Job, Upload
from sourcebook.search import lookup
from sourcebook.search.memory import VectorMemory
from sourcebook.search.pins import follow
from sourcebook.text.limits import check_name
from sourcebook.text.passages import citation_of

_URL = re.compile(r"(?i)https?://")


@confined(reading=("get", "search", "search_passages"), writing=("set", "delete", "set_passages"))
class TenantVectors(VectorMemory):
    def __init__(self, corpus: Corpus, read_only: bool) -> None:
        super().__init__(corpus)
        self.read_only = read_only


@confined(
    reading=("entries", "of", "find", "without_copies", "outline", "page", "collections", "folders_left_out")
)
class TenantInventory(Inventory):
    read_only = True


@confined(
    reading=(
        *("get", "list", "read", "resolve", "stats", "search", "ask", "verify", "snapshots", "job"),
        *("original", "setting", "page_picture", "first_pins", "doctor"),
    ),
    writing=(
        *("put_many", "update", "delete", "delete_prefix", "remove", "reindex", "snapshot"),
        *("add", "add_bytes", "take_in", "preview", "start_upload", "start_url", "start_reindex"),
    ),
    unchanged=("scope", "collection", "handle", "close", "put", "documents", "search_log"),
)
class Tenant(Sourcebook):
    """Made by `Host.tenant`. Labels and passwords are as for `Sourcebook.add`."""

    def __init__(self, book: Sourcebook, namespace: str, read_only: bool, runner: JobRunner) -> None:
        vars(self).update(vars(book.namespace(namespace).handle(reread=not read_only)))
        self.own_namespace, self.read_only = namespace, read_only
        self._jobs = runner

    @property
    def vectors(self) -> VectorMemory:
        return TenantVectors(self._corpus, self.read_only)

    @property
    def inventory(self) -> Inventory:
        return TenantInventory(self._store, self._corpus)

    def add(self, source: PathLike | Iterable[PathLike], *arguments: Any, **options: Any) -> IngestReport:
        _require_url(source)
        return super().add(source, *arguments, **options)

    def take_in(self, source: Any, *arguments: Any, **options: Any) -> Any:
        if not isinstance(source, Upload):
            _require_url(source)
        return super().take_in(source, *arguments, **options)

    def remove(self, target: PathLike | Iterable[PathLike]) -> IngestReport:
        """One document, snapshot, or failed upload or URL. The name is never tried as a path."""
        collections = {self._key.collection, *self._store.collections(self._key)}
        corpora = (self._store.corpus(self._key._replace(collection=name)) for name in collections)
        entries = (entry for corpus in corpora for entry in Inventory(self._store, corpus).entries())
        if not any(target == (entry.doc_id or _unless_path(entry.source)) for entry in entries):
            raise NotFoundError(f"There is no document {target!r}. Listing the documents shows their ids.")
        return super().remove(target)

    def doctor(self, repair: bool = False) -> Health:
        if repair:
            raise ForbiddenError("Only the server's operator can repair, with `sourcebook doctor --repair`.")
        return super().doctor()

    def first_pins(self, doc_ids: Iterable[str]) -> dict[str, str]:
        with self._corpus.read() as view:
            return lookup.first_pins(view, doc_ids)

    def setting(self, citation: str, quote: str | None) -> Setting:
        with self._current_target(citation, quote).read() as view:
            return setting_of(view, citation, quote)

    def page_picture(
        self, workers: Workers, citation: str, quote: str | None, page: int | None
    ) -> PagePicture:
        return page_picture(
            self._current_target(citation, quote), workers, self.settings, citation, quote, page
        )

    def start_upload(
        self,
        name: str,
        file: BinaryIO,
        *,
        if_exists: IfExists = "update",
        embed: bool,
        passwords: list[str],
        **labels: Any,
    ) -> Job:
        """What can be refused at once is."""
        name = PureWindowsPath(check_name("The file name", name)).name
        format_of(name)
        data = file.read()
        with self._corpus.read() as view:
            name, given = place_upload(view, name, data, labels_of(**labels), if_exists)
        return self._jobs.submit(
            self._corpus, UPLOAD_PREFIX + name, ReadRequest(given, embed, passwords, data=data)
        )

    def start_url(
        self, url: str, *, scope_token: str | None, embed: bool, passwords: list[str], **labels: Any
    ) -> Job:
        target = parse_url(url)
        request = ReadRequest(labels_of(**labels), embed, passwords, str(target), scope_token)
        return self._jobs.submit(self._corpus, shown(target), request)

    def start_reindex(self, doc_id: str | None, passwords: list[str]) -> Job:
        source = jobs.REREAD_PREFIX + ("every document" if doc_id is None else check_name("doc_id", doc_id))
        return self._jobs.submit(self._corpus, source, ReadRequest({}, True, passwords, doc_id=doc_id))

    def job(self, job_id: str) -> Job:
        return jobs.get(self._store.database, self._key.namespace, job_id)

    def _current_target(self, citation: str, quote: str | None) -> Corpus:
        """Like `_current`, and if a pin leads to another document, that is brought up to date too."""
        with self._current(citation).read() as view:
            doc_id, ordinal, _ = follow(view, citation, quote)
        return self._current(citation_of(doc_id, ordinal))


def _require_url(source: object) -> None:
    if not isinstance(source, str) or not _URL.match(source):
        raise ForbiddenError("A remote caller can add an http(s) URL or upload a file, not name a path.")


def _unless_path(source: str | None) -> str | None:
    return None if source and PurePath(source).is_absolute() else source
