"""The graph a screenful at a time: its communities, one community, or one node among its neighbours."""

import cmath
import math
from collections import Counter
from collections.abc import Iterable
from itertools import combinations, islice

import networkx as nx

from sourcebook.vault.graph.index import Index, other_end
from sourcebook.vault.graph.records import Community, Node
from sourcebook.vault.records import Record

MAX_SPOTS = 36
"""As many as have room for their labels."""
SOURCES_OF_A_COMMUNITY = 12
TIES_OF_A_SPOT = 2
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


class Spot(Record):
    """A node or a community. `size` is its edges or its members; `x` and `y` run from 0 to 1."""

    id: str
    label: str
    type: str
    size: int
    path: str | None = None
    x: float = 0.5
    y: float = 0.5


class Tie(Record):
    source: str
    target: str
    relation: str | None = None


class Scene(Record):
    """`trail` leads from the whole graph to what is in focus. `total` counts what `offset` pages through."""

    trail: list[Spot]
    spots: list[Spot]
    ties: list[Tie]
    total: int
    page_size: int


def scene_of(index: Index, focus: str | None = None, offset: int = 0) -> Scene:
    """`focus` is a community's id, or any name of a node. A graph that fits is shown whole."""
    if focus in index.communities:
        return _community(index, index.communities[focus], offset)
    if focus:
        return _neighbourhood(index, index.require(focus), offset)
    if len(index.nodes) <= MAX_SPOTS or not index.communities:
        return _of_nodes(index, [], list(index.nodes), offset, MAX_SPOTS)
    return _overview(index, offset)


def _overview(index: Index, offset: int) -> Scene:
    """Two communities are tied by each edge between them, or from a source that is mostly about one."""
    shown = {one.id: _bubble(index, one) for one in index.graph.communities[offset : offset + MAX_SPOTS]}
    home = index.homes
    counts = Counter(tuple(sorted((home[edge.source], home[edge.target]))) for edge in index.graph.edges)
    weights = {
        (a, b): count / math.sqrt(shown[a].size * shown[b].size)
        for (a, b), count in counts.items()
        if a != b and a in shown and b in shown
    }
    ties = [Tie(source=a, target=b) for a, b in _strongest(weights)]
    spots = _placed(list(shown.values()), ties, None)
    return Scene(trail=[], spots=spots, ties=ties, total=len(index.communities), page_size=MAX_SPOTS)


def _community(index: Index, community: Community, offset: int) -> Scene:
    room = MAX_SPOTS - SOURCES_OF_A_COMMUNITY
    members = community.node_ids[offset : offset + room]
    around = Counter(other for name in members for other in _neighbours(index, name))
    sources = (name for name, _ in around.most_common() if index.nodes[name].type == "source")
    beside = islice(sources, SOURCES_OF_A_COMMUNITY)
    return _of_nodes(index, [_bubble(index, community)], community.node_ids, offset, room, beside)


def _neighbourhood(index: Index, node: Node, offset: int) -> Scene:
    community = index.communities.get(node.community_id or "")
    trail = [*([_bubble(index, community)] if community else []), _spot(index, node)]
    return _of_nodes(index, trail, _neighbours(index, node.id), offset, MAX_SPOTS - 1, [node.id])


def _neighbours(index: Index, name: str) -> list[str]:
    return list(dict.fromkeys(other_end(edge, name) for edge in index.touching[name]))


def _of_nodes(
    index: Index, trail: list[Spot], listed: list[str], offset: int, room: int, beside: Iterable[str] = ()
) -> Scene:
    shown = {name: _spot(index, index.nodes[name]) for name in (*listed[offset : offset + room], *beside)}
    edges = {
        (edge.source, edge.target): edge
        for name in shown
        for edge in reversed(index.touching[name])
        if other_end(edge, name) in shown
    }
    centre = trail[-1].id if trail and trail[-1].id in shown else None
    strongest = _strongest({ends: edge.confidence for ends, edge in edges.items() if centre not in ends})
    kept = [ends for ends in edges if centre in ends or ends in strongest]
    ties = [Tie(source=a, target=b, relation=edges[a, b].relation) for a, b in kept]
    spots = _placed(list(shown.values()), ties, centre)
    return Scene(trail=trail, spots=spots, ties=ties, total=len(listed), page_size=room)


def _spot(index: Index, node: Node) -> Spot:
    size, path = len(index.touching[node.id]), _path(index, node.page_id)
    return Spot(id=node.id, label=node.label, type=node.type, size=size, path=path)


def _bubble(index: Index, community: Community) -> Spot:
    size, path = len(community.node_ids), _path(index, community.id)
    return Spot(id=community.id, label=community.label, type="community", size=size, path=path)


def _path(index: Index, page_id: str | None) -> str | None:
    return index.pages[page_id].path if page_id in index.pages else None


def _strongest(weights: dict[tuple[str, str], float]) -> list[tuple[str, str]]:
    """The ties that are among the few strongest of either end. All of them would hide the labels."""
    met: Counter[str] = Counter()
    kept = []
    for a, b in sorted(weights, key=lambda ends: -weights[ends]):
        if min(met[a], met[b]) < TIES_OF_A_SPOT:
            kept.append((a, b))
            met.update((a, b))
    return kept


def _placed(spots: list[Spot], ties: list[Tie], centre: str | None) -> list[Spot]:
    """Seats are spread evenly, as a sunflower's seeds are, so no label covers another.

    Spots then change seats for as long as that shortens their ties. `centre` keeps the middle one.
    """
    network: nx.Graph[str] = nx.empty_graph([spot.id for spot in spots])
    network.add_edges_from((tie.source, tie.target) for tie in ties if tie.source != tie.target)
    names = sorted(network, key=lambda name: (name != centre, -network.degree[name]))
    scale = max(len(names), MAX_SPOTS / 2)
    seats = (cmath.rect(math.sqrt((at and at + 0.7) / scale), at * _GOLDEN_ANGLE) for at in range(len(names)))
    seat = dict(zip(names, seats, strict=True))

    def strain(*moved: str) -> float:
        return sum(abs(seat[name] - seat[other]) ** 2 for name in moved for other in network[name])

    settled = False
    while not settled:
        settled = True
        for a, b in combinations([name for name in names if name != centre], 2):
            before = strain(a, b)
            seat[a], seat[b] = seat[b], seat[a]
            if strain(a, b) < before - 1e-9:
                settled = False
            else:
                seat[a], seat[b] = seat[b], seat[a]
    place = {name: {"x": (at.real + 1) / 2, "y": (at.imag + 1) / 2} for name, at in seat.items()}
    return [spot.model_copy(update=place[spot.id]) for spot in spots]
