"""The tools that add documents and say what is stored."""

from pathlib import PureWindowsPath
from typing import Annotated

from pydantic import Field

from sourcebook.errors import InvalidArgumentError, SourcebookError
from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.core.results import (
    Added,
    Status,
)
from sourcebook.interfaces.mcp.core.toolset import TOOLS, UNFINISHED
from sourcebook.readers import formats
from sourcebook.records import IngestReport

MAX_NAMED = 20
"""Ids or problems of one kind in an ingest's report."""


@TOOLS.tool("adds", "local", open_world=True)
def add_document(
    call: Call,
    source: Annotated[str, Field(description="A file, folder or URL; with `text`, a name like notes.md.")],
    text: str | None = None,
    title: str | None = None,
) -> Added:
    """Add a file, folder, web page or text when the user asks. The same source replaces its earlier version.
    Tell the user what was added, failed or skipped."""
    if text is None and "://" not in source:
        return _added(call.local_book.add(call.roots.confine(source), title=title))
    return add_text_or_url(call, source, text, title)


@TOOLS.tool("adds", "remote", name="add_document", open_world=True)
def add_text_or_url(
    call: Call,
    source: Annotated[str, Field(description="An http(s) URL; with `text`, a name like notes.md.")],
    text: str | None = None,
    title: str | None = None,
) -> Added:
    """Add a web page or text when the user asks. The same source replaces its earlier version. Tell the user
    what was added or failed."""
    if text is not None:
        return _added(call.book.add_bytes(_upload_name(source), text.encode(), title=title))
    if not source.lower().startswith(("http://", "https://")):
        raise InvalidArgumentError(f"{source[:200]!r} is not an http(s) URL. Give one, or the `text` itself.")
    return _added(call.book.add(source, title=title))


@TOOLS.tool("reads")
def status(call: Call) -> Status:
    """How much is stored, whether indexing is still running, and the `gaps`: what could not be read, and so
    cannot be found. Check it before you tell the user that the documents do not cover something."""
    stats = call.book.stats()
    return Status(
        documents=stats.documents,
        passages=stats.chunks,
        pending_vectors=stats.pending_vectors,
        embedding_model=stats.embedding_model,
        indexing=any(gap.kind in UNFINISHED for gap in stats.gaps),
        read_only=call.caller.read_only,
        other_folders_left_out=call.book.inventory.folders_left_out(),
        gaps=stats.gaps,
    )


def _upload_name(source: str) -> str:
    """Make a relative name with a readable extension. Its folders keep it apart from its namesakes."""
    path = PureWindowsPath(source)
    name = "/".join(part for part in path.parts if part not in (path.anchor, ".."))
    return name if path.suffix[1:].lower() in formats() else f"{name}.md"


def _added(report: IngestReport) -> Added:
    kinds = ("added", "updated", "unchanged", "removed", "failed", "skipped")
    counts = {kind: len(getattr(report, kind)) for kind in kinds}
    if report.failed and not (report.added or report.updated or report.unchanged or report.removed):
        reasons = [f"{problem.source}: {problem.reason}" for problem in report.failed[:MAX_NAMED]]
        raise SourcebookError("\n".join([f"Nothing was added; {counts['failed']:,} failed.", *reasons]))
    return Added(
        counts=counts,
        added=report.added[:MAX_NAMED],
        updated=report.updated[:MAX_NAMED],
        unchanged=report.unchanged[:MAX_NAMED],
        removed=report.removed[:MAX_NAMED],
        failed=report.failed[:MAX_NAMED],
        skipped=report.skipped[:MAX_NAMED],
        gaps=report.gaps,
    )
