"""Groups the nodes that are not sources, by seeded Louvain."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import networkx as nx

from sourcebook.vault.graph.records import Community, Edge, Node
from sourcebook.vault.names import slug

SEED = 7
MIN_GAIN = 1e-3
OVERSIZED_SHARE = 0.25
OVERSIZED_FROM = 20

_PARTS_OF_A_SOURCE = ("source", "module", "symbol", "rationale")

Groups = list[list[str]]


def find_groups(nodes: dict[str, Node], edges: Iterable[Edge]) -> Groups:
    """`nodes` must be in id order.

    Sources join their topics here, which pairing the topics would do at quadratic cost. A source and the code
    in it are one point, so no module is torn apart.
    """
    points: dict[str, int] = {}  # Numbers, because the order of a set of strings changes with each process.
    point_of = {name: points.setdefault(_point(node), len(points)) for name, node in nodes.items()}
    weights = Counter(
        (min(ends), max(ends))
        for edge in edges
        if (ends := (point_of[edge.source], point_of[edge.target]))[0] != ends[1]
    )
    network: nx.Graph[int] = nx.empty_graph(len(points))
    network.add_weighted_edges_from((a, b, weight) for (a, b), weight in weights.items())
    limit = max(OVERSIZED_FROM, OVERSIZED_SHARE * len(points))
    group_of = {point: number for number, group in enumerate(_groups(network, limit)) for point in group}
    members: dict[int, list[str]] = defaultdict(list)
    for node in nodes.values():
        if node.type != "source":
            members[group_of[point_of[node.id]]].append(node.id)
    return list(members.values())


def named(nodes: dict[str, Node], groups: Groups) -> list[Community]:
    """Largest first, each named after its best connected member. Members not in `nodes` are left out."""
    ranked = (sorted((nodes[name] for name in group if name in nodes), key=_prominence) for group in groups)
    return [
        Community(
            id=f"community:{slug(group[0].label)}-{number}",
            label=group[0].label,
            node_ids=[node.id for node in group],
        )
        for number, group in enumerate(sorted(filter(None, ranked), key=len, reverse=True), 1)
    ]


def _point(node: Node) -> str:
    return node.source_ids[0] if node.type in _PARTS_OF_A_SOURCE and node.source_ids else node.id


def _prominence(node: Node) -> tuple[bool, int]:
    return node.type not in ("concept", "entity", "module"), -node.degree


def _groups(network: "nx.Graph[int]", limit: float) -> Iterator[set[int]]:
    groups = nx.community.louvain_communities(network, seed=SEED, threshold=MIN_GAIN)
    for group in groups:
        if len(group) > limit and len(groups) > 1:
            yield from _groups(network.subgraph(group).copy(), limit)
        else:
            yield group
