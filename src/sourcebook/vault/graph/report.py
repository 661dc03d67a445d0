"""The graph report: hubs, bridges, rare links, contradictions and gaps."""

from functools import lru_cache
from itertools import islice
from typing import Any

from sourcebook.text.hashes import hash_of
from sourcebook.vault.graph.index import GraphIndex
from sourcebook.vault.graph.lookups import Labelled, PageBrief, god_nodes, graph_stats
from sourcebook.vault.graph.records import Edge, EvidenceClass, Hyperedge, Node
from sourcebook.vault.records import VaultRecord

MAX_LISTED = 10
MAX_THIN_NODES = 2
"""A community is thin if it has at most this many nodes."""


class NotableNode(VaultRecord):
    node_id: str
    label: str
    page_id: str | None
    degree: int
    bridge_score: int


class ThinCommunity(Labelled):
    node_count: int


class Connection(VaultRecord):
    id: str
    source_node_id: str
    source_label: str
    target_node_id: str
    target_label: str
    relation: str
    evidence_class: EvidenceClass
    confidence: float
    path_node_ids: list[str]
    path_edge_ids: list[str]
    path_summary: str
    why: str
    explanation: str


class Contradiction(VaultRecord):
    source_id_a: str
    source_id_b: str
    claim_a: str
    claim_b: str
    confidence_delta: float


class KnowledgeGaps(VaultRecord):
    isolated_nodes: list[NotableNode]
    thin_community_count: int
    ambiguous_edge_ratio: float
    warnings: list[str]


class GraphReport(VaultRecord):
    generated_at: str
    graph_hash: str
    overview: dict[str, int]
    first_party_overview: dict[str, int]
    source_class_breakdown: dict[str, dict[str, int]]
    warnings: list[str]
    god_nodes: list[NotableNode]
    bridge_nodes: list[NotableNode]
    thin_communities: list[ThinCommunity]
    surprising_connections: list[Connection]
    group_patterns: list[Hyperedge]
    suggested_questions: list[str]
    community_pages: list[PageBrief]
    recent_research_sources: list[Any]
    contradictions: list[Contradiction]
    knowledge_gaps: KnowledgeGaps


@lru_cache(maxsize=1)
def cached_report(index: GraphIndex) -> GraphReport:
    """Return the report of a graph that no longer changes. It is cached, so callers must not alter it."""
    return report_of(index)


def report_of(index: GraphIndex) -> GraphReport:
    graph = index.graph
    stats, gods = graph_stats(index), god_nodes(index, MAX_LISTED)
    overview = {part: stats.counts[part] for part in ("nodes", "edges", "pages", "communities")}
    bridges = [node for node in graph.nodes if node.bridge_score and node.type != "source"]
    thin = [c for c in graph.communities if len(c.node_ids) <= MAX_THIN_NODES]
    isolated = [node for node in graph.nodes if not node.degree]
    warnings = [f"Nodes that are connected to nothing: {len(isolated):,}."] * bool(isolated)
    connections = _rare_links(index)
    return GraphReport(
        generated_at=graph.generated_at,
        graph_hash=hash_of("\n".join([*index.nodes, *(edge.id for edge in graph.edges)])),
        overview=overview,
        first_party_overview=overview,
        source_class_breakdown=stats.source_classes,
        warnings=warnings,
        god_nodes=_notable(gods),
        bridge_nodes=_notable(sorted(bridges, key=lambda node: (-node.bridge_score, node.degree))),
        thin_communities=[
            ThinCommunity(id=c.id, label=c.label, node_count=len(c.node_ids)) for c in thin[:MAX_LISTED]
        ],
        surprising_connections=connections,
        group_patterns=index.hyperedges[:MAX_LISTED],
        suggested_questions=list(questions(index, connections)),
        community_pages=[
            PageBrief.model_validate(page, from_attributes=True)
            for page in graph.pages
            if page.kind == "community_summary"
        ],
        recent_research_sources=[],
        contradictions=[_contradiction(index, e, *e.claims) for e in graph.edges if e.claims],
        knowledge_gaps=KnowledgeGaps(
            isolated_nodes=_notable(isolated),
            thin_community_count=len(thin),
            ambiguous_edge_ratio=round(
                sum(edge.evidence_class == "ambiguous" for edge in graph.edges) / max(len(graph.edges), 1), 3
            ),
            warnings=warnings,
        ),
    )


def questions(index: GraphIndex, connections: list[Connection]) -> dict[str, str]:
    """Return questions to start from, each with the node whose page answers it."""
    hubs = (node for node in god_nodes(index, MAX_LISTED) if node.page_id)
    return {
        f"What {'depends on' if node.language else 'is said about'} {node.label}?": node.id
        for node in islice(hubs, 3)
    } | {
        f"How is {one.source_label} related to {one.target_label}?": one.target_node_id
        for one in connections[:2]
    }


def _notable(nodes: list[Node]) -> list[NotableNode]:
    return [NotableNode(node_id=node.id, **dict(node)) for node in nodes[:MAX_LISTED]]


def _contradiction(index: GraphIndex, edge: Edge, claim_a: str, claim_b: str) -> Contradiction:
    a, b = index.nodes[edge.source], index.nodes[edge.target]
    return Contradiction(
        source_id_a=a.source_ids[0],
        source_id_b=b.source_ids[0],
        claim_a=claim_a,
        claim_b=claim_b,
        confidence_delta=round(abs(a.confidence - b.confidence), 3),
    )


def _rare_links(index: GraphIndex) -> list[Connection]:
    """Return the best edge between each pair of communities, least connected pair first."""
    home = index.community_of
    between: dict[tuple[str, ...], list[Edge]] = {}
    for edge in index.graph.edges:
        if (a := home[edge.source]) and (b := home[edge.target]) and a != b:
            between.setdefault((min(a, b), max(a, b)), []).append(edge)
    best = {pair: max(edges, key=lambda edge: edge.confidence) for pair, edges in between.items()}
    rarest = sorted(between, key=lambda pair: (len(between[pair]), -best[pair].confidence))[:MAX_LISTED]
    return [_connection(index, best[pair], pair, len(between[pair])) for pair in rarest]


def _connection(index: GraphIndex, edge: Edge, communities: tuple[str, ...], count: int) -> Connection:
    source, target = index.nodes[edge.source].label, index.nodes[edge.target].label
    names = " and ".join(index.communities[name].label for name in communities)
    why = (
        f"It is {'the only edge' if count == 1 else f'one of {count} edges'} between the communities {names}."
    )
    summary = f"{source} {edge.relation.replace('_', ' ')} {target}"
    return Connection(
        id=edge.id,
        source_node_id=edge.source,
        source_label=source,
        target_node_id=edge.target,
        target_label=target,
        relation=edge.relation,
        evidence_class=edge.evidence_class,
        confidence=edge.confidence,
        path_node_ids=[edge.source, edge.target],
        path_edge_ids=[edge.id],
        path_summary=summary,
        why=why,
        explanation=f"{summary}. {why}",
    )
