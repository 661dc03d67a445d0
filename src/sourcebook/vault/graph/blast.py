"""Finds the modules that a change to one module can affect."""

from itertools import islice
from posixpath import dirname

import networkx as nx

from sourcebook.vault.graph.index import GraphIndex, normalize_name
from sourcebook.vault.graph.records import Node
from sourcebook.vault.records import VaultRecord


class Affected(VaultRecord):
    module_id: str
    label: str
    depth: int


class BlastRadius(VaultRecord):
    target: str
    resolved_module_id: str | None
    affected_modules: list[Affected]
    total_affected: int
    max_depth: int
    summary: str


def blast_radius(index: GraphIndex, target: str, max_depth: int = 3) -> BlastRadius:
    """Return the modules that import the target, directly or through up to `max_depth` imports."""
    matching = _modules_named(index, target)
    changed = matching[:1] or _modules_in(index, target)
    by_depth = nx.bfs_layers(index.importers, [module.id for module in changed])
    layers = islice(enumerate(by_depth), 1, max_depth + 1)
    found = [Affected(module_id=m, label=index.nodes[m].label, depth=n) for n, layer in layers for m in layer]
    return BlastRadius(
        target=target,
        resolved_module_id=changed[0].id if changed else None,
        affected_modules=sorted(found, key=lambda module: (module.depth, module.label)),
        total_affected=len(found),
        max_depth=max_depth,
        summary=_summary(target, matching, found) if changed else _no_match(index, target),
    )


def _no_match(index: GraphIndex, target: str) -> str:
    if not index.importers:
        return "The graph has no code: add some, install the `code` extra, and compile."
    return f"No module matches {target}."


def _summary(target: str, matching: list[Node], found: list[Affected]) -> str:
    direct = sum(module.depth == 1 for module in found)
    others = f" {len(matching)} modules match; more of the path picks another." if matching[1:] else ""
    what = matching[0].label if matching else f"from the folder {target}"
    return f"Modules that import {what}: {len(found)}, {direct} of them directly.{others}"


def _modules_named(index: GraphIndex, target: str) -> list[Node]:
    """Find modules by the end of their path, by their dotted name or by a symbol that they define."""
    if target.startswith("module:") and target in index.nodes:
        return [index.nodes[target]]
    wanted, paths = _ending(target), _paths(index)
    for ending, cut in ((wanted, False), (wanted, True), (wanted.replace(".", "/"), True)):
        found = [
            n for n, path in paths.items() if (_without_extension(path) if cut else path).endswith(ending)
        ]
        if found:
            return sorted((index.nodes[name] for name in found), key=lambda node: len(node.label))
    exact = index.named(target)
    candidates = [exact] if exact else []
    candidates += [
        n
        for n in index.graph.nodes
        if n.module_id and f".{normalize_name(n.label)}".endswith(f".{wanted[1:]}")
    ]
    module_ids = (f"module:{n.source_ids[0]}" for n in candidates if n.type in ("source", "module", "symbol"))
    return [index.nodes[name] for name in dict.fromkeys(module_ids) if name in index.nodes]


def _modules_in(index: GraphIndex, target: str) -> list[Node]:
    """Find the modules in a folder, which is what a package is in Go and Java."""
    endings = (_ending(target), _ending(target).replace(".", "/"))
    return [index.nodes[name] for name, path in _paths(index).items() if dirname(path).endswith(endings)]


def _ending(target: str) -> str:
    return "/" + normalize_name(target).removeprefix("./").strip("/")


def _paths(index: GraphIndex) -> dict[str, str]:
    return {
        name: f"/{normalize_name(source.original_path or source.doc_id)}"
        for source in index.graph.sources
        if (name := f"module:{source.source_id}") in index.nodes
    }


def _without_extension(path: str) -> str:
    return path.rpartition(".")[0].removesuffix("/__init__").removesuffix("/index").removesuffix("/mod")
