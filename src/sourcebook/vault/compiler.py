"""Brings the wiki and the graph in step with the store, or stages that for review."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from pydantic import Field

from sourcebook.backends.store.gaps import bounded
from sourcebook.core.inventory import Version
from sourcebook.errors import StoreError
from sourcebook.records import Gap
from sourcebook.text.limits import check_count
from sourcebook.vault import approvals, page_index
from sourcebook.vault.budget import MIN_TOKENS, TokenStats
from sourcebook.vault.derived_files import adopt, tracked, was_purged
from sourcebook.vault.graph import files
from sourcebook.vault.graph.records import Graph
from sourcebook.vault.layout import Vault
from sourcebook.vault.publisher import COMPILED, changes, publish, publish_graph, read_wiki
from sourcebook.vault.records import Record
from sourcebook.vault.sessions import record_session
from sourcebook.vault.wiki_build import edition_of


class Compiled(Record):
    graph_path: str
    page_count: int
    changed_pages: list[str]
    """Written or deleted; when `staged`, to be."""
    source_count: int
    staged: bool
    approval_id: str | None = None
    approval_dir: str | None = None
    conflicts: list[str]
    """Pages edited by hand that would have changed. They are as they were; the bundle has their new text."""
    gaps: list[Gap]
    token_stats: TokenStats | None
    promoted_page_ids: list[str] = Field(default_factory=list)
    candidate_page_count: int = 0
    """A topic is active from its first compile, since a second one must change nothing."""


def compile_vault(vault: Vault, approve: bool = False, max_tokens: int | None = None) -> Compiled:
    """With `approve`, no live file changes until `review_decision` accepts it."""
    if max_tokens is not None:
        check_count("maxTokens", max_tokens, MIN_TOKENS)
    if approve:
        restore(vault)  # Changes are staged against the whole wiki.
    with _no_cycle_collection(), tracked(vault) as recipe:
        recipe.reviewed, recipe.max_tokens = approve, max_tokens
        # Its objects are freed before collection resumes.
        return _compile(vault, vault.book.inventory.versions(), approve, max_tokens)


def restore(vault: Vault) -> None:
    """Make again what a purge has erased, within the last budget. What awaits a review is staged anew."""
    adopt(vault)
    if was_purged(vault):
        with _no_cycle_collection(), tracked(vault) as recipe:
            if not vault.graph_path.exists():  # Else another process got there first.
                versions = vault.book.inventory.versions()
                allowed = list(filter(recipe.allows, versions))
                if recipe.published:
                    _compile(vault, allowed, False, recipe.max_tokens)
                if allowed != versions:
                    _compile(vault, versions, True, recipe.max_tokens)


def _compile(vault: Vault, versions: Sequence[Version], approve: bool, max_tokens: int | None) -> Compiled:
    _delete_drafts(vault)
    live = None
    with suppress(StoreError):  # A damaged graph is written anew.
        live = files.load(vault)
    present = read_wiki(vault)
    edition = edition_of(vault, versions, live or Graph(), present, max_tokens)
    graph = edition.graph
    found = list(changes(present, edition.texts))
    conflicts = [change for change in found if change.undoes_an_edit]
    new_graph = None if graph == live else graph
    if approve:
        bundle, changed = approvals.stage(vault, found, new_graph), [change.path for change in found]
    else:
        changed = publish(vault, (c for c in found if not c.undoes_an_edit), "Compiled")
        if new_graph:
            publish_graph(vault, new_graph, edition.report)
        bundle = approvals.stage(vault, conflicts, None)
        page_index.refresh(vault)
    if changed:
        facts = {"staged": approve, "approval_id": bundle, "changed_pages": len(changed)}
        record_session(vault, "compile", "wiki", facts)
    return Compiled(
        graph_path=str(vault.graph_path),
        page_count=len(graph.pages),
        changed_pages=changed,
        source_count=len(graph.sources),
        staged=approve,
        approval_id=bundle,
        approval_dir=bundle and str(approvals.folder_of(vault, bundle)),
        conflicts=[change.path for change in conflicts],
        gaps=bounded(edition.gaps) + vault.book.inventory.gaps(),
        token_stats=edition.token_stats,
    )


def _delete_drafts(vault: Vault) -> None:
    """A killed compile's may quote a source that is deleted since. Only compile and review write here."""
    pages = (vault.wiki / name for name in COMPILED if name.endswith("/"))
    for folder in (*pages, vault.state / "analyses", vault.state / "approvals"):
        vault.delete_drafts(folder)
    for folder in (vault.wiki, vault.state):
        vault.delete_drafts(folder, deep=False)


@contextmanager
def _no_cycle_collection() -> Iterator[None]:
    """A compile makes a million objects that all live to its end. Scanning them took a third of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
