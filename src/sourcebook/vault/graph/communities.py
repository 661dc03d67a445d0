"""Groups the nodes that are not sources, by seeded Louvain."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

import networkx as nx

from sourcebook.vault.graph.records import Community, Edge, Node
from sourcebook.vault.names import slug

SEED = 7
MIN_GAIN = 1e-3
OVERSIZED_SHARE = 0.25
OVERSIZED_FROM = 20
UNTITLED = 0.2
"""What a topic that no title names is worth, against one that a single title does."""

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
    """Largest first, each named after its most typical member. Members not in `nodes` are left out."""
    present = sorted(
        filter(None, (sorted(nodes.keys() & group) for group in groups)), key=lambda g: (-len(g), g)
    )
    votes: dict[str, Counter[int]] = defaultdict(Counter)
    for number, group in enumerate(present, 1):
        for source_id in (source_id for name in group for source_id in nodes[name].source_ids):
            votes[source_id][number] += 1
    titles: dict[int, dict[str, str]] = defaultdict(dict)
    for source_id, counts in votes.items():
        if source := nodes.get(f"source:{source_id}"):
            titles[counts.most_common(1)[0][0]][source_id] = source.label.casefold()
    communities = []
    for number, group in enumerate(present, 1):
        first, *_ = members = sorted(
            (nodes[name] for name in group), key=partial(_prominence, titles[number])
        )
        name = f"community:{slug(first.label)}-{number}"
        communities.append(Community(id=name, label=first.label, node_ids=[node.id for node in members]))
    return communities


def _point(node: Node) -> str:
    return node.source_ids[0] if node.type in _PARTS_OF_A_SOURCE and node.source_ids else node.id


def _prominence(titles: dict[str, str], node: Node) -> tuple[float, bool, int]:
    """`titles` are of the sources that lean to the community. A typical topic is in many of them and few
    others, and best of all in their titles. The best connected one is often a word that is everywhere."""
    is_topic = node.type in ("concept", "entity")
    inside = [titles[source_id] for source_id in node.source_ids if is_topic and source_id in titles]
    titled = sum(node.label.casefold() in title for title in inside)
    typical = len(inside) ** 2 / max(len(node.source_ids), 1) * (UNTITLED + titled)
    return -typical, not is_topic and node.type != "module", -node.degree


def _groups(network: "nx.Graph[int]", limit: float) -> Iterator[set[int]]:
    groups = nx.community.louvain_communities(network, seed=SEED, threshold=MIN_GAIN)
    for group in groups:
        if len(group) > limit and len(groups) > 1:
            yield from _groups(network.subgraph(group).copy(), limit)
        else:
            yield group
