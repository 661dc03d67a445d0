"""Resolves imports and names across modules, and produces the nodes and edges of the code graph."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from sourcebook.vault.code.base import ImportTarget, ModuleIndex
from sourcebook.vault.code.languages import language_for
from sourcebook.vault.code.records import EVERYTHING, Import, Module
from sourcebook.vault.graph.records import Edge, Node
from sourcebook.vault.markdown.markup import cite, escape, link
from sourcebook.vault.markdown.outline import outline

BY_NAME = 0.9
"""The confidence of an edge that is resolved by name alone, which a local variable could shadow."""
MAX_LOOKUPS = 100
"""How many files are searched for one name while following re-exports."""


class CodeGraph:
    """The graph of the given modules, which are keyed by source id. Build files get no node."""

    def __init__(self, modules: Mapping[str, Module], root: str = "/") -> None:
        files = ModuleIndex(modules.values())
        languages = {m.path: language for m in modules.values() if (language := language_for(m.path))}
        self._modules = {source_id: module for source_id, module in modules.items() if module.language}
        self.labels = {source_id: _label(module, root) for source_id, module in self._modules.items()}
        self._ids = {module.path: source_id for source_id, module in self._modules.items()}
        self._defined = {m.path: {symbol.name for symbol in m.symbols} for m in self._modules.values()}
        self._targets: dict[str, dict[Import, ImportTarget]] = {}
        self._bound: dict[str, dict[str, list[ImportTarget]]] = {}
        self._importers: dict[str, set[str]] = defaultdict(set)
        for module in self._modules.values():
            resolve = languages[module.path].resolve
            self._targets[module.path] = {one: resolve(files, module, one) for one in module.imports}
            bound = self._bound[module.path] = {}
            for one, target in self._targets[module.path].items():
                if target.files:
                    bound.setdefault(one.alias, []).append(target)
            for imported in self._imported(module):
                self._importers[imported].add(self._ids[module.path])
        self.nodes = [
            node for name, one in self._modules.items() for node in _nodes(name, one, self.labels[name])
        ]
        self.edges = [edge for item in self._modules.items() for edge in self._edges(*item)]

    def page_body(self, source_id: str) -> str:
        """Return the Markdown of `code/<source id>.md`."""
        module = self._modules[source_id]
        outside = (one.path for one, target in self._targets[module.path].items() if not target.files)
        sections = {
            "Imports": self._links(set(self._imported(module))),
            "Imported by": self._links(self._importers[source_id]),
            "Outside imports": [escape(path) for path in sorted(set(filter(None, outside)))],
            "Symbols": [
                f"{escape(s.name)}: {'exported ' * s.exported}{s.kind}, line {s.line}" for s in module.symbols
            ],
            "Rationale": [f"“{escape(one.text)}” {cite(one.pin)}" for one in module.rationales],
        }
        source = link(f"sources/{source_id}", "its source page")
        return outline(self.labels[source_id], f"A module in {module.language}; see also {source}.", sections)

    def _links(self, source_ids: set[str]) -> list[str]:
        named = sorted((self.labels[source_id], source_id) for source_id in source_ids)
        return [link(f"code/{source_id}", label) for label, source_id in named]

    def _imported(self, module: Module) -> dict[str, bool]:
        """Return the imported source ids, each with whether its import is explicit."""
        found: dict[str, bool] = {}
        for statement, target in self._targets[module.path].items():
            for source_id in (self._ids[file.path] for file in target.files if file.path != module.path):
                found[source_id] = found.get(source_id) or bool(statement.path)
        return found

    def _edges(self, source_id: str, module: Module) -> Iterator[Edge]:
        module_id, provenance = f"module:{source_id}", [source_id]
        yield Edge.of(f"source:{source_id}", module_id, "contains_code", provenance=provenance)
        for other, is_explicit in self._imported(module).items():
            yield Edge.of(
                module_id,
                f"module:{other}",
                "imports",
                confidence=1 if is_explicit else BY_NAME,
                provenance=provenance,
                status="extracted" if is_explicit else "inferred",
            )
        for symbol in module.symbols:
            for relation in ("defines", "exports")[: 1 + symbol.exported]:
                yield Edge.of(module_id, _symbol_id(source_id, symbol.name), relation, provenance=provenance)
        for origin, relation, name in module.references:
            if target := self._find(module, name, set()):
                start = self._find(module, origin, set()) or module_id
                yield Edge.of(start, target, relation, confidence=BY_NAME, provenance=provenance)
        for rationale in module.rationales:
            about = self._find(module, rationale.symbol, set()) or module_id
            yield Edge.of(
                f"rationale:{source_id}:{rationale.line}", about, "rationale_for", provenance=provenance
            )

    def _find(self, module: Module, name: str, tried: set[tuple[str, str]]) -> str | None:
        """Return the id of the symbol that a dotted name refers to, following imports and re-exports."""
        if name in self._defined[module.path]:
            return _symbol_id(self._ids[module.path], name)
        if not name or (module.path, name) in tried or len(tried) >= MAX_LOOKUPS:
            return None
        tried.add((module.path, name))
        bound, parts = self._bound[module.path], name.split(".")
        for cut in range(len(parts), -1, -1):
            for target in bound.get(".".join(parts[:cut]) or EVERYTHING, ()):
                inner = ".".join(filter(None, (target.symbol, *parts[cut:]))) or "default"
                for file in target.files:
                    if inner in self._defined[file.path]:
                        return _symbol_id(self._ids[file.path], inner)
                if len(target.files) == 1 and (found := self._find(target.files[0], inner, tried)):
                    return found
        return None


def _label(module: Module, root: str) -> str:
    """Return a module's label. A file added on its own has only its name as an id, so its path is used."""
    start = f"{root.rstrip('/')}/"
    alone = "/" not in module.doc_id and start != "/" and module.path.startswith(start)
    return module.path.removeprefix(start) if alone else module.doc_id


def _symbol_id(source_id: str, name: str) -> str:
    return f"symbol:{source_id}:{name}"


def _nodes(source_id: str, module: Module, label: str) -> Iterator[Node]:
    module_id = f"module:{source_id}"
    shared: dict[str, Any] = {"page_id": module_id, "source_ids": [source_id], "language": module.language}
    yield Node(id=module_id, type="module", label=label, **shared)
    for name, kind, *_ in module.symbols:
        yield Node(
            id=_symbol_id(source_id, name),
            type="symbol",
            label=name,
            module_id=module_id,
            symbol_kind=kind,
            **shared,
        )
    for rationale in module.rationales:
        yield Node(
            id=f"rationale:{source_id}:{rationale.line}",
            type="rationale",
            label=rationale.text,
            module_id=module_id,
            **shared,
        )
