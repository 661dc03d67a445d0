"""Turns tasks and their decisions into nodes and edges of the graph."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath

from sourcebook.vault.graph.records import Edge, Node
from sourcebook.vault.layout import Vault
from sourcebook.vault.markdown.outline import brief
from sourcebook.vault.records import Manifest
from sourcebook.vault.storage.tasks import TASKS

LABEL_CHARS = 120
USES_CONTEXT_CONFIDENCE = 0.5
"""The confidence that a task used what was in its pack. It is the lowest, so a walk takes it last."""

_PAGE_FOLDERS = {"sources": "source", "code": "module", "concepts": "concept", "entities": "entity"}


def task_graph(
    vault: Vault, nodes: Iterable[Node], sources: Collection[Manifest]
) -> tuple[list[Node], list[Edge]]:
    """Return the nodes and edges of the tasks. They have no source, since a task is not evidence."""
    tasks, known = TASKS.readable_records(vault), {node.id for node in nodes}
    earlier = {task.page_id for task in tasks}
    added, edges = list[Node](), list[Edge]()
    for task in tasks:
        own = task.page_id
        added.append(Node(id=own, type="memory_task", label=task.title, page_id=own))
        for number, decision in enumerate(task.decisions, 1):
            name, label = f"decision:{task.id}:{number}", brief(decision.text, LABEL_CHARS)
            added.append(Node(id=name, type="decision", label=label, page_id=own))
            edges.append(Edge.of(own, name, "records_decision"))
        used = dict.fromkeys([*task.node_ids, *task.page_ids, *(f"source:{s}" for s in task.source_ids)])
        context = (name for name in used if name in known)
        edges += (Edge.of(own, name, "uses_context", confidence=USES_CONTEXT_CONFIDENCE) for name in context)
        edges += (Edge.of(own, name, "follows_up") for name in used if name in earlier)
        touched = (name for path in task.changed_paths for name in _nodes_at(path, sources) if name in known)
        edges += (Edge.of(own, name, "touched") for name in dict.fromkeys(touched))
    return added, edges


def _nodes_at(changed: str, sources: Iterable[Manifest]) -> Iterator[str]:
    """Yield the nodes that a changed path may mean: a wiki page, or a source whose path ends with it."""
    path = PurePosixPath(changed)
    if kind := _PAGE_FOLDERS.get(path.parent.name):
        yield f"{kind}:{path.stem}"
    ending = f"/{changed.lstrip('/')}"
    for source in sources:
        own = "/" + (source.original_path or source.doc_id).replace("\\", "/")
        if own.endswith(ending) or (not source.original_path and ending.endswith(own)):
            yield from (f"source:{source.source_id}", f"module:{source.source_id}")
