"""Builds the wiki pages and the graph in memory from the stored documents."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sourcebook.core.inventory import Version
from sourcebook.records import Gap
from sourcebook.vault.code.linker import CodeGraph
from sourcebook.vault.compiler.budget import INDEX, TokenStats, pages_over_budget
from sourcebook.vault.compiler.page_bodies import PageBodies, index_body
from sourcebook.vault.compiler.task_nodes import task_graph
from sourcebook.vault.graph.builder import build_graph
from sourcebook.vault.graph.index import GraphIndex
from sourcebook.vault.graph.pages import REPORT, community_pages, report_body
from sourcebook.vault.graph.records import Edge, Graph, Node
from sourcebook.vault.graph.report import GraphReport, report_of
from sourcebook.vault.layout import COMPILED, Vault
from sourcebook.vault.markdown.markup import links_in, without_links
from sourcebook.vault.markdown.page_file import page_of, parse, render, with_checksum
from sourcebook.vault.names import now
from sourcebook.vault.records import Manifest, Page, PageKind
from sourcebook.vault.sources import manifests
from sourcebook.vault.storage.packs import PACKS
from sourcebook.vault.topics.analysis import analyse_all
from sourcebook.vault.topics.contradictions import SourcedQuote, find_contradictions
from sourcebook.vault.topics.selection import WikiTopic, choose_topics

CONTRADICTION_CONFIDENCE = 0.7


@dataclass(frozen=True, slots=True)
class WikiBuild:
    graph: Graph
    report: GraphReport
    texts: dict[str, str]
    """The text of each generated page, by path."""
    gaps: list[Gap]
    token_stats: TokenStats | None


def build_wiki(
    vault: Vault, versions: Sequence[Version], live: Graph, present: Mapping[str, str], max_tokens: int | None
) -> WikiBuild:
    """Build the wiki. `present` holds its current files by path.

    All timestamps come from the sources, so two builds of the same documents are identical.
    """
    sources = {source.source_id: source for source in manifests(vault, versions, live.sources)}
    analyses, gaps = analyse_all(vault, versions)
    topics = choose_topics(analyses)
    contradictions = find_contradictions(analyses)
    code = CodeGraph(
        {name: analysis.module for name, analysis in analyses.items() if analysis.module},
        vault.root.as_posix(),
    )
    bodies = PageBodies(sources, analyses, topics, contradictions)

    nodes = [*_nodes(bodies.labels, topics), *code.nodes]
    task_nodes, task_edges = task_graph(vault, nodes, sources.values())
    graph = _graph([*nodes, *task_nodes], [*_edges(topics, contradictions), *code.edges, *task_edges], live)
    graph.sources = list(sources.values())
    graph.generated_at = max(
        (source.updated_at for source in graph.sources), default=live.generated_at or now()
    )

    pages = _PageCollector(graph, vault.schema_hash())
    for topic in topics:
        pages.add(topic.id, topic.kind, topic.path, topic.label, bodies.topic(topic))
    for name, source in sources.items():
        pages.add(
            f"source:{name}", "source", f"sources/{name}.md", bodies.labels[name], bodies.source(source)
        )
        if (module := analyses[name].module) and module.language:
            pages.add(f"module:{name}", "module", f"code/{name}.md", code.labels[name], code.page_body(name))
    saved = {path: text for path, text in present.items() if not path.startswith(COMPILED)}
    for path, text in saved.items():
        fields, pages.bodies[path] = parse(text)
        graph.pages.append(page_of(path, fields).model_copy(update={"managed_by": "human"}))
    pages.add("index", "index", INDEX, "Index", index_body(graph.pages))
    for page in (REPORT, *community_pages(graph)):
        pages.add(*page)
    graph.pages.sort(key=lambda page: page.path)
    report = report_of(index := GraphIndex(graph))
    pages.bodies[REPORT.path] = report_body(index, report)
    texts, stats = pages.texts(), None
    if max_tokens is not None:
        dropped, stats = pages_over_budget(graph, {**saved, **texts}, max_tokens)
        pages.drop(dropped)
        texts, report = pages.texts(), report_of(GraphIndex(graph))
    return WikiBuild(graph, report, texts, gaps, stats)


def _nodes(labels: Mapping[str, str], topics: Sequence[WikiTopic]) -> Iterator[Node]:
    for name, label in labels.items():
        yield Node(
            id=f"source:{name}", type="source", label=label, page_id=f"source:{name}", source_ids=[name]
        )
    for topic in topics:
        yield Node(
            id=topic.id,
            type=topic.kind,
            label=topic.label,
            page_id=topic.id,
            confidence=round(min(0.5 + 0.15 * len(topic.weights), 0.95), 2),
            source_ids=sorted(topic.weights),
        )


def _edges(
    topics: Sequence[WikiTopic], contradictions: Sequence[tuple[SourcedQuote, SourcedQuote]]
) -> Iterator[Edge]:
    for topic in topics:
        for name in topic.weights:
            confidence = 0.9 if name in topic.nominators else 0.6
            yield Edge.of(f"source:{name}", topic.id, "mentions", confidence=confidence, provenance=[name])
    for one, other in contradictions:
        yield Edge.of(
            f"source:{one.source_id}",
            f"source:{other.source_id}",
            "contradicts",
            confidence=CONTRADICTION_CONFIDENCE,
            provenance=[one.source_id, other.source_id],
            status="conflicted",
            claims=[one.quote.text, other.quote.text],
        )


def _graph(nodes: list[Node], edges: list[Edge], live: Graph) -> Graph:
    """Build the graph. Communities are the slowest part, so they are reused if no node or edge changed."""
    same = _ids(nodes) == _ids(live.nodes) and _ids(edges) == _ids(live.edges)
    groups = [sorted(community.node_ids) for community in live.communities] if same else None
    return build_graph(nodes, edges, groups)


def _ids(parts: Sequence[Node | Edge]) -> set[str]:
    return {part.id for part in parts}


class _PageCollector:
    """Collects the pages of a graph."""

    def __init__(self, graph: Graph, schema_hash: str) -> None:
        self._graph, self._schema_hash = graph, schema_hash
        self._nodes = {node.id: node for node in graph.nodes}
        self._sources = {source.source_id: source for source in graph.sources}
        self.bodies: dict[str, str] = {}

    def add(self, page_id: str, kind: PageKind, path: str, title: str, body: str) -> None:
        node = self._nodes.get(page_id)
        names = node.source_ids if node else []
        own: list[Manifest] = [self._sources[name] for name in names]
        # A page about the whole graph keeps one time, or every change would rewrite them all.
        created_at = min((source.created_at for source in own or self._graph.sources), default="")
        page = Page(
            id=page_id,
            path=path,
            title=title,
            kind=kind,
            confidence=node.confidence if node else 1.0,
            source_ids=names,
            node_ids=[page_id] if node else [],
            schema_hash=self._schema_hash,
            source_hashes={source.source_id: source.content_hash for source in own},
            source_semantic_hashes={source.source_id: source.semantic_hash for source in own},
            compiled_from=names,
            created_at=created_at or self._graph.generated_at,
            updated_at=max(
                (source.updated_at for source in own), default=created_at or self._graph.generated_at
            ),
        )
        self._graph.pages.append(page)
        self.bodies[path] = body

    def drop(self, paths: set[str]) -> None:
        """Remove pages. Their nodes stay in the graph without a page."""
        graph = self._graph
        graph.pages = [page for page in graph.pages if page.path not in paths]
        self.bodies = {page.path: without_links(self.bodies[page.path], paths) for page in graph.pages}
        kept = {page.id for page in graph.pages}
        for node in graph.nodes:
            node.page_id = node.page_id if node.page_id in kept else None
        for group in graph.hyperedges:
            group.source_page_ids = [name for name in group.source_page_ids if name in kept]

    def texts(self) -> dict[str, str]:
        """Set the backlinks and render the pages.

        Communities and packs change often, so they give no backlink.
        """
        backlinks = defaultdict(list)
        for page in self._graph.pages:
            is_transient = page.kind == "community_summary" or PACKS.owns_page(page.path)
            for path in () if is_transient else links_in(self.bodies[page.path]):
                backlinks[path].append(page.id)
        for page in self._graph.pages:
            page.backlinks = backlinks[page.path]
        written = (page for page in self._graph.pages if page.managed_by == "system")
        return {page.path: with_checksum(render(page, self.bodies[page.path])) for page in written}
