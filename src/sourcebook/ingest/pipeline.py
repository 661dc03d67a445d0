"""Schedules one run: skip what is unchanged, parse the rest in workers, and commit in batches."""

import time
from collections.abc import Callable, Iterable, Sequence, Sized
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from sourcebook.backends.store import sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.rows import UPLOAD_PREFIX, numbered
from sourcebook.backends.store.view import unread_of
from sourcebook.errors import TooLargeError
from sourcebook.ingest.items import IngestItem
from sourcebook.ingest.loader import Loaded, load
from sourcebook.ingest.recipes import Recipes
from sourcebook.ingest.recorder import Outcome, Recorder
from sourcebook.ingest.secret_scan import SecretScanner
from sourcebook.ingest.worker import Content, ParseTask, TaskFailure
from sourcebook.ingest.workers import Workers
from sourcebook.readers import ReadOptions
from sourcebook.records import Problem, Progress
from sourcebook.settings import Settings
from sourcebook.text.allowance import Allowance
from sourcebook.text.limits import normal_id
from sourcebook.text.redaction import Redactor

if TYPE_CHECKING:
    from sourcebook.backends.store.jobs import Lease

_BATCH_SECONDS = 0.5
_BATCH_BYTES = 32 * 2**20
_BATCH_ITEMS = 200
_QUEUED_A_WORKER = 32

_Key = tuple[str, str, Redactor]
"""The digest, format and redaction that make two parses equal."""


@dataclass(slots=True)
class _Batch:
    """Outcomes that wait for their commit."""

    outcomes: list[Outcome] = field(default_factory=list)
    results: dict[_Key, Content | TaskFailure] = field(default_factory=dict)
    size: int = 0
    begun: float = field(default_factory=time.monotonic)

    def add(self, loaded: Loaded, result: Content | TaskFailure | None) -> None:
        self.outcomes.append((loaded, result))
        self.size += len(loaded.data)

    @property
    def is_due(self) -> bool:
        full = len(self.outcomes) >= _BATCH_ITEMS or self.size > _BATCH_BYTES
        return full or time.monotonic() - self.begun > _BATCH_SECONDS


