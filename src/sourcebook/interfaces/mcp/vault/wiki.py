"""Tools for pages, sources, answers, approvals and health."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.tools import OR_ITS_JSON
from sourcebook.interfaces.mcp.vault.decorator import DocId, Text, compiled, tool, vault_of
from sourcebook.vault import health, lint, sources
from sourcebook.vault.compiler import approvals, pipeline
from sourcebook.vault.outputs import saving
from sourcebook.vault.queries import document_named
from sourcebook.vault.records import VaultRecord
from sourcebook.vault.wiki import page_reader, page_search


@tool("reads")
def workspace_info(call: Call) -> VaultRecord:
    """The vault's folders, and how many sources and pages it has."""
    return page_reader.workspace_info(vault_of(call))


@tool("reads")
def search_pages(
    call: Call, query: Text, limit: Annotated[int, Field(ge=1, le=25)] = 5, doc_id: DocId = None
) -> Sequence[VaultRecord]:
    """Search the wiki's pages, saved answers included, by keyword. The best is first."""
    vault = compiled(call)
    return page_search.search_pages(vault, query, limit, doc_id=document_named(vault, doc_id))


@tool("reads")
def read_page(call: Call, path: Text) -> VaultRecord:
    """A page's frontmatter and body. The path is under wiki/, such as index.md."""
    return page_reader.read_page(vault_of(call), path)


@tool("reads")
def list_sources(
    call: Call, limit: Annotated[int | None, Field(ge=1, le=100)] = None
) -> Sequence[VaultRecord]:
    """The documents that the wiki is compiled from: all of them, unless there is a limit."""
    return sources.list_sources(vault_of(call), limit)


@tool("adds", open_world=True)
def ingest_input(call: Call, source: Annotated[Text, Field(alias="input")]) -> VaultRecord:
    """Add a file or a web page, with its secrets redacted. Call compile_vault afterwards."""
    if source.lower().startswith(("http://", "https://")):
        return sources.ingest_input(vault_of(call), source)
    path = call.roots.confine(source)
    result = sources.ingest_input(vault_of(call), str(path))
    return result.model_copy(update={"input": source})


@tool("adds")
def compile_vault(
    call: Call, approve: bool = False, max_tokens: Annotated[int | None, Field(ge=1000)] = None
) -> VaultRecord:
    """Bring the wiki and its graph up to date. With approve, the changes are only staged for review.
    maxTokens trims the pages that can be regenerated."""
    return pipeline.compile_vault(vault_of(call), approve, max_tokens)


@tool("adds")
def query_vault(
    call: Call,
    question: Text,
    save: bool = True,
    form: Annotated[saving.OutputFormat, Field(alias="format")] = "markdown",
    doc_id: DocId = None,
) -> VaultRecord:
    """Answer from the documents with citations, and save the answer as a page. Unless status is answered,
    the documents gave no clear answer."""
    return saving.query_vault(vault_of(call), question, save, form, doc_id)


@tool("reads")
def lint_vault(call: Call) -> Sequence[VaultRecord]:
    """Find stale and orphaned pages, uncited claims, pins that no longer hold, and sources that disagree."""
    return lint.lint_vault(vault_of(call))


@tool("reads")
def list_approvals(call: Call) -> Sequence[VaultRecord]:
    """The bundles of staged changes, with how many entries of each are pending."""
    return approvals.list_approvals(vault_of(call))


@tool("reads")
def read_approval(call: Call, approval_id: Text, diff: bool = True) -> VaultRecord:
    """A bundle's entries, each with its current and staged text."""
    return approvals.read_approval(vault_of(call), approval_id, diff)


@tool("destroys")
def review_decision(
    call: Call,
    approval_id: Text,
    decision: Literal["accept", "reject"],
    targets: Annotated[list[str] | None, OR_ITS_JSON] = None,
    notes: str | None = None,
) -> VaultRecord:
    """Accept or reject staged entries, as the user decides. targets are page ids or paths; without them,
    all that are pending."""
    return approvals.review_decision(vault_of(call), approval_id, decision, targets, notes)


@tool("reads")
def retrieval_status(call: Call) -> VaultRecord:
    """Whether the search of pages is up to date."""
    return health.retrieval_status(vault_of(call))


@tool("adds")
def rebuild_retrieval(call: Call) -> VaultRecord:
    """Rebuild what the search of pages uses."""
    return health.rebuild_retrieval(vault_of(call))


@tool("adds")
def doctor_retrieval(call: Call, repair: bool = False) -> VaultRecord:
    """Check the search of pages, and with repair rebuild it if it is stale."""
    return health.doctor_retrieval(vault_of(call), repair)


@tool("adds")
def doctor_vault(call: Call, repair: bool = False) -> VaultRecord:
    """Check the whole vault, and recommend what to do. repair only rebuilds the search of pages."""
    return health.doctor_vault(vault_of(call), repair)
