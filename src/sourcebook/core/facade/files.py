"""The facade's methods that read files, folders, web pages and snapshots into the store."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from datetime import datetime
from pathlib import Path
from typing import Any

from sourcebook.backends.store import remotes
from sourcebook.core.facade.handles import HandleMethods
from sourcebook.ingest.items import labels_of
from sourcebook.ingest.paths import PathLike
from sourcebook.records import Gap, IngestReport, Intake, Metadata, Snapshot, SourceStatus, Upload, UrlPreview


class FileMethods(HandleMethods):
    def add(
        self,
        source: PathLike | Iterable[PathLike],
        embed: bool = True,
        *,
        title: str | None = None,
        doc_type: str | None = None,
        version: str | None = None,
        metadata: Metadata | None = None,
        redact: bool | None = None,
        passwords: Sequence[str] = (),
        scope_token: str | None = None,
        site: bool = False,
    ) -> IngestReport:
        """Read files, folders, pages, repositories or buckets, and remember them for `sync`.

        A file that cannot be read is listed in the report's `failed`. A missing path or a refused URL
        raises an error if it is the only source.

        Args:
            source: A path, a URL, or several of them. A URL may be `git+https://`, `git+ssh://`,
                `git+file://`, `s3://`, `gs://` or `az://`.
            embed: Compute the vectors now. Keyword search works either way.
            title: Replaces the document's own title.
            doc_type: Stored as the metadata `doc_type`.
            version: Stored as the metadata `version`.
            metadata: Values that searches can filter by.
            redact: Whether to hide secrets in the text. None leaves that to the settings.
            passwords: Tried on encrypted files, and never stored.
            scope_token: The token of a `preview`. With it, the URL's linked pages are added too.
            site: Add every page under the URL's path.
        """
        from sourcebook.ingest.dispatch import add_sources

        labels = labels_of(title, doc_type, version, metadata, redact)
        return self.services.ingest.run(
            lambda pipeline: add_sources(pipeline, source, labels, scope_token, site=site),
            embed=embed,
            passwords=passwords,
        )

    def add_bytes(
        self, name: str, data: bytes, embed: bool = True, *, passwords: Sequence[str] = (), **labels: Any
    ) -> IngestReport:
        """Read an uploaded file, replacing an earlier upload of the same name.

        Args:
            name: The file's name, which becomes its id. Of an absolute path or one with `..`, only the
                last part counts. The extension chooses the reader.
            data: The file's content.
            embed: Compute the vectors now.
            passwords: Tried on an encrypted file, and never stored.
            labels: `title`, `doc_type`, `version`, `metadata` and `redact`, as for `add`.
        """
        from sourcebook.ingest.uploads import add_upload

        given = labels_of(**labels)
        return self.services.ingest.run(
            lambda pipeline: add_upload(pipeline, name, data, given), embed=embed, passwords=passwords
        )

    def take_in(
        self,
        source: Path | str | Upload,
        scope_token: str | None = None,
        *,
        require_model: bool = False,
        **labels: Any,
    ) -> tuple[list[Intake], list[Gap]]:
        """Read a source once, unless the same bytes are already stored. Return the outcomes and the gaps.

        Args:
            source: A file's path, a URL or an upload. A path is not remembered for `sync`.
            scope_token: The token of a `preview`. With it, the URL's linked pages are read too.
            require_model: Raise `ModelError` and store nothing if the embedding model is unavailable.
            labels: `title`, `doc_type`, `version`, `metadata` and `redact`, as for `add`.
        """
        from sourcebook.ingest.intake import take_in

        if require_model:
            self.models.embedder()
        outcomes, given = list[Intake](), labels_of(**labels)
        report = self.services.ingest.run(
            lambda pipeline: outcomes.extend(take_in(pipeline, source, given, scope_token)), embed=True
        )
        return outcomes, report.gaps

    def preview(self, url: str, *, site: bool = False) -> UrlPreview:
        """Return the same-site links of the page at `url`, and a token that lets `add` crawl just those.

        Args:
            url: The page's address.
            site: List the pages that `add` would read with `site`. That needs no token.
        """
        from sourcebook.ingest.fetch import Fetcher
        from sourcebook.ingest.previews import preview, preview_site, scope_key

        corpus = self.services.corpus
        with Fetcher(self.settings) as fetcher:
            if site:
                return preview_site(corpus, fetcher, url)
            return preview(fetcher, url, scope_key(corpus, self.settings))

    def sources(self) -> list[SourceStatus]:
        """Return what `sync` follows, each with its last success and its error."""
        from sourcebook.ingest.source_status import statuses

        with self.services.corpus.read() as view:
            return statuses(view)

    def drop_source(self, source: PathLike) -> IngestReport:
        """Stop following `source`, which is named as in `sources`, and delete its documents."""
        from sourcebook.ingest.removal import remove

        return remove(self.services.store, self.services.key, source, sources_first=True)

    def sync(self, embed: bool = True, *, passwords: Sequence[str] = ()) -> IngestReport:
        """Apply the additions, edits, renames and deletions of every source. A failing one loses nothing.

        Documents that an older reader read are read again, uploads from their originals.

        Args:
            embed: Compute the vectors now.
            passwords: Tried on encrypted files, and never stored.
        """
        with self.services.corpus.read() as view:
            followed = remotes.all_remotes(view)
        return self.services.ingest.sync(followed, embed=embed, passwords=passwords)

    def watch(
        self, embed: bool = True, *, passwords: Sequence[str] = (), stop: threading.Event | None = None
    ) -> Iterator[IngestReport]:
        """Sync now and after every change, and remote sources on their schedule. Yield each report.

        Args:
            embed: Compute the vectors in each sync.
            passwords: Tried on encrypted files, and never stored.
            stop: Ends the iteration when it is set.
        """
        from sourcebook.core.rescoring_filler import RescoringFiller
        from sourcebook.ingest.watch import wake_ups

        with closing(RescoringFiller(self.services)) if embed else nullcontext():
            ingest = self.services.ingest
            for _ in wake_ups(self.services.corpus, stop or threading.Event(), lambda: bool(ingest.due())):
                yield ingest.sync(ingest.claim(ingest.due()), embed=embed, passwords=passwords)

    def reindex(
        self, doc_id: str | None = None, embed: bool = True, *, passwords: Sequence[str] = ()
    ) -> IngestReport:
        """Read the stored originals again.

        Args:
            doc_id: One document. Without it, all are read and the indexes are rebuilt.
            embed: Compute the vectors now. Without `doc_id`, this also moves to the configured model.
            passwords: Tried on encrypted files, and never stored.
        """
        from sourcebook.ingest.originals import reread

        is_whole = doc_id is None and self.services.store.limit is None
        if embed and is_whole:
            self.services.embedding.switch_model()
        report = self.services.ingest.run(
            lambda pipeline: reread(pipeline, doc_id),
            embed=embed,
            passwords=passwords,
            own_gaps=doc_id is not None,
        )
        if is_whole:
            self.services.corpus.update_indexes(rebuild=True)
        return report

    def remove(self, target: PathLike | Iterable[PathLike]) -> IngestReport:
        """Delete documents, and erase their text from the index files.

        Args:
            target: A document's or snapshot's id, a source whose documents all go, or several of them.
        """
        from sourcebook.ingest.removal import remove

        return remove(self.services.store, self.services.key, target)

    def snapshot(
        self,
        label: str,
        content: str,
        source: str = "",
        *,
        devices: Sequence[str] = (),
        commands: Sequence[str] = (),
        captured_at: str | datetime | None = None,
    ) -> Snapshot:
        """Save a live system's output in a new collection, with its secrets redacted.

        Args:
            label: A short name, from which the title and the collection's name are made.
            content: The output.
            source: A description of where it came from.
            devices: The devices that produced it.
            commands: The commands that produced it.
            captured_at: When it was captured, as ISO 8601 text or a datetime. The default is now.
        """
        from sourcebook.ingest import snapshots

        capture = snapshots.Capture(label, content, source, devices, commands, captured_at)
        return snapshots.take(self.services.store, self.services.key, self.settings, capture)

    def snapshots(self) -> list[Snapshot]:
        """Return the saved snapshots, newest first."""
        from sourcebook.ingest import snapshots

        return snapshots.listed(self.services.store, self.services.key, self.settings)
