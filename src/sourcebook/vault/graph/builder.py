"""Builds a graph from nodes and edges, adding degrees, communities, god nodes and hyperedges."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from sourcebook.text.hashes import hash_of
from sourcebook.vault.graph.communities import Groups, find_groups, name_communities
from sourcebook.vault.graph.records import Community, Edge, Graph, Hyperedge, Node

GOD_SHARE = 0.1
MIN_GROUP = 3

Neighbours = dict[str, set[str]]


def build_graph(
    nodes: Iterable[Node],
    edges: Iterable[Edge],
    groups: Groups | None = None,
    earlier: Sequence[Community] = (),
) -> Graph:
    """Build the graph deterministically, updating the given nodes in place.

    Duplicate and dangling edges are dropped. `groups` holds the members of the communities, if they are
    known. They keep the names of the `earlier` ones.
    """
    by_id = {node.id: node for node in sorted(nodes, key=lambda node: node.id)}
    kept: dict[str, Edge] = {}
    neighbours: Neighbours = {name: set() for name in by_id}
    for edge in sorted(edges, key=lambda edge: edge.id):
        if edge.source in by_id and edge.target in by_id and edge.source != edge.target:
            kept.setdefault(edge.id, edge)
            neighbours[edge.source].add(edge.target)
            neighbours[edge.target].add(edge.source)
    _set_degrees(by_id, neighbours)
    groups = find_groups(by_id, kept.values()) if groups is None else groups
    communities = name_communities(by_id, groups, earlier)
    _set_communities(by_id, neighbours, communities)
    _set_god_nodes([node for node in by_id.values() if node.type != "source"])
    return Graph(
        nodes=list(by_id.values()),
        edges=list(kept.values()),
        hyperedges=list(_hyperedges(by_id, kept.values())),
        communities=communities,
    )


def _hyperedges(nodes: dict[str, Node], edges: Iterable[Edge]) -> Iterator[Hyperedge]:
    """Group each topic with the sources that mention it, and each module with the symbols it defines."""
    groups: dict[str, list[str]] = defaultdict(list)
    for edge in edges:
        if edge.relation == "mentions":
            groups[edge.target].append(edge.source)
        elif edge.relation == "defines":
            groups[edge.source].append(edge.target)
    for anchor, members in sorted(groups.items()):
        if len(members) >= MIN_GROUP:
            yield _hyperedge(nodes[anchor], [nodes[name] for name in members])


def _hyperedge(anchor: Node, members: list[Node]) -> Hyperedge:
    count, is_code = len(members), anchor.type == "module"
    return Hyperedge(
        id=f"hyper:{hash_of(anchor.id)[:16]}",
        label=anchor.label,
        relation="form" if is_code else "participate_in",
        node_ids=[node.id for node in (anchor, *members)],
        confidence=round(min(0.78 + 0.04 * count, 0.98) if is_code else min(0.72 + 0.06 * count, 0.96), 2),
        source_page_ids=list(dict.fromkeys(node.page_id for node in (anchor, *members) if node.page_id)),
        why=f"{anchor.label} defines {count} symbols."
        if is_code
        else f"{count} sources mention {anchor.label}.",
    )


def _set_degrees(nodes: dict[str, Node], neighbours: Neighbours) -> None:
    """Set each degree. Nodes that share a source count as neighbours, without enumerating the pairs."""
    of_source: Neighbours = defaultdict(set)
    alike: dict[tuple[str, ...], list[Node]] = defaultdict(list)
    for node in nodes.values():
        sources = () if node.type == "source" else tuple(node.source_ids)
        alike[sources].append(node)
        for source in sources:
            of_source[source].add(node.id)
    for sources, group in alike.items():
        sharing = set[str]().union(*(of_source[source] for source in sources))
        for node in group:
            node.degree = len(sharing) - bool(sharing) + len(neighbours[node.id] - sharing)


def _set_communities(nodes: dict[str, Node], neighbours: Neighbours, communities: list[Community]) -> None:
    community_of = {name: community.id for community in communities for name in community.node_ids}
    of_source: Neighbours = defaultdict(set)
    for name, community in community_of.items():
        for source in nodes[name].source_ids:
            of_source[source].add(community)
    for node in nodes.values():
        touched = {community_of[name] for name in neighbours[node.id] if name in community_of}
        touched.update(*(of_source[source] for source in node.source_ids))
        node.community_id = community_of.get(node.id)
        node.bridge_score = max(len(touched - {node.community_id}) - (node.type == "source"), 0)


def _set_god_nodes(nodes: list[Node]) -> None:
    degrees = sorted((node.degree for node in nodes), reverse=True)
    floor = max(degrees[math.ceil(len(degrees) * GOD_SHARE) - 1], 1) if nodes else 1
    for node in nodes:
        node.is_god_node = node.degree >= floor
        node.surprise_reason = (
            f"It is in the best connected tenth of the graph: degree {node.degree}, "
            f"sources {len(node.source_ids)}, other communities touched {node.bridge_score}."
            if node.is_god_node
            else None
        )
