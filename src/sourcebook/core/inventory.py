"""Browses a corpus: its documents and their aliases, outlines, pages, and followed folders."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from sourcebook.backends.store import absences, gaps, sources
from sourcebook.backends.store.corpus import Corpus, Store
from sourcebook.backends.store.rows import UPLOAD_PREFIX
from sourcebook.backends.store.schema import chunks, documents
from sourcebook.backends.store.view import AnyRow, View
from sourcebook.errors import NotFoundError
from sourcebook.records import Entry, Gap, Heading, Hit
from sourcebook.search.hits import hit_of
from sourcebook.text.hashes import hash_of
from sourcebook.text.limits import LIMITS, check_count, check_text, normal_id
from sourcebook.text.passages import citation_of
from sourcebook.text.terms import fold

ALIAS_PREFIX = "doc_"


class Version(NamedTuple):
    """The facts that tell whether something derived from a document is still current."""

    entry: Entry
    format: str | None
    text_hash: str
    """The hash of the title and the passages."""
    embedded_by: str | None
    """The model's fingerprint, once every passage has its vector."""


def text_hash(title: str, digests: Iterable[str]) -> str:
    return hash_of(" ".join([title, *digests]))


def alias_of(name: str) -> str:
    """Return `doc_` and 12 hex digits, which stay the same as long as the document keeps its id."""
    return ALIAS_PREFIX + hash_of(name)[:12]


class Inventory:
    def __init__(self, store: Store, corpus: Corpus) -> None:
        self._store, self._corpus = store, corpus
        self.collection = corpus.key.collection

    def entries(self, containing: str = "") -> list[Entry]:
        """List the sources that failed without ever being stored, then every document, newest first.

        `containing` keeps only those with that text in their title or id, ignoring case.
        """
        with self._corpus.read() as view:
            known = sources.under(view, "")
            rows = sorted(view.documents(), key=lambda row: (row.ingested_at, row.seq), reverse=True)
        failed = [_failure(source) for source in known.values() if source.error and not source.doc_id]
        listed, wanted = failed + [_entry(row, known.get(row.source)) for row in rows], fold(containing)
        return [one for one in listed if not wanted or wanted in fold(f"{one.title}\n{one.doc_id or ''}")]

    def labels(self) -> dict[str, list[str]]:
        """Return the commonest values of each metadata key, sorted, and as a filter spells them."""
        with self._corpus.read() as view:
            found = [row.metadata for row in view.documents()]
        counts = defaultdict[str, Counter[str]](Counter)
        for key, held in (pair for metadata in found for pair in metadata.items()):
            for value in held if isinstance(held, list) else [held]:
                if isinstance(value, str | int | float) and value != "":
                    counts[key][value if isinstance(value, str) else json.dumps(value)] += 1
        most = LIMITS["list_limit"]
        return {
            key: sorted(value for value, _ in counts[key].most_common(most)) for key in sorted(counts)[:most]
        }

    def versions(self) -> list[Version]:
        """Return the version of every document, in id order."""
        with self._corpus.read() as view:
            known, rows, model = sources.under(view, ""), view.documents(), view.fingerprint
            query = view.rows(chunks).with_only_columns(*chunks.c["document_id", "digest", "vector_id"])
            passages = view.connection.execute(query.order_by(chunks.c.id)).all()
        digests = defaultdict(list)
        for document, digest, _ in passages:
            digests[document].append(digest)
        pending = {document for document, _, vector in passages if vector is None}
        return [
            Version(
                _entry(row, known.get(row.source)),
                row.format,
                text_hash(row.title, digests[row.id]),
                None if row.id in pending else model,
            )
            for row in rows
        ]

    def change_mark(self) -> tuple[object, ...]:
        """Return a value that changes whenever a document is written or the visible documents change."""
        with self._corpus.read() as view:
            return self._store.database.identity, view.key, view.seq, view.focus

    def gaps(self) -> list[Gap]:
        """Return gaps for what could not be read, and for the files that changed since they were read."""
        with self._corpus.read() as view:
            changed = gaps.changed_gaps(sources.under(view, "").values())
            return gaps.bounded([*gaps.standing_gaps(view), *changed])

    def of(self, doc_ids: Iterable[str]) -> dict[str, Entry]:
        """Return the entries of those of these documents that exist, by id."""
        with self._corpus.read() as view:
            rows = view.documents(documents.c.doc_id.in_(set(map(normal_id, doc_ids))))
            known = sources.named(view, {row.source for row in rows if row.source})
        return {row.doc_id: _entry(row, known.get(row.source)) for row in rows}

    def find(self, name: str) -> Entry | None:
        """Return the entry with this id or alias, if there is one."""
        if entry := self.of([check_text("The document's id", name)]).get(normal_id(name)):
            return entry
        if not name.startswith(ALIAS_PREFIX):
            return None
        return next((entry for entry in self.entries() if entry.alias == name), None)

    def without_copies(self, hits: Sequence[Hit]) -> list[tuple[Hit, Entry, list[str]]]:
        """Merge hits from identical files. Return each hit, its entry and the citations of its copies."""
        entries = self.of(hit.doc_id for hit in hits)
        kept: dict[tuple[str, int], tuple[Hit, Entry, list[str]]] = {}
        for hit in hits:
            if entry := entries.get(hit.doc_id):  # Else it was deleted since the search.
                key = (entry.content_hash or hit.doc_id, hit.ordinal)
                first, _, copies = kept.setdefault(key, (hit, entry, []))
                if first is not hit:
                    copies.append(hit.citation)
        return list(kept.values())

    def outline(self, doc_id: str) -> list[Heading]:
        """Return a document's headings in reading order, each with the passage where it starts.

        A document that was deleted since it was listed has none.
        """
        with self._corpus.read() as view:
            query = select(*chunks.c["ordinal", "page", "headings"]).order_by(chunks.c.ordinal)
            if (document := view.document(doc_id)) is None:
                return []
            rows = view.connection.execute(query.where(chunks.c.document_id == document.id)).all()
        found, previous = [], list[str]()
        for ordinal, page, path in rows:
            found += [
                Heading(text, level, citation_of(document.doc_id, ordinal), page)
                for level, text in enumerate(path, 1)
                if path[:level] != previous[:level]
            ]
            previous = path
        return found

    def page(self, doc_id: str, page: int) -> list[Hit]:
        """Return the passages on one page, counting from 1. A blank or unreadable page has none."""
        check_count("page", page, 1)
        with self._corpus.read() as view:
            ordinals = _ordinals_on(view, view.existing_document(doc_id), page)
            passages = view.passages_of(doc_id, min(ordinals), max(ordinals)) if ordinals else []
        return [hit_of(one, view.key.scope) for one in passages if one.chunk.page == page]

    def folders(self) -> list[Path]:
        """Return the folders that were added, and that `sync` follows."""
        with self._corpus.read() as view:
            return [Path(root.path) for root in sources.all_roots(view) if root.is_folder]

    def folders_left_out(self) -> int:
        """Count the followed folders that lie outside the focus."""
        return len(Inventory(self._store, self._corpus.focused(None)).folders()) - len(self.folders())

    def held_out(self) -> list[Path]:
        """Return the paths that were removed from followed folders. Adding one by name brings it back."""
        with self._corpus.read() as view:
            return list(map(Path, absences.all_held_out(view)))

    def admit(self, path: Path) -> None:
        """Add a file or folder to the focus permanently."""
        with self._corpus.write() as writer:
            writer.admit([str(path)])

    def collections(self) -> list[str]:
        """Return the names of this scope's collections that hold documents."""
        return self._store.collections(self._corpus.key)