class Pipeline:
    """One ingest run. Its workers end with its `with` block.

    What a run adds through a focused corpus is admitted to that focus.
    """

    def __init__(
        self,
        corpus: Corpus,
        settings: Settings,
        *,
        passwords: Sequence[str] = (),
        progress: Progress | None = None,
        on_commit: Callable[[], None] | None = None,
        lease: "Lease | None" = None,
    ) -> None:
        self.focused = corpus
        self.corpus = corpus.focused(None)  # An ingest must see every id and path that is taken.
        self.settings = settings
        self.progress, self._on_commit = progress, on_commit
        self._recipes = Recipes(settings)
        self._scanner = SecretScanner(self.corpus, settings)
        self._recorder = Recorder(self.corpus, self._recipes, lease)
        self.report = self._recorder.report
        self._options = replace(ReadOptions.of(settings), passwords=tuple(passwords))
        self._workers = Workers(settings)
        self._parsing: dict[_Key, tuple[Future[Content | TaskFailure], list[Loaded]]] = {}
        self._batch = _Batch()
        self._seen: set[str] = set()
        self._done = self._total = 0

    def __enter__(self) -> Self:
        if not self.corpus.limit:  # It covers every stored document, so it waits for a run that sees all.
            self._recorder.must_purge |= self._scanner.clean_stored(self.report)
        self._workers.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._workers.__exit__()

    @property
    def must_purge(self) -> bool:
        return self._recorder.must_purge

    def admit(self, names: Iterable[str]) -> None:
        with self.focused.read() as view:
            hidden = [name for name in names if not view.focus.shows(name)]
        if hidden:
            with self.focused.write() as writer:
                writer.admit(hidden)

    def upload_source(self, name: str) -> str:
        """Return the source name for an upload.

        It replaces the earlier upload of its name, unless that belongs to another project.
        """
        plain = UPLOAD_PREFIX + normal_id(name)
        with self.focused.read() as view:
            if view.focus.shows(plain):
                return plain
            if own := next((one for one in view.focus.names if one.rpartition(" (")[0] == plain), None):
                return own
            return next(one for one in numbered(plain) if not sources.named(view, [one]))

    def skip_if_unchanged(self, item: IngestItem) -> bool:
        """If its version shows that the item needs no work, report it and return true."""
        known = item.known
        if known is None or item.file is None or (stamp := item.file.version) is None:
            return False
        if known.error:
            unchanged = (
                known.error_stamp == self._recipes.failure_stamp(stamp) and known.labels == item.labels
            )
            if unchanged:
                self.report.failed.append(Problem(item.source, known.error, known.error_code or ""))
        elif unchanged := known.stamp == stamp and self._recipes.is_current(item):
            self._recorder.report_unchanged(known)
        return unchanged

    def ingest(self, items: Iterable[IngestItem], *, rereading: bool = False) -> None:
        """Read and commit the items. A source that comes twice in a run is read once.

        With `rereading` they are stored originals, and are parsed even if nothing seems to have changed.
        """
        self._recorder.rereading = rereading
        self._done, self._total = 0, len(items) if isinstance(items, Sized) else 0
        for item in items:
            if item.source not in self._seen:
                self._seen.add(item.source)
                self._start(item)
                self._collect(while_=self._is_backed_up)
        self._collect(while_=lambda: bool(self._parsing))
        self._commit()

    def retry_over_quota(self) -> None:
        """Read the files that did not fit again, now that deletions have made room."""
        items, self._recorder.over_quota = self._recorder.over_quota, []
        names = {item.source for item in items}
        self._seen -= names
        self.report.failed[:] = [one for one in self.report.failed if one.source not in names]
        self.ingest(items)

    def _start(self, item: IngestItem) -> None:
        if item.file is None and not self._recorder.rereading:
            self.admit([item.source])
        loaded = load(item, self.settings)
        if isinstance(loaded, TaskFailure):
            self._batch.add(Loaded(item), loaded)
            return
        redactor = self._scanner.redactor(item)
        key = (loaded.digest, item.kind, redactor)
        if not self._recorder.rereading and self._recipes.has_read(item, loaded.digest):
            self._batch.add(replace(loaded, data=b""), None)
        elif key in self._parsing:
            waiting = self._parsing[key][1]
            waiting.append(replace(loaded, data=waiting[0].data))
        elif result := self._batch.results.get(key) or self._identical_content(loaded):
            self._batch.add(loaded, self._with_labels(loaded, result))
        else:
            destination = self._recorder.destination(item)
            job = ParseTask(loaded.data, item.kind, self._options, redactor=redactor, destination=destination)
            self._parsing[key] = self._workers.submit(job), [loaded]

    def _with_labels(self, loaded: Loaded, result: Content | TaskFailure) -> Content | TaskFailure:
        """Refuse a file whose labels would multiply it. Its parse is shared, and knows nothing of them."""
        if isinstance(result, Content):
            item, allowance = loaded.item, Allowance.of_file(len(loaded.data), self.settings.max_file_growth)
            title, metadata = item.labels.get("title", "") + item.name, item.labels.get("metadata", {})
            try:
                allowance.take_labels(len(result.chunks), title, metadata)
            except TooLargeError as error:
                return TaskFailure(error.code, str(error))
        return result

    def _identical_content(self, loaded: Loaded) -> Content | None:
        """Return the content of a document with the same bytes, so that a copy or a rename is not parsed
        again.
        """
        if self._recorder.rereading or self.corpus.limit:  # The other document may lie outside the limit.
            return None
        with self.corpus.read() as view:
            identical = sources.identical_document(
                view, loaded.digest, loaded.item.kind, self._recipes.acceptable(loaded.item)
            )
            if identical is None or not self._scanner.covers(view, identical.corpus_id):
                return None
            return Content(
                view.chunks_of(identical),
                identical.content_title,
                identical.page_count,
                unread_of(identical),
                properties=identical.properties,
            )

    def _is_backed_up(self) -> bool:
        """Return whether enough is queued to keep the workers busy through a commit, or memory is at its
        limit.
        """
        queued, workers = len(self._parsing), self._workers.count
        size = sum(len(waiting[0].data) for _, waiting in self._parsing.values())
        return queued > workers * _QUEUED_A_WORKER or (queued > workers and size > _BATCH_BYTES)

    def _collect(self, while_: Callable[[], bool]) -> None:
        """Gather finished parses and commit what is due, waiting for more as long as `while_` holds."""
        while True:
            for key in [key for key, (future, _) in self._parsing.items() if future.done()]:
                future, waiting = self._parsing.pop(key)
                result = self._batch.results[key] = future.result()
                for loaded in waiting:
                    self._batch.add(loaded, self._with_labels(loaded, result))
            if self._batch.is_due:
                self._commit()
            if not while_():
                return
            wait([future for future, _ in self._parsing.values()], _BATCH_SECONDS, FIRST_COMPLETED)

    def _commit(self) -> None:
        if outcomes := self._batch.outcomes:
            self._recorder.record(outcomes)
            if self._on_commit:
                self._on_commit()
        self._batch = _Batch()
        self._done += len(outcomes)
        if self.progress and self._total:
            self.progress("Reading", self._done, self._total)
