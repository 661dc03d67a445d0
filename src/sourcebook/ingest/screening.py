"""Keeps secrets out of a corpus: chooses each source's redactor, and cleans what was stored without it."""

import logging
from dataclasses import replace

from sourcebook.ingest.items import Item
from sourcebook.ingest.stored_secrets import redact_document
from sourcebook.ingest.vault_config import configured_patterns
from sourcebook.put_checks import Put
from sourcebook.readers import ReadOptions
from sourcebook.records import Gap, IngestReport
from sourcebook.settings import Settings
from sourcebook.store import screened, sources
from sourcebook.store.corpus import Corpus
from sourcebook.store.database import batches
from sourcebook.store.rows import NewDocument
from sourcebook.store.view import View
from sourcebook.text.redaction import Redactor

_DOCUMENTS_A_READ = 200

log = logging.getLogger(__name__)


class Screening:
    """The corpus remembers the user's patterns, so they hold for a run that cannot see the config file."""

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        self._corpus, self._options = corpus, ReadOptions.of(settings)
        with corpus.read() as view:
            self._applied = screened.patterns_of(view, view.id)
        configured = configured_patterns(settings, corpus.database.folder)
        self.patterns = (self._applied or ()) if configured is None else configured

    def redactor(self, item: Item) -> Redactor:
        return Redactor(self.patterns, thorough=item.redact).for_source(item.source)

    def covers(self, view: View, corpus_id: int) -> bool:
        """Whether another corpus was redacted as this one is, so that its passages may be copied."""
        return screened.patterns_of(view, corpus_id) == self.patterns

    def clean_stored(self, report: IngestReport) -> bool:
        """Redact the stored documents, once for each set of patterns. True if any of them held a secret."""
        if self._applied == self.patterns:
            return False
        with self._corpus.read() as view:
            doc_ids = [row.doc_id for row in view.documents()]
        cleaned = False
        for batch in batches(doc_ids, _DOCUMENTS_A_READ):
            with self._corpus.read() as view:
                affected = [doc_id for doc_id in batch if self._redacted(view, doc_id)]
            for doc_id in affected:
                self._rewrite(doc_id, report)
                cleaned = True
        with self._corpus.write() as writer:
            screened.record(writer, self.patterns)
        return cleaned

    def _redacted(self, view: View, doc_id: str) -> tuple[NewDocument, dict[str, int]] | None:
        row = view.document(doc_id)
        if row is None:
            return None
        redactor = Redactor(self.patterns).for_source(row.source or "")
        document, counts = redact_document(view.copy_of(row), redactor, self._options)
        return (document, counts) if counts else None

    def _rewrite(self, doc_id: str, report: IngestReport) -> None:
        with self._corpus.write() as writer:
            if found := self._redacted(writer, doc_id):  # Again, since another writer may have changed it.
                document, report.redactions[doc_id] = found
                writer.put(document)
                # Without a recipe, a file is read again, and so gets the passages that a new store would.
                for source in sources.named(writer, filter(None, [document.source])).values():
                    labels = Redactor(self.patterns).value(source.labels)[0]
                    sources.save(writer, replace(source, labels=labels, recipe=None))
                report_secrets(report, document.source or doc_id)


def report_secrets(report: IngestReport, source: str) -> None:
    """Name a source that was redacted although nobody asked for it."""
    message = "It holds secrets, so it was stored without them, and no original was kept."
    if (gap := Gap("redacted", source, message)) not in report.gaps:
        report.gaps.append(gap)


def redact_puts(corpus: Corpus, puts: list[Put]) -> list[Put]:
    """The documents without their secrets. A put has no report, so each one that changes is logged."""
    with corpus.read() as view:
        redactor = Redactor(screened.patterns_of(view, view.id) or ())
    return [_redact_put(put, redactor) for put in puts]


def _redact_put(put: Put, redactor: Redactor) -> Put:
    title, metadata = redactor.value((put.title, put.metadata))[0]
    clean = replace(put, title=title, metadata=metadata)
    if put.chunks is None:
        clean = replace(clean, text=redactor.text(put.text or "")[0])
    else:
        texts = redactor.pieces([chunk.text for chunk in put.chunks])[0]
        # A chunk that lay inside a key keeps its place, because callers cite chunks by number.
        chunks = [
            chunk._replace(
                text=text if text.strip() else "<REDACTED>", metadata=redactor.value(chunk.metadata)[0]
            )
            for chunk, text in zip(put.chunks, texts, strict=True)
        ]
        clean = replace(clean, chunks=chunks)
    if clean != put:
        log.warning("%r holds secrets, so it is stored without them.", put.doc_id)
    return clean
