"""Updates the wiki and the graph from the store, or stages the update for review."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from pydantic import Field

from sourcebook.backends.store.gaps import bounded
from sourcebook.core.inventory import Version
from sourcebook.errors import StoreError
from sourcebook.records import Gap
from sourcebook.text.limits import check_count
from sourcebook.vault.compiler import approvals, rejections
from sourcebook.vault.compiler.assembly import holding_back
from sourcebook.vault.compiler.budget import MIN_TOKENS, TokenStats
from sourcebook.vault.compiler.derived_files import adopt, tracked, was_purged
from sourcebook.vault.compiler.publisher import changes, publish, publish_graph, read_wiki
from sourcebook.vault.compiler.wiki_build import build_wiki
from sourcebook.vault.graph import files
from sourcebook.vault.graph.records import Graph
from sourcebook.vault.layout import COMPILED, Vault
from sourcebook.vault.records import VaultRecord
from sourcebook.vault.storage import page_index
from sourcebook.vault.storage.sessions import record_session


class CompileResult(VaultRecord):
    graph_path: str
    page_count: int
    changed_pages: list[str]
    """The pages whose words changed, or will if `staged`."""
    source_count: int
    staged: bool
    approval_id: str | None = None
    approval_dir: str | None = None
    conflicts: list[str]
    """Hand-edited pages that would have changed. They are untouched; their new text is staged."""
    gaps: list[Gap]
    token_stats: TokenStats | None
    promoted_page_ids: list[str] = Field(default_factory=list)
    candidate_page_count: int = 0
    """Always 0: a topic is active at once, so that a second compile changes nothing."""


def compile_vault(vault: Vault, approve: bool = False, max_tokens: int | None = None) -> CompileResult:
    """Compile the wiki and the graph. With `approve`, changes wait until `review_decision` accepts them."""
    if max_tokens is not None:
        check_count("maxTokens", max_tokens, MIN_TOKENS)
    if approve:
        restore(vault)  # Changes are staged against the whole wiki.
    with _no_cycle_collection(), tracked(vault) as options:
        options.reviewed, options.max_tokens = approve, max_tokens
        # Its objects are freed before collection resumes.
        return _compile(vault, vault.book.inventory.versions(), approve, max_tokens)


def restore(vault: Vault) -> None:
    """Regenerate what a purge erased, with the last options. Unreviewed changes are staged again."""
    adopt(vault)
    if was_purged(vault):
        with _no_cycle_collection(), tracked(vault) as options:
            if not vault.graph_path.exists():  # Else another process got there first.
                versions = vault.book.inventory.versions()
                allowed = list(filter(options.allows, versions))
                if options.published:
                    _compile(vault, allowed, False, options.max_tokens)
                if allowed != versions:
                    _compile(vault, versions, True, options.max_tokens)


def _compile(
    vault: Vault, versions: Sequence[Version], approve: bool, max_tokens: int | None
) -> CompileResult:
    _delete_drafts(vault)
    live = None
    with suppress(StoreError):  # A damaged graph is written anew.
        live = files.load(vault)
    present = read_wiki(vault)
    build = build_wiki(vault, versions, live or Graph(), present, max_tokens)
    wiki = build.wiki
    found = list(changes(present, wiki.texts))
    conflicts = [change.path for change in found if change.overwrites_edit]
    if held := rejections.still_rejected(vault, found):
        wiki = holding_back(wiki.graph, {**present, **wiki.texts}, live or Graph(), present, held)
        found = [c for c in changes(present, wiki.texts) if not (c.overwrites_edit and c.path in held)]
    graph = wiki.graph
    if approve and (to_review := list(filter(approvals.needs_review, found))):
        bundle, changed = approvals.stage(vault, found, graph), [change.path for change in to_review]
    else:
        changed = publish(vault, (c for c in found if not c.overwrites_edit), "Compiled")
        if graph != live:
            publish_graph(vault, wiki)
        bundle = approvals.stage(vault, [change for change in found if change.overwrites_edit], None)
        page_index.refresh(vault)
        approve = approve and not changed  # Only pages that need no review changed.
    if changed:
        facts = {"staged": approve, "approval_id": bundle, "changed_pages": len(changed)}
        record_session(vault, "compile", "wiki", facts)
    return CompileResult(
        graph_path=str(vault.graph_path),
        page_count=len(graph.pages),
        changed_pages=changed,
        source_count=len(graph.sources),
        staged=approve,
        approval_id=bundle,
        approval_dir=bundle and str(approvals.bundle_folder(vault, bundle)),
        conflicts=conflicts,
        gaps=bounded(build.gaps) + vault.book.inventory.gaps(),
        token_stats=build.token_stats,
    )


def _delete_drafts(vault: Vault) -> None:
    """Delete the temporary files of a killed compile, which may quote a source that was since deleted."""
    pages = (vault.wiki / name for name in COMPILED if name.endswith("/"))
    for folder in (*pages, vault.state / "analyses", vault.state / "approvals"):
        vault.delete_drafts(folder)
    for folder in (vault.wiki, vault.state):
        vault.delete_drafts(folder, deep=False)


@contextmanager
def _no_cycle_collection() -> Iterator[None]:
    """Pause garbage collection, which would repeatedly scan the many objects that a compile keeps."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
