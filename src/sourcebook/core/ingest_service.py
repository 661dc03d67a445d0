"""Runs an ingest from start to finish: reading, embedding, updating the indexes, and the report."""

from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sourcebook.backends.models.registry import Models
from sourcebook.backends.store import gaps, remotes
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.patience import without_waiting
from sourcebook.backends.store.remotes import Remote
from sourcebook.backends.store.view import View
from sourcebook.core.embedding import EmbeddingBacklog
from sourcebook.errors import ModelError
from sourcebook.records import Gap, IngestReport, Progress
from sourcebook.search.engine import model_gap, pending_gaps
from sourcebook.settings import Settings

if TYPE_CHECKING:
    from sourcebook.backends.store.jobs import Lease
    from sourcebook.ingest.change_detection import RootScan
    from sourcebook.ingest.pipeline import Pipeline


@dataclass(frozen=True, slots=True)
class IngestService:
    corpus: Corpus
    models: Models
    settings: Settings
    progress: Progress | None

    def run(
        self,
        work: Callable[["Pipeline"], None],
        *,
        embed: bool,
        passwords: Sequence[str] = (),
        lease: "Lease | None" = None,
        own_gaps: bool = False,
    ) -> IngestReport:
        """Run `work` on a new pipeline. The text is stored even if embedding fails, which becomes a gap.

        Under a job's `lease` it embeds only its own chunks, so that workers never repeat each other.
        Then, or with `own_gaps`, the report leaves out the gaps of documents that it did not read.
        """
        from sourcebook.ingest.pipeline import Pipeline
        from sourcebook.ingest.removal import purge

        def purge_if_due() -> None:
            if pipeline.must_purge:
                pipeline.report.gaps.extend(purge(self.corpus, pipeline.report.redactions))

        backlog = EmbeddingBacklog(self.corpus, self.models, self.progress)
        with ExitStack() as afterwards, backlog.in_background() as wake_embedder:
            pipeline = Pipeline(
                self.corpus,
                self.settings,
                passwords=[passwords] if isinstance(passwords, str) else passwords,
                progress=self.progress,
                on_commit=wake_embedder if embed and not lease else None,
                lease=lease,
            )
            afterwards.callback(purge_if_due)  # Even if the work fails, since no later run would know to.
            with pipeline:
                work(pipeline)
        report = pipeline.report
        try:
            if embed and (not lease or lease.chunks):
                backlog.embed(lease.chunks if lease else None)
        except ModelError as error:
            report.gaps.append(model_gap("Stored, but not embedded.", error))
        if not lease:  # After a job, the server's index refresher or an index job does this.
            report.gaps.extend(self.corpus.update_indexes(with_vectors=embed))
        with self.corpus.read() as view:
            is_own = own_gaps or lease is not None
            report.gaps.extend(gaps.bounded((_own_gaps if is_own else _other_gaps)(view, report)))
            if not (is_own and embed):  # Else the passages that still wait are other documents'.
                report.gaps.extend(pending_gaps(view))
        for ids in (report.added, report.updated, report.unchanged, report.removed):
            ids.sort()
        for problems in (report.failed, report.skipped):
            problems.sort(key=lambda problem: problem.source)
        return report

    def sync(self, remote: Sequence[Remote], *, embed: bool, passwords: Sequence[str] = ()) -> IngestReport:
        """Sync the followed paths, and these remote sources."""
        from sourcebook.ingest.originals import sync_and_reread

        self.corpus.settle()
        return self.run(lambda pipeline: sync_and_reread(pipeline, remote), embed=embed, passwords=passwords)

    def due(self) -> list[str]:
        """Return the URLs of this corpus's remote sources that the schedule says to refresh."""
        seconds = self.settings.refresh_minutes * 60
        found = remotes.due(self.corpus.database, seconds) if seconds else []
        with self.corpus.read() as view:
            return [url for key, url in found if key == view.key and view.focus.shows(url)]

    def claim(self, urls: Sequence[str]) -> list[Remote]:
        """Return those of these due remote sources that no other process has begun to refresh."""
        if not urls:
            return []
        with self.corpus.write() as writer:
            taken = (url for url in urls if remotes.claim(writer, url, self.settings.refresh_minutes * 60))
            return [remote for url in taken if (remote := remotes.named(writer, url))]

    def sync_files(self, paths: Collection[str], scanned: Sequence["RootScan"]) -> None:
        """Read these followed files again for a search, which embeds them. A busy store is an error."""
        from sourcebook.ingest.folders import sync_files

        with without_waiting(self.corpus.database):
            self.run(lambda pipeline: sync_files(pipeline, paths, scanned), embed=False)


def _own_gaps(view: View, report: IngestReport) -> list[Gap]:
    """Return the gaps of the documents that were read. Another's failure is not their concern."""
    read = filter(None, map(view.document, sorted(report.added + report.updated + report.unchanged)))
    return [gap for document in read for gap in gaps.unread_gaps(document)]


def _other_gaps(view: View, report: IngestReport) -> list[Gap]:
    """Return the gaps of the whole corpus that the report does not list as failures."""
    failed = {problem.source for problem in report.failed}
    return [gap for gap in gaps.standing_gaps(view) if gap.source not in failed]
