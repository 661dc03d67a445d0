"""Redacts the documents that callers hand over as text or as chunks."""

import logging
from dataclasses import replace

from sourcebook.backends.store import secret_patterns
from sourcebook.backends.store.corpus import Corpus
from sourcebook.text.put_checks import Put
from sourcebook.text.redaction import Redactor

log = logging.getLogger(__name__)


def redact_puts(corpus: Corpus, puts: list[Put]) -> list[Put]:
    """Return the documents without their secrets. A put has no report, so each one that changes is logged."""
    with corpus.read() as view:
        redactor = Redactor(secret_patterns.applied_to(view, view.id) or ())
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
