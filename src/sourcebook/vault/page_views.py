"""The wiki as a person reads and reviews it."""

from sourcebook.vault.approvals import Entry, Shown, Summary, list_approvals, read_approval
from sourcebook.vault.current import standing_graph
from sourcebook.vault.diffs import Hunk, diff_of
from sourcebook.vault.elements import Element, elements_of
from sourcebook.vault.graph.index import Index
from sourcebook.vault.graph.records import Graph
from sourcebook.vault.layout import Vault
from sourcebook.vault.page_reader import read_page
from sourcebook.vault.pages import page_of, parse
from sourcebook.vault.records import Page, Record

MAX_BACKLINKS = 30


class WikiState(Record):
    compiled: bool
    approvals: list[Summary]


class Backlink(Record):
    path: str
    title: str


class PageView(Record):
    page: Page
    elements: list[Element | str]
    backlinks: list[Backlink]


class Proposal(Entry):
    """`hunks` compare the bodies. Of the frontmatter, which is mostly hashes, the changed keys are named."""

    hunks: list[Hunk]
    changed_keys: list[str]


class Review(Summary):
    entries: list[Proposal]


def wiki_state(vault: Vault) -> WikiState:
    compiled = standing_graph(vault) is not None
    return WikiState(compiled=compiled, approvals=list_approvals(vault))


def index_of(vault: Vault) -> Index:
    """Looking never compiles."""
    return Index.of(standing_graph(vault) or Graph())


def view_page(vault: Vault, path: str) -> PageView:
    text, pages = read_page(vault, path), index_of(vault).pages
    page = page_of(path, text.frontmatter)
    linking = [pages[name] for name in page.backlinks if name in pages][:MAX_BACKLINKS]
    backlinks = [Backlink(path=other.path, title=other.title) for other in linking]
    return PageView(page=page, elements=elements_of(text.content, path), backlinks=backlinks)


def review_of(vault: Vault, approval_id: str, offset: int, limit: int) -> Review:
    """Some of a bundle: hand edits, new and deleted pages, then updates. No decision moves one."""
    bundle = read_approval(vault, approval_id, diff=False)
    entries = sorted(bundle.entries, key=lambda one: (not one.edited_by_hand, one.change_type == "update"))
    proposals = [_proposal(entry) for entry in entries[offset : offset + limit]]
    return Review(**bundle.model_dump(exclude={"entries"}), entries=proposals)


def _proposal(entry: Shown) -> Proposal:
    if entry.status != "pending":
        return Proposal(**dict(entry), hunks=[], changed_keys=[])
    (before, old), (after, new) = parse(entry.current_content or ""), parse(entry.staged_content or "")
    changed = [key for key in before | after if before.get(key) != after.get(key)] if before and after else []
    return Proposal(**dict(entry), hunks=diff_of(entry.path, old, new)[1].hunks, changed_keys=changed)
