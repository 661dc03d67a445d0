"""The facade's methods that write, read and delete documents by their ids."""

import builtins
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sourcebook.core.facade.handles import HandleMethods
from sourcebook.ingest import puts
from sourcebook.ingest.items import labels_of
from sourcebook.records import (
    BatchResult,
    Document,
    DocumentPage,
    DocumentSummary,
    Excerpt,
    Hit,
    Metadata,
    PutResult,
)
from sourcebook.search import lookup
from sourcebook.search.request import Within
from sourcebook.text.limits import LIMITS, check_name
from sourcebook.text.put_checks import check_revision

log = logging.getLogger(__name__)


class DocumentMethods(HandleMethods):
    def put(
        self,
        doc_id: str,
        text: str | None = None,
        title: str = "",
        metadata: Metadata | None = None,
        expected_revision: int | None = None,
        *,
        chunks: Sequence[Mapping[str, Any] | str] | None = None,
        chunk_size: int | None = None,
        chunk_overlap: int | None = None,
    ) -> PutResult:
        """Write a whole document, replacing any that has the same id.

        Args:
            doc_id: The document's id, which its citations start with.
            text: The text to cut into passages. Give either this or `chunks`.
            title: The document's title.
            metadata: Values that searches can filter by.
            expected_revision: 0 only creates, and N only replaces revision N. Otherwise it raises
                `ConflictError`.
            chunks: Ready-made passages: strings, or mappings with `text` and optional `page` and `metadata`.
            chunk_size: The longest passage cut from `text`, in characters.
            chunk_overlap: How many characters neighbouring passages share.
        """
        item = {"doc_id": doc_id, "text": text, "chunks": chunks, "title": title, "metadata": metadata}
        options = {
            "chunk_size": chunk_size,
            "chunk_overlap": chunk_overlap,
            "expected_revision": expected_revision,
        }
        return self.put_many([item | options]).items[0]

    def put_many(self, documents: Iterable[Mapping[str, Any]]) -> BatchResult:
        """Write up to 100 `documents`, all or none. Each is a mapping of the arguments of `put`."""
        return puts.put_many(self.services.corpus, documents)

    def update(
        self,
        doc_id: str,
        *,
        title: str | None = None,
        doc_type: str | None = None,
        version: str | None = None,
        metadata: Metadata | None = None,
    ) -> PutResult:
        """Change a document's labels. Its citations, and the labels that are left out, stay as they are.

        Args:
            doc_id: The document's id.
            title: The new title.
            doc_type: The new metadata `doc_type`.
            version: The new metadata `version`.
            metadata: The keys to change. A value of None removes its key.
        """
        labels = labels_of(title, doc_type, version, metadata)
        return puts.relabel(self.services.corpus, check_name("doc_id", doc_id), labels)

    def embed(self) -> int:
        """Compute the pending vectors, and return how many texts the model had to embed."""
        embedded = self.services.embedding.embed()
        self.services.corpus.update_indexes()
        return embedded

    def delete(self, doc_id: str, expected_revision: int | None = None) -> bool:
        """Delete a document with its vectors and original, and return whether it existed.

        Args:
            doc_id: The document's id.
            expected_revision: Raise `ConflictError` unless the document is at this revision.
        """
        with self.services.corpus.write() as writer:
            deleted = writer.delete(check_name("doc_id", doc_id), check_revision(expected_revision))
        if deleted:
            self._erase_deleted_text()
        return deleted

    def delete_prefix(self, prefix: str) -> int:
        """Delete, all or none, the documents whose ids start with `prefix`. Return how many there were."""
        if count := puts.delete_prefix(self.services.corpus, prefix):
            self._erase_deleted_text()
        return count

    def get(self, doc_id: str, include_chunks: bool = True) -> Document:
        """Return a document. If there is none, the result's `found` is false.

        Args:
            doc_id: The document's id.
            include_chunks: Whether to return its passages too.
        """
        with self.services.corpus.read() as view:
            return lookup.get_document(view, doc_id, include_chunks)

    def list(
        self,
        prefix: str = "",
        cursor: str | None = None,
        limit: int = 100,
        filters: Mapping[str, Any] | None = None,
    ) -> DocumentPage:
        """Return one page of document summaries, in the order of their ids.

        Args:
            prefix: Only ids that start with this.
            cursor: The `next_cursor` of the page before.
            limit: The most summaries on the page.
            filters: Only documents with a passage that meets these, as for `search`.
        """
        with self.services.corpus.read() as view:
            return lookup.list_documents(view, prefix, cursor, limit, Within(filters))

    def documents(
        self, prefix: str = "", filters: Mapping[str, Any] | None = None
    ) -> Iterator[DocumentSummary]:
        """Yield the summary of every document whose id starts with `prefix`, in the order of their ids."""
        page = self.list(prefix, limit=LIMITS["list_limit"], filters=filters)
        yield from page.items
        while page.next_cursor is not None:
            page = self.list(prefix, page.next_cursor, LIMITS["list_limit"], filters)
            yield from page.items

    def read(self, citation: str, neighbours: int = 0) -> builtins.list[Hit]:
        """Return a cited passage. If a pin's words are now in an edited passage, its `notice` says so.

        Args:
            citation: A citation such as `on-call.md#2`, or a pin.
            neighbours: How many passages to add on each side.
        """
        with self.services.current_corpus_of(citation).read() as view:
            return lookup.read_passage(view, citation, neighbours)

    def read_document(
        self,
        doc_id: str,
        section: str | None = None,
        start_line: int | None = None,
        end_line: int | None = None,
    ) -> builtins.list[Excerpt]:
        """Return a document's text, cut where its citation changes. A text file is given as it is written.

        Args:
            doc_id: The document's id.
            section: Only what is under this heading, or under `Parent > Heading`.
            start_line: The first line of the source to return.
            end_line: The last one.
        """
        from sourcebook.readers import ReadOptions
        from sourcebook.search.reading import read_document

        self.services.freshness().require_current(check_name("doc_id", doc_id))
        with self.services.corpus_of(doc_id).read() as view:
            return read_document(view, doc_id, section, (start_line, end_line), ReadOptions.of(self.settings))

    def original(self, doc_id: str) -> bytes:
        """Return the bytes that the document `doc_id` was read from."""
        from sourcebook.ingest.originals import original_of

        return original_of(self.services.corpus, doc_id)

    def _erase_deleted_text(self) -> None:
        """Log what could not be erased from the files, since a delete returns no report."""
        from sourcebook.backends.store.erasure import wipe

        for gap in wipe(self.services.corpus):
            log.warning("%s: %s", gap.source, gap.message)
