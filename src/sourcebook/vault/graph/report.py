"""What stands out in a graph: its hubs, bridges, rare links, disagreements and gaps."""

from functools import lru_cache
from typing import Any

from sourcebook.vault.graph.index import Index
from sourcebook.vault.graph.lookups import Named, PageBrief, god_nodes, graph_stats
from sourcebook.vault.graph.records import Edge, EvidenceClass, Hyperedge, Node
from sourcebook.vault.names import hash_of
from sourcebook.vault.records import Record

LISTED = 10
THIN = 2
"""A community of at most this many nodes."""


class Notable(Record):
    node_id: str
    label: str
    page_id: str | None
    degree: int
    bridge_score: int


class Thin(Named):
    node_count: int


class Connection(Record):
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


class Contradiction(Record):
    source_id_a: str
    source_id_b: str
    claim_a: str
    claim_b: str
    confidence_delta: float


class KnowledgeGaps(Record):
    isolated_nodes: list[Notable]
    thin_community_count: int
    ambiguous_edge_ratio: float
    warnings: list[str]


class Report(Record):
    generated_at: str
    graph_hash: str
    overview: dict[str, int]
    first_party_overview: dict[str, int]
    source_class_breakdown: dict[str, dict[str, int]]
    warnings: list[str]
    god_nodes: list[Notable]
    bridge_nodes: list[Notable]
    thin_communities: list[Thin]
    surprising_connections: list[Connection]
    group_patterns: list[Hyperedge]
    suggested_questions: list[str]
    community_pages: list[PageBrief]
    recent_research_sources: list[Any]
    contradictions: list[Contradiction]
    knowledge_gaps: KnowledgeGaps


@lru_cache(maxsize=1)
def kept_report(index: Index) -> Report:
    """For a graph that no longer changes. Callers share the report."""
    return report_of(index)


def report_of(index: Index) -> Report:
    graph = index.graph
    stats, gods = graph_stats(index), god_nodes(index, LISTED)
    overview = {part: stats.counts[part] for part in ("nodes", "edges", "pages", "communities")}
    bridges = [node for node in graph.nodes if node.bridge_score and node.type != "source"]
    thin = [c for c in graph.communities if len(c.node_ids) <= THIN]
    isolated = [node for node in graph.nodes if not node.degree]
    warnings = [f"Nodes that are connected to nothing: {len(isolated):,}."] * bool(isolated)
    connections = _rare_links(index)
    return Report(
        generated_at=graph.generated_at,
        graph_hash=hash_of("\n".join([*index.nodes, *(edge.id for edge in graph.edges)])),
        overview=overview,
        first_party_overview=overview,
        source_class_breakdown=stats.source_classes,
        warnings=warnings,
        god_nodes=_notable(gods),
        bridge_nodes=_notable(sorted(bridges, key=lambda node: (-node.bridge_score, node.degree))),
        thin_communities=[Thin(id=c.id, label=c.label, node_count=len(c.node_ids)) for c in thin[:LISTED]],
        surprising_connections=connections,
        group_patterns=index.hyperedges[:LISTED],
        suggested_questions=[
            *(f"What {'depends on' if n.language else 'is said about'} {n.label}?" for n in gods[:3]),
            *(f"How is {one.source_label} related to {one.target_label}?" for one in connections[:2]),
        ],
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


def _notable(nodes: list[Node]) -> list[Notable]:
    return [Notable(node_id=node.id, **dict(node)) for node in nodes[:LISTED]]


def _contradiction(index: Index, edge: Edge, claim_a: str, claim_b: str) -> Contradiction:
    a, b = index.nodes[edge.source], index.nodes[edge.target]
    return Contradiction(
        source_id_a=a.source_ids[0],
        source_id_b=b.source_ids[0],
        claim_a=claim_a,
        claim_b=claim_b,
        confidence_delta=round(abs(a.confidence - b.confidence), 3),
    )


def _rare_links(index: Index) -> list[Connection]:
    """The best edge between each two communities, those with the fewest edges between them first."""
    home = index.homes
    between: dict[tuple[str, ...], list[Edge]] = {}
    for edge in index.graph.edges:
        if (a := home[edge.source]) and (b := home[edge.target]) and a != b:
            between.setdefault((min(a, b), max(a, b)), []).append(edge)
    best = {pair: max(edges, key=lambda edge: edge.confidence) for pair, edges in between.items()}
    rarest = sorted(between, key=lambda pair: (len(between[pair]), -best[pair].confidence))[:LISTED]
    return [_connection(index, best[pair], pair, len(between[pair])) for pair in rarest]


def _connection(index: Index, edge: Edge, communities: tuple[str, ...], count: int) -> Connection:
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
