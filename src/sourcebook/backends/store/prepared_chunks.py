"""Turns a document's chunks into the catalog's rows. It is most of a write's work, and needs no lock."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sourcebook.backends.store.compression import compressor, text_of
from sourcebook.backends.store.originals import Original
from sourcebook.backends.store.rows import (
    LARGE_CHUNKS,
    Names,
    NewDocument,
    chunk_size,
    decode_spans,
    encode_spans,
    facet,
    join_terms,
)
from sourcebook.text.chunking import NewChunk
from sourcebook.text.inline import links_in, visible_text
from sourcebook.text.passages import context_of, digest_of, model_text, name_of
from sourcebook.text.terms import BREAK, index_terms

TERMS_A_PART = 10_000


class ChunkRow(NamedTuple):
    """A chunk's own columns as the driver takes them: JSON is text, and what is compressed is bytes."""

    text_hash: bytes
    digest: str
    is_contents: bool
    page: int | None
    length: int
    headings: str
    metadata: str
    terms: str | bytes
    text: str | bytes
    spans: str | bytes


class TermPart(NamedTuple):
    """How many of a document's chunks hold each term in a range."""

    first_term: str
    last_term: str
    counts: bytes
    """A compressed JSON object."""


@dataclass(frozen=True, slots=True)
class PreparedChunks(Sequence[NewChunk]):
    """Chunks that are ready to insert. They take far less memory, and are far quicker to pickle."""

    names: Names
    size: int
    """What they count for in a quota."""
    rows: list[ChunkRow]
    own_facets: dict[int, dict[str, str]]
    """For each ordinal whose chunk has metadata, the facet of each key."""
    term_counts: Counter[str]
    term_parts: list[TermPart]
    """A large document has these in place of `term_counts`."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: Any) -> Any:
        return list(map(_chunk, self.rows[at])) if isinstance(at, slice) else _chunk(self.rows[at])


def prepare(document: NewDocument, *, compress: bool) -> NewDocument:
    """Return the same document, in the form that a `Writer` stores quickly."""
    chunks = prepare_chunks(document.chunks, names_of(document), compress=compress)
    return replace(document, chunks=chunks, original=document.original and Original.of(document.original))


def names_of(document: NewDocument) -> Names:
    return Names(document.title, document.stated_title, name_of(document.doc_id) if document.source else "")


def prepare_chunks(chunks: Sequence[NewChunk], names: Names, *, compress: bool) -> PreparedChunks:
    if isinstance(chunks, PreparedChunks) and chunks.names == names:
        return chunks
    is_large = len(chunks) >= LARGE_CHUNKS
    pack = compressor() if compress and is_large else None
    size, rows, own_facets, counts = 0, [], {}, Counter[str]()
    for ordinal, chunk in enumerate(chunks):
        size += chunk_size(chunk)
        held = _terms(chunk, names)
        counts.update(set(held))
        if chunk.metadata:
            own_facets[ordinal] = {key: facet(key, value) for key, value in chunk.metadata.items()}
        texts = (join_terms(held), chunk.text, json.dumps(encode_spans(chunk.spans)))
        terms, text, spans = (pack(one.encode()) for one in texts) if pack else texts
        embedded = model_text(names.stated_title, chunk.headings, chunk.text)
        rows.append(
            ChunkRow(
                hashlib.sha256(embedded.encode()).digest()[:16],
                digest_of(chunk.text),
                chunk.is_contents,
                chunk.page,
                len(held),
                json.dumps(chunk.headings),
                json.dumps(chunk.metadata) if chunk.metadata else "{}",
                terms,
                text,
                spans,
            )
        )
    del counts[BREAK]
    if is_large:
        return PreparedChunks(names, size, rows, own_facets, Counter(), list(in_parts(counts)))
    return PreparedChunks(names, size, rows, own_facets, counts, [])


def count_terms(stored: Iterable[str]) -> Counter[str]:
    """Return how many chunks hold each term, given their `terms` columns."""
    counts = Counter[str]()
    for held in stored:
        counts.update(set(held.split()))
    del counts[BREAK]
    return counts


def in_parts(counts: Counter[str]) -> Iterator[TermPart]:
    """Yield the counts in the order of their terms, so that adding a part touches few pages."""
    ordered, pack = sorted(counts), compressor()
    for start in range(0, len(ordered), TERMS_A_PART):
        terms = ordered[start : start + TERMS_A_PART]
        written = json.dumps(
            {term: counts[term] for term in terms}, ensure_ascii=False, separators=(",", ":")
        )
        yield TermPart(terms[0], terms[-1], pack(written.encode()))


def _terms(chunk: NewChunk, names: Names) -> list[str]:
    # Addresses come last, so that a phrase runs on through a link.
    addresses = " ".join(link.address for link in links_in(chunk.text))
    context, name = context_of(names.title, chunk.headings), names.file_name
    return index_terms(visible_text(chunk.text), context, name * (name != names.title), addresses)


def _chunk(row: ChunkRow) -> NewChunk:
    headings, spans = tuple(json.loads(row.headings)), decode_spans(json.loads(text_of(row.spans)))
    return NewChunk(text_of(row.text), headings, row.page, spans, row.is_contents, json.loads(row.metadata))
