"""Pages as they are served: without what their sources no longer say, even before the next compile."""

from typing import Any

from sourcebook.errors import NotFoundError
from sourcebook.text.limits import check_text
from sourcebook.vault.compiler import restore
from sourcebook.vault.current import pin_holds, standing_graph, withdrawn_paths
from sourcebook.vault.layout import Vault, text_of
from sourcebook.vault.markup import links_in, pins_in, without_links
from sourcebook.vault.pages import page_of, parse, with_frontmatter
from sourcebook.vault.publisher import COMPILED, is_compiled
from sourcebook.vault.records import Page, Record

SAVED = ("outputs/", "context/")


class WorkspaceInfo(Record):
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


class PageText(Record):
    path: str
    title: str
    frontmatter: dict[str, Any]
    content: str


def workspace_info(vault: Vault) -> WorkspaceInfo:
    """`raw_dir` is the store, which keeps the originals."""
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
    """The compiled pages that stand, and what the user has saved up to now, by path."""
    graph = standing_graph(vault)
    compiled = {page.path: page for page in (graph.pages if graph else ()) if page.path.startswith(COMPILED)}
    return [
        compiled.get(name) or page_of(name, parse(text_of(path) or "")[0])
        for name, path in vault.page_files().items()
        if name in compiled or not name.startswith(COMPILED)
    ]


def read_page(vault: Vault, path: str) -> PageText:
    text = page_text(vault, path)
    if text is None:
        raise NotFoundError(f"Page not found: {path}")
    fields, body = parse(text)
    return PageText(path=path, title=page_of(path, fields).title, frontmatter=fields, content=body)


def page_text(vault: Vault, path: str) -> str | None:
    """The file, frontmatter included. A compiled page whose sources are all gone is not found.

    One whose sources changed is marked stale, and lacks the lines whose pins no longer hold.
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
    hashes, compiled_from = vault.source_hashes(), page_of(path, fields).source_semantic_hashes
    if compiled_from and hashes.keys().isdisjoint(compiled_from):
        return None
    lost = withdrawn_paths(vault)
    if name in lost:
        return None
    if compiled_from.items() <= hashes.items() and lost.isdisjoint(links_in(body)):
        return text
    lines = (line for line in body.split("\n") if all(pin_holds(vault, pin) for pin in pins_in(line)))
    return with_frontmatter(fields | {"freshness": "stale"}, without_links("\n".join(lines), lost))


def _saved_text(vault: Vault, text: str) -> str:
    """An answer or a pack is the user's, so it stays whole. It is marked stale once a pin no longer holds."""
    fields, body = parse(text)
    holds = all(pin_holds(vault, pin) for pin in pins_in(body))
    return text if holds else with_frontmatter(fields | {"freshness": "stale"}, body)
