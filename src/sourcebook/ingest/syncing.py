"""The one loop that brings the catalog in step with a source, of whatever kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

from sourcebook.backends.store import absences, sources
from sourcebook.backends.store.absences import Vanished
from sourcebook.backends.store.database import batches
from sourcebook.backends.store.writer import Writer
from sourcebook.ingest.connectors.protocol import Connector
from sourcebook.ingest.items import IngestItem
from sourcebook.ingest.pipeline import Pipeline

_DELETES_A_COMMIT = 200


class Run(ABC):
    """One source's part in a sync. Making it lists the source."""

    def __init__(self, pipeline: Pipeline, connector: Connector, *, complete: bool) -> None:
        self.pipeline, self.connector, self.listing = pipeline, connector, connector.list()
        self.complete = complete
        """What the catalog says. It is false while changes are applied, so a killed sync shows as a gap."""

    def changes(self) -> Iterator[IngestItem]:
        """Fetch the items whose version is not the stored one."""
        for item in self.wanted():
            if not self.pipeline.skip_if_unchanged(item) and (fetched := self.fetch(item)):
                self.begin()
                yield fetched

    def wanted(self) -> Iterator[IngestItem]:
        return iter(self.listing.items)

    def fetch(self, item: IngestItem) -> IngestItem | None:
        return self.connector.fetch(item)

    def begin(self) -> None:
        if self.complete:
            self.complete = False
            with self.pipeline.corpus.write() as writer:
                self.record(writer, complete=False)

    @property
    def has_news(self) -> bool:
        """Whether there is an outcome to record."""
        return True

    @abstractmethod
    def gone(self) -> list[str]:
        """Return the stored items that are certainly no longer there."""

    @abstractmethod
    def record(self, writer: Writer, *, complete: bool) -> None: ...


def sync(
    pipeline: Pipeline,
    runs: Sequence[Run],
    relabel: Callable[[list[IngestItem]], list[IngestItem]] | None = None,
) -> None:
    """Store what is new before deleting what is gone, so that a rename keeps its parse and vectors."""
    corpus, report = pipeline.corpus, pipeline.report
    changes = (item for run in runs for item in run.changes())
    pipeline.ingest(relabel(list(changes)) if relabel else changes)
    for run in runs:
        for batch in batches(run.gone(), _DELETES_A_COMMIT):
            run.begin()
            with corpus.write() as writer:
                report.removed.extend(_drop(writer, batch))
        report.skipped.extend(run.listing.skipped)
        report.failed.extend(run.listing.failed)
    if report.removed:
        pipeline.retry_over_quota()
    if ended := [run for run in runs if run.has_news]:
        with corpus.write() as writer:
            for run in ended:
                run.record(writer, complete=True)


def _drop(writer: Writer, names: list[str]) -> list[str]:
    """Delete the documents of vanished items, and return their ids. A local file's labels are kept."""
    labelled = (one for one in sources.named(writer, names).values() if one.labels and one.is_followed_file)
    absences.remember(writer, *(Vanished(s.source, s.doc_id, s.labels, s.content_hash) for s in labelled))
    return [doc_id for name in names if (doc_id := sources.forget(writer, name))]
