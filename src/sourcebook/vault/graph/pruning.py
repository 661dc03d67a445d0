"""A graph as it stands without some of its sources."""

from collections.abc import Iterable

from sourcebook.vault.graph.building import build_graph
from sourcebook.vault.graph.records import Graph, Node
from sourcebook.vault.records import Page

_SAVED = ("memory_task", "decision", "output", "insight")


def without(graph: Graph, source_ids: Iterable[str]) -> Graph:
    """A copy that lacks all that rested on those sources alone. What the user saved stays."""
    gone = set(source_ids)

    def stands(one: Node | Page, kind: str) -> bool:
        return not one.source_ids or not gone.issuperset(one.source_ids) or kind in _SAVED

    def left(ids: list[str]) -> list[str]:
        return [source_id for source_id in ids if source_id not in gone]

    nodes = {
        node.id: node.model_copy(update={"source_ids": left(node.source_ids)})
        for node in graph.nodes
        if stands(node, node.type)
    }
    edges = [
        edge
        if gone.isdisjoint(edge.provenance)
        else edge.model_copy(update={"provenance": left(edge.provenance)})
        for edge in graph.edges
        if edge.source in nodes and edge.target in nodes and (left(edge.provenance) or not edge.provenance)
    ]
    pages = {page.id: page for page in graph.pages if stands(page, page.kind)}
    pruned = build_graph(nodes.values(), edges, [community.node_ids for community in graph.communities])
    before = {node.id for node in graph.nodes} | {page.id for page in graph.pages}
    lost = gone | (before - nodes.keys() - pages.keys())
    pruned.generated_at, pruned.pages = graph.generated_at, [_cleared(page, lost) for page in pages.values()]
    pruned.sources = [source for source in graph.sources if source.source_id not in gone]
    return pruned


def _cleared(page: Page, lost: set[str]) -> Page:
    """The page's record without the ids of sources, nodes and pages that are gone."""
    changes: dict[str, object] = {} if lost.isdisjoint(page.source_ids) else {"freshness": "stale"}
    for name, ids in page:
        if isinstance(ids, list) and not lost.isdisjoint(ids):
            changes[name] = [one for one in ids if one not in lost]
        elif isinstance(ids, dict) and not lost.isdisjoint(ids):
            changes[name] = {one: value for one, value in ids.items() if one not in lost}
    return page.model_copy(update=changes) if changes else page
