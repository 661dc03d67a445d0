"""What a document handed to `put` must look like. The store and the HTTP client run the same checks."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from sourcebook.errors import InvalidArgumentError, TooLargeError
from sourcebook.records import Metadata
from sourcebook.text.limits import (
    LIMITS,
    check_count,
    check_metadata,
    check_name,
    check_text,
    check_title,
    normal_id,
    trim_labels,
)

_KEYS = ("doc_id", "text", "chunks", "title", "metadata", "chunk_size", "chunk_overlap", "expected_revision")


class GivenChunk(NamedTuple):
    text: str
    page: int | None
    metadata: Metadata


@dataclass(frozen=True, slots=True)
class Put:
    """Exactly one of `text` and `chunks` is set."""

    doc_id: str
    text: str | None
    chunks: list[GivenChunk] | None
    title: str
    metadata: Metadata
    chunk_size: int | None
    chunk_overlap: int | None
    expected_revision: int | None


def check_batch(items: Iterable[Mapping[str, Any]]) -> list[Put]:
    if isinstance(items, Mapping | str) or not isinstance(items, Iterable):
        raise InvalidArgumentError("A batch is a list of documents; use `put` for a single one.")
    batch = list(islice(items, LIMITS["batch_documents"] + 1))
    if len(batch) > LIMITS["batch_documents"]:
        raise TooLargeError(f"A batch holds up to {LIMITS['batch_documents']} documents. Split it.")
    checked: dict[str, Put] = {}
    for put in map(_document, batch):
        if checked.setdefault(put.doc_id, put) is not put:
            raise InvalidArgumentError(f"{put.doc_id!r} is in the batch twice. Keep one of them.")
    return list(checked.values())


def check_revision(expected: object) -> int | None:
    return None if expected is None else check_count("expected_revision", expected, 0, 2**63 - 1)


def check_chunk_count(doc_id: str, count: int) -> None:
    if count > LIMITS["chunks"]:
        raise TooLargeError(
            f"{doc_id!r} has over {LIMITS['chunks']:,} chunks. Make them larger, or split it."
        )


def _document(item: Mapping[str, Any]) -> Put:
    _check_keys("A document", item, _KEYS)
    doc_id = normal_id(check_name("doc_id", item.get("doc_id")))
    text, given = item.get("text"), item.get("chunks")
    size, overlap = item.get("chunk_size"), item.get("chunk_overlap")
    if (text is None) == (given is None):
        raise InvalidArgumentError(f"Give {doc_id!r} exactly one of `text` and `chunks`.")
    if given is not None and (size is not None or overlap is not None):
        raise InvalidArgumentError(
            f"{doc_id!r}: `chunk_size` and `chunk_overlap` apply to `text`, not `chunks`."
        )
    chunks = None if given is None else _chunks(doc_id, given)
    _check_size(doc_id, [check_text("text", text)] if chunks is None else [chunk.text for chunk in chunks])
    return Put(
        doc_id=doc_id,
        text=text,
        chunks=chunks,
        title=check_title(item.get("title") or ""),
        metadata=trim_labels(check_metadata("metadata", item.get("metadata"))),
        chunk_size=None if size is None else check_count("chunk_size", size, 1),
        chunk_overlap=None if overlap is None else check_count("chunk_overlap", overlap, 0),
        expected_revision=check_revision(item.get("expected_revision")),
    )


def _chunks(doc_id: str, given: object) -> list[GivenChunk]:
    if not isinstance(given, Sequence) or isinstance(given, str):
        raise InvalidArgumentError(f"The `chunks` of {doc_id!r} must be a list.")
    check_chunk_count(doc_id, len(given))
    chunks: list[GivenChunk] = []
    for entry in given:
        fields = {"text": entry} if isinstance(entry, str) else entry
        _check_keys("A chunk", fields, GivenChunk._fields)
        text = check_text("A chunk's text", fields.get("text"))
        if not text.strip():
            raise InvalidArgumentError(f"Chunk {len(chunks)} of {doc_id!r} has no text. Leave it out.")
        page = None if fields.get("page") is None else check_count("page", fields["page"], 1)
        chunks.append(GivenChunk(text, page, check_metadata("metadata", fields.get("metadata"))))
    return chunks


def _check_keys(subject: str, item: object, allowed: tuple[str, ...]) -> None:
    if not isinstance(item, Mapping):
        raise InvalidArgumentError(f"{subject} must be a mapping, not {type(item).__name__}.")
    if unknown := [key for key in item if key not in allowed]:
        raise InvalidArgumentError(
            f"{subject} has the unknown key {unknown[0]!r}. Use: {', '.join(allowed)}."
        )


def _check_size(doc_id: str, texts: list[str]) -> None:
    size = sum(len(text.encode()) for text in texts)
    if size > LIMITS["text_bytes"]:
        raise TooLargeError(
            f"The text of {doc_id!r} takes {size:,} bytes; the limit is {LIMITS['text_bytes']:,}. "
            "Split it into several documents, or add it as a file."
        )