def _ordinals_on(view: View, document: AnyRow, page: int) -> list[int]:
    query = select(chunks.c.ordinal, chunks.c.page).where(chunks.c.document_id == document.id)
    pages = {ordinal: number for ordinal, number in view.connection.execute(query) if number}
    if not pages:
        raise NotFoundError(
            f"{document.doc_id!r} has no numbered pages. Read it by passage, from {document.doc_id}#0."
        )
    last = max(document.page_count or 0, *pages.values())
    if page > last:
        raise NotFoundError(f"{document.doc_id!r} has {last:,} pages, so there is no page {page:,}.")
    return [ordinal for ordinal, number in pages.items() if number == page]


def _entry(row: AnyRow, source: sources.Source | None) -> Entry:
    return Entry(
        doc_id=row.doc_id,
        alias=alias_of(row.doc_id),
        title=row.title.strip() or row.doc_id,
        source=row.source,
        metadata=row.metadata,
        chunks=row.chunks,
        page_count=row.page_count,
        ingested_at=row.ingested_at,
        content_hash=source.content_hash if source else None,
        has_original=row.original_id is not None,
        error=source.error if source else None,
        unread=[gap.message for gap in gaps.unread_gaps(row)],
    )


def _failure(source: sources.Source) -> Entry:
    title = source.labels.get("title") or Path(source.source.removeprefix(UPLOAD_PREFIX)).stem
    metadata = source.labels.get("metadata", {})
    return Entry(None, alias_of(source.source), title, source.source, metadata, error=source.error)
