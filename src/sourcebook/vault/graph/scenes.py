"""Lays out one screen of the graph: all communities, one community, or a node with its neighbours."""

import cmath
import math
from collections import Counter
from collections.abc import Iterable
from itertools import combinations, islice

import networkx as nx
from pydantic import Field

from sourcebook.vault.graph.index import GraphIndex, other_end
from sourcebook.vault.graph.records import Community, Node
from sourcebook.vault.records import VaultRecord

MAX_SCENE_NODES = 36
"""How many nodes fit on a screen with their labels."""
SOURCES_PER_COMMUNITY = 12
EDGES_PER_NODE = 2
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class SceneNode(VaultRecord):
    """A node or a community on screen. `size` is its degree or its members; `x` and `y` run from 0 to 1."""

    id: str
    label: str
    type: str
    size: int
    path: str | None = None
    x: float = 0.5
    y: float = 0.5


class SceneEdge(VaultRecord):
    source: str
    target: str
    relation: str | None = None


class Scene(VaultRecord):
    """One screen. `trail` is the breadcrumb to the focus, and `total` counts what `offset` pages through."""

    trail: list[SceneNode]
    spots: list[SceneNode]
    ties: list[SceneEdge]
    total: int
    page_size: int
    suggestions: list[SceneNode] = Field(default_factory=list)
    """If no node has the name that was asked for: those that are spelt most like it."""


def scene_of(index: GraphIndex, focus: str | None = None, offset: int = 0) -> Scene:
    """Return the scene for `focus`, a community's id or a node's name, or else for the whole graph."""
    if community := index.community_at(focus or ""):
        return _community(index, community, offset)
    if focus and (node := index.resolve(focus)):
        return _neighbourhood(index, node, offset)
    if focus:
        close = [_scene_node(index, node) for node in index.spelt_like(focus)]
        return Scene(trail=[], spots=[], ties=[], total=0, page_size=MAX_SCENE_NODES, suggestions=close)
    if len(index.nodes) <= MAX_SCENE_NODES or not index.communities:
        return _of_nodes(index, [], list(index.nodes), offset, MAX_SCENE_NODES)
    return _overview(index, offset)


def _overview(index: GraphIndex, offset: int) -> Scene:
    """Return the scene of the communities. A source counts as part of the community that it links to most."""
    listed = index.graph.communities[offset : offset + MAX_SCENE_NODES]
    shown = {community.id: _community_node(index, community) for community in listed}
    home = index.community_of
    counts = Counter(tuple(sorted((home[edge.source], home[edge.target]))) for edge in index.graph.edges)
    weights = {
        (a, b): count / math.sqrt(shown[a].size * shown[b].size)
        for (a, b), count in counts.items()
        if a != b and a in shown and b in shown
    }
    ties = [SceneEdge(source=a, target=b) for a, b in _strongest(weights)]
    spots = _lay_out(list(shown.values()), ties, None)
    return Scene(trail=[], spots=spots, ties=ties, total=len(index.communities), page_size=MAX_SCENE_NODES)


def _community(index: GraphIndex, community: Community, offset: int) -> Scene:
    room = MAX_SCENE_NODES - SOURCES_PER_COMMUNITY
    members = community.node_ids[offset : offset + room]
    around = Counter(other for name in members for other in _neighbours(index, name))
    sources = (name for name, _ in around.most_common() if index.nodes[name].type == "source")
    beside = islice(sources, SOURCES_PER_COMMUNITY)
    return _of_nodes(index, [_community_node(index, community)], community.node_ids, offset, room, beside)


def _neighbourhood(index: GraphIndex, node: Node, offset: int) -> Scene:
    community = index.communities.get(node.community_id or "")
    trail = [*([_community_node(index, community)] if community else []), _scene_node(index, node)]
    return _of_nodes(index, trail, _neighbours(index, node.id), offset, MAX_SCENE_NODES - 1, [node.id])


def _neighbours(index: GraphIndex, name: str) -> list[str]:
    return list(dict.fromkeys(other_end(edge, name) for edge in index.edges_of[name]))


def _of_nodes(
    index: GraphIndex,
    trail: list[SceneNode],
    listed: list[str],
    offset: int,
    room: int,
    beside: Iterable[str] = (),
) -> Scene:
    shown = {
        name: _scene_node(index, index.nodes[name]) for name in (*listed[offset : offset + room], *beside)
    }
    edges = {
        (edge.source, edge.target): edge
        for name in shown
        for edge in reversed(index.edges_of[name])
        if other_end(edge, name) in shown
    }
    centre = trail[-1].id if trail and trail[-1].id in shown else None
    strongest = _strongest({ends: edge.confidence for ends, edge in edges.items() if centre not in ends})
    kept = [ends for ends in edges if centre in ends or ends in strongest]
    ties = [SceneEdge(source=a, target=b, relation=edges[a, b].relation) for a, b in kept]
    spots = _lay_out(list(shown.values()), ties, centre)
    return Scene(trail=trail, spots=spots, ties=ties, total=len(listed), page_size=room)


def _scene_node(index: GraphIndex, node: Node) -> SceneNode:
    size, path = node.degree, _path(index, node.page_id)
    return SceneNode(id=node.id, label=node.label, type=node.type, size=size, path=path)


def _community_node(index: GraphIndex, community: Community) -> SceneNode:
    size, path = len(community.node_ids), _path(index, community.id)
    return SceneNode(id=community.id, label=community.label, type="community", size=size, path=path)


def _path(index: GraphIndex, page_id: str | None) -> str | None:
    return index.pages[page_id].path if page_id in index.pages else None


def _strongest(weights: dict[tuple[str, str], float]) -> list[tuple[str, str]]:
    """Keep the edges that are among the few strongest of either end, since more would hide the labels."""
    met: Counter[str] = Counter()
    kept = []
    for a, b in sorted(weights, key=lambda ends: -weights[ends]):
        if min(met[a], met[b]) < EDGES_PER_NODE:
            kept.append((a, b))
            met.update((a, b))
    return kept


def _lay_out(spots: list[SceneNode], ties: list[SceneEdge], centre: str | None) -> list[SceneNode]:
    """Position the nodes on a sunflower spiral, so that no labels overlap.

    Nodes then swap positions as long as that shortens their edges. `centre` stays in the middle.
    """
    network: nx.Graph[str] = nx.empty_graph([spot.id for spot in spots])
    network.add_edges_from((tie.source, tie.target) for tie in ties if tie.source != tie.target)
    names = sorted(network, key=lambda name: (name != centre, -network.degree[name]))
    scale = max(len(names), MAX_SCENE_NODES / 2)
    positions = (
        cmath.rect(math.sqrt((at and at + 0.7) / scale), at * _GOLDEN_ANGLE) for at in range(len(names))
    )
    position = dict(zip(names, positions, strict=True))

    def squared_length(*moved: str) -> float:
        return sum(abs(position[name] - position[other]) ** 2 for name in moved for other in network[name])

    settled = False
    while not settled:
        settled = True
        for a, b in combinations([name for name in names if name != centre], 2):
            before = squared_length(a, b)
            position[a], position[b] = position[b], position[a]
            if squared_length(a, b) < before - 1e-9:
                settled = False
            else:
                position[a], position[b] = position[b], position[a]
    place = {name: {"x": (at.real + 1) / 2, "y": (at.imag + 1) / 2} for name, at in position.items()}
    return [spot.model_copy(update=place[spot.id]) for spot in spots]
