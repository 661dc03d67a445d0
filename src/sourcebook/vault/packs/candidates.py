"""Finds and scores the items that could go into a pack."""

from collections.abc import Iterator, Sequence

from sourcebook.records import Gap, Hit
from sourcebook.text.passages import context_of
from sourcebook.text.terms import content_terms
from sourcebook.text.units import units
from sourcebook.vault.graph.index import GraphIndex, other_end
from sourcebook.vault.graph.lookups import get_hyperedges
from sourcebook.vault.graph.records import Edge, Hyperedge, Node
from sourcebook.vault.graph.traversal import Walk
from sourcebook.vault.layout import Vault
from sourcebook.vault.markdown.outline import brief
from sourcebook.vault.names import source_id_of
from sourcebook.vault.storage.packs import PackItem
from sourcebook.vault.storage.tasks import TASKS

EXCERPT_CHARS = 2200
TITLE_CHARS = 120
TARGET_PASSAGES, TARGET_NEIGHBOURS, TARGET_GROUPS = 3, 6, 4
WALKED_EDGES, WALKED_GROUPS = 12, 4
TASKS_SHOWN = 3
TASK_OVERLAP = 0.3
"""The share of terms that two goals must have in common to count as similar."""


def matching(vault: Vault, query: str, count: int, doc_id: str | None) -> tuple[list[Hit], list[Gap]]:
    """Return the passages that bear on the query, and the search's gaps. Without models, keywords decide."""
    graded = vault.book.graded_search(query, count, doc_id)
    is_judged = vault.book.settings.rerank_enabled and not any(gap.is_model_failure for gap in graded.gaps)
    hits = (one.hit for one in graded.items)
    kept = [hit for hit in hits if not hit.low_confidence or (hit.matched_terms and not is_judged)]
    return kept, graded.gaps


def passage_items(
    index: GraphIndex, hits: Sequence[Hit], goal: str, top: int, reason: str
) -> Iterator[PackItem]:
    for rank, hit in enumerate(hits):
        source_id = source_id_of(hit.doc_id)
        name = f"source:{source_id}"
        page = index.pages.get(name)
        yield PackItem(
            id=f"page:{name}#{hit.ordinal}",
            kind="page",
            title=brief(context_of(hit.title or hit.doc_id, hit.headings[-1:]), TITLE_CHARS),
            reason=reason,
            score=top - rank,
            excerpt=excerpt_of(hit.text, goal, EXCERPT_CHARS),
            pin=hit.pin,
            path=page.path if page else None,
            page_id=page.id if page else None,
            source_ids=[source_id],
            page_ids=[name] if page else [],
            node_ids=[name] if name in index.nodes else [],
            evidence_class="extracted",
        )


def excerpt_of(text: str, goal: str, chars: int) -> str:
    """Return a verbatim excerpt of at most `chars`: whole sentences or rows, around the best match."""
    found, wanted = units(text), content_terms(goal)
    if len(text) <= chars or not found:
        return text[:chars]
    best = max(found, key=lambda unit: (unit.kind != "heading", len(wanted & content_terms(unit.plain))))
    # A row means little without its header.
    opening = next(unit.start for unit in found if unit.block == best.block)
    start = opening if best.end - opening <= chars else best.start
    ends = [unit.end for unit in found if best.end <= unit.end <= start + chars]
    return text[start : ends[-1]] if ends else text[start : start + chars].rsplit(" ", 1)[0]


def target_items(
    vault: Vault, index: GraphIndex, node: Node, goal: str, doc_id: str | None
) -> Iterator[PackItem]:
    yield _node_item(index, node, 120, "The target.")
    if node.source_ids:
        own = (s.doc_id for s in index.graph.sources if [s.source_id] == node.source_ids)
        query = goal if node.type in ("source", "module") else f"{node.label} {goal}"[:EXCERPT_CHARS]
        hits = vault.book.search(query, TARGET_PASSAGES, doc_id=next(own, doc_id), refresh=True).items
        yield from passage_items(index, hits, goal, 118, "A passage about the target.")
    for edge in index.edges_of[node.id][:TARGET_NEIGHBOURS]:
        yield _node_item(index, index.nodes[other_end(edge, node.id)], 86, "Next to the target.")
    for group in get_hyperedges(index, node.id, TARGET_GROUPS):
        yield _group_item(group, 84, "A group that the target is in.")


