"""Lookup tables over a graph, and the resolution of a typed name to a node."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cached_property
from typing import get_args

import networkx as nx

from sourcebook.errors import NotFoundError
from sourcebook.text.limits import LIMITS, check_text
from sourcebook.text.terms import content_terms, fold
from sourcebook.vault.graph.records import Community, Edge, Graph, Hyperedge, Node, NodeType
from sourcebook.vault.names import slug

EQUAL, PREFIX, SUBSTRING, PER_WORD = 100, 80, 60, 10
ALIKE = 0.7

_TYPE_ORDER = {name: place for place, name in enumerate(get_args(NodeType))}


class GraphIndex:
    """Lookup tables over a graph. Threads share an index, so nothing in it may be altered."""

    _latest: "GraphIndex | None" = None

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.nodes = {node.id: node for node in graph.nodes}
        self.pages = {page.id: page for page in graph.pages}
        self.communities = {community.id: community for community in graph.communities}

    @classmethod
    def of(cls, graph: Graph) -> "GraphIndex":
        """Return an index of the graph, reusing the last one if the graph is the same object."""
        latest = cls._latest
        if latest is None or latest.graph is not graph:
            latest = cls._latest = cls(graph)
        return latest

    def community_at(self, community_id: str) -> Community | None:
        """Return the community with this id or, if it merged into another, the one that has its namesake."""
        if community_id in self.communities or not community_id.startswith("community:"):
            return self.communities.get(community_id)
        name = community_id.removeprefix("community:").rpartition("-")[0]
        homes = (node.community_id for node in self.graph.nodes if slug(node.label) == name)
        return self.communities.get(next(filter(None, homes), ""))

    @cached_property
    def edges_of(self) -> dict[str, list[Edge]]:
        """Each node's edges in both directions, the most confident first."""
        found: dict[str, list[Edge]] = {name: [] for name in self.nodes}
        for edge in sorted(self.graph.edges, key=lambda edge: -edge.confidence):
            found[edge.source].append(edge)
            found[edge.target].append(edge)
        return found

    @cached_property
    def community_of(self) -> dict[str, str]:
        """Each node's community id. For a source it is the one that most of its edges lead to, or ""."""

        def most_linked(name: str) -> str:
            around = (self.nodes[other_end(edge, name)].community_id for edge in self.edges_of[name])
            return next((home for home, _ in Counter(filter(None, around)).most_common(1)), "")

        return {name: node.community_id or most_linked(name) for name, node in self.nodes.items()}

    @cached_property
    def hyperedges(self) -> list[Hyperedge]:
        """The hyperedges, ordered by confidence and then by size."""
        return sorted(self.graph.hyperedges, key=lambda one: (-one.confidence, -len(one.node_ids)))

    @cached_property
    def network(self) -> "nx.Graph[str]":
        network: nx.Graph[str] = nx.empty_graph(self.nodes)
        network.add_edges_from((edge.source, edge.target) for edge in self.graph.edges)
        return network

    @cached_property
    def importers(self) -> "nx.DiGraph[str]":
        """A directed graph from each module to the modules that import it."""
        network: nx.DiGraph[str] = nx.DiGraph()
        network.add_nodes_from(node.id for node in self.graph.nodes if node.type == "module")
        network.add_edges_from((e.target, e.source) for e in self.graph.edges if e.relation == "imports")
        return network

    def page_ids(self, node_ids: Iterable[str]) -> list[str]:
        pages = (self.nodes[name].page_id for name in node_ids)
        return list(dict.fromkeys(page for page in pages if page and page in self.pages))

    def require(self, target: str) -> Node:
        if node := self.resolve(target):
            return node
        raise NotFoundError(self.unresolved(target))

    def unresolved(self, target: str) -> str:
        """Return the message for a name that no node has, with the labels that are spelt most like it."""
        close = [node.label for node in self.spelt_like(target)]
        hint = f". Did you mean {' or '.join(close)}?" if close else ""
        return f"Could not resolve graph target: {target}{hint}"

    def spelt_like(self, target: str) -> list[Node]:
        nodes = {label: node for node, label in reversed(self._labels)}
        return [nodes[label] for label in get_close_matches(normalize_name(target), nodes, cutoff=ALIKE)]

    def named(self, target: str) -> Node | None:
        """Return the node with exactly this id, label, page or file name."""
        check_text("target", target, LIMITS["query_chars"])
        return self.nodes.get(target) or self._names.get(normalize_name(target))

    def resolve(self, target: str) -> Node | None:
        """Return the node with this name, or else one whose label contains the name or all of its words."""
        if exact := self.named(target):
            return exact
        words = content_terms(target)
        partial = (
            n for n, score in self.matches(target) if score >= SUBSTRING or words <= content_terms(n.label)
        )
        return next(partial, None)

    def matches(self, text: str) -> list[tuple[Node, int]]:
        """Return the nodes whose labels match, with scores. In a tie, a label with no extra words wins."""
        wanted = normalize_name(text)
        shared: dict[str, int] = defaultdict(int)
        for term in content_terms(text):
            for name in self._by_term.get(term, ()):
                shared[name] += 1
        scored = []
        for node, label in self._labels if wanted else ():
            if wanted in label:
                scored.append(
                    (node, EQUAL if label == wanted else PREFIX if label.startswith(wanted) else SUBSTRING)
                )
            elif node.id in shared:
                scored.append((node, min(PER_WORD * shared[node.id], SUBSTRING - 1)))
        return sorted(scored, key=lambda one: (-one[1], len(self._terms[one[0].id]) > shared[one[0].id]))

    @cached_property
    def _labels(self) -> list[tuple[Node, str]]:
        """Each node with its normalised label, in tie-breaking order."""
        ranked = sorted(self.graph.nodes, key=lambda node: (_TYPE_ORDER[node.type], -node.degree))
        return [(node, normalize_name(node.label)) for node in ranked]

    @cached_property
    def _names(self) -> dict[str, Node]:
        """Every full name of every node. If two nodes share a name, the one that is listed first gets it."""
        names = [(node.id, node) for node, _ in self._labels] + [
            (label, node) for node, label in self._labels
        ]
        for node, _ in self._labels:
            if page := self.pages.get(node.page_id or ""):
                names += [(name, node) for name in (page.title, page.path, page.path.removesuffix(".md"))]
        for source in self.graph.sources:
            if own := self.nodes.get(f"source:{source.source_id}"):
                names += [(name, own) for name in (source.source_id, source.doc_id, source.stored_path)]
        return {normalize_name(name): node for name, node in reversed(names)}

    @cached_property
    def _terms(self) -> dict[str, set[str]]:
        return {node.id: content_terms(node.label) for node in self.graph.nodes}

    @cached_property
    def _by_term(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name, terms in self._terms.items():
            for term in terms:
                found[term].append(name)
        return found


def normalize_name(name: str) -> str:
    """Return the name without differences of case, accents, spacing and path separator."""
    return " ".join(fold(name).replace("\\", "/").split())


def other_end(edge: Edge, node_id: str) -> str:
    return edge.target if edge.source == node_id else edge.source
