"""Finds communities among the nodes that are not sources, with a seeded Louvain algorithm."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count

import networkx as nx

from sourcebook.vault.graph.records import Community, Edge, Node
from sourcebook.vault.names import slug

SEED = 7
MIN_GAIN = 1e-3
OVERSIZED_SHARE = 0.25
OVERSIZED_FROM = 20
UNTITLED = 0.2
"""The weight of a topic that is in no title. Each title that contains it adds 1."""

_PARTS_OF_A_SOURCE = ("source", "module", "symbol", "rationale")

Groups = list[list[str]]


def find_groups(nodes: dict[str, Node], edges: Iterable[Edge]) -> Groups:
    """Return the members of each community. `nodes` must be sorted by id.

    Sources connect their topics, which avoids the quadratic cost of pairing topics. A source and its code are
    a single vertex, so that no module is split.
    """
    vertices: dict[str, int] = {}  # Numbers, because the order of a set of strings changes with each process.
    vertex_of = {name: vertices.setdefault(_vertex(node), len(vertices)) for name, node in nodes.items()}
    weights = Counter(
        (min(ends), max(ends))
        for edge in edges
        if (ends := (vertex_of[edge.source], vertex_of[edge.target]))[0] != ends[1]
    )
    network: nx.Graph[int] = nx.empty_graph(len(vertices))
    network.add_weighted_edges_from((a, b, weight) for (a, b), weight in weights.items())
    limit = max(OVERSIZED_FROM, OVERSIZED_SHARE * len(vertices))
    group_of = {vertex: number for number, group in enumerate(_groups(network, limit)) for vertex in group}
    members: dict[int, list[str]] = defaultdict(list)
    for node in nodes.values():
        if node.type != "source":
            members[group_of[vertex_of[node.id]]].append(node.id)
    return list(members.values())


def name_communities(nodes: dict[str, Node], groups: Groups, earlier: Sequence[Community]) -> list[Community]:
    """Return the communities, largest first, each named after its most typical member.

    One that has the namesake of an `earlier` community keeps that id, which is its page's address. Members
    that are not in `nodes` are left out.
    """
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
    communities, taken = [], {community.id for community in earlier}
    ids = {community.node_ids[0]: community.id for community in earlier}
    seniority = {namesake: place for place, namesake in enumerate(ids)}
    for number, group in enumerate(present, 1):
        members = sorted((nodes[name] for name in group), key=partial(_prominence, titles[number]))
        first = min(members, key=lambda node: seniority.get(node.id, len(seniority)))
        members.sort(key=lambda node: node is not first)
        unused = (one for n in count(1) if (one := f"community:{slug(first.label)}-{n}") not in taken)
        taken.add(name := ids.get(first.id) or next(unused))
        communities.append(Community(id=name, label=first.label, node_ids=[node.id for node in members]))
    return communities


def _vertex(node: Node) -> str:
    return node.source_ids[0] if node.type in _PARTS_OF_A_SOURCE and node.source_ids else node.id


def _prominence(titles: dict[str, str], node: Node) -> tuple[float, bool, int]:
    """Return a sort key that puts a community's most typical member first.

    `titles` are those of the sources that belong mostly to the community. A typical topic is in many of these
    sources, especially in their titles, and in few others. The best connected topic is often just a common
    word.
    """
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