def walked_items(index: GraphIndex, walked: Walk) -> Iterator[PackItem]:
    reason = "Reached in the graph from the goal."
    for rank, name in enumerate(walked.visited_node_ids):
        yield _node_item(index, index.nodes[name], 76 - rank, reason)
    edges = {edge.id: edge for name in walked.visited_node_ids for edge in index.edges_of[name]}
    for rank, name in enumerate(walked.visited_edge_ids[:WALKED_EDGES]):
        yield _edge_item(index, edges[name], 70 - rank, reason)
    wanted = walked.hyperedge_ids[:WALKED_GROUPS]
    for rank, group in enumerate(one for one in index.hyperedges if one.id in wanted):
        yield _group_item(group, 68 - rank, reason)


def task_items(vault: Vault, goal: str, target: str | None) -> list[PackItem]:
    """Return earlier tasks with the same target or a similar goal, if they recorded anything."""
    wanted, items = content_terms(goal), []
    for task in TASKS.readable_records(vault):
        terms = content_terms(task.goal)
        overlap = len(wanted & terms) / max(len(wanted | terms), 1)
        lines = [
            *([f"Outcome: {task.outcome}"] if task.outcome else []),
            *(f"Decision: {decision.text}" for decision in task.decisions),
            *(f"Follow-up: {text}" for text in task.follow_ups),
            *(f"Note: {note.text}" for note in task.notes),
        ]
        if lines and task.status != "archived" and (overlap >= TASK_OVERLAP or task.target == (target or "")):
            items.append(
                PackItem(
                    id=f"page:{task.page_id}",
                    kind="page",
                    title=f"{task.title} ({task.status})",
                    reason="An earlier task on a like goal.",
                    score=82 + round(34 * overlap),
                    excerpt="\n\n".join(lines)[:EXCERPT_CHARS],
                    path=TASKS.page_path(task.id),
                    page_id=task.page_id,
                    page_ids=[task.page_id],
                )
            )
    return sorted(items, key=lambda item: -item.score)[:TASKS_SHOWN]


def _node_item(index: GraphIndex, node: Node, score: int, reason: str) -> PackItem:
    page = index.pages.get(node.page_id or "")
    return PackItem(
        id=f"node:{node.id}",
        kind="node",
        title=f"{brief(node.label, TITLE_CHARS)} ({node.symbol_kind or node.type})",
        reason=reason,
        score=score,
        path=page.path if page else None,
        page_id=page.id if page else None,
        node_id=node.id,
        source_ids=node.source_ids if len(node.source_ids) == 1 else [],
        page_ids=[page.id] if page else [],
        node_ids=[node.id],
        confidence=node.confidence,
    )


def _edge_item(index: GraphIndex, edge: Edge, score: int, reason: str) -> PackItem:
    source, target = (brief(index.nodes[name].label) for name in (edge.source, edge.target))
    return PackItem(
        id=f"edge:{edge.id}",
        kind="edge",
        title=f"{source} {edge.relation.replace('_', ' ')} {target}",
        reason=reason,
        score=score,
        edge_id=edge.id,
        source_ids=edge.provenance,
        node_ids=[edge.source, edge.target],
        edge_ids=[edge.id],
        evidence_class=edge.evidence_class,
        confidence=edge.confidence,
    )


def _group_item(group: Hyperedge, score: int, reason: str) -> PackItem:
    return PackItem(
        id=f"hyperedge:{group.id}",
        kind="hyperedge",
        title=brief(group.why, TITLE_CHARS),
        reason=reason,
        score=score,
        hyperedge_id=group.id,
        node_ids=group.node_ids[:1],
        evidence_class=group.evidence_class,
        confidence=group.confidence,
    )
