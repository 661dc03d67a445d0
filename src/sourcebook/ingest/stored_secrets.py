"""Redacts a document that is already cut into passages, without parsing its file again."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from sourcebook.backends.store.rows import NewDocument
from sourcebook.ingest.raw_text import secrets_in_file
from sourcebook.readers import ReadOptions
from sourcebook.records import Span
from sourcebook.text.chunking import NewChunk
from sourcebook.text.redaction import Redactor


def redact_document(
    document: NewDocument, redactor: Redactor, options: ReadOptions
) -> tuple[NewDocument, dict[str, int]]:
    """Return the document without its secrets and its original, and the count of secrets by type.

    If it has none, it is returned unchanged.
    """
    texts, in_text = redactor.pieces([piece for chunk in document.chunks for piece in _pieces(chunk)])
    labels = {
        name: getattr(document, name)
        for name in ("title", "stated_title", "content_title", "metadata", "properties")
    }
    contexts = [(chunk.headings, chunk.metadata) for chunk in document.chunks]
    distinct = [context for before, context in pairwise([None, *contexts]) if context != before]
    label_redactor = replace(redactor, secret_values="none")
    (labels, _), in_labels = label_redactor.value((labels, distinct))
    counts = Counter(in_text) | Counter(in_labels) or secrets_in_file(
        document.original or b"", redactor, options
    )
    if not counts:
        return document, {}
    remaining = iter(texts)
    chunks = [_refilled(chunk, remaining, label_redactor) for chunk in document.chunks]
    kept = [chunk for chunk in chunks if chunk.text.strip()]
    return replace(document, chunks=kept, original=None, **labels), dict(counts)


def _pieces(chunk: NewChunk) -> list[str]:
    """Return the text before the first span, and then the text of each span."""
    cuts = [0, *(span.start for span in chunk.spans), len(chunk.text)]
    return [chunk.text[start:end] for start, end in pairwise(cuts)]


def _refilled(chunk: NewChunk, texts: Iterator[str], redactor: Redactor) -> NewChunk:
    """Return the chunk with its text taken from `texts`, in the order of `_pieces`."""
    headings, metadata = redactor.value((chunk.headings, chunk.metadata))[0]
    text, spans = next(texts), []
    for span in chunk.spans:
        # An anchor is often made from its heading's words.
        location = span.location if headings == chunk.headings else replace(span.location, anchor=None)
        spans.append(Span(len(text), location))
        text += next(texts)
    return replace(chunk, text=text, headings=headings, spans=tuple(spans), metadata=metadata)
