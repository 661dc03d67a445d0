"""Keeps secrets out of a corpus: chooses each source's redactor, and cleans what was stored without it."""

import math
from contextlib import suppress
from dataclasses import replace

from sourcebook.backends.store import secret_patterns, sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.database import batches
from sourcebook.backends.store.rows import NewDocument
from sourcebook.backends.store.view import View
from sourcebook.errors import ConflictError, NotFoundError
from sourcebook.ingest.items import IngestItem
from sourcebook.ingest.stored_secrets import redact_document
from sourcebook.ingest.vault_config import configured_patterns
from sourcebook.ingest.worker import Content, ParseTask
from sourcebook.ingest.workers import Workers
from sourcebook.readers import ReadOptions
from sourcebook.records import Gap, IngestReport
from sourcebook.settings import Settings
from sourcebook.text.chunking import locate
from sourcebook.text.redaction import Redactor

_DOCUMENTS_A_READ = 200


class SecretScanner:
    """Chooses redactors. The corpus remembers the user's patterns, in case the config file is not found."""

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        self._corpus, self._settings, self._options = corpus, settings, ReadOptions.of(settings)
        with corpus.read() as view:
            self._applied = secret_patterns.applied_to(view, view.id)
        configured = configured_patterns(settings, corpus.database.folder)
        self.patterns = (self._applied or ()) if configured is None else configured

    def redactor(self, item: IngestItem) -> Redactor:
        redactor = Redactor(self.patterns, thorough=item.redact).for_source(item.source)
        return replace(redactor, secret_values="all") if item.holds_credentials else redactor

    def covers(self, view: View, corpus_id: int) -> bool:
        """Return whether another corpus was redacted as this one is, so that its passages may be copied."""
        return secret_patterns.applied_to(view, corpus_id) == self.patterns

    def clean_stored(self, report: IngestReport) -> bool:
        """Redact the stored documents, once for each set of patterns. Return whether any held a secret."""
        if self._applied == self.patterns:
            return False
        affected = self._holding_secrets()
        with Workers(self._settings) as workers:
            for doc_id in affected:
                with suppress(ConflictError, NotFoundError):  # Another writer has replaced or deleted it.
                    self._rewrite(doc_id, workers, report)
        with self._corpus.write() as writer:
            secret_patterns.record(writer, self.patterns)
        return bool(affected)

    def _holding_secrets(self) -> list[str]:
        with self._corpus.read() as view:
            doc_ids = [row.doc_id for row in view.documents()]
        affected = []
        for batch in batches(doc_ids, _DOCUMENTS_A_READ):
            with self._corpus.read() as view:
                documents = map(view.copy_of, filter(None, map(view.document, batch)))
                affected += [document.doc_id for document in documents if self._redacted(document)[1]]
        return affected

    def _redacted(self, document: NewDocument) -> tuple[NewDocument, dict[str, int]]:
        return redact_document(document, self._redactor_of(document), self._options)

    def _redactor_of(self, document: NewDocument) -> Redactor:
        return Redactor(self.patterns).for_source(document.source or "")

    def _rewrite(self, doc_id: str, workers: Workers, report: IngestReport) -> None:
        with self._corpus.read() as view:
            row = view.existing_document(doc_id)
            stored = view.copy_of(row)
        document, counts = self._redacted(stored)
        if stored.original and stored.format:
            # The original is the surer source, since a token may have been cut between two passages.
            job = ParseTask(stored.original, stored.format, self._options, redactor=self._redactor_of(stored))
            if isinstance(content := workers.submit(job).result(), Content) and _covers(content, stored):
                document = replace(document, chunks=content.chunks, unread=content.unread)
                counts = content.redactions or counts
        document = self._corpus.prepare(document)
        with self._corpus.write() as writer:
            writer.quota.limit = math.inf  # A marker may be longer than the secret that it replaces.
            writer.put(document, row.revision)
            for source in sources.named(writer, filter(None, [document.source])).values():
                sources.save(writer, replace(source, labels=Redactor(self.patterns).value(source.labels)[0]))
        report.redactions[doc_id] = counts
        report_secrets(report, document.source or doc_id)


def _covers(content: Content, stored: NewDocument) -> bool:
    """Return whether a new read has every page and inner file. Without OCR or a password, it may not."""
    new, old = ({(one.page, locate(one.spans).file) for one in read.chunks} for read in (content, stored))
    return not content.unread or new >= old


def report_secrets(report: IngestReport, source: str) -> None:
    """Add a gap for a source that was redacted although nobody asked for it."""
    message = "It holds secrets, so it was stored without them, and no original was kept."
    if (gap := Gap("redacted", source, message)) not in report.gaps:
        report.gaps.append(gap)
