"""A graph as it stands without some of its sources."""

from collections.abc import Set

from sourcebook.vault.graph.builder import build_graph
from sourcebook.vault.graph.records import Graph, Node
from sourcebook.vault.records import Page

_SAVED = ("memory_task", "decision", "output", "insight")


def without(graph: Graph, gone: Set[str], edited: Set[str] = frozenset()) -> Graph:
    """A copy that lacks all that rested on the `gone` sources alone. What the user saved stays.

    What rests on an `edited` source is marked stale, and left out if it quotes that source.
    """

    def stands(one: Node | Page, kind: str) -> bool:
        return not one.source_ids or not set(one.source_ids) <= gone or kind in _SAVED

    def left(ids: list[str]) -> list[str]:
        return [source_id for source_id in ids if source_id not in gone]

    def copied(node: Node) -> Node:
        freshness = node.freshness if edited.isdisjoint(node.source_ids) else "stale"
        return node.model_copy(update={"source_ids": left(node.source_ids), "freshness": freshness})

    nodes = {
        node.id: copied(node)
        for node in graph.nodes
        if stands(node, node.type) and (node.type != "rationale" or edited.isdisjoint(node.source_ids))
    }
    edges = [
        edge
        if gone.isdisjoint(edge.provenance)
        else edge.model_copy(update={"provenance": left(edge.provenance)})
        for edge in graph.edges
        if edge.source in nodes and edge.target in nodes and (left(edge.provenance) or not edge.provenance)
        if not edge.claims or edited.isdisjoint(edge.provenance)
    ]
    pruned = build_graph(nodes.values(), edges, [community.node_ids for community in graph.communities])
    # A community is named after a member, so its page can go with that member.
    renamed = {one.id for one in graph.communities} - {one.id for one in pruned.communities}
    pages = {page.id: page for page in graph.pages if stands(page, page.kind) and page.id not in renamed}
    before = {node.id for node in graph.nodes} | {page.id for page in graph.pages}
    lost = gone | (before - nodes.keys() - pages.keys())
    pruned.generated_at, pruned.pages = (
        graph.generated_at,
        [_cleared(page, lost, edited) for page in pages.values()],
    )
    pruned.sources = [source for source in graph.sources if source.source_id not in gone]
    return pruned


def _cleared(page: Page, lost: Set[str], edited: Set[str]) -> Page:
    """The page's record without the ids of sources, nodes and pages that are gone."""
    is_fresh = lost.isdisjoint(page.source_ids) and edited.isdisjoint(page.source_ids)
    changes: dict[str, object] = {} if is_fresh else {"freshness": "stale"}
    for name, ids in page:
        if isinstance(ids, list) and not lost.isdisjoint(ids):
            changes[name] = [one for one in ids if one not in lost]
        elif isinstance(ids, dict) and not lost.isdisjoint(ids):
            changes[name] = {one: value for one, value in ids.items() if one not in lost}
    return page.model_copy(update=changes) if changes else page
