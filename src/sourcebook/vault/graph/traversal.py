"""Answers a question with a part of the graph: find the nodes it is about, then walk out from them."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Literal

from pydantic import Field

from sourcebook.records import Hit
from sourcebook.text.limits import check_count
from sourcebook.vault.graph.index import Index, other_end
from sourcebook.vault.graph.records import Edge, EvidenceClass, Node, NodeType
from sourcebook.vault.names import source_id_of
from sourcebook.vault.records import Record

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
NODES_A_SEED = 3


class Filters(Record):
    """An empty list lets everything through."""

    relations: list[str] = Field(default_factory=list)
    context: list[Context] = Field(default_factory=list)
    evidence_classes: list[EvidenceClass] = Field(default_factory=list)
    node_types: list[NodeType] = Field(default_factory=list)
    languages: list[str] = Field(default_factory=list)


class FilterStats(Record):
    active: bool = True
    dropped_edges: int
    dropped_nodes: int
    expanded_relations: list[str]


class Match(Record):
    type: Literal["node", "page"]
    id: str
    label: str
    score: int


class Walk(Record):
    question: str
    traversal: Traversal
    seed_node_ids: list[str]
    seed_page_ids: list[str]
    visited_node_ids: list[str]
    visited_edge_ids: list[str]
    hyperedge_ids: list[str]
    page_ids: list[str]
    communities: list[str]
    matches: list[Match]
    summary: str
    filters: Filters | None = None
    filter_stats: FilterStats | None = None


class _Sieve:
    def __init__(self, index: Index, filters: Filters) -> None:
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
    index: Index,
    question: str,
    hits: Sequence[Hit],
    traversal: Traversal = "bfs",
    budget: int = 12,
    filters: Filters | None = None,
) -> Walk:
    """Starts from matching labels and the sources of `hits`, and visits at most `budget` nodes."""
    check_count("budget", budget, NODES_A_SEED)
    filters = filters or Filters()
    sieve, nodes = _Sieve(index, filters), index.nodes
    matches = list(islice((one for one in index.matches(question) if sieve.keeps_node(one[0])), MAX_MATCHES))
    found = (nodes.get(f"{kind}:{source_id_of(h.doc_id)}") for h in hits for kind in ("module", "source"))
    paired = zip_longest((node for node, _ in matches), (n for n in found if n and sieve.keeps_node(n)))
    seeds = list(dict.fromkeys(node.id for node in chain(*paired) if node))[: budget // NODES_A_SEED]

    def onward(name: str) -> Iterator[str]:
        return (other_end(edge, name) for edge in index.touching[name] if sieve.keeps_edge(edge))

    visited = list(islice(_in_order(seeds, onward, traversal), budget))
    within = set(visited)
    edges = [e for name in visited for e in index.touching[name] if e.source == name and e.target in within]
    labels = ", ".join(nodes[name].label for name in seeds)
    result = Walk(
        question=question,
        traversal=traversal,
        seed_node_ids=seeds,
        seed_page_ids=index.page_ids(seeds),
        visited_node_ids=visited,
        visited_edge_ids=[edge.id for edge in edges if sieve.keeps_edge(edge)],
        hyperedge_ids=[one.id for one in index.hyperedges if one.node_ids[0] in within],
        page_ids=index.page_ids(visited),
        communities=list(dict.fromkeys(filter(None, (nodes[name].community_id for name in visited)))),
        matches=[Match(type="node", id=node.id, label=node.label, score=score) for node, score in matches],
        summary=f"Visited {len(visited)} nodes, from: {labels}."
        if seeds
        else "Nothing in the graph matches.",
    )
    if filters != Filters():
        result.filters = filters
        result.filter_stats = FilterStats(
            dropped_edges=sum(not sieve.keeps_edge(edge) for edge in index.graph.edges),
            dropped_nodes=sum(not sieve.keeps_node(node) for node in index.graph.nodes),
            expanded_relations=sieve.relations,
        )
    return result


def _in_order(
    seeds: list[str], onward: Callable[[str], Iterator[str]], traversal: Traversal
) -> Iterator[str]:
    """Breadth first takes each node's best edge before any node's second, so no hub fills the budget."""
    step = 1 if traversal == "bfs" else -1
    waiting, seen = [(0, 0, order, name) for order, name in enumerate(seeds)], set[str]()
    while waiting:
        level, _, _, name = heapq.heappop(waiting)
        if name not in seen:
            seen.add(name)
            yield name
            for rank, other in enumerate(one for one in onward(name) if one not in seen):
                heapq.heappush(waiting, (level + step, rank, len(seen), other))
