"""Puts pages together as a wiki: adds the pages that list the others, drops dead links and renders."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass

from sourcebook.text.controls import escape_controls
from sourcebook.text.hashes import hash_of
from sourcebook.vault.compiler.budget import INDEX
from sourcebook.vault.compiler.page_bodies import index_body
from sourcebook.vault.graph.builder import build_graph
from sourcebook.vault.graph.index import GraphIndex
from sourcebook.vault.graph.pages import REPORT, GraphPage, community_pages, report_body
from sourcebook.vault.graph.records import Graph, Node
from sourcebook.vault.graph.report import GraphReport, report_of
from sourcebook.vault.markdown.markup import links_in, without_links, without_pins
from sourcebook.vault.markdown.page_file import is_untouched, parse, render, with_checksum
from sourcebook.vault.records import Manifest, Page, PageKind
from sourcebook.vault.storage.packs import PACKS


@dataclass(frozen=True, slots=True)
class Wiki:
    graph: Graph
    report: GraphReport
    texts: dict[str, str]
    """The text of each generated page, by path."""


def is_navigation(path: str) -> bool:
    """Return whether a page only lists others, and so can be written from the graph alone."""
    return path == INDEX or path.startswith("graph/")


def page_record(
    page_id: str, kind: PageKind, path: str, title: str, schema_hash: str, sources: Sequence[Manifest]
) -> Page:
    names = [source.source_id for source in sources]
    return Page(
        id=page_id,
        path=path,
        title=title,
        kind=kind,
        source_ids=names,
        schema_hash=schema_hash,
        source_hashes={source.source_id: source.content_hash for source in sources},
        source_semantic_hashes={source.source_id: source.semantic_hash for source in sources},
        compiled_from=names,
        created_at=min((source.created_at for source in sources), default=""),
        updated_at=max((source.updated_at for source in sources), default=""),
    )


def assemble(
    graph: Graph, bodies: Mapping[str, str], schema_hash: str, keeps: Callable[[str], bool] = bool
) -> Wiki:
    """Return the wiki of the graph's pages, and update the graph to match.

    A page whose path `keeps` refuses is left out, and its node stays without a page.
    """
    graph.pages = [page for page in graph.pages if keeps(page.path) and not is_navigation(page.path)]
    kept = {page.id for page in graph.pages}
    for node in graph.nodes:
        node.page_id = node.page_id if node.page_id in kept else None
    for group in graph.hyperedges:
        group.source_page_ids = [name for name in group.source_page_ids if name in kept]
    # A page about the whole graph keeps one time, or every change would rewrite them all.
    time = min((source.created_at for source in graph.sources), default=graph.generated_at)
    written, index_page = dict(bodies), GraphPage("index", "index", INDEX, "Index", index_body(graph.pages))
    for page_id, kind, path, title, body in (index_page, REPORT, *community_pages(graph)):
        if keeps(path):
            page, written[path] = page_record(page_id, kind, path, title, schema_hash, []), body
            page.created_at = page.updated_at = time
            graph.pages.append(page)
    graph.pages.sort(key=lambda page: page.path)
    report = report_of(index := GraphIndex(graph))
    written[REPORT.path] = report_body(index, report)
    return Wiki(graph, report, _rendered(graph.pages, written))


def _rendered(pages: list[Page], bodies: dict[str, str]) -> dict[str, str]:
    """Set the backlinks and render. Communities and packs change often, so they give no backlink."""
    backlinks, paths, texts = defaultdict(list), {page.path for page in pages}, {}
    for page in pages:
        targets = set(links_in(bodies[page.path]))
        if dead := targets - paths:
            bodies[page.path] = without_links(bodies[page.path], dead)
        if page.kind != "community_summary" and not PACKS.owns_page(page.path):
            for path in targets:
                backlinks[path].append(page.id)
    for page in pages:
        page.backlinks = backlinks[page.path]
        if page.managed_by == "system":
            body = bodies[page.path].strip()
            page.words_hash = hash_of(f"{page.title}\n{escape_controls(without_pins(body))}")[:16]
            texts[page.path] = with_checksum(render(page, body))
    return texts


def holding_back(
    staged: Graph, texts: Mapping[str, str], live: Graph, present: Mapping[str, str], held: Set[str]
) -> Wiki:
    """Return the staged wiki, except that the `held` paths keep their live page, nodes and outgoing edges.

    `texts` are the files of the staged wiki, and `present` those of the live one.
    """
    held_ids = {page.id for graph in (staged, live) for page in graph.pages if page.path in held}
    nodes, edges, pages, sources, bodies = list[Node](), [], [], [], {}
    edited = set()
    for graph, files, is_held in ((staged, texts, False), (live, present, True)):
        own = {node.id: node.model_copy() for node in graph.nodes if (node.page_id in held_ids) == is_held}
        nodes += own.values()
        edges += [edge for edge in graph.edges if edge.source in own]
        sources += [source for source in graph.sources if f"source:{source.source_id}" in own]
        for page in graph.pages:
            if (page.path in held) == is_held and (text := files.get(page.path)) is not None:
                pages.append(page.model_copy())
                bodies[page.path] = parse(text)[1]
                if not is_untouched(text) and not is_navigation(page.path):
                    edited.add(page.path)
    merged = build_graph(nodes, edges, [one.node_ids for one in staged.communities], staged.communities)
    merged.generated_at, merged.pages = staged.generated_at, pages
    merged.sources = sorted(sources, key=lambda source: source.doc_id)
    listed = {page.path for page in staged.pages} | bodies.keys()
    schema_hash = next((page.schema_hash for page in staged.pages if page.path == INDEX), "")
    wiki = assemble(merged, bodies, schema_hash, listed.__contains__)
    # The generated text of an edited page is not known here, and it needs none.
    words = {page.path: page.words_hash for page in (*live.pages, *staged.pages) if page.path in edited}
    for page in pages:
        if page.path in edited and page.path in wiki.texts:
            wiki.texts[page.path], page.words_hash = present[page.path], words[page.path]
    return wiki
