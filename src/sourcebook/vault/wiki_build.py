"""The wiki and the graph as the store's documents call for them, worked out in memory."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sourcebook.core.inventory import Version
from sourcebook.records import Gap
from sourcebook.vault.budget import INDEX, TokenStats, over_budget
from sourcebook.vault.code import Code
from sourcebook.vault.graph.builder import build_graph
from sourcebook.vault.graph.index import Index
from sourcebook.vault.graph.pages import REPORT, community_pages, report_body
from sourcebook.vault.graph.records import Edge, Graph, Node
from sourcebook.vault.graph.report import Report, report_of
from sourcebook.vault.layout import Vault
from sourcebook.vault.markup import links_in, without_links
from sourcebook.vault.names import now
from sourcebook.vault.packs.records import PACKS
from sourcebook.vault.page_bodies import Drafts, index_body
from sourcebook.vault.pages import page_of, parse, render, sealed
from sourcebook.vault.publisher import COMPILED
from sourcebook.vault.records import Manifest, Page, PageKind
from sourcebook.vault.sources import manifests
from sourcebook.vault.tasks import graph_parts
from sourcebook.vault.topics.analysis import analyse_all
from sourcebook.vault.topics.contradictions import Claim, find_contradictions
from sourcebook.vault.topics.selection import Topic, choose_topics

CONTRADICTION_CONFIDENCE = 0.7


@dataclass(frozen=True, slots=True)
class Edition:
    graph: Graph
    report: Report
    texts: dict[str, str]
    """Of the pages that compile writes, by path."""
    gaps: list[Gap]
    token_stats: TokenStats | None


def edition_of(
    vault: Vault, versions: Sequence[Version], live: Graph, present: Mapping[str, str], max_tokens: int | None
) -> Edition:
    """`present` holds the wiki's files by path. Times come from the sources, so two builds agree."""
    sources = {source.source_id: source for source in manifests(vault, versions, live.sources)}
    analyses, gaps = analyse_all(vault, versions)
    topics = choose_topics(analyses)
    contradictions = find_contradictions(analyses)
    code = Code(
        {name: analysis.module for name, analysis in analyses.items() if analysis.module},
        vault.root.as_posix(),
    )
    drafts = Drafts(sources, analyses, topics, contradictions)

    nodes = [*_nodes(drafts.labels, topics), *code.nodes]
    task_nodes, task_edges = graph_parts(vault, nodes, sources.values())
    graph = _graph([*nodes, *task_nodes], [*_edges(topics, contradictions), *code.edges, *task_edges], live)
    graph.sources = list(sources.values())
    graph.generated_at = max((one.updated_at for one in graph.sources), default=live.generated_at or now())

    binder = _Binder(graph, vault.schema_hash())
    for topic in topics:
        binder.add(topic.id, topic.kind, topic.path, topic.label, drafts.topic(topic))
    for name, source in sources.items():
        binder.add(
            f"source:{name}", "source", f"sources/{name}.md", drafts.labels[name], drafts.source(source)
        )
        if (module := analyses[name].module) and module.language:
            binder.add(f"module:{name}", "module", f"code/{name}.md", code.labels[name], code.page_body(name))
    saved = {path: text for path, text in present.items() if not path.startswith(COMPILED)}
    for path, text in saved.items():
        fields, binder.bodies[path] = parse(text)
        graph.pages.append(page_of(path, fields).model_copy(update={"managed_by": "human"}))
    binder.add("index", "index", INDEX, "Index", index_body(graph.pages))
    for page in (REPORT, *community_pages(graph)):
        binder.add(*page)
    graph.pages.sort(key=lambda page: page.path)
    report = report_of(index := Index(graph))
    binder.bodies[REPORT.path] = report_body(index, report)
    texts, stats = binder.texts(), None
    if max_tokens is not None:
        dropped, stats = over_budget(graph, {**saved, **texts}, max_tokens)
        binder.drop(dropped)
        texts, report = binder.texts(), report_of(Index(graph))
    return Edition(graph, report, texts, gaps, stats)


def _nodes(labels: Mapping[str, str], topics: Sequence[Topic]) -> Iterator[Node]:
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


def _edges(topics: Sequence[Topic], contradictions: Sequence[tuple[Claim, Claim]]) -> Iterator[Edge]:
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
    """The same nodes and edges have the same communities, which are the dearest part."""
    same = _ids(nodes) == _ids(live.nodes) and _ids(edges) == _ids(live.edges)
    groups = [sorted(community.node_ids) for community in live.communities] if same else None
    return build_graph(nodes, edges, groups)


def _ids(parts: Sequence[Node | Edge]) -> set[str]:
    return {part.id for part in parts}


class _Binder:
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
        born = min((source.created_at for source in own or self._graph.sources), default="")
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
            created_at=born or self._graph.generated_at,
            updated_at=max((source.updated_at for source in own), default=born or self._graph.generated_at),
        )
        self._graph.pages.append(page)
        self.bodies[path] = body

    def drop(self, paths: set[str]) -> None:
        """Their nodes stay in the graph, without a page."""
        graph = self._graph
        graph.pages = [page for page in graph.pages if page.path not in paths]
        self.bodies = {page.path: without_links(self.bodies[page.path], paths) for page in graph.pages}
        kept = {page.id for page in graph.pages}
        for node in graph.nodes:
            node.page_id = node.page_id if node.page_id in kept else None
        for group in graph.hyperedges:
            group.source_page_ids = [name for name in group.source_page_ids if name in kept]

    def texts(self) -> dict[str, str]:
        """Sets the backlinks. Those from communities and packs, which come and go, are left out."""
        backlinks = defaultdict(list)
        for page in self._graph.pages:
            is_passing = page.kind == "community_summary" or PACKS.shows(page.path)
            for path in () if is_passing else links_in(self.bodies[page.path]):
                backlinks[path].append(page.id)
        for page in self._graph.pages:
            page.backlinks = backlinks[page.path]
        written = (page for page in self._graph.pages if page.managed_by == "system")
        return {page.path: sealed(render(page, self.bodies[page.path])) for page in written}
