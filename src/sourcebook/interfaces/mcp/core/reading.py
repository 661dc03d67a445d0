"""The tools that read passages, pages and documents, and list them."""

import re
from pathlib import PureWindowsPath
from typing import Annotated

from pydantic import Field

from sourcebook.errors import InvalidArgumentError, NotFoundError
from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.core import in_words
from sourcebook.interfaces.mcp.core.results import (
    DocumentListing,
    ListedDocument,
    PassagesRead,
    document_of,
    excerpt_of,
    passage_of,
    source_of,
)
from sourcebook.interfaces.mcp.core.toolset import TOOLS, Count, Filters, Number, bounded
from sourcebook.interfaces.mcp.size_limits import MAX_RESULT_BYTES, fitting
from sourcebook.records import DocumentSummary, Heading
from sourcebook.text.filters import from_text
from sourcebook.text.limits import LIMITS, normal_id
from sourcebook.text.passages import parse_citation

MAX_NEIGHBOURS = 10
BRIEF_OUTLINE = 12
_LINK = re.compile(r"(?P<path>.+?)(?:(?::|#L)(?P<first>\d{1,9})(?:-L?(?P<last>\d{1,9}))?|#(?P<anchor>[^#]+))")
"""A place as links and editors write it: `a.md#setup`, `a.md#L20` or `a.md:20-40`."""


@TOOLS.tool("reads", in_words=in_words.of_passages)
def read_passage(
    call: Call,
    citation: Annotated[
        str, Field(description="A citation such as on-call.md#2, a pin, or a document's id.")
    ],
    neighbours: Annotated[int, Field(ge=0, le=MAX_NEIGHBOURS)] = 1,
    section: Annotated[str | None, Field(description="A heading, or `Parent > Heading`.")] = None,
    start_line: Number | None = None,
    end_line: Number | None = None,
    cursor: Count = 0,
) -> PassagesRead:
    """Read a cited passage with `neighbours` passages on each side. Given a document's id, read the whole
    document (PDFs and sheets too), or one `section`, or a range of lines."""
    call.book.wait_for_sync()
    name = citation.strip()
    name = name[1:-1] if name[:1] + name[-1:] == "[]" else name
    document = call.book.get(name[: LIMITS["doc_id_chars"]], include_chunks=False)
    if document.found and document.doc_id == normal_id(name):
        doc_id = document.doc_id
    elif cited := parse_citation(name):
        if (section, start_line, end_line) == (None, None, None):
            return _around(call, name, neighbours)
        doc_id = cited[0]
    elif link := _LINK.fullmatch(name):
        doc_id, section = _id_of_path(call, link["path"]), section or link["anchor"]
        start_line, end_line = (
            start_line or int(link["first"] or 0) or None,
            end_line or int(link["last"] or 0) or None,
        )
    else:
        doc_id = _id_of_path(call, name)
    excerpts = call.book.read_document(doc_id, section, start_line, end_line)
    if cursor and cursor >= len(excerpts):
        raise InvalidArgumentError(f"cursor must be below {len(excerpts):,} here. Start again without it.")
    document = call.book.get(doc_id, include_chunks=False)  # Reading may have brought it up to date.
    passages = fitting(excerpt_of(doc_id, excerpt) for excerpt in excerpts[cursor:])
    read = PassagesRead(document=document_of(call, document), passages=passages, gaps=document.gaps)
    if cursor + len(passages) < len(excerpts):
        read["next_cursor"] = cursor + len(passages)
    return read


@TOOLS.tool("reads", in_words=in_words.of_passages)
def read_page(call: Call, doc_id: str, page: Number) -> PassagesRead:
    """Read one page of a document that has pages, counting from 1."""
    call.book.wait_for_sync()
    named = call.book.inventory.find(doc_id)
    doc_id = (named and named.doc_id) or doc_id
    passages, cut = bounded([passage_of(call, hit) for hit in call.book.inventory.page(doc_id, page)])
    return PassagesRead(passages=passages, gaps=call.book.get(doc_id, include_chunks=False).gaps + cut)


@TOOLS.tool("reads", in_words=in_words.of_listing)
def list_documents(
    call: Call, prefix: str = "", cursor: str | None = None, limit: Number = 25, filters: Filters = None
) -> DocumentListing:
    """List the documents whose ids start with `prefix`, each with its outline. Give one document's id as the
    prefix for its whole outline, and `next_cursor` as the cursor for more."""
    unfinished = call.book.wait_for_sync()
    page = call.book.list(prefix, cursor, min(limit, LIMITS["list_limit"]), from_text(filters or {}))

    def listed(item: DocumentSummary) -> ListedDocument:
        headings = call.book.inventory.outline(item.doc_id)
        whole = item.doc_id == prefix or len(page.items) == 1
        outline = fitting(headings if whole else _topmost(headings), MAX_RESULT_BYTES // 2)
        shown = ListedDocument(
            doc_id=item.doc_id,
            title=item.title,
            source=source_of(call, item.source, item.doc_id),
            passages=item.chunks,
            page_count=item.page_count,
            outline=outline,
        )
        if len(outline) < len(headings):
            shown["headings_left_out"] = len(headings) - len(outline)
        if item.metadata:
            shown["metadata"] = item.metadata
        return shown

    documents = fitting(map(listed, page.items))
    more = documents[-1]["doc_id"] if len(documents) < len(page.items) else page.next_cursor
    return DocumentListing(documents=documents, next_cursor=more, gaps=unfinished)


def _around(call: Call, citation: str, neighbours: int) -> PassagesRead:
    hits = call.book.read(citation, neighbours)
    passages, cut = bounded([passage_of(call, hit) for hit in hits])
    return PassagesRead(
        passages=passages, gaps=call.book.get(hits[0].doc_id, include_chunks=False).gaps + cut
    )


def _id_of_path(call: Call, path: str) -> str:
    """Return the id of the document that has this id or `source`. Otherwise name those that may be meant."""
    alike = {one.doc_id: one for one in call.book.inventory.entries(PureWindowsPath(path).name) if one.doc_id}
    for doc_id, entry in alike.items():
        if path.removeprefix("./") in (doc_id, entry.source, source_of(call, entry.source, doc_id)):
            return doc_id
    hint = f"Did you mean {' or '.join(sorted(alike)[:5])}?" if alike else "list_documents shows the ids."
    raise NotFoundError(f"There is no document {path[:200]!r}. {hint}")


def _topmost(headings: list[Heading]) -> list[Heading]:
    kept = set(sorted(headings, key=lambda heading: heading.level)[:BRIEF_OUTLINE])
    return [heading for heading in headings if heading in kept]
