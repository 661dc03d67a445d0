"""Documents that callers hand over as text or as ready-made chunks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from sourcebook.backends.store import sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.rows import NewDocument
from sourcebook.errors import InvalidArgumentError
from sourcebook.ingest.items import Labels, merge_labels
from sourcebook.ingest.put_secrets import redact_puts
from sourcebook.records import BatchResult, Location, PutResult, Span
from sourcebook.text.allowance import KEY_CHARS, Allowance
from sourcebook.text.chunking import NewChunk
from sourcebook.text.limits import check_metadata, check_name
from sourcebook.text.properties import stated_metadata
from sourcebook.text.put_checks import Put, check_batch, check_chunk_count
from sourcebook.text.splitting import DEFAULT_SIZE, chunk_slices


def put_many(corpus: Corpus, items: Iterable[Mapping[str, Any]]) -> BatchResult:
    """Check every document, and then write them all in one transaction."""
    puts = redact_puts(corpus, check_batch(items))
    allowance = Allowance.of_request(sum(map(_size, puts)), sum(len(put.chunks or ()) for put in puts))
    checked = [(_document(put, allowance), put.expected_revision) for put in puts]
    prepared = [(corpus.prepare(document), expected) for document, expected in checked]
    results = []
    with corpus.write() as writer:
        for document, expected in prepared:
            old = writer.document(document.doc_id)
            if old and old.source and expected in (None, old.revision):
                raise InvalidArgumentError(
                    f"{document.doc_id!r} was read from {old.source}, and only that source replaces it. "
                    "Choose another id, or delete the document first."
                )
            results.append(writer.put(document, expected))
    return BatchResult(len(results), sum(result.chunks for result in results), results)


def relabel(corpus: Corpus, doc_id: str, labels: Labels) -> PutResult:
    """Change a document's title, or merge into its metadata. Later syncs of its file keep the change."""
    with corpus.read() as view:
        read = view.existing_document(doc_id)
        copy = view.copy_of(read)
    allowance = Allowance.of_request(sum(len(chunk.text) for chunk in copy.chunks), read.chunks)
    titles: Labels = dict.fromkeys(("title", "stated_title"), labels["title"]) if "title" in labels else {}
    copy = corpus.prepare(replace(copy, **titles))
    with corpus.write() as writer:
        row = writer.existing_document(doc_id)
        if row.seq != read.seq:
            copy = replace(writer.copy_of(row), **titles)
        source = sources.named(writer, [row.source] if row.source else []).get(row.source)
        stated = stated_metadata(row.properties, source.properties if source else None)
        labelled = source.labels.get("metadata", {}) if source else {}
        # What the file states must not become a label, or it would stop following the file.
        own = {k: v for k, v in row.metadata.items() if k in labelled or k not in stated or stated[k] != v}
        changes = merge_labels({"metadata": own}, {"metadata": {}} | labels)
        changes["metadata"] = check_metadata("metadata", changes["metadata"])
        if source:
            sources.save(writer, replace(source, labels=source.labels | changes))
        changes["metadata"] = stated | changes["metadata"]
        document = replace(copy, **changes)
        if len(document.title) > len(row.title) or len(document.metadata) > len(row.metadata):
            allowance.take_labels(row.chunks, document.title, document.metadata)
        return writer.put(document)


def delete_prefix(corpus: Corpus, prefix: str) -> int:
    """Delete the documents whose ids start with `prefix`.

    A blank one is refused: it is usually an unset variable.
    """
    check_name("prefix", prefix)
    with corpus.write() as writer:
        return sum(writer.delete(row.doc_id) for row in writer.page_of_documents(prefix, None, None))


def _size(put: Put) -> int:
    given = sum(len(chunk.text) + KEY_CHARS * len(chunk.metadata) for chunk in put.chunks or ())
    return len(put.text or "") + given + len(put.title) + KEY_CHARS * len(put.metadata)


def _document(put: Put, allowance: Allowance) -> NewDocument:
    if put.chunks is None:
        made = _split(put.doc_id, put.text or "", put.chunk_size or DEFAULT_SIZE, put.chunk_overlap)
    else:
        made = (NewChunk(text, page=page, metadata=metadata) for text, page, metadata in put.chunks)
    chunks = list(allowance.admit(made, put.title, put.metadata))
    return NewDocument(put.doc_id, chunks, put.title, put.title, put.metadata)


def _split(doc_id: str, text: str, size: int, overlap: int | None) -> Iterator[NewChunk]:
    line, previous = 1, 0
    for count, part in enumerate(chunk_slices(text, size, overlap), 1):
        check_chunk_count(doc_id, count)
        line, previous = line + text.count("\n", previous, part.start), part.start
        yield NewChunk(part.of(text), spans=(Span(len(part.header), Location(line=line)),))
