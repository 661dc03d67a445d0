"""Removes deleted and edited sources from a compiled graph."""

from collections.abc import Set

from sourcebook.vault.graph.builder import build_graph
from sourcebook.vault.graph.records import Graph, Node
from sourcebook.vault.records import Page

_SAVED = ("memory_task", "decision", "output", "insight")


def prune(graph: Graph, gone: Set[str], edited: Set[str] = frozenset()) -> Graph:
    """Return a copy without anything that depends only on the `gone` sources. What the user saved is kept.

    Anything that depends on an `edited` source is marked stale, or removed if it quotes that source.
    """

    def survives(one: Node | Page, kind: str) -> bool:
        return not one.source_ids or not set(one.source_ids) <= gone or kind in _SAVED

    def remaining(ids: list[str]) -> list[str]:
        return [source_id for source_id in ids if source_id not in gone]

    def copied(node: Node) -> Node:
        freshness = node.freshness if edited.isdisjoint(node.source_ids) else "stale"
        return node.model_copy(update={"source_ids": remaining(node.source_ids), "freshness": freshness})

    nodes = {
        node.id: copied(node)
        for node in graph.nodes
        if survives(node, node.type) and (node.type != "rationale" or edited.isdisjoint(node.source_ids))
    }
    edges = [
        edge
        if gone.isdisjoint(edge.provenance)
        else edge.model_copy(update={"provenance": remaining(edge.provenance)})
        for edge in graph.edges
        if edge.source in nodes
        and edge.target in nodes
        and (remaining(edge.provenance) or not edge.provenance)
        if not edge.claims or edited.isdisjoint(edge.provenance)
    ]
    groups = [community.node_ids for community in graph.communities]
    pruned = build_graph(nodes.values(), edges, groups, graph.communities)
    # A community is named after a member, so its page can go with that member.
    renamed = {one.id for one in graph.communities} - {one.id for one in pruned.communities}
    pages = {page.id: page for page in graph.pages if survives(page, page.kind) and page.id not in renamed}
    before = {node.id for node in graph.nodes} | {page.id for page in graph.pages}
    lost = gone | (before - nodes.keys() - pages.keys())
    pruned.generated_at = graph.generated_at
    pruned.pages = [_without_lost_ids(page, lost, edited) for page in pages.values()]
    pruned.sources = [source for source in graph.sources if source.source_id not in gone]
    return pruned


def _without_lost_ids(page: Page, lost: Set[str], edited: Set[str]) -> Page:
    """Return the page's record without the ids of the sources, nodes and pages that are gone."""
    is_fresh = lost.isdisjoint(page.source_ids) and edited.isdisjoint(page.source_ids)
    changes: dict[str, object] = {} if is_fresh else {"freshness": "stale"}
    for name, ids in page:
        if isinstance(ids, list) and not lost.isdisjoint(ids):
            changes[name] = [one for one in ids if one not in lost]
        elif isinstance(ids, dict) and not lost.isdisjoint(ids):
            changes[name] = {one: value for one, value in ids.items() if one not in lost}
    return page.model_copy(update=changes) if changes else page
