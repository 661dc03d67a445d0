"""Builds the wiki pages and the graph in memory from the stored documents."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sourcebook.core.inventory import Version
from sourcebook.records import Gap
from sourcebook.vault.code.linker import CodeGraph
from sourcebook.vault.compiler.assembly import Wiki, assemble, page_record
from sourcebook.vault.compiler.budget import TokenStats, pages_over_budget
from sourcebook.vault.compiler.page_bodies import PageBodies
from sourcebook.vault.compiler.prose import write_prose
from sourcebook.vault.compiler.task_nodes import task_graph
from sourcebook.vault.graph.builder import build_graph
from sourcebook.vault.graph.records import Edge, Graph, Node
from sourcebook.vault.layout import COMPILED, Vault
from sourcebook.vault.markdown.page_file import page_of, parse
from sourcebook.vault.names import now
from sourcebook.vault.records import PageKind
from sourcebook.vault.sources import manifests
from sourcebook.vault.topics.analysis import analyse_all
from sourcebook.vault.topics.contradictions import SourcedQuote, find_contradictions
from sourcebook.vault.topics.selection import WikiTopic, choose_topics
from sourcebook.vault.topics.verdicts import Verdicts

CONTRADICTION_CONFIDENCE = 0.7


@dataclass(frozen=True, slots=True)
class WikiBuild:
    wiki: Wiki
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
    verdicts = Verdicts(vault, gaps)
    # A store without vectors was added without models, and is compiled without them.
    uses_models = vault.book.settings.rerank_enabled and any(version.embedded_by for version in versions)
    topics = choose_topics(analyses, verdicts.judge if uses_models else None, live.nodes)
    verdicts.save()
    prose = write_prose(vault, topics, analyses, gaps)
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

    by_id, schema_hash, written = {node.id: node for node in graph.nodes}, vault.schema_hash(), {}

    def add(page_id: str, kind: PageKind, path: str, title: str, body: str) -> None:
        node, written[path] = by_id[page_id], body
        page = page_record(page_id, kind, path, title, schema_hash, [sources[one] for one in node.source_ids])
        page.node_ids, page.confidence = [page_id], node.confidence
        graph.pages.append(page)

    for topic in topics:
        add(topic.id, topic.kind, topic.path, topic.label, bodies.topic(topic, prose.get(topic.id, "")))
    for name, source in sources.items():
        add(f"source:{name}", "source", f"sources/{name}.md", bodies.labels[name], bodies.source(source))
        if (module := analyses[name].module) and module.language:
            add(f"module:{name}", "module", f"code/{name}.md", code.labels[name], code.page_body(name))
    saved = {path: text for path, text in present.items() if not path.startswith(COMPILED)}
    for path, text in saved.items():
        fields, written[path] = parse(text)
        graph.pages.append(page_of(path, fields).model_copy(update={"managed_by": "human"}))
    wiki, stats = assemble(graph, written, schema_hash), None
    if max_tokens is not None:
        dropped, stats = pages_over_budget(graph, {**saved, **wiki.texts}, max_tokens)
        wiki = assemble(graph, written, schema_hash, lambda path: path not in dropped)
    return WikiBuild(wiki, gaps, stats)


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
            confidence=round(min(0.5 + 0.15 * len(topic.source_ids), 0.95), 2),
            source_ids=topic.source_ids,
        )


def _edges(
    topics: Sequence[WikiTopic], contradictions: Sequence[tuple[SourcedQuote, SourcedQuote]]
) -> Iterator[Edge]:
    for topic in topics:
        with_a_section = {place.source_id for place in topic.sections}
        for name in topic.source_ids:
            confidence = 0.9 if name in with_a_section else 0.6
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
    return build_graph(nodes, edges, groups, live.communities)


def _ids(parts: Sequence[Node | Edge]) -> set[str]:
    return {part.id for part in parts}
