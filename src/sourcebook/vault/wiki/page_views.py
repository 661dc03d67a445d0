"""The views of pages and of approval bundles that the web app shows."""

from sourcebook.vault.compiler import rejections
from sourcebook.vault.compiler.approvals import (
    ApprovalEntry,
    ApprovalSummary,
    EntryWithDiff,
    list_approvals,
    read_approval,
)
from sourcebook.vault.compiler.current import pruned_graph
from sourcebook.vault.graph import files
from sourcebook.vault.graph.index import GraphIndex
from sourcebook.vault.graph.records import Graph
from sourcebook.vault.layout import Vault
from sourcebook.vault.markdown.diffs import Hunk, diff_of, mark_words
from sourcebook.vault.markdown.elements import Element, elements_of
from sourcebook.vault.markdown.markup import without_pins
from sourcebook.vault.markdown.page_file import page_of, parse
from sourcebook.vault.records import Page, VaultRecord
from sourcebook.vault.wiki.page_reader import read_page

MAX_BACKLINKS = 30


class WikiState(VaultRecord):
    compiled: bool
    changed_documents: int
    """How many were added, changed or deleted since the last compile, and not rejected in a review."""
    approvals: list[ApprovalSummary]


class Backlink(VaultRecord):
    path: str
    title: str


class PageView(VaultRecord):
    page: Page
    elements: list[Element | str]
    backlinks: list[Backlink]


class Proposal(ApprovalEntry):
    """A staged change.

    `hunks` compare the bodies without their pins, and `changed_keys` names the changes in the frontmatter.
    """

    hunks: list[Hunk]
    changed_keys: list[str]


class BundleView(ApprovalSummary):
    entries: list[Proposal]


def wiki_state(vault: Vault) -> WikiState:
    compiled, stored = pruned_graph(vault) and files.load(vault), vault.source_hashes()
    shown = {source.source_id: source.semantic_hash for source in compiled.sources} if compiled else {}
    changed = {name for name, _ in shown.items() ^ stored.items()}
    return WikiState(
        compiled=compiled is not None,
        changed_documents=len(changed - rejections.rejected_sources(vault, changed)),
        approvals=list_approvals(vault),
    )


def index_of(vault: Vault) -> GraphIndex:
    """Return the index of the current graph, without ever compiling."""
    return GraphIndex.of(pruned_graph(vault) or Graph())


def view_page(vault: Vault, path: str) -> PageView:
    text, pages = read_page(vault, path), index_of(vault).pages
    page = page_of(path, text.frontmatter)
    linking = [pages[name] for name in page.backlinks if name in pages][:MAX_BACKLINKS]
    backlinks = [Backlink(path=other.path, title=other.title) for other in linking]
    return PageView(page=page, elements=elements_of(text.content, path), backlinks=backlinks)


def review_of(vault: Vault, approval_id: str, offset: int, limit: int) -> BundleView:
    """Return a slice of a bundle: hand edits, then new and deleted pages, then updates.

    The order does not depend on an entry's status, so deciding one does not move it.
    """
    bundle = read_approval(vault, approval_id, diff=False)
    entries = sorted(
        bundle.entries, key=lambda entry: (not entry.edited_by_hand, entry.change_type == "update")
    )
    proposals = [_proposal(entry) for entry in entries[offset : offset + limit]]
    return BundleView(**bundle.model_dump(exclude={"entries"}), entries=proposals)


def _proposal(entry: EntryWithDiff) -> Proposal:
    (before, old), (after, new) = parse(entry.current_content or ""), parse(entry.staged_content or "")
    changed = [key for key in before | after if before.get(key) != after.get(key)] if before and after else []
    hunks = diff_of(entry.path, without_pins(old), without_pins(new))[1].hunks
    return Proposal(**dict(entry), hunks=list(map(mark_words, hunks)), changed_keys=changed)
