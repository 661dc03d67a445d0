"""Looks up documents by id, and passages by citation or pin."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import ColumnElement

from sourcebook.backends.store import gaps, sources
from sourcebook.backends.store.conditions import is_among
from sourcebook.backends.store.stored_text import selected_documents
from sourcebook.backends.store.view import View
from sourcebook.errors import InvalidArgumentError, NotFoundError
from sourcebook.records import Document, DocumentPage, DocumentSummary, Hit
from sourcebook.search.hits import chunk_of, hit_of
from sourcebook.search.pins import follow
from sourcebook.search.request import Within
from sourcebook.search.selection import filter_gaps, selection_of
from sourcebook.text.limits import LIMITS, check_count, check_name, check_text
from sourcebook.text.passages import citation_of, parse_citation


def get_document(view: View, doc_id: str, include_chunks: bool) -> Document:
    row = view.document(check_name("doc_id", doc_id))
    if row is None:
        return Document(found=False, doc_id=doc_id)
    file = sources.named(view, [row.source] if row.source else [])
    return Document(
        found=True,
        doc_id=row.doc_id,
        title=row.title,
        metadata=row.metadata,
        revision=row.revision,
        chunks=[chunk_of(passage) for passage in view.passages_of(doc_id)] if include_chunks else [],
        source=row.source,
        page_count=row.page_count,
        ingested_at=row.ingested_at,
        gaps=[*gaps.standing_gaps(view, row.doc_id), *gaps.changed_gaps(file.values())],
    )


def list_documents(view: View, prefix: str, cursor: str | None, limit: int, within: Within) -> DocumentPage:
    check_count("limit", limit, 1, LIMITS["list_limit"])
    prefix, cursor = check_text("prefix", prefix), check_text("cursor", cursor or "")
    rows = view.page_of_documents(prefix, cursor, limit + 1, *_meeting(view, within))
    items = [
        DocumentSummary(
            r.doc_id, r.title, r.chunks, r.revision, r.metadata, r.source, r.page_count, r.ingested_at
        )
        for r in rows[:limit]
    ]
    return DocumentPage(items, items[-1].doc_id if len(rows) > limit else None)


def _meeting(view: View, within: Within) -> list[ColumnElement[bool]]:
    """Return the condition for the documents that a search would see. A listing has no gaps, so it raises."""
    if not within.filters:
        return []
    ids = [one.id for one in selected_documents(view, selection_of(view, within))]
    if not ids and (problems := filter_gaps(view, within, found=False)):
        raise InvalidArgumentError(problems[0].message)
    return [is_among(ids, view.connection.dialect.name)]


def read_passage(view: View, citation: str, neighbours: int) -> list[Hit]:
    """Return a passage with its neighbours. A pin is followed only within its own document."""
    parsed = parse_citation(check_text("The citation", citation))
    if parsed is None:
        view.existing_document(citation)
        raise InvalidArgumentError(f"{citation!r} is a whole document. Cite a passage: `{citation}#0`.")
    check_count("neighbours", neighbours, 0)
    doc_id, ordinal, notice = follow(view, citation)
    if doc_id != parsed[0]:
        raise NotFoundError(f"{notice} To see them there, read {citation_of(doc_id, ordinal)!r}.")
    passages = view.passages_of(doc_id, ordinal - neighbours, ordinal + neighbours)
    if all(passage.ordinal != ordinal for passage in passages):
        raise NotFoundError(f"There is no passage {citation!r}. `sourcebook list` shows the documents.")
    hits = (hit_of(passage, view.key.scope) for passage in passages)
    return [replace(hit, notice=hit.notice or notice) if hit.ordinal == ordinal else hit for hit in hits]


def first_pins(view: View, doc_ids: Iterable[str]) -> dict[str, str]:
    """Return the pin of each document's first passage, by the document's id."""
    return {doc_id: chunk_of(first).pin for doc_id in doc_ids for first in view.passages_of(doc_id, 0, 0)}
