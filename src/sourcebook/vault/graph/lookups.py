"""Queries about one node, one community, a path between nodes, or the size of the graph."""

from collections import Counter
from itertools import pairwise
from typing import Literal

import networkx as nx
from pydantic import Field

from sourcebook.errors import NotFoundError
from sourcebook.vault.graph.index import GraphIndex, normalize_name, other_end
from sourcebook.vault.graph.records import Edge, EvidenceClass, Hyperedge, Node, NodeType
from sourcebook.vault.records import Page, VaultRecord


class Neighbour(VaultRecord):
    node_id: str
    label: str
    type: NodeType
    page_id: str | None
    relation: str
    direction: Literal["incoming", "outgoing"]
    confidence: float
    evidence_class: EvidenceClass


class Labelled(VaultRecord):
    id: str
    label: str


class NodeView(VaultRecord):
    target: str
    node: Node
    page: Page | None
    community: Labelled | None
    neighbors: list[Neighbour]
    hyperedges: list[Hyperedge]
    summary: str


class PageBrief(VaultRecord):
    id: str
    path: str
    title: str
    kind: str
    freshness: str


class Member(Labelled):
    type: NodeType
    page_id: str | None
    degree: int
    bridge_score: int
    confidence: float


class LabelledEdge(Edge):
    source_label: str
    target_label: str


class CommunityView(Labelled):
    generated_at: str
    node_count: int
    page_count: int
    edge_count: int
    nodes: list[Member]
    pages: list[PageBrief]
    edges: list[LabelledEdge]


class GraphPath(VaultRecord):
    start: str = Field(serialization_alias="from")
    to: str
    resolved_from_node_id: str | None
    resolved_to_node_id: str | None
    found: bool
    node_ids: list[str]
    edge_ids: list[str]
    page_ids: list[str]
    summary: str


class GraphStats(VaultRecord):
    generated_at: str
    counts: dict[str, int]
    node_types: dict[str, int]
    evidence_classes: dict[str, int]
    edge_relations: dict[str, int]
    hyperedge_relations: dict[str, int]
    source_classes: dict[str, dict[str, int]]


def get_node(index: GraphIndex, target: str) -> NodeView:
    node = index.require(target)
    community, neighbours = index.communities.get(node.community_id or ""), get_neighbors(index, node.id)
    home = f", in the community {community.label}" if community else ""
    return NodeView(
        target=target,
        node=node,
        page=index.pages.get(node.page_id or ""),
        community=Labelled(id=community.id, label=community.label) if community else None,
        neighbors=neighbours,
        hyperedges=get_hyperedges(index, node.id),
        summary=f"{node.label} ({node.type}){home}. Degree: {node.degree}. Edges: {len(neighbours)}.",
    )


def get_neighbors(index: GraphIndex, target: str) -> list[Neighbour]:
    """Return the target's neighbours, most confident edge first."""
    own = index.require(target).id
    return [
        Neighbour(
            node_id=(other := index.nodes[other_end(edge, own)]).id,
            label=other.label,
            type=other.type,
            page_id=other.page_id,
            relation=edge.relation,
            direction="outgoing" if edge.source == own else "incoming",
            confidence=edge.confidence,
            evidence_class=edge.evidence_class,
        )
        for edge in index.edges_of[own]
    ]


def get_hyperedges(index: GraphIndex, target: str | None = None, limit: int = 25) -> list[Hyperedge]:
    if not target:
        return index.hyperedges[:limit]
    node = index.resolve(target)
    return [one for one in index.hyperedges if node.id in one.node_ids][:limit] if node else []


def get_community(index: GraphIndex, target: str, limit: int = 25) -> CommunityView:
    """Return a community with the edges among its members and from their sources. `limit` caps the edges."""
    wanted, nodes = normalize_name(target), index.nodes
    community = next(
        (c for c in index.graph.communities if wanted in (normalize_name(c.id), normalize_name(c.label))),
        index.community_at(target),
    )
    if community is None:
        raise NotFoundError(f"Could not resolve graph community: {target}")
    inside = {
        edge.id: edge
        for name in community.node_ids
        for edge in index.edges_of[name]
        if nodes[other_end(edge, name)].community_id in (community.id, None)
    }
    pages = [index.pages[page_id] for page_id in index.page_ids(community.node_ids)]
    return CommunityView(
        generated_at=index.graph.generated_at,
        id=community.id,
        label=community.label,
        node_count=len(community.node_ids),
        page_count=len(pages),
        edge_count=len(inside),
        nodes=sorted((Member(**dict(nodes[name])) for name in community.node_ids), key=lambda n: -n.degree),
        pages=[PageBrief.model_validate(page, from_attributes=True) for page in pages],
        edges=[
            LabelledEdge(**dict(e), source_label=nodes[e.source].label, target_label=nodes[e.target].label)
            for e in sorted(inside.values(), key=lambda edge: -edge.confidence)[:limit]
        ],
    )


def god_nodes(index: GraphIndex, limit: int = 10) -> list[Node]:
    return sorted((node for node in index.graph.nodes if node.is_god_node), key=lambda n: -n.degree)[:limit]


def shortest_path(index: GraphIndex, start: str, end: str) -> GraphPath:
    """Return the path with the fewest edges, ignoring their direction."""
    first, last = index.resolve(start), index.resolve(end)
    names: list[str] = []
    if first and last and nx.has_path(index.network, first.id, last.id):
        names = nx.shortest_path(index.network, first.id, last.id)
        summary = " → ".join(index.nodes[name].label for name in names)
    elif first and last:
        summary = f"Nothing connects {first.label} and {last.label}."
    else:
        summary = index.unresolved(end if first else start)
    return GraphPath(
        start=start,
        to=end,
        resolved_from_node_id=first.id if first else None,
        resolved_to_node_id=last.id if last else None,
        found=bool(names),
        node_ids=names,
        edge_ids=[next(e.id for e in index.edges_of[a] if other_end(e, a) == b) for a, b in pairwise(names)],
        page_ids=index.page_ids(names),
        summary=summary,
    )


def graph_stats(index: GraphIndex) -> GraphStats:
    graph = index.graph
    parts = ("sources", "pages", "nodes", "edges", "hyperedges", "communities")
    counts = {part: len(getattr(graph, part)) for part in parts}
    evidence = [one.evidence_class for one in graph.edges] + [one.evidence_class for one in graph.hyperedges]
    return GraphStats(
        generated_at=graph.generated_at,
        counts=counts,
        node_types=Counter(node.type for node in graph.nodes),
        evidence_classes=Counter(evidence),
        edge_relations=Counter(edge.relation for edge in graph.edges),
        hyperedge_relations=Counter(one.relation for one in graph.hyperedges),
        source_classes={"first_party": {part: counts[part] for part in parts[:3]}},
    )
