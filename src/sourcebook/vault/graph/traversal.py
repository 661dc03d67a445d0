"""Answers a question with a subgraph, by finding the nodes that it names and walking outwards from them."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Literal

from pydantic import Field

from sourcebook.records import Hit
from sourcebook.text.limits import check_count
from sourcebook.vault.graph.index import GraphIndex, other_end
from sourcebook.vault.graph.records import Edge, EvidenceClass, Node, NodeType
from sourcebook.vault.names import source_id_of
from sourcebook.vault.records import VaultRecord

Traversal = Literal["bfs", "dfs"]
Context = Literal["calls", "imports", "types", "data", "rationale", "evidence"]
CONTEXTS: dict[Context, tuple[str, ...]] = {
    "calls": ("calls",),
    "imports": ("imports", "exports", "contains_code"),
    "types": ("implements", "extends", "uses_type", "references"),
    "data": ("reads", "writes", "joins", "references"),
    "rationale": ("rationale_for",),
    "evidence": ("supports", "contradicts", "builds_on", "mentions"),
}
MAX_MATCHES = 12
NODES_PER_SEED = 3


class GraphFilters(VaultRecord):
    """An empty list allows everything."""

    relations: list[str] = Field(default_factory=list)
    context: list[Context] = Field(default_factory=list)
    evidence_classes: list[EvidenceClass] = Field(default_factory=list)
    node_types: list[NodeType] = Field(default_factory=list)
    languages: list[str] = Field(default_factory=list)


class FilterStats(VaultRecord):
    active: bool = True
    dropped_edges: int
    dropped_nodes: int
    expanded_relations: list[str]


class NodeMatch(VaultRecord):
    type: Literal["node", "page"]
    id: str
    label: str
    score: int


class Walk(VaultRecord):
    question: str
    traversal: Traversal
    seed_node_ids: list[str]
    seed_page_ids: list[str]
    visited_node_ids: list[str]
    visited_edge_ids: list[str]
    hyperedge_ids: list[str]
    page_ids: list[str]
    communities: list[str]
    matches: list[NodeMatch]
    summary: str
    filters: GraphFilters | None = None
    filter_stats: FilterStats | None = None


class _FilterMatcher:
    def __init__(self, index: GraphIndex, filters: GraphFilters) -> None:
        self._nodes, self._filters = index.nodes, filters
        self._languages = {language.lower() for language in filters.languages}
        grouped = (relation for context in filters.context for relation in CONTEXTS[context])
        self.relations = sorted({*grouped, *map(str.lower, filters.relations)})

    def keeps_node(self, node: Node) -> bool:
        types = self._filters.node_types
        return (not types or node.type in types) and (not self._languages or node.language in self._languages)

    def keeps_edge(self, edge: Edge) -> bool:
        classes = self._filters.evidence_classes
        return (
            (not self.relations or edge.relation in self.relations)
            and (not classes or edge.evidence_class in classes)
            and self.keeps_node(self._nodes[edge.source])
            and self.keeps_node(self._nodes[edge.target])
        )


def walk(
    index: GraphIndex,
    question: str,
    hits: Sequence[Hit],
    traversal: Traversal = "bfs",
    budget: int = 12,
    filters: GraphFilters | None = None,
) -> Walk:
    """Walk outwards from the matching labels and the sources of `hits`, visiting at most `budget` nodes."""
    check_count("budget", budget, NODES_PER_SEED)
    filters = filters or GraphFilters()
    matcher, nodes = _FilterMatcher(index, filters), index.nodes
    matches = list(
        islice((one for one in index.matches(question) if matcher.keeps_node(one[0])), MAX_MATCHES)
    )
    found = (nodes.get(f"{kind}:{source_id_of(h.doc_id)}") for h in hits for kind in ("module", "source"))
    paired = zip_longest((node for node, _ in matches), (n for n in found if n and matcher.keeps_node(n)))
    seeds = list(dict.fromkeys(node.id for node in chain(*paired) if node))[: budget // NODES_PER_SEED]

    def neighbours(name: str) -> Iterator[str]:
        return (other_end(edge, name) for edge in index.edges_of[name] if matcher.keeps_edge(edge))

    visited = list(islice(_in_order(seeds, neighbours, traversal), budget))
    within = set(visited)
    edges = [e for name in visited for e in index.edges_of[name] if e.source == name and e.target in within]
    labels = ", ".join(nodes[name].label for name in seeds)
    result = Walk(
        question=question,
        traversal=traversal,
        seed_node_ids=seeds,
        seed_page_ids=index.page_ids(seeds),
        visited_node_ids=visited,
        visited_edge_ids=[edge.id for edge in edges if matcher.keeps_edge(edge)],
        hyperedge_ids=[one.id for one in index.hyperedges if one.node_ids[0] in within],
        page_ids=index.page_ids(visited),
        communities=list(dict.fromkeys(filter(None, (nodes[name].community_id for name in visited)))),
        matches=[
            NodeMatch(type="node", id=node.id, label=node.label, score=score) for node, score in matches
        ],
        summary=f"Visited {len(visited)} nodes, from: {labels}."
        if seeds
        else "Nothing in the graph matches.",
    )
    if filters != GraphFilters():
        result.filters = filters
        result.filter_stats = FilterStats(
            dropped_edges=sum(not matcher.keeps_edge(edge) for edge in index.graph.edges),
            dropped_nodes=sum(not matcher.keeps_node(node) for node in index.graph.nodes),
            expanded_relations=matcher.relations,
        )
    return result


def _in_order(
    seeds: list[str], neighbours: Callable[[str], Iterator[str]], traversal: Traversal
) -> Iterator[str]:
    """Yield nodes in order.

    Breadth first follows every node's best edge first, so no hub fills the budget.
    """
    step = 1 if traversal == "bfs" else -1
    waiting, seen = [(0, 0, order, name) for order, name in enumerate(seeds)], set[str]()
    while waiting:
        level, _, _, name = heapq.heappop(waiting)
        if name not in seen:
            seen.add(name)
            yield name
            for rank, other in enumerate(one for one in neighbours(name) if one not in seen):
                heapq.heappush(waiting, (level + step, rank, len(seen), other))
