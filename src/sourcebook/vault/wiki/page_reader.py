"""Reads pages, hiding what deleted or edited sources said even before the next compile."""

from functools import partial
from typing import Any

from sourcebook.errors import NotFoundError
from sourcebook.text.limits import check_text
from sourcebook.vault.compiler.current import as_compiled, is_pin_current, pruned_graph, withdrawn_paths
from sourcebook.vault.compiler.pipeline import restore
from sourcebook.vault.compiler.publisher import VERSION_FIELDS, is_compiled
from sourcebook.vault.graph import files
from sourcebook.vault.graph.pages import moved_path
from sourcebook.vault.layout import COMPILED, Vault, text_of
from sourcebook.vault.markdown.markup import links_in, pins_in, without_links
from sourcebook.vault.markdown.page_file import page_of, parse, with_frontmatter
from sourcebook.vault.markdown.quotations import only_current
from sourcebook.vault.records import Page, VaultRecord

SAVED = ("outputs/", "context/")


class WorkspaceInfo(VaultRecord):
    root_dir: str
    config_path: str
    schema_path: str
    raw_dir: str
    wiki_dir: str
    state_dir: str
    agent_dir: str
    inbox_dir: str
    source_count: int
    page_count: int


class PageContent(VaultRecord):
    path: str
    title: str
    frontmatter: dict[str, Any]
    content: str


def workspace_info(vault: Vault) -> WorkspaceInfo:
    """Return the vault's paths and counts. `raw_dir` is the store, which keeps the originals."""
    return WorkspaceInfo(
        root_dir=str(vault.root),
        config_path=str(vault.config_path),
        schema_path=str(vault.schema_path),
        raw_dir=str(vault.book.path),
        wiki_dir=str(vault.wiki),
        state_dir=str(vault.state),
        agent_dir=str(vault.out / vault.config.workspace.agent_dir),
        inbox_dir=str(vault.root / vault.config.workspace.inbox_dir),
        source_count=len(vault.source_hashes()),
        page_count=len(list_pages(vault)),
    )


def list_pages(vault: Vault) -> list[Page]:
    """List, by path, the compiled pages that still have a source and everything that the user has saved."""
    graph = pruned_graph(vault)
    compiled = {page.path: page for page in (graph.pages if graph else ()) if page.path.startswith(COMPILED)}
    return [
        compiled.get(name) or page_of(name, parse(text_of(path) or "")[0])
        for name, path in vault.page_files().items()
        if name in compiled or not name.startswith(COMPILED)
    ]


def read_page(vault: Vault, path: str) -> PageContent:
    text = page_text(vault, path)
    if text is None and (graph := pruned_graph(vault)) and (moved := moved_path(graph, path)) != path:
        path, text = moved, page_text(vault, moved)
    if text is None:
        raise NotFoundError(f"Page not found: {path}")
    fields, body = parse(text)
    return PageContent(path=path, title=page_of(path, fields).title, frontmatter=fields, content=body)


def page_text(vault: Vault, path: str) -> str | None:
    """Return a page's text with its frontmatter, or None if it is missing or all of its sources are gone.

    A page whose sources changed is marked stale, and its quotations with outdated pins are removed.
    """
    restore(vault)
    real = vault.locate(vault.wiki, check_text("path", path))
    text = vault.read(vault.wiki, path)
    if real is None or text is None or real.suffix != ".md":
        return None
    name = real.relative_to(vault.wiki.resolve()).as_posix()
    if not is_compiled(name, text):
        return _saved_text(vault, text) if name.startswith(SAVED) else text
    fields, body = parse(text)
    page = as_compiled(written := page_of(path, fields), files.load(vault))
    if page != written:
        fields |= page.model_dump(include=set(VERSION_FIELDS), by_alias=False)
        text = with_frontmatter(fields, body)
    hashes, compiled_from = vault.source_hashes(), page.source_semantic_hashes
    if compiled_from and hashes.keys().isdisjoint(compiled_from):
        return None
    lost = withdrawn_paths(vault)
    if name in lost:
        return None
    if compiled_from.items() <= hashes.items() and lost.isdisjoint(links_in(body)):
        return text
    current = only_current(body, partial(is_pin_current, vault))
    return with_frontmatter(fields | {"freshness": "stale"}, without_links(current, lost))


def _saved_text(vault: Vault, text: str) -> str:
    """Return a saved answer or pack in full, marked stale if any of its pins is outdated."""
    fields, body = parse(text)
    is_current = all(is_pin_current(vault, pin) for pin in pins_in(body))
    return text if is_current else with_frontmatter(fields | {"freshness": "stale"}, body)
